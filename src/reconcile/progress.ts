/** Tells the operator what an `up` has already done when it stops. */

import { hasNewHardware } from "./plan/hardware.ts";
import { wasRebuilt } from "./plan/identity.ts";
import { formatBatches } from "./plan/plan.ts";
import type { Batch } from "./plan/steps.ts";
import { isKnown, namesOf, type ObservedNode, type ObservedState } from "./state.ts";

/** The engine creates and changes machines before the reconciler runs, so that part is read from the observed state. */
export function describeProgress({ apiReachable, nodes }: ObservedState, done: Batch<string>[]): string[] {
  const isNew = (node: ObservedNode): boolean => apiReachable && !isKnown(node) && node.desired?.arrival === "created";
  const isChanged = ({ desired, kubeNode }: ObservedNode): boolean =>
    Boolean(desired && kubeNode?.record && !kubeNode.revision);
  const groups: [string, ObservedNode[]][] = [
    ["created", nodes.filter(isNew)],
    ["wiped and rebuilt", nodes.filter(wasRebuilt)],
    ["given new hardware", nodes.filter(({ kubeNode, desired }) => hasNewHardware(kubeNode, desired))],
    ["joined or changed", nodes.filter(isChanged)],
  ];
  const lines = [
    ...groups.flatMap(([what, some]) => (some.length > 0 ? `${what}: ${namesOf(some)}` : [])),
    ...formatBatches(done),
  ];
  return lines.length > 0 ? ["Done since the last complete `up`:", ...lines.map((line) => `  - ${line}`)] : [];
}
