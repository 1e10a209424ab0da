/** KubeSpan is turned off when a cluster shrinks to one site, but the nodes that leave the other site still need it. */
import type { DesiredState } from "../../protocol/payloads.ts";
import { isControlPlane, isReachable, namesOf } from "../state.ts";
import type { NodeClasses } from "./classes.ts";
import { type Refusal, refusal } from "./plan.ts";
import type { Batch } from "./steps.ts";

export const needsKubeSpan = ({ kubeSpan }: DesiredState, { leaving }: NodeClasses): boolean =>
  !kubeSpan && leaving.some((node) => isReachable(node) && node.probe.kubeSpan);

/** True for a batch of configs that would cut the leaving nodes off, and so must wait until they are removed. */
export const cutsOffLeavingNodes = (desired: DesiredState, classes: NodeClasses, batch: Batch): boolean =>
  needsKubeSpan(desired, classes) && batch.some(({ action, repair }) => action === "configure" && !repair);

export function kubeSpanRefusals(desired: DesiredState, classes: NodeClasses): Refusal[] {
  const old = classes.leaving.filter(isControlPlane);
  if (!needsKubeSpan(desired, classes) || old.length === 0 || classes.joining.length === 0) return [];
  const message = `${namesOf(classes.joining)} would join without KubeSpan, which ${namesOf(old)} may need. Set \`kubeSpan: true\` for this \`up\`.`;
  return [refusal("kubespan-needed", message)];
}
