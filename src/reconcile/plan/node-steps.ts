/** The steps that one node needs. */
import { minor, talosRuns } from "../../model/versions.ts";
import type { DesiredState } from "../../protocol/payloads.ts";
import { IMAGE_KERNEL_ARGS_SINCE } from "../../talos/grub.ts";
import { isControlPlane, type ObservedNode, type ReachableNode } from "../state.ts";
import { apiIsReadyFor } from "./api-version.ts";
import { reboots, type Step } from "./steps.ts";

/** The node needs `grubUseUKICmdline`, but runs a Talos that would reject a config with that key. */
export const predatesKernelArgs = ({ probe }: ReachableNode): boolean =>
  probe.ignoresKernelArgs && minor(probe.version) < IMAGE_KERNEL_ARGS_SINCE;

export function upgradeOf(node: ReachableNode, { talosVersion, kubernetesVersion }: DesiredState): Step[] {
  const { desired, probe } = node;
  if (desired) {
    const { installer, schematic } = desired;
    if (probe.version === talosVersion && probe.schematic === schematic) return [];
    return [{ action: "upgrade", node, installer, schematic, enablesKernelArgs: probe.ignoresKernelArgs }];
  }
  // A control plane that is about to leave still takes part in a Kubernetes upgrade, so its Talos must support that.
  if (!node.leaving || !node.member || talosRuns(probe.version, kubernetesVersion)) return [];
  const installer = probe.installer.replace(/:[^:/]+$/, `:${talosVersion}`);
  return [{ action: "upgrade", node, installer, schematic: probe.schematic }];
}

/** An upgrade that is the node's only one cannot set a key that the running Talos does not know. */
export const soleUpgradeOf = (node: ReachableNode, desired: DesiredState): Step[] =>
  upgradeOf(node, desired).map((step) => (predatesKernelArgs(node) ? { ...step, enablesKernelArgs: false } : step));

export function configureOf(node: ReachableNode): Step[] {
  const { change, changesNetwork } = node.probe;
  return node.desired && change !== "none" ? [{ action: "configure", node, change, triesNetwork: changesNetwork }] : [];
}

/** The steps that might repair an unhealthy node. A changed config comes first, because it is the likelier cause. */
export function repairOf(node: ReachableNode, desired: DesiredState, all: ObservedNode[], mayReboot: boolean): Step[] {
  if (node.probe.misfits.length > 0) return [];
  // The desired config names the desired Kubernetes version, which the API and the node's Talos must be ready for.
  const mayConfigure =
    apiIsReadyFor(desired, all) &&
    !predatesKernelArgs(node) &&
    talosRuns(node.probe.version, desired.kubernetesVersion);
  const configure = node.probe.change !== "install-only" && mayConfigure ? configureOf(node) : [];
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
