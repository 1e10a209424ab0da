/** Validates one sample config for each set of nodes whose configs differ only in generated names and addresses. */
import * as pulumi from "@pulumi/pulumi";
import { sumBy } from "es-toolkit/math";
import type { ValidationIssue } from "../../model/issues.ts";
import { planNodeNetwork } from "../../model/node-network.ts";
import { possibleContracts } from "../../model/versions.ts";
import { abortDeployment } from "../../pulumi/abort.ts";
import type { TalosSettings } from "../../settings/talos-settings.ts";
import { cached, type Data, mergeDeep } from "../../util/data.ts";
import { isOnPath } from "../../util/exec.ts";
import { parseConfig } from "../config-change.ts";
import { assemblePatches, latePatches, type PatchedNode, userPatches } from "./assemble.ts";
import { patchIssues } from "./check.ts";
import { contentOf, documentsOf, type ResolvedPatches } from "./content.ts";
import { clusterFactsOf, rolePatches } from "./generated.ts";
import { holdsLazy } from "./load.ts";
import { knownAddress } from "./rendered/finding.ts";
import { inspectConfigs, type Verdict } from "./rendered/index.ts";
import { withoutRepeats } from "./repeats.ts";
import { type Sample, throwAwaySecrets, validateConfig } from "./validate.ts";

/**
 * Each node's config, as far as it is known before the machines exist: the schematic and a public address are
 * placeholders, and late patches that hold an Output are left out. `resolved` has the user's patches that were Outputs.
 */
export function samplesOf(
  settings: TalosSettings,
  nodes: PatchedNode[],
  contract: string,
  resolved: ResolvedPatches = new Map(),
): Sample[] {
  const facts = clusterFactsOf(settings, nodes, []);
  return nodes.map((node) => {
    const { path, role, userDataLimit } = node;
    const sources = userPatches(settings, node).flatMap((patch) => {
      const documents = documentsOf(patch, resolved).flatMap((document) => withoutRepeats(document));
      return { path: patch.path, documents, secret: resolved.has(patch) };
    });
    const user = sources.flatMap(({ documents }) => documents);
    const standIn = { ...node, publicAddress: node.publicAddress && "192.0.2.1" };
    const late = latePatches(standIn).filter((patch) => !holdsLazy(patch));
    const documents = assemblePatches(settings, node, { contract, schematic: "schematic", late, user });
    const patches = [...rolePatches(settings, role, facts, contract), ...documents];
    const mode = node.imagePlatform ? "cloud" : "metal";
    return { path, role, mode, contract, userDataLimit, patches, userPatches: sources };
  });
}

const isMentioned = ({ userPatches }: Sample, value: string): boolean =>
  userPatches.some(({ documents }) => documents.some((text) => text.includes(value)));

const generatedOf = ({ patches, userPatches }: Sample): string[] =>
  patches.slice(0, patches.length - sumBy(userPatches, ({ documents }) => documents.length));

/**
 * The sample without the string values of its generated JSON patches. A new setting counts here by itself. A value that
 * the user's patches have too, such as a link's name or a disk, stays, because it decides how the two merge.
 */
export function shapeOf(sample: Sample): string {
  const blank = (_key: string, value: unknown): unknown =>
    typeof value === "string" && !isMentioned(sample, value) ? "" : value;
  const patches = generatedOf(sample).map((text) => (text[0] === "{" ? (JSON.parse(text, blank) as object) : text));
  const userPatches = sample.userPatches.map(({ documents }) => documents);
  return JSON.stringify({ ...sample, path: "", patches, userPatches });
}

/** Renders one config for each shape, and checks it. */
export async function checkConfigs(
  settings: TalosSettings,
  nodes: PatchedNode[],
  contract: string,
  resolved?: ResolvedPatches,
): Promise<Verdict> {
  const groups = new Map<string, { node: PatchedNode; sample: Sample }[]>();
  for (const [at, sample] of samplesOf(settings, nodes, contract, resolved).entries()) {
    const node = nodes[at] as PatchedNode;
    const address = knownAddress(node) ?? "";
    const key = JSON.stringify([shapeOf(sample), node.site?.cidr, node.uefi, isMentioned(sample, address) && address]);
    cached(groups, key, () => []).push({ node, sample });
  }
  const { kubeSpan } = planNodeNetwork(settings, nodes);
  const results = await Promise.all(
    [...groups.values()].flatMap(([first, second]) =>
      first ? validateConfig(first.sample).then((result) => ({ ...result, ...first, twin: second?.node })) : [],
    ),
  );
  const rendered = results.flatMap(({ config, node, sample, twin }) => {
    if (config === undefined) return [];
    const generated = generatedOf(sample)
      .map((text) => contentOf(text))
      .filter(({ kind }) => kind === undefined)
      .reduce<Data>((all, patch) => mergeDeep(all, patch, "add"), {});
    return { settings, node, nodes, twin, kubeSpan, sample, generated, config: parseConfig(config) };
  });
  const { issues, warnings } = inspectConfigs(rendered);
  return { issues: [...results.flatMap((result) => result.issues), ...issues], warnings };
}

/** Its config has no size limit, and nothing that the settings' schema does not check: no patch and no disk selector. */
const isAllGenerated = (settings: TalosSettings, node: PatchedNode): boolean =>
  userPatches(settings, node).length === 0 && !node.userDataLimit && !node.fixed?.installDisk;

/**
 * Resolves, to the warnings, once the configs are valid under one of the contracts. Otherwise it aborts with the first
 * one's issues.
 */
export function validUnder(
  contracts: pulumi.Input<string>[],
  settings: TalosSettings,
  nodes: PatchedNode[],
): pulumi.Output<string[]> {
  // An `up` validates every config. A preview saves that time where talosctl could only find a fault of this project.
  if (pulumi.runtime.isDryRun() && nodes.every((node) => isAllGenerated(settings, node))) return pulumi.output([]);
  // Start talosctl on these while the program declares its resources. A failure is reported where they are used.
  throwAwaySecrets().catch(() => undefined);
  const all = new Set(nodes.flatMap((node) => userPatches(settings, node)));
  const lazy = [...all].filter(({ documents }) => !Array.isArray(documents));
  return pulumi.all([contracts, lazy.map(({ documents }) => documents)]).apply(async ([contracts, documents]) => {
    const resolved = new Map(lazy.map((patch, at) => [patch, documents[at] ?? []]));
    await abortDeployment(patchIssues(settings, nodes, resolved));
    if (!isOnPath("talosctl")) return [];
    let firstIssues: ValidationIssue[] | undefined;
    for (const contract of contracts) {
      const { issues, warnings } = await checkConfigs(settings, nodes, contract, resolved);
      if (issues.length === 0) return warnings;
      firstIssues ??= issues;
    }
    await abortDeployment(firstIssues ?? []);
    return [];
  });
}

/** The cluster's contract is known only once the stack has a resource, so this refuses only what no contract accepts. */
export const validUnderAnyContract = (settings: TalosSettings, nodes: PatchedNode[]): pulumi.Output<unknown> =>
  validUnder(
    settings.configContract ? [settings.configContract] : possibleContracts(settings.talosVersion),
    settings,
    nodes,
  );
