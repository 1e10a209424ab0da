/** Picks the configs that are worth validating: one for each set of nodes that differ in name and address alone. */
import * as pulumi from "@pulumi/pulumi";
import type { ValidationIssue } from "../../model/issues.ts";
import type { LoadedPatch, NodeSpec } from "../../model/machine.ts";
import { possibleContracts } from "../../model/versions.ts";
import { abortDeployment } from "../../pulumi/abort.ts";
import type { TalosSettings } from "../../settings/talos.ts";
import { groupBy } from "../../util/data.ts";
import { isOnPath } from "../../util/exec.ts";
import { installerImage } from "../image.ts";
import { clusterFactsOf, nodePatches, rolePatches } from "./generated.ts";
import { type Sample, throwAwaySecrets, validateConfigs } from "./validate.ts";

export const userPatches = (settings: TalosSettings, node: NodeSpec): LoadedPatch[] => [
  ...settings.loadedPatches[node.role],
  ...node.patches,
];

function shapeOf(node: NodeSpec): string {
  const platform = JSON.stringify(node.platformPatches ?? [], (_, value: unknown) =>
    typeof value === "string" ? "" : value,
  );
  const patches = node.patches.map(({ path, documents }) => (Array.isArray(documents) ? documents : path));
  return JSON.stringify([
    node.role,
    node.imagePlatform,
    node.gpu,
    node.userDataLimit,
    node.taints.length > 0,
    platform,
    patches,
  ]);
}

type Issues = (contract: string) => Promise<ValidationIssue[]>;

function validator(settings: TalosSettings, nodes: NodeSpec[]): pulumi.Output<Issues> {
  // talosctl makes them while the program declares its resources. A failure shows where they are used.
  throwAwaySecrets().catch(() => undefined);
  const samples = [...groupBy(nodes, shapeOf).values()].flatMap((alike) => alike.slice(0, 1));
  const patches = samples.map((node) =>
    userPatches(settings, node).map(({ path, documents }) => ({ path, documents, secret: !Array.isArray(documents) })),
  );
  return pulumi.output(patches).apply((resolved): Issues => (contract) => {
    const candidates = samples.map((node, at): Sample => ({
      node: node.path,
      role: node.role,
      mode: node.imagePlatform ? "cloud" : "metal",
      contract,
      userDataLimit: node.userDataLimit,
      generatedPatches: [
        ...rolePatches(settings, node.role, clusterFactsOf(settings, nodes, [])),
        ...nodePatches(node, settings.clusterName, contract, installerImage(node, "schematic", settings.talosVersion)),
      ],
      userPatches: resolved[at] ?? [],
    }));
    return isOnPath("talosctl") ? validateConfigs(candidates) : Promise.resolve([]);
  });
}

/** Resolves once every config is valid under the cluster's contract. */
export function validUnder(
  contract: pulumi.Input<string>,
  settings: TalosSettings,
  nodes: NodeSpec[],
): pulumi.Output<void> {
  return pulumi
    .all([validator(settings, nodes), contract])
    .apply(async ([issues, known]) => abortDeployment(await issues(known)));
}

/** The contract is known only once the stack has a resource, so this refuses just what no contract would take. */
export function validUnderAnyContract(settings: TalosSettings, nodes: NodeSpec[]): pulumi.Output<void> {
  return validator(settings, nodes).apply(async (issues) => {
    const verdicts: ValidationIssue[][] = [];
    for (const contract of possibleContracts(settings.talosVersion)) {
      verdicts.push(await issues(contract));
      if (verdicts.at(-1)?.length === 0) return;
    }
    await abortDeployment(verdicts[0] ?? []);
  });
}
