/** Brings a Node's labels, taints and record in line with its settings. */
import { isDeepStrictEqual } from "node:util";
import { taintId } from "../../model/labels.ts";
import {
  type NodeRecord,
  RECORD_ANNOTATION,
  RESTART_ANNOTATION,
  REVISION_ANNOTATION,
} from "../../protocol/annotations.ts";
import type { DesiredNode } from "../../protocol/payloads.ts";
import type { Data } from "../../util/data.ts";
import type { KubeNode } from "../state.ts";

type Marks = Pick<
  DesiredNode,
  "machineId" | "address" | "dial" | "maxUnavailable" | "fixed" | "hardware" | "labels" | "taints"
>;

function recordOf({ machineId, address, dial, maxUnavailable, fixed, hardware, labels, taints }: Marks): NodeRecord {
  return {
    machineId,
    address,
    dial,
    maxUnavailable,
    fixed,
    hardware: hardware?.summary,
    labels: Object.keys(labels),
    taints,
  };
}

/**
 * The merge patch for a Node, or nothing if it needs none. What others have put on the Node stays.
 * `revision` is given once the machine is known to have that image and config.
 */
export function marksPatch(node: KubeNode, wanted: Marks, revision?: string): Data | undefined {
  const dropped = (node.record?.labels ?? []).filter((key) => !(key in wanted.labels) && key in node.labels);
  const changed = Object.entries(wanted.labels).filter(([key, value]) => node.labels[key] !== value);
  const labels = Object.fromEntries<string | null>([...dropped.map((key) => [key, null] as const), ...changed]);

  const ours = new Set([...(node.record?.taints ?? []), ...wanted.taints].map(taintId));
  const held = node.taints.filter((taint) => ours.has(taintId(taint)));
  const spell = (taints: typeof held): string[] =>
    taints.map((taint) => `${taintId(taint)}=${taint.value ?? ""}`).sort();
  const taintsDiffer = !isDeepStrictEqual(spell(held), spell(wanted.taints));

  const record = JSON.stringify(recordOf(wanted));
  const annotations = {
    ...(record !== JSON.stringify(node.record) && { [RECORD_ANNOTATION]: record }),
    ...(node.restartAsked && { [RESTART_ANNOTATION]: null }),
    ...(revision && node.revision !== revision && { [REVISION_ANNOTATION]: revision }),
  };
  if (!taintsDiffer && Object.keys({ ...labels, ...annotations }).length === 0) return undefined;
  if (!taintsDiffer) return { metadata: { labels, annotations } };
  // A merge patch replaces the whole list of taints, so it must fail if someone has changed the Node meanwhile.
  const taints = [...node.taints.filter((taint) => !held.includes(taint)), ...wanted.taints];
  return { metadata: { labels, annotations, resourceVersion: node.resourceVersion }, spec: { taints } };
}
