/** Validates one sample config for each set of nodes whose configs differ only in generated names and addresses. */
import * as pulumi from "@pulumi/pulumi";
import { uniqBy } from "es-toolkit/array";
import type { ValidationIssue } from "../../model/issues.ts";
import type { LoadedPatch } from "../../model/machine.ts";
import { possibleContracts } from "../../model/versions.ts";
import { abortDeployment } from "../../pulumi/abort.ts";
import type { TalosSettings } from "../../settings/talos-settings.ts";
import { isOnPath } from "../../util/exec.ts";
import { assemblePatches, latePatches, type PatchedNode, userPatches } from "./assemble.ts";
import { clusterFactsOf, rolePatches } from "./generated.ts";
import { holdsLazy } from "./load.ts";
import { type Sample, throwAwaySecrets, validateConfigs } from "./validate.ts";

/**
 * Each node's config, as far as it is known before the machines exist: the schematic and a public address are
 * placeholders, and late patches that hold an Output are left out. `resolved` has the user's patches that were Outputs.
 */
export function samplesOf(
  settings: TalosSettings,
  nodes: PatchedNode[],
  contract: string,
  resolved = new Map<LoadedPatch, string[]>(),
): Sample[] {
  const facts = clusterFactsOf(settings, nodes, []);
  return nodes.map((node) => {
    const { path, role, userDataLimit } = node;
    const sources = userPatches(settings, node).flatMap((patch) => {
      const documents = Array.isArray(patch.documents) ? patch.documents : (resolved.get(patch) ?? []);
      return { path: patch.path, documents, secret: resolved.has(patch) };
    });
    const user = sources.flatMap(({ documents }) => documents);
    const standIn = { ...node, publicAddress: node.publicAddress && "192.0.2.1" };
    const late = latePatches(standIn).filter((patch) => !holdsLazy(patch));
    const documents = assemblePatches(settings, node, { contract, schematic: "schematic", late, user });
    const patches = [...rolePatches(settings, role, facts), ...documents];
    const mode = node.imagePlatform ? "cloud" : "metal";
    return { path, role, mode, contract, userDataLimit, patches, userPatches: sources };
  });
}

/** The sample without the string values of its generated JSON patches. A new setting counts here by itself. */
export function shapeOf({ patches, userPatches, ...sample }: Sample): string {
  const user = new Set(userPatches.flatMap(({ documents }) => documents));
  const blank = (_key: string, value: unknown): unknown => (typeof value === "string" ? "" : value);
  const shapes = patches.map((text) =>
    user.has(text) || text[0] !== "{" ? text : (JSON.parse(text, blank) as object),
  );
  return JSON.stringify({ ...sample, path: "", shapes });
}

/** Resolves once the configs are valid under one of the contracts. Otherwise it aborts with the first one's issues. */
export function validUnder(
  contracts: pulumi.Input<string>[],
  settings: TalosSettings,
  nodes: PatchedNode[],
): pulumi.Output<void> {
  // Start talosctl on these while the program declares its resources. A failure is reported where they are used.
  throwAwaySecrets().catch(() => undefined);
  const all = new Set(nodes.flatMap((node) => userPatches(settings, node)));
  const lazy = [...all].filter(({ documents }) => !Array.isArray(documents));
  return pulumi.all([contracts, lazy.map(({ documents }) => documents)]).apply(async ([contracts, documents]) => {
    if (!isOnPath("talosctl")) return;
    const resolved = new Map(lazy.map((patch, at) => [patch, documents[at] ?? []]));
    let firstIssues: ValidationIssue[] | undefined;
    for (const contract of contracts) {
      const issues = await validateConfigs(uniqBy(samplesOf(settings, nodes, contract, resolved), shapeOf));
      if (issues.length === 0) return;
      firstIssues ??= issues;
    }
    await abortDeployment(firstIssues ?? []);
  });
}

/** The cluster's contract is known only once the stack has a resource, so this refuses only what no contract accepts. */
export const validUnderAnyContract = (settings: TalosSettings, nodes: PatchedNode[]): pulumi.Output<void> =>
  validUnder(possibleContracts(settings.talosVersion), settings, nodes);
