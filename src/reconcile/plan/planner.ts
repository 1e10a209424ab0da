/** Decides, from the desired and the observed state alone, what happens to which node and in what order. */
import { partition } from "es-toolkit/array";
import type { DesiredState } from "../../protocol/payloads.ts";
import type { ObservedNode, ObservedState } from "../state.ts";
import { inBatches } from "./batches.ts";
import { changesOf, uncordonsOf } from "./changes.ts";
import { classify } from "./classes.ts";
import { planDiskRemovals } from "./disks.ts";
import { driftWarnings, leavingDriftAlone } from "./drift.ts";
import { deferRebootsOfTwoMembers, etcdRefusals, hasQuorum, membershipRefusals } from "./etcd.ts";
import { planRestarts, withRestarts } from "./hardware.ts";
import { downNodeRefusals, identityRefusals } from "./identity.ts";
import { cutsOffLeavingNodes, kubeSpanRefusals } from "./kubespan.ts";
import { groupRefusals, newMachineRefusals, nodeMisfitRefusals, routeRefusal } from "./machines.ts";
import { planOutage } from "./outage.ts";
import { type Phase, type Plan, proceed, type Refusal, refuse } from "./plan.ts";
import { type Batch, impactOf } from "./steps.ts";
import { versionRefusals } from "./versions.ts";
import { brokenWorkerRefusals } from "./workers.ts";

const isWorking = (observed: ObservedState): boolean =>
  observed.apiReachable && observed.etcdReachable && hasQuorum(observed);

const forceRemovals = (nodes: ObservedNode[]): Batch[] => nodes.map((node) => [{ action: "force-remove", node }]);

function planWorkingCluster(desired: DesiredState, observed: ObservedState, phase: Phase): Plan {
  const classes = classify(desired, observed);
  const { dead, staying, managed, skipped, down, leaving } = classes;
  if (phase === "before-join") return proceed(forceRemovals(dead.filter((node) => node.leaving)));

  const { talosctlVersion } = observed;
  const changes = withRestarts(changesOf(desired, classes, talosctlVersion), classes, phase, talosctlVersion);
  const removals = inBatches(leaving.map((node) => ({ action: "remove", node })));
  const paced = deferRebootsOfTwoMembers(desired, classes, changes, phase);
  const changed = new Set(changes.flat().map(({ node }) => node));
  const refusals = [
    ...versionRefusals(desired, { ...observed, nodes: staying }, managed, skipped),
    ...down.flatMap(downNodeRefusals),
    ...etcdRefusals(classes, changes, removals, phase),
    ...brokenWorkerRefusals(classes, changes),
    ...paced.refusals,
    ...managed.filter((node) => changed.has(node)).flatMap(nodeMisfitRefusals),
    ...kubeSpanRefusals(desired, classes),
    ...(phase === "settle" ? membershipRefusals(classes) : groupRefusals(desired)),
  ];
  if (refusals.length > 0) return refuse(refusals);

  const restarts = planRestarts(phase === "rollout" ? paced.batches : []);
  if (restarts.requests.length > 0) return proceed([restarts.requests], { partial: true });
  if (restarts.refusals.length > 0) return refuse(restarts.refusals);

  const work = [...uncordonsOf(classes, changes), ...paced.batches];
  const [later, now] = partition(work, (batch) => cutsOffLeavingNodes(desired, classes, batch));
  const notes = [
    ...skipped.map(({ name }) => `${name} is in skipNodes and stays as it is`),
    ...down.map(({ name }) => `${name} is down, but this change does not concern it`),
  ];
  return proceed([...forceRemovals(dead), ...now, ...(phase === "settle" ? [...removals, ...later] : [])], { notes });
}

function planPhase(desired: DesiredState, observed: ObservedState, phase: Phase): Plan {
  if (!observed.hasRoute) return refuse([routeRefusal(desired.nodes)]);
  const refusals = [
    ...observed.nodes.flatMap((node) => identityRefusals(node, observed.nodes)),
    ...observed.newMachines.flatMap((machine) => newMachineRefusals(desired, machine)),
  ];
  if (refusals.length > 0) return refuse(refusals);
  if (phase === "preflight") return proceed([]);
  return isWorking(observed) ? planWorkingCluster(desired, observed, phase) : planOutage(desired, observed, phase);
}

/** The check refuses what the rollout would refuse, apart from what only waits for the machines to be created or changed. */
function planCheck(desired: DesiredState, observed: ObservedState): Plan {
  // Before the bootstrap, control planes that are missing may simply not have been created yet.
  const waitsForMachines = ({ code }: Refusal): boolean =>
    code === "machine-needs-restart" || (!observed.bootstrapped && !/^(machine|address)-/.test(code));
  const refusals = planPhase(desired, observed, "rollout").refusals.filter((found) => !waitsForMachines(found));
  return refusals.length > 0
    ? refuse(refusals)
    : planDiskRemovals(observed, isWorking(observed) || !observed.bootstrapped);
}

export function plan(desired: DesiredState, found: ObservedState, phase: Phase): Plan {
  const observed = leavingDriftAlone(desired, found);
  const next = phase === "check" ? planCheck(desired, observed) : planPhase(desired, observed, phase);
  const changed = next.batches.flat().flatMap((step) => (impactOf(step).writesToMachine ? step.node : []));
  return { ...next, warnings: driftWarnings(desired, observed, new Set(changed)) };
}
