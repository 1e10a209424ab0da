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
  /**
   * The SSH user. On a node, the user needs sudo without a password, and the default is `ubuntu`. On a bastion, the
   * default is the node's user.
   */
  user: stringMatching(/^[A-Za-z_][\w.-]*$/, "a user name").optional(),
  /** The SSH port. The default is 22. */
  port: integer(1, 65_535).optional(),
  /**
   * The content of an SSH private key that has no passphrase. If no key is set here or in `privateKeyFile`, the SSH
   * agent is used.
   */
  privateKey: input(text).optional(),
  /**
   * The path of a file with an SSH private key that has no passphrase. The path may start with `~/`. Use it instead of
   * `privateKey`.
   */
  privateKeyFile: text.optional(),
  /**
   * The machine's public SSH host key, such as `ssh-ed25519 AAAA...`. If it is not set, any server that answers at the
   * address is trusted.
   */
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
  /** A jump host to connect through. By default the stack logs in to it with the node's user and private key. */
  bastion: strictObject({
    /** The bastion's DNS name or IP address. */
    host: input(hostName),
    ...login,
  }).optional(),
});

/** What all of a cluster's Ubuntu machines have in common. */
const fleetSettings = {
  /** How to log in over SSH. An entry in `ubuntu.nodes` can override these settings with its own `ssh`. */
  ssh: sshSchema.prefault({}),
  /**
   * The kubelet's version. The default is the cluster's version. With `existingKubeconfig`, raise it after each upgrade
   * of the cluster.
   */
  kubernetesVersion: input(version).optional(),
  /**
   * The API servers that the kubelet connects to, each as an address or as `host:port`. By default the list is read
   * from the cluster.
   */
  apiServers: input(listOf(stringMatching(/^[a-z0-9][a-z0-9.-]*(:\d{1,5})?$/, "an address or host:port"))).optional(),
  /**
   * The NVIDIA driver branch, such as `580-server`. It is installed only if the machine has no working driver. By
   * default `ubuntu-drivers` chooses the branch.
   */
  nvidiaDriver: stringMatching(/^\d+(-server)?(-open)?$/, "a driver branch such as 580-server").optional(),
  /** The URL of an apt mirror to use instead of Ubuntu's archive. */
  ubuntuMirror: baseUrl.optional(),
  /** The URL of the kubelet's package repository, or of a mirror. Leave out the last part, such as `/v1.34/deb/`. */
  kubernetesRepository: baseUrl.default("https://pkgs.k8s.io/core:/stable:"),
  /** The URL of the package repository of NVIDIA's container toolkit, or of a mirror. */
  nvidiaRepository: baseUrl.default("https://nvidia.github.io/libnvidia-container"),
  /** The image of the pause container, which containerd starts for every pod. */
  pauseImage: stringMatching(/^[\w./:@-]+$/, "an image reference").default("registry.k8s.io/pause:3.10"),
  /**
   * Additional lines of TOML for containerd's config. They go into the table `[plugins."io.containerd.grpc.v1.cri"]`.
   */
  containerdSettings: text.optional(),
  /**
   * Sets a machine up even if it runs an unsupported distribution, uses cgroup v1, or has `gpu: true` but no NVIDIA
   * GPU. You get a warning instead of an error.
   */
  allowUnsupported: flag.default(false),
};

export const hostSettings = {
  /** The machine's DNS name or IP address, for SSH. */
  address: input(hostName),
  /**
   * The IP address at which the other nodes reach this node. The default is the address from which the machine connects
   * to the control planes.
   */
  nodeIp: input(address).optional(),
  /**
   * The machine's node address inside `ubuntu.tunnel.cidr`. If it is set, the machine joins through the tunnel. The
   * other nodes open the tunnel by connecting to `address`.
   */
  tunnelAddress: input(address).optional(),
  ...schedulingSettings,
};

export const ubuntuSchema = strictObject({
  ...fleetSettings,
  /**
   * A WireGuard tunnel that connects every node to Ubuntu machines at other sites. It is used by machines that have a
   * `tunnelAddress`, and by cloud pools with `os: ubuntu`.
   */
  tunnel: tunnelSchema.optional(),
  /**
   * How many machines in `ubuntu.nodes` may be down at the same time during an upgrade or a removal. It does not limit
   * how many machines join at the same time.
   */
  maxUnavailable: integer(1, 2000).default(1),
  /**
   * Set this to confirm that your network routes between the Ubuntu machines and every Talos node, without KubeSpan or
   * the tunnel.
   */
  routed: flag.default(false),
  /** The machines to join, keyed by node name. */
  nodes: mapOf(
    name,
    strictObject({
      ...hostSettings,
      /** SSH settings for this machine. Each key overrides the same key in `ubuntu.ssh`. */
      ssh: sshSchema.prefault({}),
    }),
  ).default({}),
});

/** The settings among `UbuntuNode`'s arguments. */
export const ubuntuNodeSchema = strictObject({
  /** The name of the Kubernetes Node. The default is the component's name. */
  nodeName: name.optional(),
  /** An administrator's kubeconfig for any Talos cluster. Give this or `cluster`. */
  kubeconfig: input(text).optional(),
  ...hostSettings,
  ...fleetSettings,
  /** The value of the Node's pool label. */
  pool: name.default("ubuntu"),
  /** A value that changes when the machine is rebuilt, such as the ID of its resource. */
  machineId: input(text).optional(),
  /** How many nodes of its pool may be drained at once when they leave the tunnel. */
  maxUnavailable: integer(1, 2000).default(1),
  /**
   * Mirrors for container images. Each key is a registry's host, such as `docker.io`. The key `*` stands for all other
   * registries.
   */
  registryMirrors: registryMirrors.optional(),
  /** Skips a machine that is temporarily down. */
  skip: flag.default(false),
  /** How long `pulumi up` waits for a node before it fails. */
  timeouts: rolloutSettings.timeouts,
  /**
   * Checks on Kubernetes objects, keyed by name. Before `pulumi up` drains the node, it waits until all checks pass.
   */
  healthChecks: rolloutSettings.healthChecks,
});

export type UbuntuSettings = z.output<typeof ubuntuSchema>;
export type SshSettings = z.output<typeof sshSchema>;
