/** The observed state of a cluster, and the predicates on it that the planner and the executor share. */
import type { KubeNode } from "../clients/kube.ts";
import type { MachineStatus, Member } from "../clients/talos.ts";
import type { Role } from "../model/machine.ts";
import type { DesiredNode, DesiredState, Target } from "../protocol/payloads.ts";
import type { ConfigChange, MachineConfig } from "../talos/config-change.ts";

/** Who answers at a node's address. `reachable` is the node itself, with this cluster's credentials and its name. */
export type Identity =
  | { kind: "reachable" }
  | { kind: "maintenance" }
  | { kind: "foreign" }
  | { kind: "other-node"; name: string }
  | { kind: "unreachable"; reason: string };

/** What a node's config says, and how it differs from the desired one. */
export interface ConfigStatus {
  /** They hold the cluster's keys. */
  configs?: { active: MachineConfig; desired: MachineConfig };
  /** The installer image in its config. */
  installer: string;
  change: ConfigChange;
  /** The change may restart the kubelet, a static pod or another service. */
  restartsServices: boolean;
  kubelet: string;
  /** On a control plane: the versions of the API server, the controller manager and the scheduler. */
  components: string[];
  /** The desired config has a kernel module or an extension's config that the node lacks. */
  lacksExtensionConfig: boolean;
  /** It boots with GRUB, and needs `grubUseUKICmdline` before an upgrade can give it its kernel arguments. */
  ignoresKernelArgs: boolean;
  kubeSpan: boolean;
  /** The desired config has other links, addresses, routes or firewall rules. */
  changesNetwork: boolean;
  /** It will boot with another config than it runs. */
  isStaged?: boolean;
}

/** What a reachable node says about itself. */
export interface NodeStatus extends MachineStatus, ConfigStatus {
  kind: "reachable";
  version: string;
  schematic?: string;
  /** Why the desired config does not fit the machine's links or volumes. */
  misfits: string[];
  /** Only asked while etcd is unreachable. */
  hasEtcdData: boolean;
  /** Only asked while new hardware waits for a restart. */
  bootId?: string;
}

export type Probe = NodeStatus | Exclude<Identity, { kind: "reachable" }>;

export interface ObservedNode extends Target {
  role: Role;
  desired?: DesiredNode;
  /** It is this cluster's, but no longer desired. Someone else has joined a node that is neither, and it is left alone. */
  leaving: boolean;
  probe: Probe;
  kubeNode?: KubeNode;
  member?: Member & { healthy: boolean };
  /** Set by the planner: what has been changed by hand on a node that it leaves alone. */
  drift?: string[];
}

/** A machine that still needs its first config. In maintenance mode it has a Talos `version`, and may reject the config. */
export type NewMachine = {
  node: DesiredNode;
  identity: Identity;
  version?: string;
  rejection?: string;
  misfits?: string[];
};

export interface ObservedState {
  /** False if no node on a private network can be reached. Nothing else has been asked then. */
  hasRoute: boolean;
  apiReachable: boolean;
  etcdReachable: boolean;
  /** False only if nothing shows that etcd was ever started. */
  bootstrapped: boolean;
  talosctlVersion: string;
  nodes: ObservedNode[];
  newMachines: NewMachine[];
}

export type ReachableNode = ObservedNode & { probe: NodeStatus };

export const isReachable = (node: ObservedNode): node is ReachableNode => node.probe.kind === "reachable";

/** A machine has the address, but no Talos API: Talos is installing, starting, or wiping the disk. */
export const isWithoutApi = (identity: Identity): boolean =>
  identity.kind === "unreachable" && identity.reason.includes("connection refused");

export const isControlPlane = (node: { role: Role }): boolean => node.role === "controlplane";

/** A node that is in neither etcd nor the Node list is new, not dead. */
export const isKnown = (node: ObservedNode): boolean => Boolean(node.kubeNode ?? node.member);

export const hasJoined = (node: ObservedNode): boolean =>
  isControlPlane(node) ? node.member?.learner === false : node.kubeNode !== undefined;

/** While no Node is Ready the CNI is missing. No change to a node causes that or repairs it. */
export const hasWorkingCni = ({ nodes }: ObservedState): boolean => nodes.some(({ kubeNode }) => kubeNode?.ready);

export const talosProblems = ({ stage, problems }: MachineStatus): string[] =>
  stage === "running" || problems.length > 0 ? problems : [`Talos is at stage ${stage}`];

export function describeIdentity(identity: Identity, address: string): string {
  if (identity.kind === "maintenance") return `${address} is in maintenance mode`;
  if (identity.kind === "foreign") return `${address} belongs to another cluster`;
  if (identity.kind === "other-node") return `${address} answers as ${identity.name}`;
  return identity.kind === "unreachable" ? `${address} does not answer: ${identity.reason}` : `${address} answers`;
}

/** Why a node that has joined is unhealthy. Empty if it is healthy. */
export function healthProblems(node: ObservedNode, mustBeReady: boolean): string[] {
  if (!isReachable(node)) return [describeIdentity(node.probe, node.dial)];
  return [
    ...talosProblems(node.probe),
    ...(node.member?.healthy === false ? ["its etcd member is not healthy"] : []),
    ...(mustBeReady && !node.kubeNode?.ready ? ["its Node is not Ready"] : []),
  ];
}

/** The status of a healthy node that runs just what is desired. */
export const upToDate = (state: DesiredState, node: DesiredNode): NodeStatus => ({
  kind: "reachable",
  stage: "running",
  problems: [],
  version: state.talosVersion,
  schematic: node.schematic,
  installer: node.installer,
  change: "none",
  restartsServices: false,
  kubelet: state.kubernetesVersion,
  components: isControlPlane(node) ? [state.kubernetesVersion] : [],
  lacksExtensionConfig: false,
  ignoresKernelArgs: false,
  kubeSpan: state.kubeSpan,
  changesNetwork: false,
  misfits: [],
  hasEtcdData: false,
});

export const namesOf = (nodes: { name: string }[]): string => nodes.map(({ name }) => name).join(", ");
