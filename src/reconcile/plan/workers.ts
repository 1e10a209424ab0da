/** Keeps a change that broke one worker from breaking the next on every retry. */
import { ailments, isControlPlane, type LiveNode } from "../state.ts";
import { type Batch, reboots, type Step } from "./steps.ts";
import type { Survey } from "./survey.ts";

const risksWorker = (step: Step): boolean =>
  !isControlPlane(step.node) &&
  !step.repair &&
  (reboots(step) || (step.action === "configure" && step.change === "live"));

export function brokenWorkerRefusals({ managed, sick }: Survey, changes: Batch[]): string[] {
  const risky = changes.flat().filter(risksWorker);
  const hasStep = (node: LiveNode): boolean =>
    changes.flat().some((step) => step.node === node && (step.repair || risksWorker(step)));
  // The revision is off from the start of a change until the cluster has settled.
  const broken = managed.filter(
    (node) =>
      node.wanted &&
      !isControlPlane(node) &&
      sick.includes(node) &&
      node.node?.revision === undefined &&
      !hasStep(node),
  );
  if (risky.every(({ node }) => sick.includes(node))) return [];
  return broken.map(
    (node) =>
      `${node.name} is not healthy since its last change (${ailments(node, true).join(", ")}), which other workers would get next. Correct or revert the edit. If it is not to blame, mend ${node.name}, remove it, or list it in skipNodes.`,
  );
}
