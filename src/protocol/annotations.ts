/** What this project notes on each Node. It outlives a node's settings, so it is all that is known of a removed one. */
import type { Taint } from "../model/labels.ts";

export const RECORD_ANNOTATION = "talos-anywhere/record";
/** The wanted revision that the node last reached. It is taken off while a change is under way. */
export const REVISION_ANNOTATION = "talos-anywhere/revision";
/** Tells our cordon from an operator's, which must stay. */
export const CORDON_ANNOTATION = "talos-anywhere/cordoned";
/** The boot id under which the operator was asked to restart the machine, and the hardware that waits for it. */
export const RESTART_ANNOTATION = "talos-anywhere/restart-asked";
export const RESET_ANNOTATION = "talos-anywhere/reset-on-removal";

export interface NodeRecord {
  machineId?: string;
  address: string;
  dial: string;
  maxUnavailable: number;
  fixed: Record<string, string>;
  hardware?: string;
  /** The label keys and taints that are ours to take away again. */
  labels: string[];
  taints: Taint[];
}
