/** Finds the settings and patches that generate a running cluster's configs, and proves it by generating them. */
import { minBy } from "es-toolkit/array";
import { set } from "es-toolkit/compat";
import { range } from "es-toolkit/math";
import { type BuildPlan, planCluster } from "../cluster/plan.ts";
import { contractFor, minor, OLDEST_CONTRACT } from "../model/versions.ts";
import { SettingsError } from "../pulumi/errors.ts";
import { foreignDifferences } from "../reconcile/plan/adoption.ts";
import { withOwnValues } from "../talos/adopted.ts";
import { type MachineConfig, parseConfig, textAt } from "../talos/config-change.ts";
import { idOfSchematic, schematicOf } from "../talos/image.ts";
import { legacyEncryptionPatches } from "../talos/patches/generated.ts";
import { reservedIn } from "../talos/patches/reserved.ts";
import { checkConfigs, samplesOf } from "../talos/patches/samples.ts";
import { generateConfig } from "../talos/patches/validate.ts";
import { type Data, valueAt } from "../util/data.ts";
import { UserError } from "../util/errors.ts";
import type { PrivateFolder } from "../util/private-folder.ts";
import { listed } from "../util/prose.ts";
import { type Change, changesBetween, documentsOf, fieldOf, patchText } from "./differences.ts";
import { notesOn } from "./notes.ts";
import { nameOf, type RunningNode, settingsOf } from "./settings.ts";
import { isSecret, type Patch, sharePatches } from "./sharing.ts";

export interface RunningCluster {
  /** As `talosctl gen secrets` writes them. */
  secrets: string;
  /** The control plane that the secrets are from comes first. */
  nodes: [RunningNode, ...RunningNode[]];
}

export interface Adoption {
  /** The stack's config, without its patches and secrets. */
  settings: Data;
  patches: (Pick<Patch, "key" | "name"> & { text: string; fields: string[]; isSecret: boolean })[];
  /** What the stack file does not hold. */
  notes: string[];
  /** Why the first `up` will be refused. */
  obstacles: string[];
}

/** Adds an item to the list under a key of the stack's config, and gives its index. */
export function append(config: Data, key: string[], item: unknown): number {
  const list = (valueAt(config, key) ?? []) as unknown[];
  set(config, key, [...list, item]);
  return list.length;
}

function plan(settings: Data): BuildPlan {
  try {
    return planCluster(settings, "adopted").build as BuildPlan;
  } catch (error) {
    throw error instanceof SettingsError
      ? new UserError(`No stack file can describe this cluster as it is. ${error.message}`)
      : error;
  }
}

/** Gives the config that the stack would generate for a node. */
function generator({ secrets, nodes: [first] }: RunningCluster, settings: Data, folder: PrivateFolder) {
  const { talos, nodes } = plan(settings);
  const { clusterName, kubernetesVersion, certSans } = talos;
  const cluster = {
    secrets,
    clusterName,
    kubernetesVersion,
    endpoint: textAt(first.config, "cluster.controlPlane.endpoint"),
  };
  const names = JSON.stringify({ machine: { certSANs: certSans }, cluster: { apiServer: { certSANs: certSans } } });
  const ofControlPlane = [names, ...legacyEncryptionPatches(textAt(first.config, "cluster.aescbcEncryptionSecret"))];
  const samples = samplesOf(talos, nodes, String(settings.configContract));
  return async (node: RunningNode): Promise<{ config: MachineConfig; schematicId: string }> => {
    const at = nodes.findIndex(({ name }) => name === nameOf(node));
    const [sample, spec] = [samples[at], nodes[at]];
    if (!sample || !spec) throw new Error(`${node.nodeName} is not in the settings`);
    const patches = [...(node.role === "controlplane" ? ofControlPlane : []), ...sample.patches];
    const text = await generateConfig(folder, cluster, sample, patches);
    return { config: parseConfig(text), schematicId: idOfSchematic(schematicOf(talos, spec)) };
  };
}

const changesOn = ({ config: running }: RunningNode, generated: MachineConfig): Change[] =>
  changesBetween(withOwnValues(generated, running, true), running);

/** No config names its contract. The right one leaves the least to patch; of equals, the newest is taken. */
async function findContract(cluster: RunningCluster, settings: Data, folder: PrivateFolder): Promise<string> {
  const [first] = cluster.nodes;
  const contracts = range(minor(`${contractFor(first.version)}.0`), OLDEST_CONTRACT - 1, -1).map(
    (number) => `v1.${number}`,
  );
  const tried = [];
  for (const configContract of contracts) {
    const { config } = await generator(cluster, { ...settings, configContract }, folder)(first);
    tried.push({ configContract, changes: changesOn(first, config).length });
  }
  return minBy(tried, ({ changes }) => changes)?.configContract ?? "";
}

/** A patch may repeat the CNI's name, and must change no other field that a setting decides. */
const isAllowed = (change: Change): boolean =>
  documentsOf([change])
    .flatMap(reservedIn)
    .every(({ name }) => name === "cluster.network.cni.name" && change.value === "flannel");

export async function planAdoption(cluster: RunningCluster, folder: PrivateFolder): Promise<Adoption> {
  const { nodes } = cluster;
  const [first] = nodes;
  const { clusterName, talosVersion, kubernetesVersion, ...rest } = settingsOf(first, nodes);
  const versions = { clusterName, talosVersion, kubernetesVersion };
  const configContract = await findContract(cluster, { ...versions, ...rest }, folder);
  const settings = { ...versions, configContract, ...rest };

  const [changed, notes] = [[], []] as [Parameters<typeof sharePatches>[0], [string, string][]];
  const withoutPatches = generator(cluster, settings, folder);
  for (const node of nodes) {
    const { config, schematicId } = await withoutPatches(node);
    changed.push({ name: nameOf(node), role: node.role, changes: changesOn(node, config).filter(isAllowed) });
    notes.push(...notesOn(node, config, schematicId).map((note): [string, string] => [nameOf(node), note]));
  }
  const patches = sharePatches(changed).flatMap(({ changes, ...place }) =>
    [false, true].flatMap((secret) => {
      const part = changes.filter((change) => isSecret(change) === secret);
      return part.length > 0 ? { ...place, text: patchText(part), fields: part.map(fieldOf), isSecret: secret } : [];
    }),
  );

  const complete = structuredClone(settings) as Data;
  for (const { key, text } of patches) append(complete, key, text);
  const obstacles: [string, string][] = [];
  const withPatches = generator(cluster, complete, folder);
  for (const node of nodes) {
    const left = foreignDifferences(node.config, withOwnValues((await withPatches(node)).config, node.config, true));
    if (left.length > 0)
      obstacles.push([nameOf(node), `No setting or patch gives ${listed(left)} the value that it has on the node.`]);
    if (node.version !== first.version)
      obstacles.push([
        nameOf(node),
        `Talos is at ${node.version}, and not at ${first.version}. Bring all nodes to the same version.`,
      ]);
  }
  const built = plan(complete);
  const { issues } = await checkConfigs(built.talos, built.nodes, configContract);
  return {
    settings,
    patches,
    notes: byMessage(notes),
    obstacles: [...byMessage(obstacles), ...issues.map(({ path, message }) => `${path} ${message}`)],
  };
}

/** One line for each message, with all the nodes that it is about. */
const byMessage = (messages: [node: string, message: string][]): string[] =>
  [...Map.groupBy(messages, ([, message]) => message)].map(
    ([message, all]) => `${listed(all.map(([node]) => node))}: ${message}`,
  );
