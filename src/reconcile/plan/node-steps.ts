/** The steps that one node needs. */
import { minor, talosRuns } from "../../model/versions.ts";
import type { DesiredState } from "../../protocol/payloads.ts";
import { configChange } from "../../talos/config-change.ts";
import { IMAGE_KERNEL_ARGS_SINCE } from "../../talos/grub.ts";
import { type Kept, withKubernetesOf } from "../../talos/kubernetes-parts.ts";
import { tooNewErrors } from "../../talos/patches/introduced.ts";
import { isControlPlane, type ObservedNode, type ReachableNode } from "../state.ts";
import { apiIsReadyFor } from "./api-version.ts";
import { reboots, type Step } from "./steps.ts";

/** The node needs `grubUseUKICmdline`, but runs a Talos that would reject a config with that key. */
export const predatesKernelArgs = ({ probe }: ReachableNode): boolean =>
  probe.ignoresKernelArgs && minor(probe.version) < IMAGE_KERNEL_ARGS_SINCE;

/** The desired config has a kind or a field that only the desired Talos knows. */
function isTooNew({ probe: { configs, version } }: ReachableNode, { talosVersion }: DesiredState): boolean {
  if (!configs || version === talosVersion) return false;
  const { main, documents } = configs.desired;
  return [main, ...Object.values(documents)].some((document) => tooNewErrors(document, version).length > 0);
}

export function upgradeOf(node: ReachableNode, { talosVersion, kubernetesVersion }: DesiredState): Step[] {
  const { desired, probe } = node;
  if (desired) {
    const { installer, schematic } = desired;
    // After an edit is reverted, the node may run the desired image and still have another one for its next boot.
    const bootsAnother = (node.kubeNode?.record?.nextInstaller ?? installer) !== installer;
    if (probe.version === talosVersion && probe.schematic === schematic && !bootsAnother) return [];
    return [{ action: "upgrade", node, installer, schematic, enablesKernelArgs: probe.ignoresKernelArgs }];
  }
  // A control plane that is about to leave still takes part in a Kubernetes upgrade, so its Talos must support that.
  if (!node.leaving || !node.member || talosRuns(probe.version, kubernetesVersion)) return [];
  const installer = probe.installer.replace(/:[^:/]+$/, `:${talosVersion}`);
  return [{ action: "upgrade", node, installer, schematic: probe.schematic }];
}

const lacksKubernetesVersion = ({ probe }: ReachableNode, { kubernetesVersion }: DesiredState): boolean =>
  [probe.kubelet, ...probe.components].some((version) => version !== kubernetesVersion);

/** A new extension may hold the boot until it has its config. */
export const mayHoldBoot = ({ probe, desired }: ReachableNode): boolean =>
  probe.lacksExtensionConfig && probe.schematic !== desired?.schematic;

/**
 * The upgrade, with the desired config if that needs a boot too, or if the boot needs it. The Kubernetes components wait
 * for the API's upgrade, which comes later.
 */
export function upgradeWithConfigOf(node: ReachableNode, desired: DesiredState, talosctlVersion: string): Step[] {
  const { change, changesNetwork, version } = node.probe;
  const upgrade = upgradeOf(node, desired);
  const holdsBoot = mayHoldBoot(node);
  if (change !== "reboot" && !(change === "live" && holdsBoot)) return upgrade;
  const keeps = lacksKubernetesVersion(node, desired) ? "settings" : undefined;
  // Talos hangs if it boots with a config that it rejects, and each minor has further rules. The node or talosctl must know them.
  const canBeValidated = Math.max(minor(version), minor(talosctlVersion)) >= minor(desired.talosVersion);
  // The first of two upgrades has brought the newer Talos by then.
  const comesAfter = !predatesKernelArgs(node) && (!canBeValidated || isTooNew(node, desired));
  const config = { change, triesNetwork: changesNetwork, keeps, comesAfter, holdsBoot } as const;
  return upgrade.map((step) => ({ ...step, config }));
}

/** An upgrade that is the node's only one cannot set a key that the running Talos does not know. */
export const soleUpgradeOf = (node: ReachableNode, desired: DesiredState): Step[] =>
  upgradeOf(node, desired).map((step) => (predatesKernelArgs(node) ? { ...step, enablesKernelArgs: false } : step));

export function configureOf(node: ReachableNode): Step[] {
  const { change, changesNetwork } = node.probe;
  return node.desired && change !== "none" ? [{ action: "configure", node, change, triesNetwork: changesNetwork }] : [];
}

/** The desired config without its Kubernetes version, if that is a change that takes effect. */
function configureKeeping(node: ReachableNode, keeps: Kept): Step[] {
  const { configs, version, changesNetwork } = node.probe;
  if (!configs) return [];
  const { active, desired } = configs;
  const change = configChange(active, active, withKubernetesOf(active, desired, keeps), version);
  if (change === "none" || change === "install-only") return [];
  return [{ action: "configure", node, change, triesNetwork: changesNetwork, keeps }];
}

/** As much of its config as a node can take before the API's upgrade. */
export function earlyConfigureOf(node: ReachableNode, desired: DesiredState): Step[] {
  if (lacksKubernetesVersion(node, desired)) return configureKeeping(node, "settings");
  return node.probe.change === "install-only" ? [] : configureOf(node);
}

function repairingConfigOf(node: ReachableNode, desired: DesiredState, all: ObservedNode[]): Step[] {
  const { change, version } = node.probe;
  if (change === "none" || change === "install-only" || predatesKernelArgs(node) || isTooNew(node, desired)) return [];
  // The desired config names the desired Kubernetes version, which the API and the node's Talos must be ready for.
  const isReady = apiIsReadyFor(desired, all) && talosRuns(version, desired.kubernetesVersion);
  if (isReady) return configureOf(node);
  // A config that came with an upgrade may have broken the node. New settings for Kubernetes are tried last, because they may need its new version.
  if (node.kubeNode?.revision !== undefined) return [];
  return [...configureKeeping(node, "settings"), ...configureKeeping(node, "images")].slice(0, 1);
}

/** The steps that might repair an unhealthy node. A changed config comes first, because it is the likelier cause. */
export function repairOf(node: ReachableNode, desired: DesiredState, all: ObservedNode[], mayReboot: boolean): Step[] {
  if (node.probe.misfits.length > 0) return [];
  const configure = repairingConfigOf(node, desired, all);
  const upgrade = isControlPlane(node) ? soleUpgradeOf(node, desired) : [];
  const steps = [...configure, ...upgrade].filter((step) => mayReboot || !reboots(step));
  return steps.map((step, at) => ({ ...step, repair: true, unchecked: at < steps.length - 1 }));
}

export function mayReboot(node: ObservedNode, members: ObservedNode[]): boolean {
  const etcdCanSpareOne = members.length !== 2 && members.every(({ member }) => member?.healthy);
  // A member that a failed run has left broken is down already, so a reboot costs nothing more.
  const isDownAlready = node.member?.healthy === false && node.kubeNode?.revision === undefined;
  return etcdCanSpareOne || isDownAlready;
}
