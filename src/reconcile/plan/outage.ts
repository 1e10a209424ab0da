/** Plans for a cluster whose control plane does not work, or does not exist yet. */
import type { DesiredState } from "../../protocol/payloads.ts";
import {
  describeIdentity,
  healthProblems,
  isControlPlane,
  isReachable,
  namesOf,
  type ObservedNode,
  type ObservedState,
  type ReachableNode,
} from "../state.ts";
import { hasQuorum } from "./etcd.ts";
import { nodeMisfitRefusals } from "./machines.ts";
import { configureOf, mayReboot, repairOf, soleUpgradeOf } from "./node-steps.ts";
import { type Phase, type Plan, proceed, type Refusal, refusal, type RefusalCode, refuse } from "./plan.ts";
import type { Step } from "./steps.ts";
import { versionRefusals } from "./versions.ts";

/** Before the bootstrap there is nothing to protect, but a node with an outdated first config gets the new one. */
function planBeforeBootstrap(desired: DesiredState, nodes: ReachableNode[]): Plan {
  const refusals = nodes.flatMap(nodeMisfitRefusals);
  if (refusals.length > 0) return refuse(refusals);
  const steps = [...nodes.flatMap((node) => soleUpgradeOf(node, desired)), ...nodes.flatMap(configureOf)];
  return proceed(steps.map((step) => [{ ...step, repair: true, unchecked: true }]));
}

/** One step on one control plane. If that brings the cluster back, the usual checks apply to the next step. */
function firstRepair(desired: DesiredState, observed: ObservedState, reachable: ReachableNode[]): Step | undefined {
  const members = observed.nodes.filter(({ member }) => member);
  // The repair of an API server must not take down an etcd that still works.
  const [step] = reachable
    .filter((node) => healthProblems(node, false).length > 0)
    .flatMap((node) => repairOf(node, desired, observed.nodes, !hasQuorum(observed) || mayReboot(node, members)));
  return step && { ...step, unchecked: false };
}

function outageRefusal(observed: ObservedState, controlPlanes: ObservedNode[]): Refusal {
  const { apiReachable, etcdReachable, nodes } = observed;
  if (apiReachable && etcdReachable) {
    const down = nodes.filter(({ member }) => member && !member.learner && !member.healthy);
    const message = `etcd has no quorum of healthy members without ${namesOf(down)}. Bring them back. No member can be changed or removed until then.`;
    return refusal("etcd-no-quorum", message);
  }
  const states = controlPlanes
    .map((node) => `${node.name}: ${healthProblems(node, false).join(", ") || describeIdentity(node.probe, node.dial)}`)
    .join("; ");
  const problem = etcdReachable
    ? "The Kubernetes API does not answer"
    : apiReachable
      ? "No control plane returned the etcd member list"
      : "etcd has no quorum, or no control plane can be reached";
  const [code, remedy]: [RefusalCode, string] = hasQuorum(observed)
    ? [
        "api-down",
        "Bring back the control planes that are down. If an edit broke the API, revert it and change nothing else.",
      ]
    : [
        "etcd-no-quorum",
        "Bring back a majority of the control planes. Going on without one would lose the cluster. If an edit broke etcd, revert it and change nothing else. If the machines are gone for good, set restore.from to a snapshot.",
      ];
  return refusal(code, `${problem} (${states}). ${remedy}`);
}

export function planOutage(desired: DesiredState, observed: ObservedState, phase: Phase): Plan {
  const { apiReachable, etcdReachable, bootstrapped, nodes } = observed;
  const controlPlanes = nodes.filter((node) => isControlPlane(node) && node.desired);
  const reachable = controlPlanes.filter(isReachable);
  const someAreDown = controlPlanes.some(
    (node) => node.probe.kind === "unreachable" && node.desired?.arrival !== "user-data",
  );
  if (!bootstrapped && !someAreDown && phase === "rollout")
    return planBeforeBootstrap(desired, nodes.filter(isReachable));

  const isEmpty = ({ probe }: ObservedNode): boolean =>
    probe.kind === "maintenance" || (probe.kind === "reachable" && !probe.hasEtcdData);
  // No node is changed until the operator has restored a snapshot.
  if (
    !apiReachable &&
    !etcdReachable &&
    controlPlanes.length > 0 &&
    controlPlanes.every(isEmpty) &&
    phase === "rollout"
  )
    return proceed([], { notes: ["no control plane has etcd's data, so every node stays as it is"] });

  const refusals = versionRefusals(desired, observed, reachable, []);
  // With a control plane down, only a revert is safe to try: a config that another control plane already holds.
  const mayRepair = bootstrapped && (!someAreDown || reachable.some(({ probe }) => probe.change === "none"));
  const repair = refusals.length === 0 && mayRepair && firstRepair(desired, observed, reachable);
  if (repair) return proceed([[repair]], { partial: true });
  const misfits = reachable.flatMap(nodeMisfitRefusals);
  if (misfits.length > 0) return refuse(misfits);
  const isQuorumLost = apiReachable && etcdReachable;
  return refuse(refusals.length > 0 && !isQuorumLost ? refusals : [outageRefusal(observed, controlPlanes)]);
}
