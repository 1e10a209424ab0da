import type { Taint } from "../model/labels.ts";
import type { Role } from "../model/machine.ts";
import type { NodeRecord } from "../protocol/annotations.ts";
import type { HealthCheck } from "../protocol/payloads.ts";
import type { Data } from "../util/data.ts";

export interface KubeNode {
  name: string;
  resourceVersion: string;
  role: Role;
  address: string;
  externalAddress?: string;
  isTalos: boolean;
  ready: boolean;
  /** Its kubelet reports, whether Ready or not. */
  alive: boolean;
  kubelet: string;
  /** The NVIDIA GPUs that pods can ask for. */
  gpus?: number;
  cordoned: boolean;
  cordonedByUs: boolean;
  /** It has been drained for its removal. */
  isDeparting?: boolean;
  resetOnRemoval: boolean;
  labels: Record<string, string>;
  taints: Taint[];
  record?: NodeRecord;
  revision?: string;
  lastApplied?: string;
  restartAsked?: string;
  restartedAfterRestore?: string;
}

/** The Kubernetes API. A call that fails throws a `ToolError`. */
export interface KubeClient {
  /** The URL that answered last. */
  readonly url: string;
  checkReady(): Promise<void>;
  /** Asks the API server of one control plane, not the endpoint. */
  checkReadyAt(address: string): Promise<void>;
  serverVersion(): Promise<string>;
  get(kind: string, namespace: string, name: string): Promise<unknown>;
  apply(object: object): Promise<void>;
  /** Applies a manifest, and takes over the fields that another tool has applied. */
  applyUrl(url: string): Promise<void>;
  checkEstablished(crds: string[]): Promise<void>;
  delete(kind: string, namespace: string, name: string): Promise<void>;
  /** Gives the names of the Secrets that it has deleted. */
  deleteSecrets(namespace: string, selector: string): Promise<string[]>;
  /** It does not wait for them to end. */
  deletePods(namespace: string, selector: string): Promise<void>;
  /** The Services that a cloud controller has made a load balancer for, as `namespace/name`. */
  cloudServices(): Promise<string[]>;
  /** The value at the JSONPath of each object that the check selects. A resource type that does not exist has none. */
  values(check: HealthCheck): Promise<{ name: string; value: string }[]>;
  nodes(): Promise<KubeNode[]>;
  node(name: string): Promise<KubeNode | undefined>;
  /** When the node's kubelet last renewed its Lease, by that node's clock. It does so every 10 s. */
  heartbeat(name: string): Promise<string | undefined>;
  /** Sends a JSON merge patch. */
  patchNode(name: string, patch: Data): Promise<void>;
  /** Evicts the node's pods, within their disruption budgets unless told otherwise. */
  drain(name: string, minutes: number, ignoresBudgets: boolean): Promise<void>;
  deleteNode(name: string): Promise<void>;
}
