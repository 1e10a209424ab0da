/** Drains and cordons. Our cordons carry an annotation, so that an operator's cordon is never ended. */
import type { KubeNode } from "../../clients/kube.ts";
import { CORDON_ANNOTATION, DEPARTING } from "../../protocol/annotations.ts";
import type { DesiredState } from "../../protocol/payloads.ts";
import { messageOf, UserError } from "../../util/errors.ts";
import type { Context } from "../context.ts";
import type { Step } from "../plan/steps.ts";
import { retryApi } from "../wait.ts";
import type { Execution } from "./execution.ts";
import { awaitHealthChecks } from "./health-checks.ts";

function setCordon(context: Context, name: string, on: true | null): Promise<void> {
  const patch = { metadata: { annotations: { [CORDON_ANNOTATION]: on && "true" } }, spec: { unschedulable: on } };
  return retryApi(context, () => context.kube.patchNode(name, patch));
}

export const uncordonNode = (context: Context, name: string): Promise<void> => setCordon(context, name, null);

/** True if it leaves a cordon of ours. A drain that fails leaves the node as it was. */
export async function drainNode(
  context: Context<Pick<DesiredState, "timeouts" | "healthChecks">>,
  node: KubeNode,
  { isRepair = false, isOnlyNode = false } = {},
): Promise<boolean> {
  // A kubelet that is not Ready ends no pods, so a drain would only time out.
  if (!node.ready) return node.cordonedByUs;
  // The checks may fail because of the very change that is being repaired, or of an interrupted drain of this node.
  if (!isRepair && !node.cordonedByUs) await awaitHealthChecks(context, context.input.healthChecks);
  context.report(`${node.name}: draining`);
  const ours = !node.cordoned || node.cordonedByUs;
  if (ours) await setCordon(context, node.name, true);
  const failure = await context.kube.drain(node.name, context.input.timeouts.drainMinutes, isOnlyNode).catch(messageOf);
  if (failure === undefined) return ours;
  if (ours) await uncordonNode(context, node.name).catch(messageOf);
  throw new UserError(
    `its pods could not be evicted (${failure}). Look at their PodDisruptionBudgets, or raise timeouts.drainMinutes`,
  );
}

/** Drains an Ubuntu node that is being removed, and marks it, so that the later steps of its removal do not repeat that. */
export async function drainForRemoval(
  context: Context<Pick<DesiredState, "timeouts" | "healthChecks">>,
  node: KubeNode,
): Promise<void> {
  if (node.isDeparting || !node.ready || !(await drainNode(context, node))) return;
  const patch = { metadata: { annotations: { [CORDON_ANNOTATION]: DEPARTING } } };
  await retryApi(context, () => context.kube.patchNode(node.name, patch));
}

/** Reads the Node again first, because an earlier step may have repaired a node that was not Ready. */
export async function drain(execution: Execution, { node, repair }: Step): Promise<void> {
  const { kube, observed } = execution;
  if (!node.kubeNode) return;
  let current: KubeNode | undefined;
  // The pods of a cluster's only node have nowhere to go, so no disruption budget could ever be met.
  let isOnlyNode = false;
  await retryApi(execution, async () => {
    current = await kube.node(node.name);
    isOnlyNode = observed.nodes.length === 1 && (await kube.nodes()).length === 1;
  });
  if (current && (await drainNode(execution, current, { isRepair: repair, isOnlyNode }))) execution.cordoned.add(node);
}
