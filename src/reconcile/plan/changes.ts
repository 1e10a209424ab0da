/** The work on the nodes that stay in the cluster, in order. */
import type { DesiredState } from "../../protocol/payloads.ts";
import { hasJoined, namesOf, type ReachableNode } from "../state.ts";
import { apiIsReadyFor, needsKubernetesUpgrade } from "./api-version.ts";
import type { NodeClasses } from "./classes.ts";
import { configureOf, mayReboot, predatesKernelArgs, repairOf, upgradeOf } from "./node-steps.ts";
import { type Refusal, refusal } from "./plan.ts";
import { type Batch, inBatches, reboots, type Step } from "./steps.ts";

/** Its new extensions may hold the boot until it has its new config, so it cannot be healthy in between. */
const bootsOnlyWithConfig = ({ desired, probe }: ReachableNode): boolean =>
  probe.lacksExtensionConfig && probe.schematic !== desired?.schematic;

export function extensionRefusals(desired: DesiredState, { managed, staying }: NodeClasses): Refusal[] {
  const nodes = managed.filter(bootsOnlyWithConfig);
  if (nodes.length === 0 || apiIsReadyFor(desired, staying)) return [];
  const message = `The new extensions of ${namesOf(nodes)} need the new config to finish booting, but that config has kubernetesVersion ${desired.kubernetesVersion}, which the API does not run yet. Raise kubernetesVersion in an \`up\` of its own.`;
  return [refusal("api-upgrade-first", message)];
}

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

/** Configs come last, because they hold the kubelet's version, which must not be ahead of Talos or of the API. */
export function changesOf(desired: DesiredState, { managed, staying, unhealthy, members }: NodeClasses): Batch[] {
  const repairs = managed
    .filter((node) => node.desired && unhealthy.includes(node))
    .flatMap((node) => repairOf(node, desired, staying, mayReboot(node, members)));
  const stepsOf = (ofNode: (node: ReachableNode) => Step[]): Step[] =>
    managed
      .flatMap(ofNode)
      .filter((step) => !repairs.some(({ node, action }) => node === step.node && action === step.action))
      .map((step) => ({ ...step, unchecked: !hasJoined(step.node) }));

  const upgrades = stepsOf((node) => upgradeOf(node, desired));
  const configs = stepsOf(configureOf);
  const upgraded = new Set(upgrades.map(({ node }) => node));
  const paired = configs.filter(({ node }) => upgraded.has(node) && bootsOnlyWithConfig(node as ReachableNode));
  const pairOf = ({ node }: Step): Step[] => paired.filter((step) => step.node === node);
  const withPairedConfigs = (batch: Batch): Batch[] => [
    batch.map((step) => ({ ...step, unchecked: step.unchecked || pairOf(step).length > 0 })),
    batch.flatMap(pairOf),
  ];
  // That step writes to every control plane. If one of them is left alone, the edit has not changed the version.
  const needsDriver = needsKubernetesUpgrade(desired, staying) && !members.some(({ drift }) => drift);
  const driver = needsDriver && managed.find(({ member }) => member?.healthy);
  return [
    ...inBatches(repairs),
    ...inBatches(stepsOf(firstOfTwoUpgrades)),
    ...inBatches(upgrades).flatMap(withPairedConfigs),
    ...inBatches(driver ? [{ action: "upgrade-k8s", node: driver }] : []),
    ...inBatches(configs.filter((step) => !paired.includes(step))),
  ].filter((batch) => batch.length > 0);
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
