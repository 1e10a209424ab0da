/** Keeps a change that broke one worker from breaking the next on every retry. */
import { healthProblems, isControlPlane } from "../state.ts";
import type { NodeClasses } from "./classes.ts";
import { type Refusal, refusal } from "./plan.ts";
import { type Batch, impactOf } from "./steps.ts";

export function brokenWorkerRefusals({ managed, unhealthy }: NodeClasses, changes: Batch[]): Refusal[] {
  const steps = changes.flat().filter((step) => !isControlPlane(step.node) && impactOf(step).needsHealthCheck);
  if (steps.every(({ node }) => unhealthy.includes(node))) return [];
  // Any other step on a broken worker only raises its kubelet's version, after the other workers have been upgraded.
  const remedies = steps.filter(({ repair, action }) => repair || action === "upgrade");
  // A Node has no revision from the start of a change until the cluster has settled.
  return managed
    .filter((node) => node.desired && !isControlPlane(node) && unhealthy.includes(node))
    .filter((node) => node.kubeNode?.revision === undefined && !remedies.some((step) => step.node === node))
    .map((node) => {
      const message = `${node.name} is not healthy since its last change (${healthProblems(node, true).join(", ")}), which other workers would get next. Correct or revert the edit. If the edit is not the cause, repair ${node.name}, remove it, or list it in skipNodes.`;
      return refusal("worker-unhealthy", message, node);
    });
}
