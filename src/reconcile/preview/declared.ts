/** What a preview knows of the desired state. It lacks the outputs of machines that do not exist yet. */
import type {
  DesiredGroup,
  DesiredNode,
  DesiredState,
  NodeTemplate,
  Restore,
  Target,
} from "../../protocol/payloads.ts";
import { nameInSettings } from "../plan/node-metadata.ts";
import type { DeployedCluster } from "./deployed.ts";

/** A machine or a group. `node` and `template` are each missing if the preview does not know all of it. */
export interface DeclaredMachine {
  /** Its name in the settings. */
  name: string;
  placement: Pick<NodeTemplate, "path" | "role" | "pool" | "maxUnavailable" | "maxWave" | "arrival">;
  isAdopted?: boolean;
  dataDisks?: string[];
  group?: { min: number; max: number; isPrivate: boolean };
  node?: DesiredNode;
  /** Without a target, it lacks the patches that hold the machine's addresses and id. */
  template?: NodeTemplate & { target?: Target & { firstContact: string } };
}

export interface DeclaredCluster {
  urn: string;
  name: string;
  settings: Pick<
    DesiredState,
    "cluster" | "timeouts" | "talosVersion" | "kubernetesVersion" | "hasCni" | "kubeSpan" | "skipNodes" | "secretValues"
  >;
  baseConfigs?: DesiredState["baseConfigs"];
  machines: DeclaredMachine[];
  /** The text of each schematic, by its id. */
  schematics: Record<string, string>;
  restore?: Restore;
}

const NO_TEMPLATE = { installer: "", patches: [], revision: "", labels: {}, taints: [], fixed: {} };

function nodeOf(machine: DeclaredMachine, deployed: DeployedCluster, old?: DesiredNode): DesiredNode {
  const { name, placement, dataDisks = [], node, template } = machine;
  const removedDisks = deployed.dataDisks[name]?.filter((disk) => !dataDisks.includes(disk));
  if (node) return { ...node, removedDisks };
  const { address = "", dial = "", firstContact = "", machineId } = old ?? {};
  const target = template?.target ?? { name: old?.name ?? name, address, dial, firstContact };
  const isPartial = template !== undefined && !template.target;
  return { ...(template ?? old ?? NO_TEMPLATE), ...placement, ...target, machineId, removedDisks, isPartial };
}

/** The desired state, in which what the preview does not know is as it was deployed. */
export function completeDesiredState(declared: DeclaredCluster, deployed: DeployedCluster): DesiredState {
  const old = deployed.desired;
  const oldNodes = new Map(old.nodes.map((node) => [nameInSettings(node), node]));
  const singles = declared.machines.filter(({ group }) => !group);
  const nodes = singles.map((machine) => nodeOf(machine, deployed, oldNodes.get(machine.name)));
  const groups = declared.machines.flatMap(({ group, placement, template }): DesiredGroup[] => {
    const before = old.groups.find((other) => other.template.pool === placement.pool)?.template;
    return group ? [{ ...group, template: { ...(template ?? before ?? NO_TEMPLATE), ...placement } }] : [];
  });
  const skipNodes = nodes.filter((node) => declared.settings.skipNodes.includes(nameInSettings(node)));
  return {
    ...old,
    ...declared.settings,
    skipNodes: skipNodes.map(({ name }) => name),
    baseConfigs: declared.baseConfigs ?? old.baseConfigs,
    nodes,
    groups,
  };
}

/** The members that each group lacks to have its `min`. Their platform names them when it starts them. */
export function missingMembers(declared: DeclaredCluster, { nodes, groups }: DesiredState): DesiredNode[] {
  return groups.flatMap(({ template }) => {
    const min = declared.machines.find(({ placement }) => placement.pool === template.pool)?.group?.min ?? 0;
    const length = min - nodes.filter(({ path }) => path === template.path).length;
    const target = { address: "", dial: "", firstContact: "" };
    return Array.from({ length }, (_, at) => ({ ...template, ...target, name: `${template.pool}-new-${at + 1}` }));
  });
}
