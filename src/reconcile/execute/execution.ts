/** The state of one plan's execution, and the waits that guard its steps. */
import { UserError } from "../../util/errors.ts";
import type { TalosContext } from "../context.ts";
import { identify } from "../observe/identify.ts";
import { listMembers, unhealthyMembers } from "../observe/observe.ts";
import { isControlPlane, isReachable, namesOf, type ObservedNode, type ObservedState } from "../state.ts";
import { API_MINUTES, waitUntil } from "../wait.ts";

export interface Execution extends TalosContext {
  observed: ObservedState;
  /** The nodes that earlier steps have taken out of the cluster. */
  removed: Set<ObservedNode>;
  /** The nodes that have a cordon of ours. */
  cordoned: Set<ObservedNode>;
}

export const remainingControlPlanes = ({ observed, removed }: Execution): ObservedNode[] =>
  observed.nodes.filter((node) => isControlPlane(node) && isReachable(node) && !removed.has(node));

/** Hours may have passed since the plan was made, and another machine may have the address by now. */
export const confirmIdentity = (execution: Execution, node: ObservedNode): Promise<void> =>
  waitUntil(execution, `${node.name} to answer at ${node.dial}`, API_MINUTES, async () => {
    const identity = await identify(execution.talos, node);
    if (identity.kind === "unreachable") return identity.reason;
    if (identity.kind !== "reachable") throw new UserError(`another machine now answers at ${node.dial}`);
  });

/** Talos 1.13 and later upgrade whatever etcd's state is, so this check is the only one. */
export function awaitEtcd(execution: Execution): Promise<void> {
  const { talos, input, observed } = execution;
  return waitUntil(execution, "every etcd member to be healthy", input.timeouts.nodeMinutes, async () => {
    const members = await listMembers(talos, remainingControlPlanes(execution));
    if (!members) return "no control plane returned the etcd member list";
    const unhealthy = await unhealthyMembers(
      talos,
      members.filter(({ learner }) => !learner),
      observed.nodes,
    );
    if (unhealthy.length > 0) return `${namesOf(unhealthy)} not healthy`;
  });
}
