/** A platform takes a data disk away at once, so the node is drained before its machine is changed. */
import { isControlPlane, type ObservedNode, type ObservedState } from "../state.ts";
import { type Plan, proceed, refusal, refuse } from "./plan.ts";
import { inBatches } from "./batches.ts";

const describe = ({ name, desired }: ObservedNode): string => `${name} (${desired?.removedDisks?.join(", ")})`;

/** `canDrain` is false during an outage. */
export function planDiskRemovals({ nodes }: ObservedState, canDrain: boolean): Plan {
  const losing = nodes.filter(({ desired }) => desired?.removedDisks?.length);
  const refuseFor = (some: ObservedNode[], problem: string): Plan =>
    refuse([refusal("disk-in-use", `This edit removes dataDisks from ${some.map(describe).join(", ")}. ${problem}`)]);
  if (losing.length > 0 && !canDrain)
    return refuseFor(
      losing,
      "A node is drained first, which needs a working cluster. Remove the disks in a later `up`.",
    );
  // The nodes stay drained until their machines have been changed, so each pool has only one batch.
  const batches = inBatches(
    losing.filter(({ kubeNode }) => kubeNode?.ready).map((node) => ({ action: "drain", node })),
  );
  const inService = batches.flat().filter(({ node }) => !node.kubeNode?.cordoned);
  const pools = new Set(inService.map(({ node }) => (isControlPlane(node) ? "" : node.desired?.pool)));
  if (inBatches(inService).length <= pools.size) return proceed(batches);
  return refuseFor(
    inService.map(({ node }) => node),
    "They would all be drained at once, which maxUnavailable does not allow. Set dataDisks on each node, and remove the disks from fewer nodes in each `up`.",
  );
}
