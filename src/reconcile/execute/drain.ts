/** Drains and cordons. Our cordons carry an annotation, so that an operator's cordon is never ended. */
import type { KubeNode } from "../../clients/kube.ts";
import { CORDON_ANNOTATION } from "../../protocol/annotations.ts";
import type { Timeouts } from "../../protocol/payloads.ts";
import { messageOf, UserError } from "../../util/errors.ts";
import type { Context } from "../context.ts";
import type { Step } from "../plan/steps.ts";
import { retryApi } from "../wait.ts";
import type { Execution } from "./execution.ts";

function setCordon(context: Context, name: string, on: true | null): Promise<void> {
  const patch = { metadata: { annotations: { [CORDON_ANNOTATION]: on && "true" } }, spec: { unschedulable: on } };
  return retryApi(context, () => context.kube.patchNode(name, patch));
}

export const uncordonNode = (context: Context, name: string): Promise<void> => setCordon(context, name, null);

/** True if it leaves a cordon of ours. A drain that fails leaves the node as it was. */
export async function drainNode(context: Context<{ timeouts: Timeouts }>, node: KubeNode): Promise<boolean> {
  // A kubelet that is not Ready ends no pods, so a drain would only time out.
  if (!node.ready) return node.cordonedByUs;
  context.report(`${node.name}: draining`);
  const ours = !node.cordoned || node.cordonedByUs;
  if (ours) await setCordon(context, node.name, true);
  const failure = await context.kube.drain(node.name, context.input.timeouts.drainMinutes).catch(messageOf);
  if (failure === undefined) return ours;
  if (ours) await uncordonNode(context, node.name).catch(messageOf);
  throw new UserError(
    `its pods could not be evicted (${failure}). Look at their PodDisruptionBudgets, or raise timeouts.drainMinutes`,
  );
}

/** Reads the Node again first, because an earlier step may have repaired a node that was not Ready. */
export async function drain(execution: Execution, { node }: Step): Promise<void> {
  let current = node.kubeNode;
  if (current) await retryApi(execution, async () => void (current = await execution.kube.node(node.name)));
  if (current && (await drainNode(execution, current))) execution.cordoned.add(node);
}
