/** The steps that a plan is made of, and the impact of each. */
import type { ConfigChange } from "../../talos/config-change.ts";
import type { Kept } from "../../talos/kubernetes-parts.ts";
import type { ObservedNode } from "../state.ts";

/** How a node gets its desired config. */
export interface Configure {
  change: Exclude<ConfigChange, "none">;
  /** The network's part of the config is first applied in Talos' try mode. */
  triesNetwork?: boolean;
  /** What the node keeps of its Kubernetes components for now. A later step gives it the rest. */
  keeps?: Kept;
}

interface Upgrade {
  installer: string;
  schematic?: string;
  /** The node's config first gets `grubUseUKICmdline`, which the installer reads. */
  enablesKernelArgs?: boolean;
  /** The config that the new image boots with. */
  config?: Configure & {
    /** It cannot be staged before the upgrade, so the node gets it afterwards. */
    comesAfter: boolean;
    /** A new extension keeps the node from finishing its boot until it has this config. */
    holdsBoot: boolean;
  };
}

type Change =
  | ({ action: "upgrade" } & Upgrade)
  | { action: "upgrade-k8s" }
  | ({ action: "configure" } & Configure)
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
  /** Proxmox does the step's reboot, so that the VM gets its new hardware too. */
  restarts?: boolean;
  /** The node's next step reboots it again, and has `isDrained`. */
  staysDrained?: boolean;
  isDrained?: boolean;
};

/** The steps of a batch run together, and batches run one after another. */
export type Batch<Node = ObservedNode> = Step<Node>[];

export interface Impact {
  /** It writes to the machine, so the executor first confirms that the address still belongs to that node. */
  writesToMachine: boolean;
  /** It could break the node, so the node must be healthy afterwards. */
  needsHealthCheck: boolean;
  /** The node goes down, so it is drained first. */
  reboots: boolean;
  /** It takes a node or the API out of service, so every etcd member must be healthy. */
  disrupts: boolean;
}

const NONE: Impact = { writesToMachine: false, needsHealthCheck: false, reboots: false, disrupts: false };
const REBOOT: Impact = { writesToMachine: true, needsHealthCheck: true, reboots: true, disrupts: true };

/** The planner's quorum checks and the executor's drains and waits all follow from this table. */
const IMPACTS: Record<Exclude<Change["action"], "configure"> | `configure ${Exclude<ConfigChange, "none">}`, Impact> = {
  upgrade: REBOOT,
  restart: REBOOT,
  "upgrade-k8s": { ...NONE, writesToMachine: true, disrupts: true },
  "configure install-only": { ...NONE, writesToMachine: true },
  "configure live": { ...NONE, writesToMachine: true, needsHealthCheck: true },
  "configure reboot": REBOOT,
  // It moves pods, but takes nothing from etcd or the API.
  drain: NONE,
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

/** The config that a step gives its node, if any. */
export const configOf = (step: Change): Configure | undefined =>
  step.action === "configure" ? step : step.action === "upgrade" ? step.config : undefined;

/** A config that comes after the upgrade needs a reboot of its own. */
export const rebootsTwice = (step: Change): boolean =>
  step.action === "upgrade" && step.config?.comesAfter === true && step.config.change === "reboot";
