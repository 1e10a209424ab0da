/** The work on the nodes that stay in the cluster, in order. */
import { partition } from "es-toolkit/array";
import type { DesiredState } from "../../protocol/payloads.ts";
import { hasJoined, isControlPlane, isReachable, type ReachableNode } from "../state.ts";
import { needsKubernetesUpgrade } from "./api-version.ts";
import { inBatches, inWaves } from "./batches.ts";
import type { NodeClasses } from "./classes.ts";
import { needsKubeSpan } from "./kubespan.ts";
import {
  configureOf,
  earlyConfigureOf,
  mayReboot,
  predatesKernelArgs,
  repairOf,
  upgradeOf,
  upgradeWithConfigOf,
} from "./node-steps.ts";
import { type Batch, configOf, type Configure, reboots, type Step } from "./steps.ts";

/**
 * Takes a node to a Talos that knows `grubUseUKICmdline`. The node keeps its schematic, so that an interrupted run sees
 * that the upgrade with the kernel arguments is still to come.
 */
function firstOfTwoUpgrades(node: ReachableNode): Step[] {
  const { desired, probe } = node;
  if (!desired?.schematic || !predatesKernelArgs(node)) return [];
  const schematic = probe.schematic ?? desired.schematic;
  return [{ action: "upgrade", node, installer: desired.installer.replace(desired.schematic, schematic), schematic }];
}

const configsGiven = (node: ReachableNode, steps: Step[]): Configure[] =>
  steps.flatMap((step) => (step.node === node && configOf(step)) || []);

/** What is left of a node's config after its earlier steps. */
function remainingConfigOf(node: ReachableNode, earlier: Step[]): Step[] {
  const given = configsGiven(node, earlier);
  if (given.length === 0) return configureOf(node);
  return given.every(({ keeps }) => keeps) ? [{ action: "configure", node, change: "live" }] : [];
}

const restartsNothing = (step: Step): boolean =>
  !reboots(step) && !configOf(step)?.triesNetwork && isReachable(step.node) && !step.node.probe.restartsServices;

/** Configs come last, because they hold the kubelet's version, which must not be ahead of Talos or of the API. */
export function changesOf(desired: DesiredState, classes: NodeClasses, talosctlVersion: string): Batch[] {
  const { managed, staying, unhealthy, members } = classes;
  const repairs = managed
    .filter((node) => node.desired && unhealthy.includes(node))
    .flatMap((node) => repairOf(node, desired, staying, mayReboot(node, members)));
  const isRepairedBy = (action: Step["action"], node: ReachableNode): boolean =>
    repairs.some((step) => step.node === node && step.action === action);
  const stepsOf = (nodes: ReachableNode[], ofNode: (node: ReachableNode) => Step[]): Step[] =>
    nodes.flatMap(ofNode).map((step) => ({ ...step, unchecked: !hasJoined(step.node) }));

  const upgradable = managed.filter((node) => !isRepairedBy("upgrade", node));
  const configsMustWait = needsKubeSpan(desired, classes);
  const upgrades = stepsOf(upgradable, (node) =>
    (configsMustWait || isRepairedBy("configure", node) ? upgradeOf : upgradeWithConfigOf)(
      node,
      desired,
      talosctlVersion,
    ),
  );
  const [ofControlPlanes, ofWorkers] = partition(upgrades, ({ node }) => isControlPlane(node));
  // A worker's config may need the control planes' half of the edit, as that of a firewall or an MTU does.
  const goFirst = ofWorkers.some(configOf) ? managed.filter(isControlPlane) : [];
  const early = stepsOf(goFirst, (node) =>
    configsGiven(node, [...repairs, ...upgrades]).length === 0 ? earlyConfigureOf(node, desired) : [],
  );
  const earlier = [...repairs, ...upgrades, ...early];
  const configs = stepsOf(managed, (node) => remainingConfigOf(node, earlier));
  const [gentle, others] = partition(configs, restartsNothing);
  // That step writes to every control plane. If one of them is left alone, the edit has not changed the version.
  const needsDriver = needsKubernetesUpgrade(desired, staying) && !members.some(({ drift }) => drift);
  const driver = needsDriver && managed.find(({ member }) => member?.healthy);
  const isOfControlPlane = ([step]: Batch): boolean => step?.node.role === "controlplane";
  return [
    ...inBatches(repairs),
    ...inBatches(stepsOf(upgradable, firstOfTwoUpgrades)),
    ...[ofControlPlanes, early, ofWorkers].flatMap(inBatches),
    ...inBatches(driver ? [{ action: "upgrade-k8s", node: driver }] : []),
    ...partition([...inBatches(others), ...inWaves(gentle)], isOfControlPlane).flat(),
  ];
}

/**
 * Ends the cordons of an interrupted run, except those that another step will end. A control plane that has left etcd
 * keeps its cordon until it is a member again.
 */
export function uncordonsOf({ managed, unhealthy }: NodeClasses, changes: Batch[]): Batch[] {
  const handled = new Set(changes.flat().flatMap((step) => (reboots(step) || step.repair ? step.node : [])));
  return managed
    .filter((node) => node.desired && hasJoined(node) && node.kubeNode?.cordonedByUs)
    .filter((node) => !handled.has(node) && !unhealthy.includes(node))
    .map((node) => [{ action: "uncordon", node }]);
}
