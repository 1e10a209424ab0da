/** The work on nodes that stay in the cluster, in order. */
import { type Answering, hasJoined, type LiveNode, named } from "../state.ts";
import { repairsOf } from "./repair.ts";
import {
  type Batch,
  configureOf,
  type Goal,
  inBatches,
  predatesKernelArgs,
  reboots,
  type Step,
  upgradeOf,
} from "./steps.ts";
import type { Survey } from "./survey.ts";
import { apiIsReadyFor, needsKubernetesUpgrade } from "./versions.ts";

function kubernetesUpgrade(goal: Goal, { managed, staying }: Survey): Batch[] {
  const driver = managed.find(({ member }) => member?.healthy);
  return driver && needsKubernetesUpgrade(goal, staying) ? [[{ action: "upgrade-k8s", node: driver }]] : [];
}

/** Its new extensions may hold the boot until it has its new config, so no health can be expected in between. */
const bootsOnlyWithConfig = ({ wanted, contact }: Answering): boolean =>
  contact.lacksExtensionConfig && contact.schematic !== wanted?.schematic;

export function extensionRefusals(goal: Goal, { managed, staying }: Survey): string[] {
  const nodes = managed.filter(bootsOnlyWithConfig);
  if (nodes.length === 0 || apiIsReadyFor(goal, staying)) return [];
  return [
    `The new extensions of ${named(nodes)} need the new config to finish booting, but that config has kubernetesVersion ${goal.kubernetesVersion}, which the API does not run yet. Raise kubernetesVersion in an \`up\` of its own.`,
  ];
}

/**
 * Takes a node to a Talos that knows `grubUseUKICmdline`. It keeps its schematic, by which an interrupted run sees
 * that the upgrade with the kernel arguments is still to come.
 */
function firstOfTwoUpgrades(node: Answering): Step[] {
  const { wanted, contact } = node;
  if (!wanted?.schematic || !predatesKernelArgs(node)) return [];
  const schematic = contact.schematic ?? wanted.schematic;
  return [
    { action: "upgrade", node, image: { installer: wanted.installer.replace(wanted.schematic, schematic), schematic } },
  ];
}

/** Configs come last, because they carry the kubelet's version, which may lead neither Talos nor the API. */
export function changesOf(goal: Goal, survey: Survey): Batch[] {
  const repairs = repairsOf(goal, survey);
  const isRepaired = (step: Step): boolean =>
    repairs.some(({ node, action }) => node === step.node && action === step.action);
  const stepsOf = (ofNode: (node: Answering) => Step[]): Step[] =>
    survey.managed
      .flatMap(ofNode)
      .filter((step) => !isRepaired(step))
      .map((step) => ({ ...step, unchecked: !hasJoined(step.node) }));
  const upgrades = stepsOf((node) =>
    upgradeOf(node, goal).map((step) => ({ ...step, enablesKernelArgs: node.contact.ignoresKernelArgs })),
  );
  const early = stepsOf((node) => (bootsOnlyWithConfig(node) ? configureOf(node) : []));
  const earlyOf = (node: LiveNode): Step[] => early.filter((step) => step.node === node);
  const withConfigs = (batch: Batch): Batch[] => [
    batch.map((step) => ({ ...step, unchecked: step.unchecked || earlyOf(step.node).length > 0 })),
    batch.flatMap(({ node }) => earlyOf(node)),
  ];
  const configuredEarly = (node: LiveNode): boolean =>
    earlyOf(node).length > 0 && upgrades.some((step) => step.node === node);
  return [
    ...inBatches(repairs),
    ...inBatches(stepsOf(firstOfTwoUpgrades)),
    ...inBatches(upgrades).flatMap(withConfigs),
    ...kubernetesUpgrade(goal, survey),
    ...inBatches(stepsOf(configureOf).filter(({ node }) => !configuredEarly(node))),
  ].filter((batch) => batch.length > 0);
}

/**
 * Ends the cordons of an interrupted run, except those that a step will end itself. A control plane that has left etcd
 * keeps its cordon, by which settle knows to bring it back in.
 */
export function uncordonsOf({ managed, sick }: Survey, changes: Batch[]): Batch[] {
  const handled = new Set(
    changes
      .flat()
      .filter((step) => reboots(step) || step.repair)
      .map(({ node }) => node),
  );
  return managed
    .filter(
      (node) => node.wanted && hasJoined(node) && node.node?.cordonedByUs && !handled.has(node) && !sick.includes(node),
    )
    .map((node) => [{ action: "uncordon", node }]);
}
