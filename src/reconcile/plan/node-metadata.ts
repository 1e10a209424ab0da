/** Brings a Node's labels, taints and record in line with its settings. */
import { isDeepStrictEqual } from "node:util";
import type { KubeNode } from "../../clients/kube.ts";
import { GROUP_LABEL, type Taint, taintId } from "../../model/labels.ts";
import {
  type NodeRecord,
  RECORD_ANNOTATION,
  RESTART_ANNOTATION,
  REVISION_ANNOTATION,
} from "../../protocol/annotations.ts";
import type { DesiredNode } from "../../protocol/payloads.ts";
import type { Data } from "../../util/data.ts";

type Metadata = Pick<DesiredNode, "address" | "dial" | "maxUnavailable" | "fixed" | "labels" | "taints"> &
  Partial<DesiredNode>;

function recordOf(node: Metadata): NodeRecord {
  const { name, machineId, address, dial, maxUnavailable, fixed, taints } = node;
  const [, inSettings] = node.path?.split(".nodes.") ?? [];
  const nameInSettings = inSettings === name || GROUP_LABEL in node.labels ? undefined : inSettings;
  const [hardware, labels] = [node.hardware?.summary, Object.keys(node.labels)];
  return { machineId, address, dial, maxUnavailable, fixed, hardware, labels, taints, nameInSettings };
}

const asTexts = (taints: Taint[]): string[] => taints.map((taint) => `${taintId(taint)}=${taint.value ?? ""}`).sort();

/**
 * The merge patch for a Node, or nothing if it needs none. What others have put on the Node stays.
 * `revision` is given once the machine is known to have that image and config.
 */
export function nodeMetadataPatch(node: KubeNode, desired: Metadata, revision?: string): Data | undefined {
  const dropped = (node.record?.labels ?? []).filter((key) => !(key in desired.labels) && key in node.labels);
  const changed = Object.entries(desired.labels).filter(([key, value]) => node.labels[key] !== value);
  const labels = Object.fromEntries<string | null>([...dropped.map((key) => [key, null] as const), ...changed]);

  const record = JSON.stringify(recordOf(desired));
  const annotations = {
    ...(record !== JSON.stringify(node.record) && { [RECORD_ANNOTATION]: record }),
    ...(node.restartAsked && { [RESTART_ANNOTATION]: null }),
    ...(revision && node.revision !== revision && { [REVISION_ANNOTATION]: revision }),
  };
  const ours = new Set([...(node.record?.taints ?? []), ...desired.taints].map(taintId));
  const held = node.taints.filter((taint) => ours.has(taintId(taint)));
  if (isDeepStrictEqual(asTexts(held), asTexts(desired.taints)))
    return Object.keys({ ...labels, ...annotations }).length > 0 ? { metadata: { labels, annotations } } : undefined;
  // A merge patch replaces the whole list of taints, so it must fail if someone has changed the Node meanwhile.
  const taints = [...node.taints.filter((taint) => !held.includes(taint)), ...desired.taints];
  return { metadata: { labels, annotations, resourceVersion: node.resourceVersion }, spec: { taints } };
}
