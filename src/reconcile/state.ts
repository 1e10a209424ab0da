/** The cluster as it is, and the judgements about it that planning and execution share. */
import type { Taint } from "../model/labels.ts";
import type { Role } from "../model/machine.ts";
import type { NodeRecord } from "../protocol/annotations.ts";
import type { DesiredNode, Target } from "../protocol/payloads.ts";

/** What it takes to give a node its wanted config. `record` only changes what a later install would use. */
export type ConfigChange = "none" | "record" | "live" | "reboot";

export interface Health {
  stage: string;
  /** Whatever is wrong, except the Node's readiness, which depends on the CNI. */
  problems: string[];
}

/** A node that answers to this cluster's credentials under the expected name. */
export interface Answer extends Health {
  kind: "ours";
  version: string;
  schematic?: string;
  /** The installer image in its config. */
  installer: string;
  change: ConfigChange;
  kubelet: string;
  /** On a control plane: the versions of the API server, the controller manager and the scheduler. */
  components: string[];
  /** The wanted config has a kernel module or an extension's config that the node lacks. */
  lacksExtensionConfig: boolean;
  /** It boots with GRUB, and needs `grubUseUKICmdline` before an upgrade can give it its kernel arguments. */
  ignoresKernelArgs: boolean;
  kubeSpan: boolean;
  hasEtcdData: boolean;
}

export type Contact =
  | Answer
  | { kind: "maintenance" }
  | { kind: "foreign" }
  | { kind: "other-node"; name: string }
  | { kind: "silent"; reason: string };

export interface KubeNode {
  name: string;
  resourceVersion: string;
  role: Role;
  address: string;
  externalAddress?: string;
  isTalos: boolean;
  ready: boolean;
  /** Its kubelet reports, Ready or not. */
  alive: boolean;
  kubelet: string;
  cordoned: boolean;
  cordonedByUs: boolean;
  resetOnRemoval: boolean;
  labels: Record<string, string>;
  taints: Taint[];
  record?: NodeRecord;
  revision?: string;
  restartAsked?: string;
}

export interface Member {
  id: string;
  /** Empty until the member has started. */
  name: string;
  address: string;
  learner: boolean;
}

export interface LiveNode extends Target {
  role: Role;
  wanted?: DesiredNode;
  /** This cluster's, and no longer wanted. A node that is neither was joined by someone else, and is left alone. */
  leaving: boolean;
  contact: Contact;
  node?: KubeNode;
  member?: Member & { healthy: boolean };
}

export interface Live {
  apiAnswers: boolean;
  etcdAnswers: boolean;
  talosctlVersion: string;
  nodes: LiveNode[];
}

export type Answering = LiveNode & { contact: Answer };

export const answers = (node: LiveNode): node is Answering => node.contact.kind === "ours";

/** A machine has the address, but no Talos API: Talos is installing, starting, or wiping the disk. */
export const isWithoutApi = (contact: { kind: string; reason?: string }): boolean =>
  contact.kind === "silent" && Boolean(contact.reason?.includes("connection refused"));

export const isControlPlane = (node: { role: Role }): boolean => node.role === "controlplane";

/** A node in neither etcd nor the Node list is new, not dead. */
export const isKnown = (node: LiveNode): boolean => Boolean(node.node ?? node.member);

export const hasJoined = (node: LiveNode): boolean =>
  isControlPlane(node) ? node.member?.learner === false : node.node !== undefined;

/** While no node is Ready the CNI is missing, and no change to a node can be blamed for that or mend it. */
export const isNetworked = (live: Live): boolean => live.nodes.some(({ node }) => node?.ready);

export function healthProblems({ stage, problems }: Health): string[] {
  return stage === "running" || problems.length > 0 ? problems : [`Talos is at stage ${stage}`];
}

export function describeContact({ contact, dial }: Pick<LiveNode, "contact" | "dial">): string {
  if (contact.kind === "maintenance") return `${dial} is in maintenance mode`;
  if (contact.kind === "foreign") return `${dial} belongs to another cluster`;
  if (contact.kind === "other-node") return `${dial} answers as ${contact.name}`;
  return contact.kind === "silent" ? `${dial} does not answer: ${contact.reason}` : `${dial} answers`;
}

/** Why a node that has joined is not well. Empty if it is. */
export function ailments(node: LiveNode, networked: boolean): string[] {
  if (!answers(node)) return [describeContact(node)];
  return [
    ...healthProblems(node.contact),
    ...(node.member?.healthy === false ? ["its etcd member is not healthy"] : []),
    ...(networked && !node.node?.ready ? ["its Node is not Ready"] : []),
  ];
}

/** Names as a person lists them. */
export const named = (nodes: { name: string }[]): string => nodes.map(({ name }) => name).join(", ");
