import type { z } from "zod";
import { strictObject } from "../settings/check.ts";
import { schedulingSettings } from "../settings/node.ts";
import { registryMirrors } from "../settings/registries.ts";
import { rolloutSettings, tunnelSchema } from "../settings/talos.ts";
import {
  address,
  baseUrl,
  flag,
  hostName,
  input,
  integer,
  listOf,
  mapOf,
  name,
  stringMatching,
  text,
  version,
} from "../settings/values.ts";

const login = {
  /** The user, who needs sudo without a password; by default `ubuntu`. */
  user: stringMatching(/^[A-Za-z_][\w.-]*$/, "a user name").optional(),
  /** By default 22. */
  port: integer(1, 65_535).optional(),
  /** A private key without a passphrase. With neither this nor `privateKeyFile`, the SSH agent is used. */
  privateKey: input(text).optional(),
  /** The path of such a key, which may start with `~/`. */
  privateKeyFile: text.optional(),
  /** The machine's public host key, as `ssh-ed25519 AAAA...`. Without it, any server at the address is trusted. */
  hostKey: input(
    // For an RSA key the provider asks for SHA-1 signatures, which sshd no longer makes.
    stringMatching(
      /^(?!ssh-rsa )[\w@.-]+ [A-Za-z0-9+/=]+( [^\n]*)?\n?$/,
      "one Ed25519 or ECDSA public key, such as ssh-ed25519 AAAA...",
    ),
  ).optional(),
};

const sshSchema = strictObject({
  ...login,
  /** A machine to connect through. Its user and key default to the node's. */
  bastion: strictObject({
    /** Its name or address. */
    host: input(hostName),
    ...login,
  }).optional(),
});

/** What all of a cluster's Ubuntu machines have in common. */
const fleetSettings = {
  /** How to log in. A node's own `ssh` goes on top of the shared one. */
  ssh: sshSchema.prefault({}),
  /** The kubelet's version; by default the cluster's. For a cluster built elsewhere, raise it after each upgrade. */
  kubernetesVersion: input(version).optional(),
  /** The control planes, each as an address or `host:port`; by default the cluster's own list. */
  apiServers: input(listOf(stringMatching(/^[a-z0-9][a-z0-9.-]*(:\d{1,5})?$/, "an address or host:port"))).optional(),
  /** The NVIDIA driver branch to install where none works, such as `580-server`; by default `ubuntu-drivers` chooses. */
  nvidiaDriver: stringMatching(/^\d+(-server)?(-open)?$/, "a driver branch such as 580-server").optional(),
  /** An apt mirror in place of Ubuntu's archive. */
  ubuntuMirror: baseUrl.optional(),
  /** The kubelet's package repository or a mirror of it, without the `/v1.34/deb/` at its end. */
  kubernetesRepository: baseUrl.default("https://pkgs.k8s.io/core:/stable:"),
  /** The repository of NVIDIA's container toolkit, or a mirror of it. */
  nvidiaRepository: baseUrl.default("https://nvidia.github.io/libnvidia-container"),
  /** The image that holds a pod's namespaces. */
  pauseImage: stringMatching(/^[\w./:@-]+$/, "an image reference").default("registry.k8s.io/pause:3.10"),
  /** Further lines of TOML for the CRI plugin's table in containerd's config. */
  containerdSettings: text.optional(),
  /** Warns instead of failing on another distribution, on cgroup v1, or when no GPU is found. */
  allowUnsupported: flag.default(false),
};

export const hostSettings = {
  /** Where to connect over SSH. */
  address: input(hostName),
  /** The address that the other nodes reach it at; by default the one it reaches the control planes from. */
  nodeIp: input(address).optional(),
  /** Joins it through `ubuntu.tunnel`, with this as its node address. The nodes dial it at `address`. */
  tunnelAddress: input(address).optional(),
  ...schedulingSettings,
};

export const ubuntuSchema = strictObject({
  ...fleetSettings,
  /** A WireGuard tunnel from every node to the machines with a `tunnelAddress`, and to `os: ubuntu` pools in a cloud. */
  tunnel: tunnelSchema.optional(),
  /** How many of `nodes` may be down at once during an upgrade or a removal. They all join at once. */
  maxUnavailable: integer(1, 2000).default(1),
  /** Confirms that these machines and every Talos node can reach each other without KubeSpan or the tunnel. */
  routed: flag.default(false),
  /** The machines to join, keyed by node name. */
  nodes: mapOf(
    name,
    strictObject({
      ...hostSettings,
      /** How to log in to this machine, on top of `ubuntu.ssh`. */
      ssh: sshSchema.prefault({}),
    }),
  ).default({}),
});

/** The settings among `UbuntuNode`'s arguments. */
export const ubuntuNodeSchema = strictObject({
  /** The Node's name; by default the component's. */
  nodeName: name.optional(),
  /** An administrator's kubeconfig for any Talos cluster. Give this or `cluster`. */
  kubeconfig: input(text).optional(),
  ...hostSettings,
  ...fleetSettings,
  /** The value of the Node's pool label. */
  pool: name.default("ubuntu"),
  /** Something that changes when the machine is rebuilt, such as its resource's id. */
  machineId: input(text).optional(),
  /** How many nodes of its pool may be drained at once when they leave the tunnel. */
  maxUnavailable: integer(1, 2000).default(1),
  /** Mirrors for container images, keyed by the registry's host, or by `*` for all others. */
  registryMirrors: registryMirrors.optional(),
  /** Skips a machine that is temporarily down. */
  skip: flag.default(false),
  /** How long an `up` waits before it gives up. */
  timeouts: rolloutSettings.timeouts,
  /** Conditions on Kubernetes objects, keyed by name. Every one must hold before the node is drained. */
  healthChecks: rolloutSettings.healthChecks,
});

export type UbuntuSettings = z.output<typeof ubuntuSchema>;
export type SshSettings = z.output<typeof sshSchema>;
