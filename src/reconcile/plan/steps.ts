/** The steps that a plan is made of, and which of them one node needs. */
import { POOL_LABEL } from "../../model/labels.ts";
import { minor, talosRuns } from "../../model/versions.ts";
import type { Image, Wanted } from "../../protocol/payloads.ts";
import { IMAGE_KERNEL_ARGS_SINCE } from "../../talos/grub.ts";
import { groupBy } from "../../util/data.ts";
import { type Answering, isControlPlane, type LiveNode } from "../state.ts";

export type Goal = Pick<Wanted, "talosVersion" | "kubernetesVersion" | "kubeSpan" | "skipNodes">;

export type Step = { node: LiveNode } &
  /** With `enablesKernelArgs`, the node's config first gets `grubUseUKICmdline`, which the installer reads. */
  (
    | { action: "upgrade"; image: Image; enablesKernelArgs?: boolean }
    | { action: "upgrade-k8s" }
    | { action: "configure"; change: "record" | "live" | "reboot" }
    /** Ends a cordon that an interrupted run left behind. */
    | { action: "uncordon" }
    /** Takes out a node that is dead or was rebuilt, without its help. */
    | { action: "evict" }
    /** Drains a live node and takes it out. */
    | { action: "remove" }
  ) & {
    /** The node is already broken, so the step neither waits for a healthy etcd nor needs one. */
    repair?: boolean;
    /** Nothing can be expected of the node's health afterwards: it has yet to join, or a further step follows. */
    unchecked?: boolean;
  };

/** The steps of a batch run together, and batches run one after another. */
export type Batch = Step[];

export const reboots = (step: Step): boolean =>
  step.action === "upgrade" || (step.action === "configure" && step.change === "reboot");

export const disrupts = (step: Step): boolean =>
  reboots(step) || step.action === "remove" || step.action === "upgrade-k8s";

/** It needs `grubUseUKICmdline`, and runs a Talos that would reject a config with that key. */
export const predatesKernelArgs = ({ contact }: Answering): boolean =>
  contact.ignoresKernelArgs && minor(contact.version) < IMAGE_KERNEL_ARGS_SINCE;

export function upgradeOf(node: Answering, goal: Goal): Step[] {
  const { wanted, contact } = node;
  if (wanted) {
    const { installer, schematic } = wanted;
    const current = contact.version === goal.talosVersion && contact.schematic === schematic;
    if (current) return [];
    return [
      {
        action: "upgrade",
        node,
        image: { installer, schematic },
        enablesKernelArgs: contact.ignoresKernelArgs && !predatesKernelArgs(node),
      },
    ];
  }
  // A control plane that is about to leave still takes part in a Kubernetes upgrade, so it must be able to.
  if (!node.leaving || !node.member || talosRuns(contact.version, goal.kubernetesVersion)) return [];
  const installer = contact.installer.replace(/:[^:/]+$/, `:${goal.talosVersion}`);
  return [{ action: "upgrade", node, image: { installer, schematic: contact.schematic } }];
}

export function configureOf(node: Answering): Step[] {
  const { change } = node.contact;
  return node.wanted && change !== "none" ? [{ action: "configure", node, change }] : [];
}

const poolOf = ({ wanted, node }: LiveNode): string => wanted?.pool ?? node?.labels[POOL_LABEL] ?? "";

/** Control planes one at a time, then each pool's workers by its `maxUnavailable`. The order is kept otherwise. */
export function inBatches(steps: Step[]): Batch[] {
  const controlPlanes = steps.filter(({ node }) => isControlPlane(node)).map((step) => [step]);
  const pools = groupBy(
    steps.filter(({ node }) => !isControlPlane(node)),
    ({ node }) => poolOf(node),
  );
  const workers = [...pools.values()].flatMap((pool) => {
    const size = Math.min(...pool.map(({ node }) => (node.wanted ?? node.node?.record)?.maxUnavailable ?? 1));
    return Array.from({ length: Math.ceil(pool.length / size) }, (_, batch) =>
      pool.slice(batch * size, (batch + 1) * size),
    );
  });
  return [...controlPlanes, ...workers];
}
