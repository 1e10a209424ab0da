/** The steps that a plan is made of, and the impact of each. */
import { chunk } from "es-toolkit/array";
import { POOL_LABEL } from "../../model/labels.ts";
import type { ConfigChange } from "../../talos/config-change.ts";
import { isControlPlane, type ObservedNode } from "../state.ts";

type Change =
  /** With `enablesKernelArgs`, the node's config first gets `grubUseUKICmdline`, which the installer reads. */
  | { action: "upgrade"; installer: string; schematic?: string; enablesKernelArgs?: boolean }
  | { action: "upgrade-k8s" }
  /** With `triesNetwork`, the network's part of the config is first applied in Talos' try mode. With `restarts`, its reboot is a `restart`. */
  | { action: "configure"; change: Exclude<ConfigChange, "none">; triesNetwork?: boolean; restarts?: boolean }
  /** Has Proxmox stop the VM and start it with its new hardware. */
  | { action: "restart" }
  /** Drains a node that is about to lose a data disk. */
  | { action: "drain" }
  /** Ends a cordon that an interrupted run has left behind. */
  | { action: "uncordon" }
  /** Notes on the Node that the operator has been asked to restart the machine. */
  | { action: "request-restart"; request: string }
  /** Drains a live node and takes it out of the cluster. */
  | { action: "remove" }
  /** Takes out a node that is dead or was rebuilt, without a drain and without calling it. */
  | { action: "force-remove" };

/** The planner and the executor work with observed nodes. A finished plan has only their names, and so no secret. */
export type Step<Node = ObservedNode> = Change & {
  node: Node;
  /** The node is already broken, so the step does not need a healthy etcd. */
  repair?: boolean;
  /** The node's health is not checked afterwards, because it has not joined yet or a further step follows. */
  unchecked?: boolean;
  /** The node's next step reboots it again, and has `isDrained`. */
  staysDrained?: boolean;
  isDrained?: boolean;
};

/** The steps of a batch run together, and batches run one after another. */
export type Batch<Node = ObservedNode> = Step<Node>[];

export interface Impact {
  /** It writes to the machine, so the executor first confirms that the address still belongs to that node. */
  writesToMachine: boolean;
  /** It restarts services on the node, so the node must be healthy afterwards. */
  restartsServices: boolean;
  /** The node goes down, so it is drained first. */
  reboots: boolean;
  /** It takes a node or the API out of service, so every etcd member must be healthy. */
  disrupts: boolean;
}

const NONE: Impact = { writesToMachine: false, restartsServices: false, reboots: false, disrupts: false };
const REBOOT: Impact = { writesToMachine: true, restartsServices: true, reboots: true, disrupts: true };

/** The planner's quorum checks and the executor's drains and waits all follow from this table. */
const IMPACTS: Record<Exclude<Change["action"], "configure"> | `configure ${Exclude<ConfigChange, "none">}`, Impact> = {
  upgrade: REBOOT,
  restart: REBOOT,
  "upgrade-k8s": { ...NONE, writesToMachine: true, disrupts: true },
  "configure install-only": { ...NONE, writesToMachine: true },
  "configure live": { ...NONE, writesToMachine: true, restartsServices: true },
  "configure reboot": REBOOT,
  drain: { ...NONE, disrupts: true },
  uncordon: NONE,
  "request-restart": NONE,
  remove: { ...NONE, writesToMachine: true, disrupts: true },
  // The node is out of service already, and etcd admits no new member while it is still on the list.
  "force-remove": NONE,
};

export const kindOf = (step: Change): keyof typeof IMPACTS =>
  step.action === "configure" ? `configure ${step.change}` : step.action;

export const impactOf = (step: Change): Impact => IMPACTS[kindOf(step)];
export const reboots = (step: Change): boolean => impactOf(step).reboots;
export const disrupts = (step: Change): boolean => impactOf(step).disrupts;

/** Control planes one at a time, then each pool's workers by its `maxUnavailable`. The order is kept otherwise. */
export function inBatches(steps: Step[]): Batch[] {
  const controlPlanes = steps.filter(({ node }) => isControlPlane(node)).map((step) => [step]);
  const workers = steps.filter(({ node }) => !isControlPlane(node));
  const pools = Map.groupBy(workers, ({ node }) => node.desired?.pool ?? node.kubeNode?.labels[POOL_LABEL]);
  const limitOf = ({ node }: Step): number => (node.desired ?? node.kubeNode?.record)?.maxUnavailable ?? 1;
  return [...controlPlanes, ...[...pools.values()].flatMap((pool) => chunk(pool, Math.min(...pool.map(limitOf))))];
}
