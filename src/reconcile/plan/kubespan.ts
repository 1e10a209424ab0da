/** KubeSpan is turned off when a cluster shrinks to one site, but the nodes that leave the other site still need it. */
import { compact } from "es-toolkit/array";
import type { DesiredState } from "../../protocol/payloads.ts";
import { isControlPlane, isReachable, namesOf } from "../state.ts";
import type { NodeClasses } from "./classes.ts";
import { mayHoldBoot } from "./node-steps.ts";
import { type Refusal, refusal } from "./plan.ts";
import type { Batch } from "./steps.ts";

export const needsKubeSpan = ({ kubeSpan }: DesiredState, { leaving }: NodeClasses): boolean =>
  !kubeSpan && leaving.some((node) => isReachable(node) && node.probe.kubeSpan);

/** True for a batch of configs that would cut the leaving nodes off, and so must wait until they are removed. */
export const cutsOffLeavingNodes = (desired: DesiredState, classes: NodeClasses, batch: Batch): boolean =>
  needsKubeSpan(desired, classes) && batch.some(({ action, repair }) => action === "configure" && !repair);

export function kubeSpanRefusals(desired: DesiredState, classes: NodeClasses): Refusal[] {
  if (!needsKubeSpan(desired, classes)) return [];
  const { leaving, joining, managed } = classes;
  const [old, extended] = [leaving.filter(isControlPlane), managed.filter(mayHoldBoot)];
  const reasons = [
    old.length > 0 &&
      joining.length > 0 &&
      `${namesOf(joining)} would join without KubeSpan, which ${namesOf(old)} may need`,
    extended.length > 0 &&
      `The new extensions of ${namesOf(extended)} need the new config. That config turns off KubeSpan, which ${namesOf(leaving)} may need`,
  ];
  return compact(reasons).map((reason) =>
    refusal("kubespan-needed", `${reason}. Set \`kubeSpan: true\` for this \`up\`.`),
  );
}
