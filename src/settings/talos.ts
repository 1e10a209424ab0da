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
  /** The cluster's name. The default is the stack's name. It cannot change after the cluster is created. */
  clusterName: name.optional(),
  /**
   * The Talos version, such as `v1.12.6`. Raising it upgrades the nodes in place. Raise it by at most one minor version
   * at a time.
   */
  talosVersion: version,
  /**
   * The Kubernetes version, such as `v1.34.3`. Raising it upgrades the cluster. Raise it by at most one minor version
   * at a time.
   */
  kubernetesVersion: version,
  /**
   * The content of the file that `talosctl gen secrets` writes. Set it as a Pulumi secret. By default the stack
   * generates the secrets. On an existing cluster, a new value is accepted only if the control planes already use those
   * secrets.
   */
  talosSecrets: input(coerce(text, (value) => (isData(value) ? JSON.stringify(value) : value))).optional(),
  /**
   * The Talos minor version whose machine config format the cluster uses, such as `v1.11`. The default is the minor
   * version of `talosVersion` when the cluster is created. It cannot change after the cluster is created.
   */
  configContract: coerce(stringMatching(/^v1\.[1-9]\d?$/, "a Talos minor version such as v1.11"), (value) =>
    typeof value === "string" ? value.trim().replace(/^v?(1\.\d+)(\.\d+)?$/i, "v$1") : value,
  ).optional(),
  /**
   * A virtual IP address for the Kubernetes API, which the control planes share. Choose an unused address on a LAN that
   * all control planes are on.
   */
  vip: address.optional(),
  /**
   * The DNS name, IP address or URL of the Kubernetes API. The default is `vip`, the load balancer's address, or the
   * address of the only control plane. It cannot change after the cluster is created.
   */
  endpoint: input(stringMatching(isEndpoint, "a DNS name, an IPv4 address or an https URL without a path")).optional(),
  /** Additional names and addresses for the certificates of the Kubernetes and Talos APIs. */
  certSans: listOf(input(hostName)).default([]),
  /**
   * The address ranges that may reach the Talos and Kubernetes APIs. Include the machine that runs Pulumi. Give a list,
   * or a map from a name to a range. Required with `hetzner`, `aws` or `nodeFirewall`.
   */
  adminCidrs: coerce(sourceCidrs, (value) => (typeof value === "string" ? [value] : value)).default([]),
  /** The address range for pods, as a list with one IPv4 range. It cannot change after the cluster is created. */
  podCidrs: ranges.default(["10.244.0.0/16"]),
  /** The address range for Services, as a list with one IPv4 range. It cannot change after the cluster is created. */
  serviceCidrs: ranges.default(["10.96.0.0/12"]),
  /** The cluster's DNS domain. It cannot change after the cluster is created. */
  dnsDomain: dnsName.default("cluster.local"),
  /**
   * The network plugin (CNI) for pods. Cilium also replaces kube-proxy. With `none`, you install a plugin yourself. It
   * cannot change after the cluster is created.
   */
  cni: oneOf("cilium", "flannel", "none").default("cilium"),
  /**
   * Allows workloads to run on the control planes. By default they are allowed only if the cluster has no Talos
   * workers.
   */
  scheduleOnControlPlanes: flag.optional(),
  /**
   * Connects the Talos nodes with KubeSpan, the WireGuard mesh of Talos. By default it is on only if the nodes are on
   * more than one network.
   */
  kubeSpan: flag.optional(),
  ...imageSettings,
  /** The URL of the Image Factory that builds the nodes' Talos images. The default is `https://factory.talos.dev`. */
  imageFactory: imageFactory.optional(),
  /**
   * Mirrors for container images, on both Talos and Ubuntu nodes. Each key is a registry's host, such as `docker.io`.
   * The key `*` stands for all other registries.
   */
  registryMirrors: registryMirrors.optional(),
  /**
   * Encrypts the volumes of Talos nodes. `nodeId` derives the key from the machine's UUID. `tpm` seals the key in the
   * machine's TPM, and needs Secure Boot. The default is `none`. It cannot change for a node that exists.
   */
  diskEncryption: diskEncryption.optional(),
  /**
   * Turns on the firewall of the Talos nodes. It blocks incoming traffic, except what the cluster needs and API access
   * from `adminCidrs`. Set it to `true`, or to a map of settings.
   */
  nodeFirewall: nodeFirewallSchema.optional(),
  /** Lets people log in to the Kubernetes API with OpenID Connect. */
  oidc: oidcSchema.optional(),
  /**
   * Patches for the machine config of every Talos node. Each patch is a map, YAML text, or the path of a file relative
   * to the project's folder.
   */
  patches: patchList,
  /** Patches for the machine config of the control planes. They are applied after `patches`. */
  controlPlanePatches: patchList,
  /** Patches for the machine config of the Talos workers. They are applied after `patches`. */
  workerPatches: patchList,
  /**
   * Saves encrypted etcd snapshots to S3-compatible storage. A snapshot is taken on a schedule, before an upgrade, and
   * before a control plane is removed.
   */
  backup: backupSchema.optional(),
  /**
   * Restores etcd from a snapshot. This replaces all data in etcd, and wipes the EPHEMERAL volume of every control
   * plane.
   */
  restore: restoreSchema.optional(),
};

export const tunnelSchema = strictObject({
  /**
   * A private address range that nothing else uses. The Ubuntu machines that join through the tunnel have their node
   * addresses in this range.
   */
  cidr,
  /** The UDP port on which the Ubuntu machines listen for the tunnel. */
  port: integer(1, 65_535)
    .refine((port) => port !== KUBESPAN_PORT, "a port other than KubeSpan's")
    .default(51_821),
});

export const talosSchema = strictObject({
  ...talosSettings,
  /** A WireGuard tunnel to Ubuntu machines at other sites. Pass those machines to `TalosCluster` as `tunnelMembers`. */
  tunnel: tunnelSchema.optional(),
});

export const rolloutSettings = {
  /**
   * The names of workers that are temporarily down. `pulumi up` leaves them unchanged. When a worker is back, remove it
   * from the list to bring it up to date.
   */
  skipNodes: listOf(name).default([]),
  /** Checks on Kubernetes objects, keyed by name. Before `pulumi up` drains a node, it waits until all checks pass. */
  healthChecks: healthChecksSchema.optional(),
  /** How long `pulumi up` waits for a node before it fails. */
  timeouts: strictObject({
    /** Minutes to wait for one node's pods to be evicted. */
    drainMinutes: integer(1, 1440).default(10),
    /** Minutes to wait for one node to join, or to be healthy again after a change. */
    nodeMinutes: integer(1, 1440).default(20),
  }).prefault({}),
};
