/** The settings that apply to every Talos node of a cluster, wherever it runs. */
import { isData } from "../util/data.ts";
import { apiUrl, hostOf, isAddress, isDnsName, KUBESPAN_PORT } from "../util/network.ts";
import { backupSchema, restoreSchema } from "./backup.ts";
import { strictObject } from "./check.ts";
import { healthChecksSchema } from "./health-checks.ts";
import { imageSettings, patchList } from "./node.ts";
import { imageFactory, registryMirrors } from "./registries.ts";
import { diskEncryption, nodeFirewallSchema, oidcSchema } from "./security.ts";
import { sourceCidrs } from "./source-cidrs.ts";
import {
  address,
  cidr,
  coerce,
  dnsName,
  flag,
  hostName,
  input,
  integer,
  listOf,
  name,
  oneOf,
  stringMatching,
  text,
  version,
} from "./values.ts";

function isEndpoint(text: string): boolean {
  if (!/^(https:\/\/)?[\w.-]+(:\d+)?\/?$/.test(text) || !URL.canParse(text.replace(/^(https:\/\/)?/, "https://")))
    return false;
  const host = hostOf(apiUrl(text));
  return (isAddress(host) && text.includes(host)) || isDnsName(host);
}

const ranges = listOf(cidr).refine(
  (list) => list.length === 1,
  "a list of one IPv4 range (dual stack is not supported)",
);

export const talosSettings = {
  /** The cluster's name; by default the stack's. Fixed for the cluster's life. */
  clusterName: name.optional(),
  /** The Talos release, such as `v1.12.6`. Raising it upgrades the nodes in place, one minor at a time. */
  talosVersion: version,
  /** The Kubernetes release, such as `v1.34.3`. Raising it upgrades the cluster, one minor at a time. */
  kubernetesVersion: version,
  /**
   * The cluster's secrets, as `talosctl gen secrets` writes them; by default generated ones. Set it as a Pulumi secret.
   * It can change only to secrets that the control planes already run with.
   */
  talosSecrets: input(coerce(text, (value) => (isData(value) ? JSON.stringify(value) : value))).optional(),
  /**
   * The Talos minor whose config format the cluster was made with, such as `v1.11`; by default that of the first
   * `talosVersion`. Fixed for the cluster's life.
   */
  configContract: coerce(stringMatching(/^v1\.[1-9]\d?$/, "a Talos minor such as v1.11"), (value) =>
    typeof value === "string" ? value.trim().replace(/^v?(1\.\d+)(\.\d+)?$/i, "v$1") : value,
  ).optional(),
  /** A virtual IP for the Kubernetes API: an unused address on the LAN that all control planes are on. */
  vip: address.optional(),
  /**
   * A name, address or URL for the Kubernetes API; by default the VIP, the load balancer or the only control plane.
   * Fixed for the cluster's life.
   */
  endpoint: input(stringMatching(isEndpoint, "a DNS name, an IPv4 address or an https URL without a path")).optional(),
  /** Additional names and addresses for the certificates of the Kubernetes and Talos APIs. */
  certSans: listOf(input(hostName)).default([]),
  /** The ranges that may reach the APIs, as a list or keyed by name. Required on a cloud platform, and with `nodeFirewall`. */
  adminCidrs: coerce(sourceCidrs, (value) => (typeof value === "string" ? [value] : value)).default([]),
  /** The range that pods take their addresses from. Fixed for the cluster's life. */
  podCidrs: ranges.default(["10.244.0.0/16"]),
  /** The range that Services take their addresses from. Fixed for the cluster's life. */
  serviceCidrs: ranges.default(["10.96.0.0/12"]),
  /** The cluster's DNS domain. Fixed for the cluster's life. */
  dnsDomain: dnsName.default("cluster.local"),
  /** The pod network. Cilium also replaces kube-proxy; with `none` you install one. Fixed for the cluster's life. */
  cni: oneOf("cilium", "flannel", "none").default("cilium"),
  /** Runs workloads on the control planes; by default only in a cluster without workers. */
  scheduleOnControlPlanes: flag.optional(),
  /** Connects the nodes with WireGuard; by default only if they are on more than one network. */
  kubeSpan: flag.optional(),
  ...imageSettings,
  /** The Image Factory that builds the nodes' images; by default `https://factory.talos.dev`. */
  imageFactory: imageFactory.optional(),
  /** Mirrors for container images on Talos and Ubuntu nodes, keyed by the registry's host, or by `*` for all others. */
  registryMirrors: registryMirrors.optional(),
  /**
   * Encrypts Talos' volumes with a key from the machine's UUID or from its TPM; by default `none`. Fixed at a node's
   * creation.
   */
  diskEncryption: diskEncryption.optional(),
  /** Blocks all traffic to Talos nodes but that of the cluster and of `adminCidrs`. Give `true`, or these keys. */
  nodeFirewall: nodeFirewallSchema.optional(),
  /** Lets people log in to the Kubernetes API with OpenID Connect. */
  oidc: oidcSchema.optional(),
  /** Talos patches for every node: each a map, YAML text, or the path of a file relative to the project's folder. */
  patches: patchList,
  /** Talos patches for control planes, applied after `patches`. */
  controlPlanePatches: patchList,
  /** Talos patches for workers, applied after `patches`. */
  workerPatches: patchList,
  /** Encrypted etcd snapshots in S3-compatible storage: on a schedule, and before upgrades and control plane removals. */
  backup: backupSchema.optional(),
  /** Replaces etcd's data with a snapshot's. It wipes every control plane's EPHEMERAL volume. */
  restore: restoreSchema.optional(),
};

export const tunnelSchema = strictObject({
  /** A private range that nothing else uses. The tunnel's machines have their node addresses in it. */
  cidr,
  /** The UDP port on which those machines listen. */
  port: integer(1, 65_535)
    .refine((port) => port !== KUBESPAN_PORT, "another port than KubeSpan's")
    .default(51_821),
});

export const talosSchema = strictObject({
  ...talosSettings,
  /** A WireGuard tunnel to Ubuntu machines at other sites. `TalosCluster` takes them as `tunnelMembers`. */
  tunnel: tunnelSchema.optional(),
});

export const rolloutSettings = {
  /** Workers to leave unchanged because they are temporarily down. Remove one from the list to bring it up to date. */
  skipNodes: listOf(name).default([]),
  /** Conditions on Kubernetes objects, keyed by name. Every one must hold before each node is drained. */
  healthChecks: healthChecksSchema.optional(),
  /** How long an `up` waits before it gives up. */
  timeouts: strictObject({
    /** Minutes to wait for one node's pods to be evicted. */
    drainMinutes: integer(1, 1440).default(10),
    /** Minutes to wait for one node to join, or to be healthy again after a change. */
    nodeMinutes: integer(1, 1440).default(20),
  }).prefault({}),
};
