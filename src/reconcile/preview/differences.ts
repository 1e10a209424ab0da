/** Describes how nodes differ from a desired state, without a secret. */
import { omit } from "es-toolkit/compat";
import { parse } from "yaml";
import type { DesiredState } from "../../protocol/payloads.ts";
import { asOneMap } from "../../talos/config-change.ts";
import { type Data, valueAt } from "../../util/data.ts";
import { diffLines, type Secrets } from "../../util/diff.ts";
import { listed } from "../../util/prose.ts";
import { compareMetadata, nameInSettings } from "../plan/node-metadata.ts";
import { isReachable, type ObservedNode, type ReachableNode } from "../state.ts";

/** The lines of a diff: `-` for what is there now, and `+` for what is desired. */
export interface Difference {
  title: string;
  lines: string[];
}

export interface Comparison {
  /** The state of the last complete `up`, and the one to compare the nodes with. */
  deployed: DesiredState;
  desired: DesiredState;
  /** The text of each schematic, by its id. */
  schematics: Record<string, string>;
}

export const NO_SECRETS: Secrets = { before: [], after: [] };

/** The name by which the user knows a node. */
export const shownName = ({ name, desired, kubeNode }: ObservedNode): string =>
  desired ? nameInSettings(desired) : (kubeNode?.record?.nameInSettings ?? name);

function imageLines({ schematics }: Comparison, { probe, desired }: ReachableNode): string[] {
  const contentOf = (id?: string): Data => {
    const text = schematics[id ?? ""];
    if (!text) return { schematic: id?.slice(0, 12) ?? "none" };
    const { overlay, customization } = parse(text) as { overlay?: Data; customization?: Data };
    const extensions = valueAt(customization, ["systemExtensions", "officialExtensions"]) ?? [];
    return { extensions, kernelArgs: customization?.extraKernelArgs ?? [], overlay };
  };
  return diffLines(contentOf(probe.schematic), contentOf(desired?.schematic), NO_SECRETS);
}

/** Only the last complete `up` says which values are secret. A node that does not run that may hold other secrets. */
function secretsOf({ deployed, desired }: Comparison, { name, kubeNode }: ObservedNode): Secrets {
  const templates = [
    deployed.nodes.find((node) => node.name === name),
    ...deployed.groups.map(({ template }) => template),
  ];
  const isKnown = templates.some((template) => template && template.revision === kubeNode?.revision);
  const after = desired.secretValues && [...desired.secretValues, ...(deployed.secretValues ?? [])];
  return { before: isKnown && deployed.secretValues ? after : undefined, after };
}

function configLines(comparison: Comparison, node: ReachableNode, hasNewImage: boolean): string[] {
  const { configs, change } = node.probe;
  if (!configs || change === "none") return [];
  // The installer's name only repeats the version and the image.
  const [active, desired] = [configs.active, configs.desired].map((config) =>
    omit(asOneMap(config), hasNewImage ? ["machine.install.image"] : []),
  ) as [Data, Data];
  const lines = diffLines(active, desired, secretsOf(comparison, node));
  return lines.length > 0 || hasNewImage ? lines : ["- a config that is staged for the next boot"];
}

/** In its image, its versions and its machine config. */
export function machineDifferences(comparison: Comparison, node: ObservedNode): Difference[] {
  if (!node.desired || !isReachable(node)) return [];
  const { talosVersion } = comparison.desired;
  const { version } = node.probe;
  const talos = version === talosVersion ? [] : [`- ${version}`, `+ ${talosVersion}`];
  const image = imageLines(comparison, node);
  return [
    { title: "Machine config", lines: configLines(comparison, node, talos.length + image.length > 0) },
    { title: "Image", lines: image },
    { title: "Talos version", lines: talos },
  ].filter(({ lines }) => lines.length > 0);
}

/** In its Node's labels and taints. With `keepsDrift`, only what the settings have changed counts. */
export function metadataDifferences({ desired, kubeNode }: ObservedNode, keepsDrift: boolean): Difference[] {
  if (!desired || !kubeNode) return [];
  const { labelValues: labels, taints = [] } = kubeNode.record ?? {};
  const compared = compareMetadata(keepsDrift && labels ? { ...kubeNode, labels, taints } : kubeNode, desired);
  const lines = diffLines(compared.active, compared.desired, NO_SECRETS);
  return lines.length > 0 ? [{ title: "Labels and taints", lines }] : [];
}

/** Shows each difference once, with the names of all the nodes that have it. */
export function groupLikeNodes(byNode: [name: string, differences: Difference[]][]): Difference[] {
  const all = byNode.flatMap(([name, differences]) => differences.map((difference) => ({ name, ...difference })));
  const order = ["Machine config", "Labels and taints", "Image", "Talos version", "Kubelet"];
  const groups = Map.groupBy(all, ({ title, lines }) => [title, ...lines].join("\n"));
  return [...groups.values()]
    .map((group) => ({ ...(group[0] as Difference), names: group.map(({ name }) => name) }))
    .sort((a, b) => order.indexOf(a.title) - order.indexOf(b.title))
    .map(({ title, lines, names }) => ({ title: `${title} of ${listed(names)}`, lines }));
}
