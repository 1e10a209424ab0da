/** KubeSpan goes off when a cluster shrinks to one site, but the nodes that are leaving the other still need it. */
import { answers, isControlPlane, named } from "../state.ts";
import type { Phase } from "./outcome.ts";
import type { Batch, Goal } from "./steps.ts";
import type { Survey } from "./survey.ts";

const needsKubeSpan = (goal: Goal, { leaving }: Survey): boolean =>
  !goal.kubeSpan && leaving.some((node) => answers(node) && node.contact.kubeSpan);

/** Puts the removals after the changes, except for the configs that would cut the leaving nodes off. */
export function withRemovals(goal: Goal, survey: Survey, changes: Batch[], removals: Batch[], phase: Phase): Batch[] {
  const waits = (batch: Batch): boolean =>
    needsKubeSpan(goal, survey) && batch.some(({ action, repair }) => action === "configure" && !repair);
  const now = changes.filter((batch) => !waits(batch));
  return phase === "settle" ? [...now, ...removals, ...changes.filter(waits)] : now;
}

export function kubeSpanRefusals(goal: Goal, survey: Survey): string[] {
  const old = survey.leaving.filter(isControlPlane);
  if (!needsKubeSpan(goal, survey) || old.length === 0 || survey.arriving.length === 0) return [];
  return [
    `${named(survey.arriving)} would join without KubeSpan, which ${named(old)} may need. Set \`kubeSpan: true\` for this \`up\`.`,
  ];
}
