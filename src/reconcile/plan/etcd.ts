/** The rules that protect etcd's quorum. */
import type { DesiredState } from "../../protocol/payloads.ts";
import { healthProblems, isControlPlane, type ObservedNode, type ObservedState } from "../state.ts";
import { apiIsReadyFor } from "./api-version.ts";
import type { NodeClasses } from "./classes.ts";
import { type Phase, type Refusal, refusal } from "./plan.ts";
import { type Batch, disrupts, impactOf, reboots, type Step } from "./steps.ts";

export function hasQuorum({ nodes }: ObservedState): boolean {
  const voters = nodes.filter(({ member }) => member && !member.learner);
  return voters.filter(({ member }) => member?.healthy).length * 2 > voters.length;
}

/** The members that are unhealthy, that no step repairs, and that matter to these changes. */
function blockingMembers({ members, unhealthy }: NodeClasses, changes: Step[], phase: Phase): ObservedNode[] {
  const isRepaired = (node: ObservedNode): boolean => changes.some((step) => step.repair && step.node === node);
  // A leaving member has a healthy etcd, or it would be force-removed. Only a Kubernetes upgrade needs more from it.
  const isIrrelevant = (node: ObservedNode): boolean =>
    (node.leaving && !changes.some(({ action }) => action === "upgrade-k8s")) ||
    (phase === "rollout" && node.member?.learner === true && !changes.some(disrupts));
  return members.filter(
    (node) => (unhealthy.includes(node) || !node.member?.healthy) && !isRepaired(node) && !isIrrelevant(node),
  );
}

const risksControlPlane = (step: Step): boolean =>
  isControlPlane(step.node) && !step.unchecked && (disrupts(step) || impactOf(step).needsHealthCheck);

/** A step on a control plane needs all the others healthy. Any other disruption, or a new member, needs only their etcd. */
export function etcdRefusals(classes: NodeClasses, changes: Batch[], removals: Batch[], phase: Phase): Refusal[] {
  const { members, joining } = classes;
  const steps = [...changes, ...removals].flat().filter(({ repair }) => !repair);
  const needsEtcd = steps.some(disrupts) || joining.length > 0;
  const needsAll = steps.some(risksControlPlane);
  const state = `etcd has ${members.filter(({ member }) => member?.healthy).length} of ${members.length} members healthy`;
  return blockingMembers(classes, changes.flat(), phase)
    .filter(({ member }) => needsAll || (needsEtcd && !member?.healthy))
    .map((node) => {
      const otherwise = node.leaving
        ? "remove it now and raise kubernetesVersion in a later `up`"
        : "remove it from the stack first";
      const repair = node.drift ? `Undo its changes by hand with \`talos-anywhere sync\`` : `Repair ${node.name}`;
      const message = `The control plane ${node.name} is not healthy (${healthProblems(node, true).join(", ")}), and ${state}. This change needs all of them. ${repair}, or ${otherwise}.`;
      return refusal("control-plane-unhealthy", message, node);
    });
}

/** Two members lose their quorum while either reboots. If a third is about to join, the reboots wait for settle. */
export function deferRebootsOfTwoMembers(
  desired: DesiredState,
  { members, joining, staying }: NodeClasses,
  batches: Batch[],
  phase: Phase,
): { batches: Batch[]; refusals: Refusal[] } {
  const first = batches.findIndex((batch) => batch.some((step) => reboots(step) && step.node.member && !step.repair));
  if (members.length !== 2 || first < 0) return { batches, refusals: [] };
  const problem = "etcd would have two members, and lose its quorum while either reboots.";
  if (phase !== "rollout" || joining.length === 0) {
    const message = `${problem} Add a third control plane, or go down to one, first.`;
    return { batches, refusals: [refusal("etcd-two-members", message)] };
  }
  // A new node's kubelet has the desired version, so the API's upgrade cannot wait for that node.
  const defersApi =
    !apiIsReadyFor(desired, staying) && batches.slice(first).some(([step]) => step?.action === "upgrade-k8s");
  const refusals = defersApi
    ? [refusal("api-upgrade-first", `${problem} Raise kubernetesVersion in a later \`up\`.`)]
    : [];
  return { batches: batches.slice(0, first), refusals };
}

/** Old control planes leave, and an `up` succeeds, only when all the desired ones are in etcd. */
export function membershipRefusals({ members, joining }: NodeClasses): Refusal[] {
  if (!members.some(({ desired, member }) => desired && member?.healthy)) {
    const message =
      "No control plane of the stack votes in etcd, so none of the old ones can leave. Repair the new ones, or put the old ones back.";
    return [refusal("control-plane-not-replaced", message)];
  }
  const problem = "is not a member of etcd. Reboot it so that it joins, or remove it from the stack.";
  return joining.map((node) => refusal("control-plane-not-in-etcd", `${node.name} ${problem}`, node));
}
