/** The annotations that this project keeps on each Node. They are all that is known of a node that left the stack. */
import { z } from "zod";
import { machineId, stringMap, taints } from "./payloads.ts";

export const RECORD_ANNOTATION = "talos-anywhere/record";
/** The desired revision that the node last reached. It is removed while a change is under way. */
export const REVISION_ANNOTATION = "talos-anywhere/revision";
/** A short keyed digest of each value that the node had at that revision. It shows what has been changed by hand since. */
export const LAST_APPLIED_ANNOTATION = "talos-anywhere/last-applied";
/** Marks a cordon as ours. A cordon without it is an operator's, and must stay. */
export const CORDON_ANNOTATION = "talos-anywhere/cordoned";
/** The value of `CORDON_ANNOTATION` on an Ubuntu node that has been drained for its removal. */
export const DEPARTING = "departing";
/** The boot id at the time when the operator was asked to restart the machine, a space, and the new hardware. */
export const RESTART_ANNOTATION = "talos-anywhere/restart-asked";
/** On an Ubuntu node: the restore of etcd after which its kubelet was restarted. */
export const RESTORE_ANNOTATION = "talos-anywhere/restarted-after-restore";
export const RESET_ANNOTATION = "talos-anywhere/reset-on-removal";

const nodeRecord = z.object({
  machineId,
  address: z.string(),
  dial: z.string(),
  maxUnavailable: z.number(),
  fixed: stringMap,
  hardware: z.string().optional(),
  /** The label keys and the taints that this project has set, and may remove again. */
  labels: z.array(z.string()),
  taints,
  /** The node's name in the settings, if its platform has given the Node another. */
  nameInSettings: z.string().optional(),
  labelValues: stringMap.optional(),
  /** The installer of an image that may be on the disk already, and that the next boot would then start. */
  nextInstaller: z.string().optional(),
});

export type NodeRecord = z.output<typeof nodeRecord>;

/** A record that someone has damaged counts as missing, and settle writes it again. */
export function readRecord(text = ""): NodeRecord | undefined {
  try {
    return nodeRecord.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}
