/** What `UbuntuNode`'s local commands read, and what the first of them answers. */
import type { Taint } from "../model/labels.ts";
import type { KubeAccess, Timeouts } from "./payloads.ts";

export interface Hop {
  host: string;
  port: number;
  user: string;
  privateKey?: string;
  hostKey?: string;
}

export interface Login extends Hop {
  proxy?: Hop;
}

export interface UbuntuInput {
  name: string;
  access: KubeAccess;
  timeouts: Timeouts;
  login: Login;
}

export interface PrepareInput extends UbuntuInput {
  kubernetesVersion?: string;
  apiServers?: string[];
  mayNeedReboot: boolean;
}

/** What the join needs to know of the cluster. */
export interface JoinFacts {
  kubernetesVersion: string;
  apiServers: string[];
  caCertificate: string;
  clusterDns: string;
  clusterDomain: string;
  /** Empty if the machine is a live node already. It is valid only while the machine is being admitted. */
  token: string;
  /** Differs from run to run, so that the node is uncordoned after each. */
  run: string;
  /**
   * The join also trusts the newest Kubernetes minor's signing key. Facts in a state may lack this. Their script then
   * stays the same text, since any change of it would run the join again on a live node.
   */
  newestKey?: true;
}

export interface AdmitInput extends UbuntuInput {
  facts: JoinFacts;
  labels: Record<string, string>;
  taints: Taint[];
}
