/** What the Pulumi program tells the program that runs during an `up`, as JSON on standard input. */
import type { Taint } from "../model/labels.ts";
import type { ConfigDelivery, Role } from "../model/machine.ts";
import type { KeyPair } from "../talos/secrets.ts";

/** A node, and how to reach its Talos API. */
export interface Target {
  name: string;
  /** The node's own address. */
  address: string;
  /** The address to connect to. */
  dial: string;
  /** What to tell an operator who has no route to it. */
  routeHint?: string;
}

export interface Image {
  installer: string;
  schematic?: string;
}

export interface NodeTemplate extends Image {
  path: string;
  role: Role;
  pool: string;
  maxUnavailable: number;
  arrival: ConfigDelivery;
  patches: string[];
  /** Changes whenever the node's image or config should. */
  revision: string;
  labels: Record<string, string>;
  taints: Taint[];
  fixed: Record<string, string>;
  hardware?: { summary: string; restart: string };
}

export interface DesiredNode extends NodeTemplate, Target {
  /** Where the machine waits for its first config. */
  firstContact: string;
  /** The rollout is not told for a machine that is created after it. */
  machineId?: string;
}

export interface DesiredGroup {
  template: NodeTemplate;
  max: number;
  isPrivate: boolean;
  /** The platform's own list. The rollout comes before the group is updated, and is not told. */
  members?: Target[];
}

export interface Timeouts {
  drainMinutes: number;
  nodeMinutes: number;
}

/** A cluster of this stack, for which each run makes fresh credentials. */
export interface ClusterAccess {
  cluster: string;
  authorities: { k8s: KeyPair };
  /** URLs at which the Kubernetes API may answer, the preferred one first. */
  apiUrls: string[];
}

export type KubeAccess = ClusterAccess | { kubeconfig: string };

export interface Access extends ClusterAccess {
  authorities: { os: KeyPair; k8s: KeyPair };
  timeouts: Timeouts;
}

export interface Wanted extends Access {
  talosVersion: string;
  kubernetesVersion: string;
  /** False with `cni: none`, where nodes are not Ready until the user has installed one. */
  hasCni: boolean;
  kubeSpan: boolean;
  skipNodes: string[];
  baseConfigs: Record<Role, string>;
  nodes: DesiredNode[];
  groups: DesiredGroup[];
}

/** The input of the actions that concern a list of nodes and nothing of their config. */
export interface Targets extends Access {
  targets: Target[];
}

/** The input of the action that takes one machine from its maintenance address to its own. */
export interface Delivery extends Access {
  node: Target & Pick<DesiredNode, "firstContact">;
  machineId: string;
  baseConfig: string;
  patches: string[];
}
