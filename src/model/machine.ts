import type { Input, Output } from "@pulumi/pulumi";
import type { Data } from "../util/data.ts";

export type Role = "controlplane" | "worker";

export interface LoadedPatch {
  /** The setting that it came from. */
  path: string;
  /** One text per YAML document, because Talos refuses a patch that has two of one kind. */
  documents: string[] | Output<string[]>;
}

/** The network that a platform's nodes are on. */
export interface Site {
  path: string;
  cidr: string;
  gateway?: string;
  mtu: number;
  /** An address on this network. It is set if the nodes' default route uses another interface. */
  privateGateway?: string;
  /** The range of another network that a router joins this one to. The two need no KubeSpan. */
  routedWith?: string;
  /** A cloud's network. The cloud's controller sets the provider ids of its nodes. */
  cloud?: boolean;
}

/** What is known of a Talos node before its machine exists: enough to choose its image and write its config. */
export interface NodeSpec {
  name: string;
  /** The node's path in the user's settings, for messages. */
  path: string;
  role: Role;
  pool: string;
  platform: string;
  maxUnavailable: number;
  /** The most nodes of its pool that take a change at once if that restarts nothing. It is `maxUnavailable`, if that was set. */
  maxWave?: number;
  labels: Record<string, string>;
  taints: string[];
  gpu: boolean;
  extensions: string[];
  kernelArgs: string[];
  /** The user's patches for the pool and the node. */
  patches: LoadedPatch[];
  /** The network that the node is on, if known. */
  site?: Site;
  /** The name of its interface on that network, if known. */
  link?: string;
  /** The Image Factory's name for the platform. The default is `metal`. */
  imagePlatform?: string;
  overlay?: { name: string; image: string; options?: Data };
  /** By default the cluster's. */
  diskEncryption?: "nodeId" | "tpm" | "none";
  secureBoot?: boolean;
  /** The machine is known to boot with UEFI. */
  uefi?: boolean;
  /** What the platform needs in the config, such as addresses and the install disk. */
  platformPatches?: Data[];
  /** The platform gives the machine its host name. */
  namedByPlatform?: boolean;
  /** Makes this the template of a group whose members the platform creates and deletes. */
  group?: { min: number; max: number };
  /** The most bytes of gzipped config that the platform takes as user data. */
  userDataLimit?: number;
  /** The machine outlives the stack, so it is reset when it leaves the cluster. */
  resetOnRemoval?: boolean;
  /** It ran in the cluster before the stack had it. It gets no first config, and a destroy leaves it running. */
  adopted?: boolean;
  /** Settings that cannot change once the node has joined, by key. */
  fixed?: Record<string, string>;
  /** The names of its data disks. The node is drained before one is taken away. */
  dataDisks?: string[];
  /** A summary of the hardware that changes only after a power cycle, and the commands for that power cycle. */
  hardware?: {
    summary: string;
    restart: string;
    /** With this, the rollout has Proxmox restart the VM. What it lacks comes from the provider's variables. */
    proxmox?: { endpoint?: Input<string>; apiToken?: Input<string>; insecure?: boolean };
  };
}

export interface PlannedNode {
  spec: NodeSpec;
  /** The node's address, if the settings give it. */
  address?: string;
  /** A load balancer or a reserved address of the platform is in front of the node. */
  behindLoadBalancer?: boolean;
}

/**
 * How a machine gets its first config.
 * - `booted`: it already waits in maintenance mode, and is checked before anything is sent.
 * - `created`: the stack creates it, and it will wait in maintenance mode.
 * - `user-data`: it boots with its config, so it is created only after the rollout has passed.
 */
export type ConfigDelivery = "booted" | "created" | "user-data";

/** A machine that runs Talos, as a platform hands it to `TalosCluster`. */
export interface Machine extends NodeSpec {
  /** Changes when the machine is rebuilt, and only then. */
  id: Input<string>;
  /** The id of the machine's own resource, if `id` depends on other resources too. */
  resourceId?: Input<string>;
  /** The Node's name, with `namedByPlatform`. */
  nodeName?: Input<string>;
  /** The node's own address on the cluster's network. */
  address: Input<string>;
  /** Where Pulumi reaches the node, if not at `address`. */
  publicAddress?: Input<string>;
  /** The machine's address in maintenance mode, if that differs from its later one. */
  maintenanceAddress?: Input<string>;
  /** For a control plane: the load balancer or reserved IP in front of its API, which outlives the machine. */
  apiAddress?: Input<string>;
  /** Like `platformPatches`, for what is known only once the machine exists. */
  latePatches?: Input<Data>[];
  /** What to tell an operator who has no route to the machine. */
  routeHint?: Input<string>;
  arrival: ConfigDelivery;
}

export interface GroupMember {
  /** The Node's name. */
  name: string;
  address: string;
  /** Where Pulumi reaches it. */
  dial: string;
}

/** Machines that boot with one config as user data, and that come and go without an `up`. */
export interface MachineGroup extends NodeSpec, Pick<Machine, "apiAddress" | "routeHint"> {
  group: { min: number; max: number };
  /** The members that run once the group has been updated, which is after the rollout. */
  members: Input<GroupMember[]>;
  /** The rollout waits for this: the platform's own checks, and its firewall. */
  checked: Input<unknown>;
  /** Pulumi reaches the members at their private addresses. */
  isPrivate: boolean;
}

export const isGroup = (machine: Machine | MachineGroup): machine is MachineGroup => "members" in machine;
export const isSingle = (machine: Machine | MachineGroup): machine is Machine => !isGroup(machine);
