/** When the planner is asked, and what it answers. */
import type { Batch } from "./steps.ts";

/**
 * - `rollout` runs before new machines get their first config, and only checks that live nodes can be removed.
 * - `admit` clears the way for new nodes, should an old one have died since.
 * - `settle` runs once they are in, and does all that is left.
 */
export type Phase = "rollout" | "admit" | "settle";

export interface Plan {
  /** If there is one, no node may be touched. */
  refusals: string[];
  /** Nodes that stay behind, and why. */
  notes: string[];
  batches: Batch[];
  /** The batches only mend the control plane. The rest can be planned once it answers again. */
  partial: boolean;
}

export const refuse = (...refusals: string[]): Plan => ({ refusals, notes: [], batches: [], partial: false });

export const proceed = (batches: Batch[], notes: string[] = []): Plan => ({
  refusals: [],
  notes,
  batches,
  partial: false,
});
