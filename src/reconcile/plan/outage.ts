/** Plans for a cluster whose control plane does not work, or does not exist yet. */
import {
  ailments,
  type Answering,
  answers,
  describeContact,
  isControlPlane,
  type Live,
  type LiveNode,
  named,
} from "../state.ts";
import { hasQuorum } from "./etcd.ts";
import { type Phase, type Plan, proceed, refuse } from "./outcome.ts";
import { mayReboot, repairOf } from "./repair.ts";
import { configureOf, type Goal, type Step, upgradeOf } from "./steps.ts";
import { versionRefusals } from "./versions.ts";

/** Before the bootstrap there is nothing to protect, but a node that has an outdated first config gets the new one. */
function planBeforeBootstrap(goal: Goal, nodes: Answering[]): Plan {
  const steps = [...nodes.flatMap((node) => upgradeOf(node, goal)), ...nodes.flatMap(configureOf)];
  return proceed(steps.map((step) => [{ ...step, repair: true, unchecked: true }]));
}

/** One step on one control plane. It may bring the cluster back, and then the usual care applies to the next. */
function firstRepair(goal: Goal, live: Live, answering: Answering[], someAreSilent: boolean): Step | undefined {
  // With a control plane missing, only a revert is safe to try: one that some other control plane already holds.
  const isRevert = answering.some(({ contact }) => contact.change === "none");
  if (someAreSilent && !isRevert) return undefined;
  const suspects = answering.filter((node) => ailments(node, false).length > 0);
  const members = live.nodes.filter(({ member }) => member);
  // An etcd that still works must not be lost to the repair of an API server.
  const [step] = suspects.flatMap((node) =>
    repairOf(node, goal, live.nodes, !hasQuorum(live) || mayReboot(node, members)),
  );
  return step && { ...step, unchecked: false };
}

function outageRefusal(live: Live, controlPlanes: LiveNode[]): string {
  const states = controlPlanes.map(
    (node) => `${node.name}: ${ailments(node, false).join(", ") || describeContact(node)}`,
  );
  const what = live.etcdAnswers
    ? "The Kubernetes API does not answer"
    : live.apiAnswers
      ? "No control plane tells of etcd"
      : "etcd has no quorum, or no control plane can be reached";
  const remedy =
    hasQuorum(live) && !live.apiAnswers
      ? "Bring back the control planes that are down. If an edit broke the API, revert it and change nothing else."
      : "Bring back a majority of the control planes. Going on without one would cost the cluster.";
  return `${what} (${states.join("; ")}). ${remedy}`;
}

export function planWithoutControlPlane(goal: Goal, live: Live, phase: Phase): Plan {
  const controlPlanes = live.nodes.filter(isControlPlane).filter(({ wanted }) => wanted);
  const answering = controlPlanes.filter(answers);
  const someAreSilent = controlPlanes.some(
    ({ contact, wanted }) => contact.kind === "silent" && wanted?.arrival !== "user-data",
  );
  const born = live.apiAnswers || live.etcdAnswers || answering.some(({ contact }) => contact.hasEtcdData);
  if (!born && !someAreSilent && phase === "rollout") return planBeforeBootstrap(goal, live.nodes.filter(answers));

  const refusals = versionRefusals(goal, live, answering, []);
  if (refusals.length > 0) return refuse(...refusals);
  const repair = born ? firstRepair(goal, live, answering, someAreSilent) : undefined;
  if (!repair) return refuse(outageRefusal(live, controlPlanes));
  return { ...proceed([[repair]]), partial: true };
}

export function planWithoutQuorum(goal: Goal, live: Live, phase: Phase): Plan {
  const repair = planWithoutControlPlane(goal, live, phase);
  if (repair.partial) return repair;
  const down = live.nodes.filter(({ member }) => member && !member.learner && !member.healthy);
  return refuse(
    `etcd has no quorum of healthy members without ${named(down)}. Bring them back; no member can be changed or removed until then.`,
  );
}
