/** The table of add-ons. components/addons/index.ts does not compile without a component for each. */
import { mapValues } from "es-toolkit/object";
import type { z } from "zod";
import type { ValidationIssue } from "../model/issues.ts";
import type { PlannedNode } from "../model/machine.ts";
import type { TalosSettings } from "../settings/talos-settings.ts";
import type { CiliumSettings } from "../settings/types.generated.ts";
import { holdsLazy } from "../talos/patches/load.ts";
import { isData } from "../util/data.ts";
import { argoCdIssues, argoCdSchema } from "./argocd.ts";
import { ciliumIssues, cniIssues } from "./cilium/checks.ts";
import { ciliumSchema } from "./cilium/settings.ts";
import { checkValues } from "./cilium/value-checks.ts";
import { nvidiaSchema } from "./nvidia.ts";

/** What an add-on's checks know about the cluster. */
export interface AddOnFacts {
  talos: TalosSettings;
  nodes: PlannedNode[];
  /** The known addresses of Ubuntu nodes, by name. */
  ubuntuAddresses: Record<string, string>;
  gateways: CiliumSettings["gateways"];
}

interface AddOnDefinition<Schema extends z.ZodType> {
  schema: Schema;
  check?: (settings: z.output<Schema>, cluster: AddOnFacts) => ValidationIssue[];
  /** Stack config namespaces that look like this add-on's but have no effect. Keys in them are refused. */
  strayNamespaces: string[];
}

const addOn = <Schema extends z.ZodType>(definition: AddOnDefinition<Schema>): typeof definition => definition;

function checkCilium(
  cilium: CiliumSettings | undefined,
  { talos, nodes, ubuntuAddresses }: AddOnFacts,
): ValidationIssue[] {
  if (!cilium) return [];
  const specs = nodes.map(({ spec }) => spec);
  const { values } = cilium;
  // `Cluster` checks values that hold an Output when they resolve.
  const conflicts = isData(values) && !holdsLazy(values) ? checkValues(cilium, values, talos, specs).issues : [];
  return [...cniIssues(talos.cni), ...ciliumIssues(cilium, talos, nodes, ubuntuAddresses), ...conflicts];
}

/** Give a new add-on an optional schema, so that nothing changes for stacks that do not set it. */
export const ADD_ONS = {
  /** Settings for Cilium, its address pools and its gateways. They require `cni: cilium`. */
  cilium: addOn({ schema: ciliumSchema.optional(), check: checkCilium, strayNamespaces: ["cilium"] }),
  /** Installs Argo CD, with a root Application that syncs a folder of your Git repository. */
  argocd: addOn({
    schema: argoCdSchema.optional(),
    check: (argocd, { gateways }) => (argocd ? argoCdIssues(argocd, gateways) : []),
    strayNamespaces: ["argocd"],
  }),
  /**
   * NVIDIA's device plugin and the RuntimeClass `nvidia`. They are installed when at least one node has `gpu: true`.
   */
  nvidia: addOn({ schema: nvidiaSchema, strayNamespaces: [] }),
};

type Table = typeof ADD_ONS;
export type AddOnName = keyof Table;
export type AddOnSettings = { [Name in AddOnName]: z.output<Table[Name]["schema"]> };

export const ADD_ON_NAMES = Object.keys(ADD_ONS) as AddOnName[];

export const addOnSettings = mapValues(ADD_ONS, ({ schema }) => schema) as {
  [Name in keyof Table]: Table[Name]["schema"];
};

export function addOnIssues(settings: Partial<AddOnSettings>, cluster: AddOnFacts): ValidationIssue[] {
  return ADD_ON_NAMES.flatMap(
    (name) => (ADD_ONS[name] as AddOnDefinition<z.ZodType>).check?.(settings[name], cluster) ?? [],
  );
}
