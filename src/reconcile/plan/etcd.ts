/** What etcd can stand. */
import { ailments, isControlPlane, type Live, type LiveNode } from "../state.ts";
import type { Phase } from "./outcome.ts";
import { type Batch, disrupts, type Goal, reboots, type Step } from "./steps.ts";
import type { Survey } from "./survey.ts";
import { apiIsReadyFor } from "./versions.ts";

export function hasQuorum({ nodes }: Live): boolean {
  const voters = nodes.filter(({ member }) => member && !member.learner);
  return voters.filter(({ member }) => member?.healthy).length * 2 > voters.length;
}

/** The members that are not well, that no step mends, and that matter to these changes. */
function ailingMembers({ members, sick }: Survey, changes: Step[], phase: Phase): LiveNode[] {
  const isRepaired = (node: LiveNode): boolean => changes.some((step) => step.repair && step.node === node);
  // One that is leaving has a healthy etcd, or it would be evicted. Only a Kubernetes upgrade needs more of it.
  const isExcused = (node: LiveNode): boolean =>
    (node.leaving && !changes.some(({ action }) => action === "upgrade-k8s")) ||
    (phase === "rollout" && node.member?.learner === true && !changes.some(disrupts));
  return members.filter(
    (node) => (sick.includes(node) || !node.member?.healthy) && !isRepaired(node) && !isExcused(node),
  );
}

const risksControlPlane = (step: Step): boolean =>
  isControlPlane(step.node) &&
  !step.unchecked &&
  (disrupts(step) || (step.action === "configure" && step.change === "live"));

/** A step on a control plane needs all the others well. Any other disruption, or a new member, needs only their etcd. */
export function etcdRefusals(survey: Survey, changes: Batch[], removals: Batch[], phase: Phase): string[] {
  const { members, arriving } = survey;
  const steps = [...changes, ...removals].flat().filter(({ repair }) => !repair);
  const ailing = ailingMembers(survey, changes.flat(), phase);
  const unhealthy = ailing.filter(({ member }) => !member?.healthy);
  const needsEtcd = steps.some(disrupts) || arriving.length > 0;
  const blockers = steps.some(risksControlPlane) ? ailing : needsEtcd ? unhealthy : [];
  const state = `etcd has ${members.filter(({ member }) => member?.healthy).length} of ${members.length} members healthy`;
  const wayOut = ({ leaving }: LiveNode): string =>
    leaving ? "let it leave now and raise kubernetesVersion in a later `up`" : "remove it from the stack first";
  return blockers.map(
    (node) =>
      `The control plane ${node.name} is not healthy (${ailments(node, true).join(", ")}), and ${state}. This change needs all of them: mend ${node.name}, or ${wayOut(node)}.`,
  );
}

/** Two members have no vote to spare. Where a third is about to join, the rest of the work waits for it in settle. */
export function sparingTwoMembers(
  goal: Goal,
  survey: Survey,
  batches: Batch[],
  phase: Phase,
): { batches: Batch[]; refusals: string[] } {
  const first = batches.findIndex((batch) => batch.some((step) => reboots(step) && step.node.member && !step.repair));
  if (survey.members.length !== 2 || first < 0) return { batches, refusals: [] };
  const thirdArrives = phase === "rollout" && survey.arriving.length > 0;
  // A new node's kubelet has the wanted version, so the API's upgrade cannot wait for it.
  const apiWouldLag =
    !apiIsReadyFor(goal, survey.staying) && batches.slice(first).some(([step]) => step?.action === "upgrade-k8s");
  if (thirdArrives && !apiWouldLag) return { batches: batches.slice(0, first), refusals: [] };
  const remedy = thirdArrives
    ? "Raise kubernetesVersion in a later `up`."
    : "Add a third control plane, or go down to one, first.";
  return {
    batches: [],
    refusals: [`etcd would have two members, and lose its quorum while either reboots. ${remedy}`],
  };
}

/** Old control planes leave, and an `up` succeeds, only with all the wanted ones in etcd. */
export function successionRefusals({ members, arriving }: Survey, phase: Phase): string[] {
  if (phase !== "settle") return [];
  if (!members.some(({ wanted, member }) => wanted && member?.healthy))
    return [
      "No wanted control plane votes in etcd, so none of the old ones can leave. Mend the new ones, or put the old ones back.",
    ];
  return arriving.map(
    ({ name }) => `${name} is not a member of etcd. Reboot it so that it joins, or remove it from the stack.`,
  );
}
