/** Brings a Node's labels, taints and record in line with its settings. */
import { isDeepStrictEqual } from "node:util";
import { pick } from "es-toolkit/object";
import type { KubeNode } from "../../clients/kube.ts";
import { GROUP_LABEL, type Taint, taintId } from "../../model/labels.ts";
import {
  LAST_APPLIED_ANNOTATION,
  type NodeRecord,
  RECORD_ANNOTATION,
  RESTART_ANNOTATION,
  REVISION_ANNOTATION,
} from "../../protocol/annotations.ts";
import type { DesiredNode } from "../../protocol/payloads.ts";
import type { Data } from "../../util/data.ts";
import { hasNewHardware } from "./hardware.ts";

type Metadata = Pick<DesiredNode, "address" | "dial" | "maxUnavailable" | "fixed" | "labels" | "taints"> &
  Partial<DesiredNode>;

/** A node's name in the settings. Its platform may have given the Node another. */
export const nameInSettings = ({ name, path, labels }: Pick<DesiredNode, "name" | "path" | "labels">): string =>
  (GROUP_LABEL in labels ? undefined : path.split(".nodes.")[1]) ?? name;

export function recordOf(node: Metadata): NodeRecord {
  const { name = "", path = "", machineId, address, dial, maxUnavailable, fixed, labels, taints } = node;
  const inSettings = nameInSettings({ name, path, labels });
  return {
    machineId,
    address,
    dial,
    maxUnavailable,
    fixed,
    hardware: node.hardware?.summary,
    labels: Object.keys(labels),
    taints,
    nameInSettings: inSettings === name ? undefined : inSettings,
    labelValues: labels,
  };
}

const asTexts = (taints: Taint[]): string[] => taints.map((taint) => `${taintId(taint)}=${taint.value ?? ""}`).sort();

/** The Node's taints that this project has set, or is to set. */
function ourTaints({ record, taints }: KubeNode, desired: Metadata): Taint[] {
  const ours = new Set([...(record?.taints ?? []), ...desired.taints].map(taintId));
  return taints.filter((taint) => ours.has(taintId(taint)));
}

/** The Node's labels and taints that the settings decide, and the same as the settings have them. */
export function compareMetadata(node: KubeNode, desired: Metadata): { active: Data; desired: Data } {
  const keys = [...(node.record?.labels ?? []), ...Object.keys(desired.labels)];
  return {
    active: { labels: pick(node.labels, keys), taints: asTexts(ourTaints(node, desired)) },
    desired: { labels: desired.labels, taints: asTexts(desired.taints) },
  };
}

const isRebuilt = ({ record }: KubeNode, desired: Metadata): boolean => record?.machineId !== desired.machineId;

/** What differs on the Node, although the settings have not changed it since they were last applied. */
function driftOf(node: KubeNode, desired: Metadata): { labels: string[]; taints: boolean } {
  const { labelValues, taints = [] } = node.record ?? {};
  if (!labelValues || isRebuilt(node, desired)) return { labels: [], taints: false };
  const labels = Object.entries(desired.labels).filter(
    ([key, value]) => node.labels[key] !== value && labelValues[key] === value,
  );
  const areDesired = (some: Taint[]): boolean => isDeepStrictEqual(asTexts(some), asTexts(desired.taints));
  return { labels: labels.map(([key]) => key), taints: areDesired(taints) && !areDesired(ourTaints(node, desired)) };
}

/** `outgoing` are the labels in a config that is about to be replaced. Talos puts those back until then. */
export function driftedMetadata(node: KubeNode, desired: Metadata, outgoing: Data = {}): string[] {
  const { labels, taints } = driftOf(node, desired);
  return [
    ...labels
      .filter((key) => !(key in outgoing) || outgoing[key] !== node.labels[key])
      .map((key) => `the label ${key}`),
    ...(taints ? ["its taints"] : []),
  ];
}

interface PatchOptions {
  /** Given once the machine is known to have its desired image and config. */
  reached?: { revision: string; lastApplied?: string };
  keepsDrift?: boolean;
}

/** The merge patch for a Node, or nothing if it needs none. What others have put on the Node stays. */
export function nodeMetadataPatch(node: KubeNode, desired: Metadata, options: PatchOptions = {}): Data | undefined {
  const { revision, lastApplied } = options.reached ?? {};
  const drift = options.keepsDrift ? driftOf(node, desired) : undefined;
  const dropped = (node.record?.labels ?? []).filter((key) => !(key in desired.labels) && key in node.labels);
  const changed = Object.entries(desired.labels).filter(
    ([key, value]) => node.labels[key] !== value && !drift?.labels.includes(key),
  );
  const labels = Object.fromEntries<string | null>([...dropped.map((key) => [key, null] as const), ...changed]);

  // Only the restart may change these two.
  const { hardware, nextInstaller } = node.record ?? {};
  const awaitsRestart = desired.hardware?.proxmox && hasNewHardware(node, desired);
  const record = JSON.stringify({ ...recordOf(desired), ...(awaitsRestart && { hardware, nextInstaller }) });
  const annotations = {
    ...(record !== JSON.stringify(node.record) && { [RECORD_ANNOTATION]: record }),
    ...(node.restartAsked && { [RESTART_ANNOTATION]: null }),
    // A new machine under an old Node may have booted another image, which is no drift.
    ...(node.revision && isRebuilt(node, desired) && { [REVISION_ANNOTATION]: null }),
    ...(revision && node.revision !== revision && { [REVISION_ANNOTATION]: revision }),
    ...(lastApplied && node.lastApplied !== lastApplied && { [LAST_APPLIED_ANNOTATION]: lastApplied }),
  };
  const held = ourTaints(node, desired);
  if (drift?.taints || isDeepStrictEqual(asTexts(held), asTexts(desired.taints)))
    return Object.keys({ ...labels, ...annotations }).length > 0 ? { metadata: { labels, annotations } } : undefined;
  // A merge patch replaces the whole list of taints, so it must fail if someone has changed the Node meanwhile.
  const taints = [...node.taints.filter((taint) => !held.includes(taint)), ...desired.taints];
  return { metadata: { labels, annotations, resourceVersion: node.resourceVersion }, spec: { taints } };
}
