// Written by `npm run generate` from the schemas in scripts/public-schemas.ts. Do not edit.
import type * as pulumi from "@pulumi/pulumi";
import type { Patch, SourceCidrs } from "../model/inputs.ts";
import type { Role } from "../model/machine.ts";

/**
 * One entry of this setting: Mirrors for container images, on both Talos and Ubuntu nodes. Each key is a
 * registry's host, such as `docker.io`. The key `*` stands for all other registries.
 */
export type RegistryMirror = {
  /** The URLs of the mirrors, in the order in which they are tried. */
  endpoints: string[];
  /**
   * Set this if the URLs in `endpoints` already include the path of the registry API, such as `/v2/PROJECT` for
   * Harbor.
   * @default false
   */
  overridePath?: boolean;
  /**
   * Never pulls from the original registry, even if every mirror fails.
   * @default false
   */
  skipFallback?: boolean;
};

/**
 * One entry of this setting: Additional rules, keyed by name. Each rule allows incoming traffic to every Talos
 * node.
 */
export type NodeFirewallRule = {
  /**
   * The protocol to allow.
   * @default "tcp"
   */
  protocol?: "tcp" | "udp";
  /** A port, or a range such as `30000-32767`. */
  port: string;
  /** The address ranges that the traffic may come from. The default is the ranges of the nodes and the pods. */
  sourceCidrs?: string[];
};

/**
 * Turns on the firewall of the Talos nodes. It blocks incoming traffic, except what the cluster needs and API
 * access from `adminCidrs`. Set it to `true`, or to a map of settings.
 */
export type NodeFirewallOptions = {
  /**
   * Whether the firewall is on.
   * @default true
   */
  enabled?: boolean;
  /** Additional address ranges that contain nodes. Required for nodes whose platform has no `network` setting. */
  nodeCidrs?: string[];
  /** Additional rules, keyed by name. Each rule allows incoming traffic to every Talos node. */
  rules?: Record<string, NodeFirewallRule>;
};

/** Lets people log in to the Kubernetes API with OpenID Connect. */
export type OidcOptions = {
  /**
   * The issuer's URL, exactly as it appears in the `iss` claim of its tokens. The control planes must be able to
   * reach the URL, and must trust its certificate.
   */
  issuerUrl: string;
  /** The ID of the client that tokens must be issued for. */
  clientId: string;
  /**
   * The claim that holds the user's name. Kubernetes adds a prefix, so the user is `oidc:NAME` in RBAC.
   * @default "email"
   */
  usernameClaim?: string;
  /**
   * The claim that holds the user's groups. Kubernetes adds a prefix, so each group is `oidc:NAME` in RBAC.
   * @default "groups"
   */
  groupsClaim?: string;
  /**
   * The scopes that the kubeconfig requests in addition to `openid`.
   * @default ["email","groups"]
   */
  scopes?: string[];
  /** The issuer's groups that get the ClusterRole `cluster-admin`. */
  adminGroups?: string[];
  /** The issuer's groups that get the ClusterRole `view`. */
  viewerGroups?: string[];
};

/**
 * Saves encrypted etcd snapshots to S3-compatible storage. A snapshot is taken on a schedule, before an upgrade,
 * and before a control plane is removed.
 */
export type BackupOptions = {
  /** The name of an existing bucket. */
  bucket: string;
  /** The URL of the S3-compatible service, without the bucket's name. The default is Amazon S3 in `region`. */
  endpoint?: pulumi.Input<string>;
  /**
   * The bucket's region.
   * @default "us-east-1"
   */
  region?: string;
  /** The folder in the bucket that holds the snapshots. The default is the cluster's name. */
  prefix?: string;
  /** The ID of an access key. The key must be allowed to put, get and list the objects under `prefix`. */
  accessKeyId: pulumi.Input<string>;
  /** The secret of the access key. */
  secretAccessKey: pulumi.Input<string>;
  /**
   * When the cluster takes a snapshot. Use the cron format of a Kubernetes CronJob. Times are in UTC.
   * @default "0 * * * *"
   */
  schedule?: string;
  /**
   * The age public key that the snapshots are encrypted with. The default is a key that is derived from the
   * cluster's secrets.
   */
  ageRecipient?: string;
};

/**
 * Restores etcd from a snapshot. This replaces all data in etcd, and wipes the EPHEMERAL volume of every control
 * plane.
 */
export type RestoreOptions = {
  /**
   * The snapshot to restore. Give its key in the backup bucket, or the path of a file relative to the project's
   * folder. The snapshot is restored once, not on every `pulumi up`.
   */
  from: string;
  /**
   * Set this to the cluster's name to confirm that the restore may overwrite a working etcd. Required if etcd still
   * has quorum.
   */
  overwrite?: string;
};

/**
 * One entry of this setting: Additional rules for the cloud's firewall, keyed by name. Each rule allows incoming
 * traffic to every node.
 */
export type CloudFirewallRule = {
  /**
   * The protocol to allow.
   * @default "tcp"
   */
  protocol?: "icmp" | "tcp" | "udp";
  /** A port, or a range such as `30000-32767`. */
  port?: string;
  /** The address ranges that the traffic may come from. Give a list, or a map from a name to a range. */
  sourceCidrs: SourceCidrs;
};

/** Hetzner's cloud controller, which makes `LoadBalancer` Services work. */
export type HetznerCloudControllerOptions = {
  /**
   * Whether to install the chart. You can also write `false` in place of the whole block.
   * @default true
   */
  enabled?: boolean;
  /**
   * The chart's version. The default stays the same in later releases of talos-anywhere, so the chart is upgraded
   * only when you set a version.
   * @default "1.35.0"
   */
  version?: string;
  /**
   * The URL of the chart's repository, or of a mirror. It starts with `https://` or `oci://`. Leave the chart's
   * name out of an `oci://` URL.
   * @default "https://charts.hetzner.cloud"
   */
  repository?: string;
  /**
   * Helm values. They are merged into the values that talos-anywhere sets, and yours take precedence. Maps are
   * merged at every level, and a list replaces the whole list.
   */
  values?: pulumi.Input<Record<string, unknown>>;
};

/** Hetzner's CSI driver, with the storage class `hcloud-volumes`. */
export type HetznerCsiOptions = {
  /**
   * Whether to install the chart. You can also write `false` in place of the whole block.
   * @default true
   */
  enabled?: boolean;
  /**
   * The chart's version. The default stays the same in later releases of talos-anywhere, so the chart is upgraded
   * only when you set a version.
   * @default "2.22.1"
   */
  version?: string;
  /**
   * The URL of the chart's repository, or of a mirror. It starts with `https://` or `oci://`. Leave the chart's
   * name out of an `oci://` URL.
   * @default "https://charts.hetzner.cloud"
   */
  repository?: string;
  /**
   * Helm values. They are merged into the values that talos-anywhere sets, and yours take precedence. Maps are
   * merged at every level, and a list replaces the whole list.
   */
  values?: pulumi.Input<Record<string, unknown>>;
};

/** One entry of this setting: The pool's nodes, keyed by name. The name identifies the node and is its host name. */
export type HetznerPoolNode = {
  /** Labels for the Kubernetes Node. You can include labels that a kubelet is not allowed to set itself. */
  labels?: Record<string, string>;
  /** Taints for the Kubernetes Node. Write each as `key=value:Effect` or `key:Effect`. */
  taints?: string[];
  /**
   * Installs the NVIDIA driver and container toolkit.
   * @default false
   */
  gpu?: boolean;
  /** Official Talos system extensions, such as `siderolabs/iscsi-tools`. A change upgrades the nodes in place. */
  extensions?: string[];
  /** Extra kernel arguments. A change upgrades the nodes in place. */
  kernelArgs?: string[];
  /** Overrides the cluster's `diskEncryption`. It cannot change after the node is created. */
  diskEncryption?: "nodeId" | "none" | "tpm";
  /**
   * Patches for the Talos machine config. They are applied after the top-level `patches`, `controlPlanePatches` and
   * `workerPatches`. A node's patches are applied after its pool's.
   */
  patches?: Patch[];
  /**
   * The server type, such as `cx33`, or `cax21` for Arm. Required on the pool or the node. It cannot change after
   * the node is created.
   */
  serverType?: string;
  /**
   * The server's location. The default is `hetzner.location`, and any other location must be in the same network
   * zone. It cannot change after the node is created.
   */
  location?: string;
  /**
   * The ID of a Talos snapshot that new servers boot from. It must match the server's architecture. By default the
   * stack boots a new server into rescue mode and writes the Talos image to its disk.
   */
  snapshotId?: pulumi.Input<string>;
};

/** One entry of this setting: Groups of similar nodes, keyed by name. */
export type HetznerPool = {
  /**
   * The role of the pool's nodes. It cannot change after the node is created.
   * @default "worker"
   */
  role?: Role;
  /**
   * How many of the pool's workers may be down at once during a change. The default is 1. If you set it, it also
   * limits the waves of a change that restarts nothing. Control planes always change one at a time.
   */
  maxUnavailable?: number;
  /**
   * The number of nodes. Use it instead of `nodes`. The nodes are named `CLUSTER-POOL-1`, `CLUSTER-POOL-2` and so
   * on, so renaming the pool replaces them.
   */
  count?: number;
  /**
   * The operating system of the pool's nodes. With `ubuntu`, they run Ubuntu 24.04, must be workers, and are set up
   * over SSH. It cannot change after the node is created.
   * @default "talos"
   */
  os?: "talos" | "ubuntu";
  /** Labels for the Kubernetes Node. You can include labels that a kubelet is not allowed to set itself. */
  labels?: Record<string, string>;
  /** Taints for the Kubernetes Node. Write each as `key=value:Effect` or `key:Effect`. */
  taints?: string[];
  /**
   * Installs the NVIDIA driver and container toolkit.
   * @default false
   */
  gpu?: boolean;
  /** Official Talos system extensions, such as `siderolabs/iscsi-tools`. A change upgrades the nodes in place. */
  extensions?: string[];
  /** Extra kernel arguments. A change upgrades the nodes in place. */
  kernelArgs?: string[];
  /** Overrides the cluster's `diskEncryption`. It cannot change after the node is created. */
  diskEncryption?: "nodeId" | "none" | "tpm";
  /**
   * Patches for the Talos machine config. They are applied after the top-level `patches`, `controlPlanePatches` and
   * `workerPatches`. A node's patches are applied after its pool's.
   */
  patches?: Patch[];
  /**
   * The server type, such as `cx33`, or `cax21` for Arm. Required on the pool or the node. It cannot change after
   * the node is created.
   */
  serverType?: string;
  /**
   * The server's location. The default is `hetzner.location`, and any other location must be in the same network
   * zone. It cannot change after the node is created.
   */
  location?: string;
  /**
   * The ID of a Talos snapshot that new servers boot from. It must match the server's architecture. By default the
   * stack boots a new server into rescue mode and writes the Talos image to its disk.
   */
  snapshotId?: pulumi.Input<string>;
  /** The pool's nodes, keyed by name. The name identifies the node and is its host name. */
  nodes?: Record<string, HetznerPoolNode>;
};

/** Servers on Hetzner Cloud. */
export type HetznerOptions = {
  /** The location of the servers and the load balancer, such as `fsn1`. */
  location: string;
  /**
   * The network zone of `location`, such as `eu-central`. Set it only for a location that this release of
   * talos-anywhere does not know.
   */
  networkZone?: string;
  /**
   * The address range of the private network. It cannot change after it is deployed.
   * @default "10.0.0.0/16"
   */
  networkCidr?: string;
  /**
   * The subnet from which Hetzner assigns the nodes' private addresses. It must be inside `networkCidr`. It cannot
   * change after it is deployed.
   * @default "10.0.1.0/24"
   */
  subnetCidr?: string;
  /**
   * The ID of an existing network. The stack adds its subnet to that network instead of creating one. Set
   * `networkCidr` to that network's range. It cannot change after it is deployed.
   */
  networkId?: pulumi.Input<string>;
  /**
   * Puts a load balancer in front of the control planes. With `false`, the Kubernetes API's endpoint is a control
   * plane's primary IP.
   * @default true
   */
  loadBalancer?: boolean;
  /**
   * The load balancer's type. `lb11` supports up to 25 targets.
   * @default "lb11"
   */
  loadBalancerType?: string;
  /**
   * Turns on Hetzner's delete protection for the control planes, their primary IPs, the load balancer and the
   * network.
   * @default false
   */
  deleteProtection?: boolean;
  /** Additional rules for the cloud's firewall, keyed by name. Each rule allows incoming traffic to every node. */
  firewallRules?: Record<string, CloudFirewallRule>;
  /**
   * The Hetzner API token that the cloud controller and the CSI driver use. The default is the token of the Hetzner
   * provider.
   */
  clusterToken?: pulumi.Input<string>;
  /** Hetzner's cloud controller, which makes `LoadBalancer` Services work. */
  cloudController?: HetznerCloudControllerOptions | boolean;
  /** Hetzner's CSI driver, with the storage class `hcloud-volumes`. */
  csi?: HetznerCsiOptions | boolean;
  /** Groups of similar nodes, keyed by name. */
  pools: Record<string, HetznerPool>;
};

/** AWS's cloud controller, which makes `LoadBalancer` Services work. */
export type AwsCloudControllerOptions = {
  /**
   * Whether to install the chart. You can also write `false` in place of the whole block.
   * @default true
   */
  enabled?: boolean;
  /**
   * The chart's version. The default stays the same in later releases of talos-anywhere, so the chart is upgraded
   * only when you set a version.
   * @default "0.0.11"
   */
  version?: string;
  /**
   * The URL of the chart's repository, or of a mirror. It starts with `https://` or `oci://`. Leave the chart's
   * name out of an `oci://` URL.
   * @default "https://kubernetes.github.io/cloud-provider-aws"
   */
  repository?: string;
  /**
   * Helm values. They are merged into the values that talos-anywhere sets, and yours take precedence. Maps are
   * merged at every level, and a list replaces the whole list.
   */
  values?: pulumi.Input<Record<string, unknown>>;
};

/** The EBS CSI driver, with the storage class `ebs-gp3`. */
export type AwsCsiOptions = {
  /**
   * Whether to install the chart. You can also write `false` in place of the whole block.
   * @default true
   */
  enabled?: boolean;
  /**
   * The chart's version. The default stays the same in later releases of talos-anywhere, so the chart is upgraded
   * only when you set a version.
   * @default "2.64.0"
   */
  version?: string;
  /**
   * The URL of the chart's repository, or of a mirror. It starts with `https://` or `oci://`. Leave the chart's
   * name out of an `oci://` URL.
   * @default "https://kubernetes-sigs.github.io/aws-ebs-csi-driver"
   */
  repository?: string;
  /**
   * Helm values. They are merged into the values that talos-anywhere sets, and yours take precedence. Maps are
   * merged at every level, and a list replaces the whole list.
   */
  values?: pulumi.Input<Record<string, unknown>>;
};

/**
 * Makes the pool an autoscaling group. Use it instead of `count` or `nodes`. Renaming the pool replaces its
 * nodes.
 */
export type AwsAutoScalingOptions = {
  /** The group's initial and minimum number of instances. An autoscaler may change the desired capacity. */
  min: number;
  /** The group's maximum number of instances. For control planes it must equal `min`. */
  max: number;
};

/** One entry of this setting: The pool's nodes, keyed by name. The name identifies the node and is its host name. */
export type AwsPoolNode = {
  /** Labels for the Kubernetes Node. You can include labels that a kubelet is not allowed to set itself. */
  labels?: Record<string, string>;
  /** Taints for the Kubernetes Node. Write each as `key=value:Effect` or `key:Effect`. */
  taints?: string[];
  /**
   * Installs the NVIDIA driver and container toolkit.
   * @default false
   */
  gpu?: boolean;
  /** Official Talos system extensions, such as `siderolabs/iscsi-tools`. A change upgrades the nodes in place. */
  extensions?: string[];
  /** Extra kernel arguments. A change upgrades the nodes in place. */
  kernelArgs?: string[];
  /** Overrides the cluster's `diskEncryption`. It cannot change after the node is created. */
  diskEncryption?: "nodeId" | "none" | "tpm";
  /**
   * Patches for the Talos machine config. They are applied after the top-level `patches`, `controlPlanePatches` and
   * `workerPatches`. A node's patches are applied after its pool's.
   */
  patches?: Patch[];
  /**
   * The EC2 instance type, such as `m7i.large`, or `m7g.large` for Arm. Required on the pool or the node. It cannot
   * change after the node is created.
   */
  instanceType?: string;
  /**
   * The availability zone, which must be in `aws.zones`. By default the pool's nodes are spread over those zones in
   * turn. It cannot change after the node is created.
   */
  zone?: string;
  /**
   * The size of the root volume in GiB. The volume is an encrypted gp3 volume. You can increase the size later.
   * @default 40
   */
  diskGb?: number;
  /**
   * Uses spot instances. Only workers can use them. It cannot change after the node is created.
   * @default false
   */
  spot?: boolean;
  /**
   * The ID of your own AMI. Only new instances boot from it. The default is the official AMI for the version,
   * region and architecture.
   */
  ami?: pulumi.Input<string>;
  /**
   * The name of your own IAM instance profile. By default the stack creates one profile for control planes and one
   * for workers.
   */
  instanceProfile?: pulumi.Input<string>;
};

/** One entry of this setting: Groups of similar nodes, keyed by name. */
export type AwsPool = {
  /**
   * The role of the pool's nodes. It cannot change after the node is created.
   * @default "worker"
   */
  role?: Role;
  /**
   * How many of the pool's workers may be down at once during a change. The default is 1. If you set it, it also
   * limits the waves of a change that restarts nothing. Control planes always change one at a time.
   */
  maxUnavailable?: number;
  /**
   * The number of nodes. Use it instead of `nodes`. The nodes are named `CLUSTER-POOL-1`, `CLUSTER-POOL-2` and so
   * on, so renaming the pool replaces them.
   */
  count?: number;
  /**
   * The operating system of the pool's nodes. With `ubuntu`, they run Ubuntu 24.04, must be workers, and are set up
   * over SSH. It cannot change after the node is created.
   * @default "talos"
   */
  os?: "talos" | "ubuntu";
  /**
   * Makes the pool an autoscaling group. Use it instead of `count` or `nodes`. Renaming the pool replaces its
   * nodes.
   */
  autoScaling?: AwsAutoScalingOptions;
  /** Labels for the Kubernetes Node. You can include labels that a kubelet is not allowed to set itself. */
  labels?: Record<string, string>;
  /** Taints for the Kubernetes Node. Write each as `key=value:Effect` or `key:Effect`. */
  taints?: string[];
  /**
   * Installs the NVIDIA driver and container toolkit.
   * @default false
   */
  gpu?: boolean;
  /** Official Talos system extensions, such as `siderolabs/iscsi-tools`. A change upgrades the nodes in place. */
  extensions?: string[];
  /** Extra kernel arguments. A change upgrades the nodes in place. */
  kernelArgs?: string[];
  /** Overrides the cluster's `diskEncryption`. It cannot change after the node is created. */
  diskEncryption?: "nodeId" | "none" | "tpm";
  /**
   * Patches for the Talos machine config. They are applied after the top-level `patches`, `controlPlanePatches` and
   * `workerPatches`. A node's patches are applied after its pool's.
   */
  patches?: Patch[];
  /**
   * The EC2 instance type, such as `m7i.large`, or `m7g.large` for Arm. Required on the pool or the node. It cannot
   * change after the node is created.
   */
  instanceType?: string;
  /**
   * The availability zone, which must be in `aws.zones`. By default the pool's nodes are spread over those zones in
   * turn. It cannot change after the node is created.
   */
  zone?: string;
  /**
   * The size of the root volume in GiB. The volume is an encrypted gp3 volume. You can increase the size later.
   * @default 40
   */
  diskGb?: number;
  /**
   * Uses spot instances. Only workers can use them. It cannot change after the node is created.
   * @default false
   */
  spot?: boolean;
  /**
   * The ID of your own AMI. Only new instances boot from it. The default is the official AMI for the version,
   * region and architecture.
   */
  ami?: pulumi.Input<string>;
  /**
   * The name of your own IAM instance profile. By default the stack creates one profile for control planes and one
   * for workers.
   */
  instanceProfile?: pulumi.Input<string>;
  /** The pool's nodes, keyed by name. The name identifies the node and is its host name. */
  nodes?: Record<string, AwsPoolNode>;
};

/** Instances and autoscaling groups on AWS. */
export type AwsOptions = {
  /**
   * The availability zones to use. They must be in the AWS provider's region. You can remove a zone only if no
   * instance or load balancer is in it.
   */
  zones: string[];
  /**
   * The VPC's address range, from /16 to /22. If you set `vpcId`, give the range of that VPC. It cannot change
   * after it is deployed.
   * @default "10.10.0.0/16"
   */
  vpcCidr?: string;
  /**
   * The ID of your own VPC, which must have DNS hostnames turned on. By default the stack creates a VPC. It cannot
   * change after it is deployed.
   */
  vpcId?: pulumi.Input<string>;
  /** The ID of the subnet for the nodes in each zone, keyed by zone. Required if you set `vpcId`. */
  subnetIds?: Record<string, pulumi.Input<string>>;
  /** The ID of your own security group for the nodes. The stack adds no rules to it. */
  securityGroupId?: pulumi.Input<string>;
  /**
   * Puts the nodes in private subnets behind NAT, and makes the load balancer internal. It cannot change after it
   * is deployed.
   * @default false
   */
  private?: boolean;
  /**
   * Adds a bastion instance, which you reach through AWS Systems Manager (SSM). The bastion has no open port. It
   * requires `private: true`.
   * @default false
   */
  bastion?: boolean;
  /**
   * Puts a Network Load Balancer in front of the control planes. With `false`, the Kubernetes API's endpoint is a
   * control plane's Elastic IP. It cannot change after it is deployed.
   * @default true
   */
  loadBalancer?: boolean;
  /** Additional rules for the cloud's firewall, keyed by name. Each rule allows incoming traffic to every node. */
  firewallRules?: Record<string, CloudFirewallRule>;
  /** AWS's cloud controller, which makes `LoadBalancer` Services work. */
  cloudController?: AwsCloudControllerOptions | boolean;
  /** The EBS CSI driver, with the storage class `ebs-gp3`. */
  csi?: AwsCsiOptions | boolean;
  /** Groups of similar nodes, keyed by name. */
  pools: Record<string, AwsPool>;
};

/** The network that the VMs are on. `cidr`, `gateway`, `bridge` and `vlan` cannot change for a VM that exists. */
export type ProxmoxNetworkOptions = {
  /** The address range of the LAN that the nodes are on, such as `192.168.10.0/24`. */
  cidr: string;
  /** The address of the LAN's router. */
  gateway: string;
  /**
   * The nodes' DNS servers. By default a Proxmox VM uses the servers of its host, and other machines use the
   * servers from DHCP. If there are none, Talos uses its default public servers.
   */
  nameservers?: string[];
  /**
   * The size in bytes of the largest packet that can travel from this LAN to the cluster's other sites. Lower it if
   * your uplink needs that, for example to 1492 for PPPoE.
   * @default 1500
   */
  mtu?: number;
  /**
   * The bridge that the VMs attach to.
   * @default "vmbr0"
   */
  bridge?: string;
  /** The VLAN tag that Proxmox gives the VMs' traffic. */
  vlan?: number;
};

/**
 * Gives each new VM its machine config as a cloud-init snippet, so that the VM never waits in maintenance mode.
 * This needs SSH access to the Proxmox hosts. The snippets stay on the hosts and contain the cluster's keys. You
 * cannot turn this on or off for a VM that exists.
 */
export type ProxmoxSnippetsOptions = {
  /**
   * The datastore for the snippets. It must allow the content type `snippets`.
   * @default "local"
   */
  datastore?: string;
  /**
   * The Linux user that logs in to the Proxmox hosts over SSH.
   * @default "root"
   */
  sshUser?: string;
  /** The private key of `sshUser`. By default the SSH agent is used. */
  sshPrivateKey?: pulumi.Input<string>;
};

/**
 * Installs the Proxmox CSI driver. While this is set, you cannot change `diskGb` or `dataDisks` of a VM that
 * exists.
 */
export type ProxmoxCsiOptions = {
  /**
   * The chart's version. The default stays the same in later releases of talos-anywhere, so the chart is upgraded
   * only when you set a version.
   * @default "0.5.9"
   */
  version?: string;
  /**
   * The URL of the chart's repository, or of a mirror. It starts with `https://` or `oci://`. Leave the chart's
   * name out of an `oci://` URL.
   * @default "oci://ghcr.io/sergelogvinov/charts"
   */
  repository?: string;
  /**
   * Helm values. They are merged into the values that talos-anywhere sets, and yours take precedence. Maps are
   * merged at every level, and a list replaces the whole list.
   */
  values?: pulumi.Input<Record<string, unknown>>;
  /** A Proxmox API token for the driver, as `user@realm!name=secret`. */
  apiToken: pulumi.Input<string>;
  /** The datastores that can hold volumes. Each one gets a storage class named `proxmox-NAME`. */
  datastores: string[];
};

/**
 * The pool's own network, for a pool on a separate `vlan`. Your router must route between this network and
 * `proxmox.network`. It cannot change for a VM that exists.
 */
export type ProxmoxPoolNetworkOptions = {
  /** The address range of the pool's network. */
  cidr: string;
  /** The address of the router in the pool's network. */
  gateway: string;
};

/**
 * One entry of this setting: Additional blank disks, keyed by name. The name becomes the disk's serial number. If
 * you remove an entry, Proxmox keeps the disk as an unused disk.
 */
export type ProxmoxDataDisk = {
  /** The disk's size in GiB. You can increase it later, unless `proxmox.csi` is set. */
  sizeGb: number;
  /** The datastore for this disk. The default is the VM's datastore. */
  datastore?: string;
  /**
   * The disk's SCSI slot, from 1 to 30. By default the slot is computed from the disk's name. Set it if two disks
   * get the same slot.
   */
  slot?: number;
  /** Makes Talos format the disk with XFS and mount it at `/var/mnt/NAME`. */
  mount?: boolean;
};

/**
 * One entry of this setting: Additional network cards, keyed by name. They become eth1, eth2 and so on, in the
 * alphabetical order of their names. After the node is created, only a card's `address` can change.
 */
export type ProxmoxNic = {
  /** The bridge that the card attaches to. Required on the pool or the node. */
  bridge?: string;
  /** The VLAN tag that Proxmox gives the card's traffic. */
  vlan?: number;
  /** The card's MTU. The bridge must allow this size. */
  mtu?: number;
  /** The card's MAC address. By default Proxmox chooses one. */
  mac?: string;
  /**
   * The card's static address with its prefix length, such as `10.30.0.21/24`. By default the card has no address.
   * You can change it later.
   */
  address?: string;
};

/** One entry of this setting: The pool's nodes, keyed by name. The name identifies the node and is its host name. */
export type ProxmoxPoolNode = {
  /** Labels for the Kubernetes Node. You can include labels that a kubelet is not allowed to set itself. */
  labels?: Record<string, string>;
  /** Taints for the Kubernetes Node. Write each as `key=value:Effect` or `key:Effect`. */
  taints?: string[];
  /**
   * Installs the NVIDIA driver and container toolkit.
   * @default false
   */
  gpu?: boolean;
  /** Official Talos system extensions, such as `siderolabs/iscsi-tools`. A change upgrades the nodes in place. */
  extensions?: string[];
  /** Extra kernel arguments. A change upgrades the nodes in place. */
  kernelArgs?: string[];
  /** Overrides the cluster's `diskEncryption`. It cannot change after the node is created. */
  diskEncryption?: "nodeId" | "none" | "tpm";
  /**
   * Patches for the Talos machine config. They are applied after the top-level `patches`, `controlPlanePatches` and
   * `workerPatches`. A node's patches are applied after its pool's.
   */
  patches?: Patch[];
  /**
   * The Proxmox host that runs the VM. Required on the pool or the node. The stack never moves a VM. After you
   * migrate one in Proxmox, run `pulumi refresh` and set the new host here.
   */
  host?: string;
  /**
   * The number of CPU cores. A change drains a Talos node and restarts its VM. You restart an Ubuntu VM yourself.
   * @default 2
   */
  cores?: number;
  /**
   * The CPU type. Talos needs x86-64-v2 or later. `host` is the fastest, but makes it harder to migrate the VM.
   * @default "x86-64-v2-AES"
   */
  cpuType?: string;
  /**
   * The memory in GiB. A change drains a Talos node and restarts its VM. You restart an Ubuntu VM yourself.
   * @default 4
   */
  memoryGb?: number;
  /**
   * The size of the system disk in GiB. You can increase it later, unless `proxmox.csi` is set. Talos uses the
   * added space after its next boot.
   * @default 40
   */
  diskGb?: number;
  /**
   * The datastore for the VM's disks. The default is `proxmox.datastore`. It cannot change after the node is
   * created.
   */
  datastore?: string;
  /**
   * Additional blank disks, keyed by name. The name becomes the disk's serial number. If you remove an entry,
   * Proxmox keeps the disk as an unused disk.
   */
  dataDisks?: Record<string, ProxmoxDataDisk>;
  /**
   * The VLAN tag of the VM's first network card. The default is `proxmox.network.vlan`. It cannot change after the
   * node is created.
   */
  vlan?: number;
  /**
   * Additional network cards, keyed by name. They become eth1, eth2 and so on, in the alphabetical order of their
   * names. After the node is created, only a card's `address` can change.
   */
  extraNics?: Record<string, ProxmoxNic>;
  /** The PCI devices to pass through to the VM, such as a GPU. Give the names of their Proxmox resource mappings. */
  pciMappings?: string[];
  /** Additional Proxmox tags. Every VM is also tagged with the cluster's name, and with `talos` or `ubuntu`. */
  tags?: string[];
  /** The node's static IP address. It cannot change after the node is created. */
  address: string;
  /**
   * The MAC address of the VM's first network card. By default Proxmox chooses one. It cannot change after the node
   * is created.
   */
  mac?: string;
  /** The VM's ID in Proxmox. The default is the next free ID. It cannot change after the node is created. */
  vmId?: number;
};

/** One entry of this setting: Groups of similar nodes, keyed by name. */
export type ProxmoxPool = {
  /**
   * The role of the pool's nodes. It cannot change after the node is created.
   * @default "worker"
   */
  role?: Role;
  /**
   * How many of the pool's workers may be down at once during a change. The default is 1. If you set it, it also
   * limits the waves of a change that restarts nothing. Control planes always change one at a time.
   */
  maxUnavailable?: number;
  /**
   * The operating system of the pool's nodes. With `ubuntu`, they run Ubuntu 24.04, must be workers, and are set up
   * over SSH. It cannot change after the node is created.
   * @default "talos"
   */
  os?: "talos" | "ubuntu";
  /**
   * The pool's own network, for a pool on a separate `vlan`. Your router must route between this network and
   * `proxmox.network`. It cannot change for a VM that exists.
   */
  network?: ProxmoxPoolNetworkOptions;
  /** Labels for the Kubernetes Node. You can include labels that a kubelet is not allowed to set itself. */
  labels?: Record<string, string>;
  /** Taints for the Kubernetes Node. Write each as `key=value:Effect` or `key:Effect`. */
  taints?: string[];
  /**
   * Installs the NVIDIA driver and container toolkit.
   * @default false
   */
  gpu?: boolean;
  /** Official Talos system extensions, such as `siderolabs/iscsi-tools`. A change upgrades the nodes in place. */
  extensions?: string[];
  /** Extra kernel arguments. A change upgrades the nodes in place. */
  kernelArgs?: string[];
  /** Overrides the cluster's `diskEncryption`. It cannot change after the node is created. */
  diskEncryption?: "nodeId" | "none" | "tpm";
  /**
   * Patches for the Talos machine config. They are applied after the top-level `patches`, `controlPlanePatches` and
   * `workerPatches`. A node's patches are applied after its pool's.
   */
  patches?: Patch[];
  /**
   * The Proxmox host that runs the VM. Required on the pool or the node. The stack never moves a VM. After you
   * migrate one in Proxmox, run `pulumi refresh` and set the new host here.
   */
  host?: string;
  /**
   * The number of CPU cores. A change drains a Talos node and restarts its VM. You restart an Ubuntu VM yourself.
   * @default 2
   */
  cores?: number;
  /**
   * The CPU type. Talos needs x86-64-v2 or later. `host` is the fastest, but makes it harder to migrate the VM.
   * @default "x86-64-v2-AES"
   */
  cpuType?: string;
  /**
   * The memory in GiB. A change drains a Talos node and restarts its VM. You restart an Ubuntu VM yourself.
   * @default 4
   */
  memoryGb?: number;
  /**
   * The size of the system disk in GiB. You can increase it later, unless `proxmox.csi` is set. Talos uses the
   * added space after its next boot.
   * @default 40
   */
  diskGb?: number;
  /**
   * The datastore for the VM's disks. The default is `proxmox.datastore`. It cannot change after the node is
   * created.
   */
  datastore?: string;
  /**
   * Additional blank disks, keyed by name. The name becomes the disk's serial number. If you remove an entry,
   * Proxmox keeps the disk as an unused disk.
   */
  dataDisks?: Record<string, ProxmoxDataDisk>;
  /**
   * The VLAN tag of the VM's first network card. The default is `proxmox.network.vlan`. It cannot change after the
   * node is created.
   */
  vlan?: number;
  /**
   * Additional network cards, keyed by name. They become eth1, eth2 and so on, in the alphabetical order of their
   * names. After the node is created, only a card's `address` can change.
   */
  extraNics?: Record<string, ProxmoxNic>;
  /** The PCI devices to pass through to the VM, such as a GPU. Give the names of their Proxmox resource mappings. */
  pciMappings?: string[];
  /** Additional Proxmox tags. Every VM is also tagged with the cluster's name, and with `talos` or `ubuntu`. */
  tags?: string[];
  /** The pool's nodes, keyed by name. The name identifies the node and is its host name. */
  nodes?: Record<string, ProxmoxPoolNode>;
};

/** Virtual machines on Proxmox VE 8.4 or later. */
export type ProxmoxOptions = {
  /** The URL of the Proxmox API. The default is the environment variable `PROXMOX_VE_ENDPOINT`. */
  endpoint?: pulumi.Input<string>;
  /**
   * A Proxmox API token, as `user@realm!name=secret`. The default is the environment variable
   * `PROXMOX_VE_API_TOKEN`.
   */
  apiToken?: pulumi.Input<string>;
  /**
   * Skips the verification of the API's TLS certificate, so that a self-signed one is accepted. The default is the
   * environment variable `PROXMOX_VE_INSECURE`.
   */
  insecure?: boolean;
  /**
   * The datastore for the VMs' disks.
   * @default "local-lvm"
   */
  datastore?: string;
  /**
   * The URL of the qcow2 image for pools with `os: ubuntu`. A change affects only new VMs.
   * @default "https://cloud-images.ubuntu.com/releases/noble/release/ubuntu-24.04-server-cloudimg-amd64.img"
   */
  ubuntuImage?: string;
  /**
   * The datastore to which each host downloads the VMs' images. It must allow the content type `import`.
   * @default "local"
   */
  imageDatastore?: string;
  /** The network that the VMs are on. `cidr`, `gateway`, `bridge` and `vlan` cannot change for a VM that exists. */
  network: ProxmoxNetworkOptions;
  /**
   * Gives each new VM its machine config as a cloud-init snippet, so that the VM never waits in maintenance mode.
   * This needs SSH access to the Proxmox hosts. The snippets stay on the hosts and contain the cluster's keys. You
   * cannot turn this on or off for a VM that exists.
   */
  snippets?: ProxmoxSnippetsOptions;
  /**
   * Installs the Proxmox CSI driver. While this is set, you cannot change `diskGb` or `dataDisks` of a VM that
   * exists.
   */
  csi?: ProxmoxCsiOptions;
  /** Groups of similar nodes, keyed by name. */
  pools: Record<string, ProxmoxPool>;
};

/** The LAN that the machines are on. Required for static addresses and for `vip`. */
export type MetalNetworkOptions = {
  /** The address range of the LAN that the nodes are on, such as `192.168.10.0/24`. */
  cidr: string;
  /** The address of the LAN's router. */
  gateway: string;
  /**
   * The nodes' DNS servers. By default a Proxmox VM uses the servers of its host, and other machines use the
   * servers from DHCP. If there are none, Talos uses its default public servers.
   */
  nameservers?: string[];
  /**
   * The size in bytes of the largest packet that can travel from this LAN to the cluster's other sites. Lower it if
   * your uplink needs that, for example to 1492 for PPPoE.
   * @default 1500
   */
  mtu?: number;
};

/**
 * Selects the install disk by its properties, which `talosctl get disks --insecure` shows. Use it instead of
 * `installDisk`. It cannot change after the node has joined.
 */
export type InstallDiskSelectorOptions = {
  /** The disk's serial number. */
  serial?: string;
  /** The disk's World Wide Identifier (WWID). */
  wwid?: string;
  /** The disk's model. `*` matches any text. */
  model?: string;
  /** The disk's size, or a condition such as `>= 500GB`. */
  size?: string;
  /** The kind of disk. */
  type?: "hdd" | "nvme" | "sd" | "ssd";
  /** The disk's bus path. */
  busPath?: string;
};

/** The Image Factory overlay that a single-board computer needs. */
export type OverlayOptions = {
  /** The overlay's name, such as `rpi_generic`. */
  name: string;
  /** The overlay's image, such as `siderolabs/sbc-raspberrypi`. */
  image: string;
  /** The overlay's own options, such as `configTxtAppend`. */
  options?: Record<string, unknown>;
};

/** One entry of this setting: The pool's nodes, keyed by name. The name identifies the node and is its host name. */
export type MetalPoolNode = {
  /** Labels for the Kubernetes Node. You can include labels that a kubelet is not allowed to set itself. */
  labels?: Record<string, string>;
  /** Taints for the Kubernetes Node. Write each as `key=value:Effect` or `key:Effect`. */
  taints?: string[];
  /**
   * Installs the NVIDIA driver and container toolkit.
   * @default false
   */
  gpu?: boolean;
  /** Official Talos system extensions, such as `siderolabs/iscsi-tools`. A change upgrades the nodes in place. */
  extensions?: string[];
  /** Extra kernel arguments. A change upgrades the nodes in place. */
  kernelArgs?: string[];
  /** Overrides the cluster's `diskEncryption`. It cannot change after the node is created. */
  diskEncryption?: "nodeId" | "none" | "tpm";
  /**
   * Patches for the Talos machine config. They are applied after the top-level `patches`, `controlPlanePatches` and
   * `workerPatches`. A node's patches are applied after its pool's.
   */
  patches?: Patch[];
  /**
   * The disk that Talos is installed on, such as `/dev/nvme0n1`. Talos overwrites it. Set either this or
   * `installDiskSelector`. It cannot change after the node has joined.
   */
  installDisk?: string;
  /**
   * Selects the install disk by its properties, which `talosctl get disks --insecure` shows. Use it instead of
   * `installDisk`. It cannot change after the node has joined.
   */
  installDiskSelector?: InstallDiskSelectorOptions;
  /**
   * The network interface that gets `address` as its static address. If neither `interface` nor `mac` is set, the
   * node must get its address from DHCP or from your patches.
   */
  interface?: string;
  /** The Image Factory overlay that a single-board computer needs. */
  overlay?: OverlayOptions;
  /**
   * Installs the Secure Boot image of Talos. The machine must have booted from a Secure Boot image. It cannot
   * change after the node has joined.
   * @default false
   */
  secureBoot?: boolean;
  /**
   * The platform that the machine runs on, as the Image Factory names it, such as `nocloud`. The default is
   * `metal`.
   */
  imagePlatform?: string;
  /**
   * Marks a machine that was already a node of this cluster before the stack managed it. The stack sends it no
   * initial machine config, and `pulumi destroy` leaves it running.
   * @default false
   */
  adopted?: boolean;
  /**
   * The node's IP address. If `interface` or `mac` is set, the stack configures it as a static address, which
   * cannot change after the node has joined.
   */
  address: string;
  /**
   * The address that the machine has in maintenance mode. Set it if DHCP gives the machine an address other than
   * `address`.
   */
  maintenanceAddress?: string;
  /**
   * The MAC address of the network interface that gets `address` as its static address. Use it instead of
   * `interface`.
   */
  mac?: string;
  /**
   * The name of the Kubernetes Node, for adopted nodes only. Set it if the name differs from the node's key under
   * `nodes`, as a fully qualified name does.
   */
  nodeName?: string;
};

/** One entry of this setting: Groups of similar nodes, keyed by name. */
export type MetalPool = {
  /**
   * The role of the pool's nodes. It cannot change after the node is created.
   * @default "worker"
   */
  role?: Role;
  /**
   * How many of the pool's workers may be down at once during a change. The default is 1. If you set it, it also
   * limits the waves of a change that restarts nothing. Control planes always change one at a time.
   */
  maxUnavailable?: number;
  /** Labels for the Kubernetes Node. You can include labels that a kubelet is not allowed to set itself. */
  labels?: Record<string, string>;
  /** Taints for the Kubernetes Node. Write each as `key=value:Effect` or `key:Effect`. */
  taints?: string[];
  /**
   * Installs the NVIDIA driver and container toolkit.
   * @default false
   */
  gpu?: boolean;
  /** Official Talos system extensions, such as `siderolabs/iscsi-tools`. A change upgrades the nodes in place. */
  extensions?: string[];
  /** Extra kernel arguments. A change upgrades the nodes in place. */
  kernelArgs?: string[];
  /** Overrides the cluster's `diskEncryption`. It cannot change after the node is created. */
  diskEncryption?: "nodeId" | "none" | "tpm";
  /**
   * Patches for the Talos machine config. They are applied after the top-level `patches`, `controlPlanePatches` and
   * `workerPatches`. A node's patches are applied after its pool's.
   */
  patches?: Patch[];
  /**
   * The disk that Talos is installed on, such as `/dev/nvme0n1`. Talos overwrites it. Set either this or
   * `installDiskSelector`. It cannot change after the node has joined.
   */
  installDisk?: string;
  /**
   * Selects the install disk by its properties, which `talosctl get disks --insecure` shows. Use it instead of
   * `installDisk`. It cannot change after the node has joined.
   */
  installDiskSelector?: InstallDiskSelectorOptions;
  /**
   * The network interface that gets `address` as its static address. If neither `interface` nor `mac` is set, the
   * node must get its address from DHCP or from your patches.
   */
  interface?: string;
  /** The Image Factory overlay that a single-board computer needs. */
  overlay?: OverlayOptions;
  /**
   * Installs the Secure Boot image of Talos. The machine must have booted from a Secure Boot image. It cannot
   * change after the node has joined.
   * @default false
   */
  secureBoot?: boolean;
  /**
   * The platform that the machine runs on, as the Image Factory names it, such as `nocloud`. The default is
   * `metal`.
   */
  imagePlatform?: string;
  /**
   * Marks a machine that was already a node of this cluster before the stack managed it. The stack sends it no
   * initial machine config, and `pulumi destroy` leaves it running.
   * @default false
   */
  adopted?: boolean;
  /** The pool's nodes, keyed by name. The name identifies the node and is its host name. */
  nodes?: Record<string, MetalPoolNode>;
};

/** Machines that you have booted into Talos maintenance mode. */
export type MetalOptions = {
  /** The LAN that the machines are on. Required for static addresses and for `vip`. */
  network?: MetalNetworkOptions;
  /** Groups of similar nodes, keyed by name. */
  pools: Record<string, MetalPool>;
};

/**
 * One entry of this setting: Pools of addresses for `LoadBalancer` Services, keyed by name. A Service chooses a
 * pool with the label `talos-anywhere/address-pool: NAME`.
 */
export type CiliumAddressPool = {
  /**
   * The pool's addresses: a range written as `FIRST-LAST`, a single address, or a CIDR. The first and the last
   * address of a CIDR larger than /31 are not used.
   */
  range: string;
  /**
   * How the network learns of the addresses. With `l2`, the nodes answer ARP requests on the LAN that contains the
   * range. With `bgp`, they advertise routes to the routers in `cilium.bgp.peers`.
   * @default "l2"
   */
  announce?: "bgp" | "l2";
  /**
   * Makes this the pool for Services that have no `talos-anywhere/address-pool` label. The default is `true` if
   * this is the only pool, and `false` otherwise.
   */
  default?: boolean;
};

/** One entry of this setting: The routers, keyed by name. */
export type CiliumBgpPeer = {
  /** The router's address. */
  address: string;
  /** The router's AS number. If it equals `localAsn`, the session is iBGP. */
  asn: number;
  /**
   * For eBGP: how many hops away the router may be.
   * @default 1
   */
  multihop?: number;
  /** The session's TCP MD5 password. Set it as a secret. */
  password?: pulumi.Input<string>;
};

/**
 * The BGP sessions between the nodes and your routers. The nodes use them to advertise the pools that have
 * `announce: bgp`.
 */
export type CiliumBgpOptions = {
  /** The autonomous system (AS) number of the nodes. */
  localAsn: number;
  /** The routers, keyed by name. */
  peers: Record<string, CiliumBgpPeer>;
};

/**
 * One entry of this setting: Gateways in the namespace `gateways`, keyed by name. Each listens for HTTP on port
 * 80.
 */
export type CiliumGateway = {
  /**
   * The gateway's IP address, which must be in one of `cilium.addressPools`. By default the gateway gets an address
   * from the default pool, or from a cloud load balancer.
   */
  address?: string;
  /** Limits the gateway to this host name, such as `*.example.com`. By default it serves every host name. */
  hostname?: string;
  /**
   * The name of a TLS Secret in the namespace `gateways`. If it is set, the gateway also listens for HTTPS on port
   * 443.
   */
  tlsSecret?: string;
  /** The Gateway's annotations, such as `cert-manager.io/cluster-issuer`. */
  annotations?: Record<string, string>;
  /** The namespaces whose routes may attach to the gateway. By default routes from all namespaces may attach. */
  namespaces?: string[];
};

/** Cilium's Gateway API support. */
export type CiliumGatewayApiOptions = {
  /**
   * Turns the Gateway API on even if `cilium.gateways` is empty. Use it if you create your own Gateways.
   * @default false
   */
  enabled?: boolean;
  /**
   * Makes every gateway require the PROXY protocol. Use it if your own proxy is in front of the gateways.
   * @default false
   */
  proxyProtocol?: boolean;
  /**
   * The URL of the Gateway API's CRDs. The default is the Gateway API release on GitHub that matches Cilium's
   * version.
   */
  crdsUrl?: string;
};

/** Settings for Cilium, its address pools and its gateways. They require `cni: cilium`. */
export type CiliumOptions = {
  /**
   * The chart's version. A new cluster gets 1.19.8 by default. An existing cluster keeps the default that it was
   * created with.
   */
  version?: string;
  /**
   * The URL of the chart's repository, or of a mirror. It starts with `https://` or `oci://`. Leave the chart's
   * name out of an `oci://` URL.
   * @default "https://helm.cilium.io"
   */
  repository?: string;
  /**
   * Helm values. They are merged into the values that talos-anywhere sets, and yours take precedence. Maps are
   * merged at every level, and a list replaces the whole list.
   */
  values?: pulumi.Input<Record<string, unknown>>;
  /**
   * The network interfaces that Cilium attaches to. A `+` at the end is a wildcard: `eth+` matches every name that
   * starts with `eth`. By default Cilium detects the interfaces.
   */
  devices?: string[];
  /**
   * Pools of addresses for `LoadBalancer` Services, keyed by name. A Service chooses a pool with the label
   * `talos-anywhere/address-pool: NAME`.
   */
  addressPools?: Record<string, CiliumAddressPool>;
  /**
   * The BGP sessions between the nodes and your routers. The nodes use them to advertise the pools that have
   * `announce: bgp`.
   */
  bgp?: CiliumBgpOptions;
  /** Gateways in the namespace `gateways`, keyed by name. Each listens for HTTP on port 80. */
  gateways?: Record<string, CiliumGateway>;
  /** Cilium's Gateway API support. */
  gatewayApi?: CiliumGatewayApiOptions;
};

/**
 * Serves Argo CD's web interface through a gateway. It uses HTTPS if the gateway has a `tlsSecret`, and plain
 * HTTP otherwise.
 */
export type ArgoCdRouteOptions = {
  /** The name of a gateway in `cilium.gateways`. */
  gateway: string;
  /** The DNS name of the web interface. */
  hostname: string;
};

/** Installs Argo CD, with a root Application that syncs a folder of your Git repository. */
export type ArgoCdOptions = {
  /**
   * The chart's version. The default stays the same in later releases of talos-anywhere, so the chart is upgraded
   * only when you set a version.
   * @default "10.1.1"
   */
  version?: string;
  /**
   * The URL of the chart's repository, or of a mirror. It starts with `https://` or `oci://`. Leave the chart's
   * name out of an `oci://` URL.
   * @default "https://argoproj.github.io/argo-helm"
   */
  repository?: string;
  /**
   * Helm values. They are merged into the values that talos-anywhere sets, and yours take precedence. Maps are
   * merged at every level, and a list replaces the whole list.
   */
  values?: pulumi.Input<Record<string, unknown>>;
  /** The URL of the Git repository that the root Application syncs. Use an HTTPS or an SSH URL. */
  repoUrl: pulumi.Input<string>;
  /**
   * The folder in the repository to sync. It holds manifests, a kustomization or a Helm chart.
   * @default "."
   */
  path?: string;
  /**
   * The branch, tag or commit to sync.
   * @default "HEAD"
   */
  revision?: string;
  /**
   * The private key, such as a deploy key, with which Argo CD reads the repository. Required if `repoUrl` is an SSH
   * URL.
   */
  sshPrivateKey?: pulumi.Input<string>;
  /**
   * The Git server's SSH host keys, as `ssh-keyscan` prints them. Argo CD already knows the keys of the large
   * public hosts, such as GitHub.
   */
  knownHosts?: pulumi.Input<string>;
  /** The access token with which Argo CD reads the repository, if `repoUrl` is an HTTPS URL. */
  token?: pulumi.Input<string>;
  /**
   * The user name that goes with `token`.
   * @default "git"
   */
  username?: string;
  /**
   * Serves Argo CD's web interface through a gateway. It uses HTTPS if the gateway has a `tlsSecret`, and plain
   * HTTP otherwise.
   */
  route?: ArgoCdRouteOptions;
};

/**
 * NVIDIA's device plugin and the RuntimeClass `nvidia`. They are installed when at least one node has `gpu:
 * true`.
 */
export type NvidiaOptions = {
  /**
   * Whether to install the chart. You can also write `false` in place of the whole block.
   * @default true
   */
  enabled?: boolean;
  /**
   * The chart's version. The default stays the same in later releases of talos-anywhere, so the chart is upgraded
   * only when you set a version.
   * @default "0.20.0"
   */
  version?: string;
  /**
   * The URL of the chart's repository, or of a mirror. It starts with `https://` or `oci://`. Leave the chart's
   * name out of an `oci://` URL.
   * @default "https://nvidia.github.io/k8s-device-plugin"
   */
  repository?: string;
  /**
   * Helm values. They are merged into the values that talos-anywhere sets, and yours take precedence. Maps are
   * merged at every level, and a list replaces the whole list.
   */
  values?: pulumi.Input<Record<string, unknown>>;
};

/** One entry of this setting: Helm charts to install, keyed by the release's name. */
export type ChartEntry = {
  /**
   * The URL of the chart's repository. It starts with `https://` or `oci://`. Leave the chart's name out of an
   * `oci://` URL.
   */
  repository: string;
  /** The chart's name in the repository. The default is the release's name. */
  chart?: string;
  /** The chart's version, exactly as the repository lists it. */
  version: string;
  /**
   * The namespace to install the chart in. The stack creates the namespace and never deletes it. The default is the
   * release's name.
   */
  namespace?: string;
  /**
   * Gives the namespace the Pod Security level `privileged`. Talos' default is `baseline`.
   * @default false
   */
  privileged?: boolean;
  /** The path of a YAML file of Helm values, relative to the project's folder. */
  valuesFile?: string;
  /** Helm values. They are merged into those of `valuesFile` at every level, and take precedence. */
  values?: pulumi.Input<Record<string, unknown>>;
  /** Whether `pulumi up` waits until the chart's pods are ready. By default it waits, unless `cni` is `none`. */
  wait?: boolean;
  /** The names of the entries in `charts` and `manifests` that must be installed before this one. */
  after?: string[];
};

/** One entry of this setting: Groups of Kubernetes objects to apply, keyed by a name that you choose. */
export type ManifestEntry = {
  /** Kubernetes objects, each written as a map. */
  objects?: Record<string, unknown>[];
  /** The paths of YAML files with Kubernetes objects, relative to the project's folder. */
  files?: string[];
  /**
   * The URLs of manifests, such as a project's CRDs. They are applied before `objects` and `files`. The stack never
   * deletes their objects.
   */
  urls?: string[];
  /** The names of the entries in `charts` and `manifests` that must be installed before this one. */
  after?: string[];
};

/**
 * One entry of this setting: Checks on Kubernetes objects, keyed by name. Before `pulumi up` drains a node, it
 * waits until all checks pass.
 */
export type HealthCheck = {
  /**
   * The resource type, as you would give it to `kubectl get`, such as `volumes.longhorn.io`. If the cluster has no
   * such type, the check passes.
   */
  resource: string;
  /** The namespace to look in. By default, all of them. */
  namespace?: string;
  /** A label selector, such as `app=postgres`. By default, every object of the type. */
  selector?: string;
  /** The field to read in each object, such as `.status.robustness`. A missing field counts as an empty string. */
  jsonPath: string;
  /** The check passes if the field has one of these values in every object. Set either `in` or `notIn`. */
  in?: string[];
  /** The check passes if the field has none of these values in any object. Set either `in` or `notIn`. */
  notIn?: string[];
  /**
   * How many minutes to wait for the check to pass. After that, `pulumi up` fails.
   * @default 30
   */
  minutes?: number;
};

/** How long `pulumi up` waits for a node before it fails. */
export type TimeoutOptions = {
  /**
   * Minutes to wait for one node's pods to be evicted.
   * @default 10
   */
  drainMinutes?: number;
  /**
   * Minutes to wait for one node to join, or to be healthy again after a change.
   * @default 20
   */
  nodeMinutes?: number;
};

/** A jump host to connect through. By default the stack logs in to it with the node's user and private key. */
export type SshBastionOptions = {
  /** The bastion's DNS name or IP address. */
  host: pulumi.Input<string>;
  /**
   * The SSH user. On a node, the user needs sudo without a password, and the default is `ubuntu`. On a bastion, the
   * default is the node's user.
   */
  user?: string;
  /** The SSH port. The default is 22. */
  port?: number;
  /**
   * The content of an SSH private key that has no passphrase. If no key is set here or in `privateKeyFile`, the SSH
   * agent is used.
   */
  privateKey?: pulumi.Input<string>;
  /**
   * The path of a file with an SSH private key that has no passphrase. The path may start with `~/`. Use it instead
   * of `privateKey`.
   */
  privateKeyFile?: string;
  /**
   * The machine's public SSH host key, such as `ssh-ed25519 AAAA...`. If it is not set, any server that answers at
   * the address is trusted.
   */
  hostKey?: pulumi.Input<string>;
};

/** How to log in over SSH. An entry in `ubuntu.nodes` can override these settings with its own `ssh`. */
export type SshOptions = {
  /**
   * The SSH user. On a node, the user needs sudo without a password, and the default is `ubuntu`. On a bastion, the
   * default is the node's user.
   */
  user?: string;
  /** The SSH port. The default is 22. */
  port?: number;
  /**
   * The content of an SSH private key that has no passphrase. If no key is set here or in `privateKeyFile`, the SSH
   * agent is used.
   */
  privateKey?: pulumi.Input<string>;
  /**
   * The path of a file with an SSH private key that has no passphrase. The path may start with `~/`. Use it instead
   * of `privateKey`.
   */
  privateKeyFile?: string;
  /**
   * The machine's public SSH host key, such as `ssh-ed25519 AAAA...`. If it is not set, any server that answers at
   * the address is trusted.
   */
  hostKey?: pulumi.Input<string>;
  /** A jump host to connect through. By default the stack logs in to it with the node's user and private key. */
  bastion?: SshBastionOptions;
};

/**
 * A WireGuard tunnel that connects every node to Ubuntu machines at other sites. It is used by machines that have
 * a `tunnelAddress`, and by cloud pools with `os: ubuntu`.
 */
export type UbuntuTunnelOptions = {
  /**
   * A private address range that nothing else uses. The Ubuntu machines that join through the tunnel have their
   * node addresses in this range.
   */
  cidr: string;
  /**
   * The UDP port on which the Ubuntu machines listen for the tunnel.
   * @default 51821
   */
  port?: number;
};

/** One entry of this setting: The machines to join, keyed by node name. */
export type UbuntuMachine = {
  /** The machine's DNS name or IP address, for SSH. */
  address: pulumi.Input<string>;
  /**
   * The IP address at which the other nodes reach this node. The default is the address from which the machine
   * connects to the control planes.
   */
  nodeIp?: pulumi.Input<string>;
  /**
   * The machine's node address inside `ubuntu.tunnel.cidr`. If it is set, the machine joins through the tunnel. The
   * other nodes open the tunnel by connecting to `address`.
   */
  tunnelAddress?: pulumi.Input<string>;
  /** Labels for the Kubernetes Node. You can include labels that a kubelet is not allowed to set itself. */
  labels?: Record<string, string>;
  /** Taints for the Kubernetes Node. Write each as `key=value:Effect` or `key:Effect`. */
  taints?: string[];
  /**
   * Installs the NVIDIA driver and container toolkit.
   * @default false
   */
  gpu?: boolean;
  /** SSH settings for this machine. Each key overrides the same key in `ubuntu.ssh`. */
  ssh?: SshOptions;
};

/** Ubuntu machines that join the cluster as workers. The stack sets them up over SSH. */
export type UbuntuOptions = {
  /** How to log in over SSH. An entry in `ubuntu.nodes` can override these settings with its own `ssh`. */
  ssh?: SshOptions;
  /**
   * The kubelet's version. The default is the cluster's version. With `existingKubeconfig`, raise it after each
   * upgrade of the cluster.
   */
  kubernetesVersion?: pulumi.Input<string>;
  /**
   * The API servers that the kubelet connects to, each as an address or as `host:port`. By default the list is read
   * from the cluster.
   */
  apiServers?: pulumi.Input<string[]>;
  /**
   * The NVIDIA driver branch, such as `580-server`. It is installed only if the machine has no working driver. By
   * default `ubuntu-drivers` chooses the branch.
   */
  nvidiaDriver?: string;
  /** The URL of an apt mirror to use instead of Ubuntu's archive. */
  ubuntuMirror?: string;
  /**
   * The URL of the kubelet's package repository, or of a mirror. Leave out the last part, such as `/v1.34/deb/`.
   * @default "https://pkgs.k8s.io/core:/stable:"
   */
  kubernetesRepository?: string;
  /**
   * The URL of the package repository of NVIDIA's container toolkit, or of a mirror.
   * @default "https://nvidia.github.io/libnvidia-container"
   */
  nvidiaRepository?: string;
  /**
   * The image of the pause container, which containerd starts for every pod.
   * @default "registry.k8s.io/pause:3.10"
   */
  pauseImage?: string;
  /**
   * Additional lines of TOML for containerd's config. They go into the table
   * `[plugins."io.containerd.grpc.v1.cri"]`.
   */
  containerdSettings?: string;
  /**
   * Sets a machine up even if it runs an unsupported distribution, uses cgroup v1, or has `gpu: true` but no NVIDIA
   * GPU. You get a warning instead of an error.
   * @default false
   */
  allowUnsupported?: boolean;
  /**
   * A WireGuard tunnel that connects every node to Ubuntu machines at other sites. It is used by machines that have
   * a `tunnelAddress`, and by cloud pools with `os: ubuntu`.
   */
  tunnel?: UbuntuTunnelOptions;
  /**
   * How many machines in `ubuntu.nodes` may be down at the same time during an upgrade or a removal. It does not
   * limit how many machines join at the same time.
   * @default 1
   */
  maxUnavailable?: number;
  /**
   * Set this to confirm that your network routes between the Ubuntu machines and every Talos node, without KubeSpan
   * or the tunnel.
   * @default false
   */
  routed?: boolean;
  /** The machines to join, keyed by node name. */
  nodes?: Record<string, UbuntuMachine>;
};

/** The arguments of a `Cluster` that builds a cluster. A stack file's config has the same keys. */
export type BuildClusterArgs = {
  /** The cluster's name. The default is the stack's name. It cannot change after the cluster is created. */
  clusterName?: string;
  /**
   * The Talos version, such as `v1.12.6`. Raising it upgrades the nodes in place. Raise it by at most one minor
   * version at a time.
   */
  talosVersion: string;
  /**
   * The Kubernetes version, such as `v1.34.3`. Raising it upgrades the cluster. Raise it by at most one minor
   * version at a time.
   */
  kubernetesVersion: string;
  /**
   * The content of the file that `talosctl gen secrets` writes. Set it as a Pulumi secret. By default the stack
   * generates the secrets. On an existing cluster, a new value is accepted only if the control planes already use
   * those secrets.
   */
  talosSecrets?: pulumi.Input<string>;
  /**
   * The Talos minor version whose machine config format the cluster uses, such as `v1.11`. The default is the minor
   * version of `talosVersion` when the cluster is created. It cannot change after the cluster is created.
   */
  configContract?: string;
  /**
   * A virtual IP address for the Kubernetes API, which the control planes share. Choose an unused address on a LAN
   * that all control planes are on.
   */
  vip?: string;
  /**
   * The DNS name, IP address or URL of the Kubernetes API. The default is `vip`, the load balancer's address, or
   * the address of the only control plane. It cannot change after the cluster is created.
   */
  endpoint?: pulumi.Input<string>;
  /** Additional names and addresses for the certificates of the Kubernetes and Talos APIs. */
  certSans?: pulumi.Input<string>[];
  /**
   * The address ranges that may reach the Talos and Kubernetes APIs. Include the machine that runs Pulumi. Give a
   * list, or a map from a name to a range. Required with `hetzner`, `aws` or `nodeFirewall`.
   */
  adminCidrs?: SourceCidrs;
  /**
   * The address range for pods, as a list with one IPv4 range. It cannot change after the cluster is created.
   * @default ["10.244.0.0/16"]
   */
  podCidrs?: string[];
  /**
   * The address range for Services, as a list with one IPv4 range. It cannot change after the cluster is created.
   * @default ["10.96.0.0/12"]
   */
  serviceCidrs?: string[];
  /**
   * The cluster's DNS domain. It cannot change after the cluster is created.
   * @default "cluster.local"
   */
  dnsDomain?: string;
  /**
   * The network plugin (CNI) for pods. Cilium also replaces kube-proxy. With `none`, you install a plugin yourself.
   * It cannot change after the cluster is created.
   * @default "cilium"
   */
  cni?: "cilium" | "flannel" | "none";
  /**
   * Allows workloads to run on the control planes. By default they are allowed only if the cluster has no Talos
   * workers.
   */
  scheduleOnControlPlanes?: boolean;
  /**
   * Connects the Talos nodes with KubeSpan, the WireGuard mesh of Talos. By default it is on only if the nodes are
   * on more than one network.
   */
  kubeSpan?: boolean;
  /** Official Talos system extensions, such as `siderolabs/iscsi-tools`. A change upgrades the nodes in place. */
  extensions?: string[];
  /** Extra kernel arguments. A change upgrades the nodes in place. */
  kernelArgs?: string[];
  /** The URL of the Image Factory that builds the nodes' Talos images. The default is `https://factory.talos.dev`. */
  imageFactory?: string;
  /**
   * Mirrors for container images, on both Talos and Ubuntu nodes. Each key is a registry's host, such as
   * `docker.io`. The key `*` stands for all other registries.
   */
  registryMirrors?: Record<string, RegistryMirror>;
  /**
   * Encrypts the volumes of Talos nodes. `nodeId` derives the key from the machine's UUID. `tpm` seals the key in
   * the machine's TPM, and needs Secure Boot. The default is `none`. It cannot change for a node that exists.
   */
  diskEncryption?: "nodeId" | "none" | "tpm";
  /**
   * Turns on the firewall of the Talos nodes. It blocks incoming traffic, except what the cluster needs and API
   * access from `adminCidrs`. Set it to `true`, or to a map of settings.
   */
  nodeFirewall?: NodeFirewallOptions | boolean;
  /** Lets people log in to the Kubernetes API with OpenID Connect. */
  oidc?: OidcOptions;
  /**
   * Patches for the machine config of every Talos node. Each patch is a map, YAML text, or the path of a file
   * relative to the project's folder.
   */
  patches?: Patch[];
  /** Patches for the machine config of the control planes. They are applied after `patches`. */
  controlPlanePatches?: Patch[];
  /** Patches for the machine config of the Talos workers. They are applied after `patches`. */
  workerPatches?: Patch[];
  /**
   * Saves encrypted etcd snapshots to S3-compatible storage. A snapshot is taken on a schedule, before an upgrade,
   * and before a control plane is removed.
   */
  backup?: BackupOptions;
  /**
   * Restores etcd from a snapshot. This replaces all data in etcd, and wipes the EPHEMERAL volume of every control
   * plane.
   */
  restore?: RestoreOptions;
  /** Servers on Hetzner Cloud. */
  hetzner?: HetznerOptions;
  /** Instances and autoscaling groups on AWS. */
  aws?: AwsOptions;
  /** Virtual machines on Proxmox VE 8.4 or later. */
  proxmox?: ProxmoxOptions;
  /** Machines that you have booted into Talos maintenance mode. */
  metal?: MetalOptions;
  /** Settings for Cilium, its address pools and its gateways. They require `cni: cilium`. */
  cilium?: CiliumOptions;
  /** Installs Argo CD, with a root Application that syncs a folder of your Git repository. */
  argocd?: ArgoCdOptions;
  /**
   * NVIDIA's device plugin and the RuntimeClass `nvidia`. They are installed when at least one node has `gpu:
   * true`.
   */
  nvidia?: NvidiaOptions | boolean;
  /** Helm charts to install, keyed by the release's name. */
  charts?: Record<string, ChartEntry>;
  /** Groups of Kubernetes objects to apply, keyed by a name that you choose. */
  manifests?: Record<string, ManifestEntry>;
  /**
   * The cluster's default storage class: one of the classes of the stack's CSI drivers, or `none`. The default is
   * the first class that exists, in the order Hetzner, AWS, Proxmox.
   */
  defaultStorageClass?: string;
  /**
   * The names of workers that are temporarily down. `pulumi up` leaves them unchanged. When a worker is back,
   * remove it from the list to bring it up to date.
   */
  skipNodes?: string[];
  /** Checks on Kubernetes objects, keyed by name. Before `pulumi up` drains a node, it waits until all checks pass. */
  healthChecks?: Record<string, HealthCheck>;
  /** How long `pulumi up` waits for a node before it fails. */
  timeouts?: TimeoutOptions;
  /**
   * Makes `pulumi destroy` fail before it deletes anything. `pulumi up` can still remove nodes.
   * @default false
   */
  protect?: boolean;
  /** Ubuntu machines that join the cluster as workers. The stack sets them up over SSH. */
  ubuntu?: UbuntuOptions;
  /**
   * The content of a kubeconfig for a Talos cluster that was built elsewhere. With it, the stack builds no cluster
   * and only joins Ubuntu machines to that one. The only other settings allowed are `ubuntu`, `nvidia`, `protect`,
   * `skipNodes` and `timeouts`.
   */
  existingKubeconfig?: pulumi.Input<string>;
};

/** The arguments of a `Cluster` that only joins Ubuntu machines to a cluster that was built elsewhere. */
export type JoinClusterArgs = {
  /** The kubeconfig of the Talos cluster to join. */
  existingKubeconfig: pulumi.Input<string>;
  /**
   * The names of workers that are temporarily down. `pulumi up` leaves them unchanged. When a worker is back,
   * remove it from the list to bring it up to date.
   */
  skipNodes?: string[];
  /** Checks on Kubernetes objects, keyed by name. Before `pulumi up` drains a node, it waits until all checks pass. */
  healthChecks?: Record<string, HealthCheck>;
  /** How long `pulumi up` waits for a node before it fails. */
  timeouts?: TimeoutOptions;
  /**
   * Makes `pulumi destroy` fail before it deletes anything. `pulumi up` can still remove nodes.
   * @default false
   */
  protect?: boolean;
  /** Ubuntu machines that join the cluster as workers. The stack sets them up over SSH. */
  ubuntu?: UbuntuOptions;
  /**
   * NVIDIA's device plugin and the RuntimeClass `nvidia`. They are installed when at least one node has `gpu:
   * true`.
   */
  nvidia?: NvidiaOptions | boolean;
};

/** The settings that apply to every Talos node of a cluster. */
export type TalosConfigArgs = {
  /** The cluster's name. The default is the stack's name. It cannot change after the cluster is created. */
  clusterName?: string;
  /**
   * The Talos version, such as `v1.12.6`. Raising it upgrades the nodes in place. Raise it by at most one minor
   * version at a time.
   */
  talosVersion: string;
  /**
   * The Kubernetes version, such as `v1.34.3`. Raising it upgrades the cluster. Raise it by at most one minor
   * version at a time.
   */
  kubernetesVersion: string;
  /**
   * The content of the file that `talosctl gen secrets` writes. Set it as a Pulumi secret. By default the stack
   * generates the secrets. On an existing cluster, a new value is accepted only if the control planes already use
   * those secrets.
   */
  talosSecrets?: pulumi.Input<string>;
  /**
   * The Talos minor version whose machine config format the cluster uses, such as `v1.11`. The default is the minor
   * version of `talosVersion` when the cluster is created. It cannot change after the cluster is created.
   */
  configContract?: string;
  /**
   * A virtual IP address for the Kubernetes API, which the control planes share. Choose an unused address on a LAN
   * that all control planes are on.
   */
  vip?: string;
  /**
   * The DNS name, IP address or URL of the Kubernetes API. The default is `vip`, the load balancer's address, or
   * the address of the only control plane. It cannot change after the cluster is created.
   */
  endpoint?: pulumi.Input<string>;
  /** Additional names and addresses for the certificates of the Kubernetes and Talos APIs. */
  certSans?: pulumi.Input<string>[];
  /**
   * The address ranges that may reach the Talos and Kubernetes APIs. Include the machine that runs Pulumi. Give a
   * list, or a map from a name to a range. Required with `hetzner`, `aws` or `nodeFirewall`.
   */
  adminCidrs?: SourceCidrs;
  /**
   * The address range for pods, as a list with one IPv4 range. It cannot change after the cluster is created.
   * @default ["10.244.0.0/16"]
   */
  podCidrs?: string[];
  /**
   * The address range for Services, as a list with one IPv4 range. It cannot change after the cluster is created.
   * @default ["10.96.0.0/12"]
   */
  serviceCidrs?: string[];
  /**
   * The cluster's DNS domain. It cannot change after the cluster is created.
   * @default "cluster.local"
   */
  dnsDomain?: string;
  /**
   * The network plugin (CNI) for pods. Cilium also replaces kube-proxy. With `none`, you install a plugin yourself.
   * It cannot change after the cluster is created.
   * @default "cilium"
   */
  cni?: "cilium" | "flannel" | "none";
  /**
   * Allows workloads to run on the control planes. By default they are allowed only if the cluster has no Talos
   * workers.
   */
  scheduleOnControlPlanes?: boolean;
  /**
   * Connects the Talos nodes with KubeSpan, the WireGuard mesh of Talos. By default it is on only if the nodes are
   * on more than one network.
   */
  kubeSpan?: boolean;
  /** Official Talos system extensions, such as `siderolabs/iscsi-tools`. A change upgrades the nodes in place. */
  extensions?: string[];
  /** Extra kernel arguments. A change upgrades the nodes in place. */
  kernelArgs?: string[];
  /** The URL of the Image Factory that builds the nodes' Talos images. The default is `https://factory.talos.dev`. */
  imageFactory?: string;
  /**
   * Mirrors for container images, on both Talos and Ubuntu nodes. Each key is a registry's host, such as
   * `docker.io`. The key `*` stands for all other registries.
   */
  registryMirrors?: Record<string, RegistryMirror>;
  /**
   * Encrypts the volumes of Talos nodes. `nodeId` derives the key from the machine's UUID. `tpm` seals the key in
   * the machine's TPM, and needs Secure Boot. The default is `none`. It cannot change for a node that exists.
   */
  diskEncryption?: "nodeId" | "none" | "tpm";
  /**
   * Turns on the firewall of the Talos nodes. It blocks incoming traffic, except what the cluster needs and API
   * access from `adminCidrs`. Set it to `true`, or to a map of settings.
   */
  nodeFirewall?: NodeFirewallOptions | boolean;
  /** Lets people log in to the Kubernetes API with OpenID Connect. */
  oidc?: OidcOptions;
  /**
   * Patches for the machine config of every Talos node. Each patch is a map, YAML text, or the path of a file
   * relative to the project's folder.
   */
  patches?: Patch[];
  /** Patches for the machine config of the control planes. They are applied after `patches`. */
  controlPlanePatches?: Patch[];
  /** Patches for the machine config of the Talos workers. They are applied after `patches`. */
  workerPatches?: Patch[];
  /**
   * Saves encrypted etcd snapshots to S3-compatible storage. A snapshot is taken on a schedule, before an upgrade,
   * and before a control plane is removed.
   */
  backup?: BackupOptions;
  /**
   * Restores etcd from a snapshot. This replaces all data in etcd, and wipes the EPHEMERAL volume of every control
   * plane.
   */
  restore?: RestoreOptions;
  /** A WireGuard tunnel to Ubuntu machines at other sites. Pass those machines to `TalosCluster` as `tunnelMembers`. */
  tunnel?: UbuntuTunnelOptions;
};

/** How changes are rolled out to running nodes. */
export type RolloutOptions = {
  /**
   * The names of workers that are temporarily down. `pulumi up` leaves them unchanged. When a worker is back,
   * remove it from the list to bring it up to date.
   */
  skipNodes?: string[];
  /** Checks on Kubernetes objects, keyed by name. Before `pulumi up` drains a node, it waits until all checks pass. */
  healthChecks?: Record<string, HealthCheck>;
  /** How long `pulumi up` waits for a node before it fails. */
  timeouts?: TimeoutOptions;
};

/** The settings of one Ubuntu machine, and how to reach its cluster. */
export type UbuntuNodeOptions = {
  /** The name of the Kubernetes Node. The default is the component's name. */
  nodeName?: string;
  /** An administrator's kubeconfig for any Talos cluster. Give this or `cluster`. */
  kubeconfig?: pulumi.Input<string>;
  /** The machine's DNS name or IP address, for SSH. */
  address: pulumi.Input<string>;
  /**
   * The IP address at which the other nodes reach this node. The default is the address from which the machine
   * connects to the control planes.
   */
  nodeIp?: pulumi.Input<string>;
  /**
   * The machine's node address inside `ubuntu.tunnel.cidr`. If it is set, the machine joins through the tunnel. The
   * other nodes open the tunnel by connecting to `address`.
   */
  tunnelAddress?: pulumi.Input<string>;
  /** Labels for the Kubernetes Node. You can include labels that a kubelet is not allowed to set itself. */
  labels?: Record<string, string>;
  /** Taints for the Kubernetes Node. Write each as `key=value:Effect` or `key:Effect`. */
  taints?: string[];
  /**
   * Installs the NVIDIA driver and container toolkit.
   * @default false
   */
  gpu?: boolean;
  /** How to log in over SSH. An entry in `ubuntu.nodes` can override these settings with its own `ssh`. */
  ssh?: SshOptions;
  /**
   * The kubelet's version. The default is the cluster's version. With `existingKubeconfig`, raise it after each
   * upgrade of the cluster.
   */
  kubernetesVersion?: pulumi.Input<string>;
  /**
   * The API servers that the kubelet connects to, each as an address or as `host:port`. By default the list is read
   * from the cluster.
   */
  apiServers?: pulumi.Input<string[]>;
  /**
   * The NVIDIA driver branch, such as `580-server`. It is installed only if the machine has no working driver. By
   * default `ubuntu-drivers` chooses the branch.
   */
  nvidiaDriver?: string;
  /** The URL of an apt mirror to use instead of Ubuntu's archive. */
  ubuntuMirror?: string;
  /**
   * The URL of the kubelet's package repository, or of a mirror. Leave out the last part, such as `/v1.34/deb/`.
   * @default "https://pkgs.k8s.io/core:/stable:"
   */
  kubernetesRepository?: string;
  /**
   * The URL of the package repository of NVIDIA's container toolkit, or of a mirror.
   * @default "https://nvidia.github.io/libnvidia-container"
   */
  nvidiaRepository?: string;
  /**
   * The image of the pause container, which containerd starts for every pod.
   * @default "registry.k8s.io/pause:3.10"
   */
  pauseImage?: string;
  /**
   * Additional lines of TOML for containerd's config. They go into the table
   * `[plugins."io.containerd.grpc.v1.cri"]`.
   */
  containerdSettings?: string;
  /**
   * Sets a machine up even if it runs an unsupported distribution, uses cgroup v1, or has `gpu: true` but no NVIDIA
   * GPU. You get a warning instead of an error.
   * @default false
   */
  allowUnsupported?: boolean;
  /**
   * The value of the Node's pool label.
   * @default "ubuntu"
   */
  pool?: string;
  /** A value that changes when the machine is rebuilt, such as the ID of its resource. */
  machineId?: pulumi.Input<string>;
  /**
   * How many nodes of its pool may be drained at once when they leave the tunnel.
   * @default 1
   */
  maxUnavailable?: number;
  /**
   * Mirrors for container images. Each key is a registry's host, such as `docker.io`. The key `*` stands for all
   * other registries.
   */
  registryMirrors?: Record<string, RegistryMirror>;
  /**
   * Skips a machine that is temporarily down.
   * @default false
   */
  skip?: boolean;
  /** How long `pulumi up` waits for a node before it fails. */
  timeouts?: TimeoutOptions;
  /**
   * Checks on Kubernetes objects, keyed by name. Before `pulumi up` drains the node, it waits until all checks
   * pass.
   */
  healthChecks?: Record<string, HealthCheck>;
};

/** A machine that your program creates, and that boots into Talos maintenance mode. */
export type OwnMachineArgs = {
  /** The node's name, which identifies the node and is its host name. */
  name: string;
  /**
   * The role of the pool's nodes. It cannot change after the node is created.
   * @default "worker"
   */
  role?: Role;
  /**
   * How many of the pool's workers may be down at once during a change. The default is 1. If you set it, it also
   * limits the waves of a change that restarts nothing. Control planes always change one at a time.
   */
  maxUnavailable?: number;
  /**
   * The name of the node's pool. `maxUnavailable` applies to the nodes of one pool.
   * @default "default"
   */
  pool?: string;
  /** A value that changes when the machine is rebuilt and at no other time, such as the ID of its resource. */
  id: pulumi.Input<string>;
  /** The node's own address on the cluster's network. */
  address: pulumi.Input<string>;
  /** The address at which Pulumi reaches the node. The default is `address`. */
  publicAddress?: pulumi.Input<string>;
  /**
   * The Image Factory's name for the platform that the machine's image was built for.
   * @default "metal"
   */
  imagePlatform?: string;
  /**
   * Resets the machine when it leaves the cluster. Set it if your program does not delete the machine.
   * @default false
   */
  resetOnRemoval?: boolean;
  /**
   * The disk that Talos is installed on, such as `/dev/nvme0n1`. Talos overwrites it. Set either this or
   * `installDiskSelector`. It cannot change after the node has joined.
   */
  installDisk?: string;
  /**
   * Selects the install disk by its properties, which `talosctl get disks --insecure` shows. Use it instead of
   * `installDisk`. It cannot change after the node has joined.
   */
  installDiskSelector?: InstallDiskSelectorOptions;
  /** Labels for the Kubernetes Node. You can include labels that a kubelet is not allowed to set itself. */
  labels?: Record<string, string>;
  /** Taints for the Kubernetes Node. Write each as `key=value:Effect` or `key:Effect`. */
  taints?: string[];
  /**
   * Installs the NVIDIA driver and container toolkit.
   * @default false
   */
  gpu?: boolean;
  /** Official Talos system extensions, such as `siderolabs/iscsi-tools`. A change upgrades the nodes in place. */
  extensions?: string[];
  /** Extra kernel arguments. A change upgrades the nodes in place. */
  kernelArgs?: string[];
  /** Overrides the cluster's `diskEncryption`. It cannot change after the node is created. */
  diskEncryption?: "nodeId" | "none" | "tpm";
  /**
   * Patches for the Talos machine config. They are applied after the top-level `patches`, `controlPlanePatches` and
   * `workerPatches`. A node's patches are applied after its pool's.
   */
  patches?: Patch[];
};

/** Which Helm chart to install, and with what values. Each component has its own default version and repository. */
export type ChartArgs = {
  /**
   * The chart's version. The default stays the same in later releases of talos-anywhere, so the chart is upgraded
   * only when you set a version.
   */
  version?: string;
  /**
   * The URL of the chart's repository, or of a mirror. It starts with `https://` or `oci://`. Leave the chart's
   * name out of an `oci://` URL.
   */
  repository?: string;
  /**
   * Helm values. They are merged into the values that talos-anywhere sets, and yours take precedence. Maps are
   * merged at every level, and a list replaces the whole list.
   */
  values?: pulumi.Input<Record<string, unknown>>;
};

/** Any Helm chart, and where to install it. */
export type HelmReleaseOptions = {
  /** The Helm release's name. The default is the Pulumi resource's name. */
  releaseName?: string;
  /**
   * The URL of the chart's repository. It starts with `https://` or `oci://`. Leave the chart's name out of an
   * `oci://` URL.
   */
  repository: string;
  /** The chart's name in the repository. The default is the release's name. */
  chart?: string;
  /** The chart's version, exactly as the repository lists it. */
  version: string;
  /**
   * The namespace to install the chart in. The stack creates the namespace and never deletes it. The default is the
   * release's name.
   */
  namespace?: string;
  /**
   * Gives the namespace the Pod Security level `privileged`. Talos' default is `baseline`.
   * @default false
   */
  privileged?: boolean;
  /** The path of a YAML file of Helm values, relative to the project's folder. */
  valuesFile?: string;
  /** Helm values. They are merged into those of `valuesFile` at every level, and take precedence. */
  values?: pulumi.Input<Record<string, unknown>>;
  /** Whether `pulumi up` waits until the chart's pods are ready. By default it waits, unless `cni` is `none`. */
  wait?: boolean;
};

/**
 * One entry of this setting: Mirrors for container images, on both Talos and Ubuntu nodes. Each key is a
 * registry's host, such as `docker.io`. The key `*` stands for all other registries.
 */
export type ParsedTalosRegistryMirrorSettings = {
  /** The URLs of the mirrors, in the order in which they are tried. */
  endpoints: string[];
  /**
   * Set this if the URLs in `endpoints` already include the path of the registry API, such as `/v2/PROJECT` for
   * Harbor.
   */
  overridePath: boolean;
  /** Never pulls from the original registry, even if every mirror fails. */
  skipFallback: boolean;
};

/**
 * One entry of this setting: Additional rules, keyed by name. Each rule allows incoming traffic to every Talos
 * node.
 */
export type ParsedTalosNodeFirewallRuleSettings = {
  /** The protocol to allow. */
  protocol: "tcp" | "udp";
  /** A port, or a range such as `30000-32767`. */
  port: string;
  /** The address ranges that the traffic may come from. The default is the ranges of the nodes and the pods. */
  sourceCidrs?: string[];
};

/**
 * Turns on the firewall of the Talos nodes. It blocks incoming traffic, except what the cluster needs and API
 * access from `adminCidrs`. Set it to `true`, or to a map of settings.
 */
export type ParsedTalosNodeFirewallSettings = {
  /** Whether the firewall is on. */
  enabled: boolean;
  /** Additional address ranges that contain nodes. Required for nodes whose platform has no `network` setting. */
  nodeCidrs: string[];
  /** Additional rules, keyed by name. Each rule allows incoming traffic to every Talos node. */
  rules: Record<string, ParsedTalosNodeFirewallRuleSettings>;
};

/** Lets people log in to the Kubernetes API with OpenID Connect. */
export type ParsedTalosOidcSettings = {
  /**
   * The issuer's URL, exactly as it appears in the `iss` claim of its tokens. The control planes must be able to
   * reach the URL, and must trust its certificate.
   */
  issuerUrl: string;
  /** The ID of the client that tokens must be issued for. */
  clientId: string;
  /** The claim that holds the user's name. Kubernetes adds a prefix, so the user is `oidc:NAME` in RBAC. */
  usernameClaim: string;
  /** The claim that holds the user's groups. Kubernetes adds a prefix, so each group is `oidc:NAME` in RBAC. */
  groupsClaim: string;
  /** The scopes that the kubeconfig requests in addition to `openid`. */
  scopes: string[];
  /** The issuer's groups that get the ClusterRole `cluster-admin`. */
  adminGroups: string[];
  /** The issuer's groups that get the ClusterRole `view`. */
  viewerGroups: string[];
};

/**
 * Saves encrypted etcd snapshots to S3-compatible storage. A snapshot is taken on a schedule, before an upgrade,
 * and before a control plane is removed.
 */
export type ParsedTalosBackupSettings = {
  /** The name of an existing bucket. */
  bucket: string;
  /** The URL of the S3-compatible service, without the bucket's name. The default is Amazon S3 in `region`. */
  endpoint?: pulumi.Input<string>;
  /** The bucket's region. */
  region: string;
  /** The folder in the bucket that holds the snapshots. The default is the cluster's name. */
  prefix?: string;
  /** The ID of an access key. The key must be allowed to put, get and list the objects under `prefix`. */
  accessKeyId: pulumi.Input<string>;
  /** The secret of the access key. */
  secretAccessKey: pulumi.Input<string>;
  /** When the cluster takes a snapshot. Use the cron format of a Kubernetes CronJob. Times are in UTC. */
  schedule: string;
  /**
   * The age public key that the snapshots are encrypted with. The default is a key that is derived from the
   * cluster's secrets.
   */
  ageRecipient?: string;
};

/** A WireGuard tunnel to Ubuntu machines at other sites. Pass those machines to `TalosCluster` as `tunnelMembers`. */
export type ParsedTalosTunnelSettings = {
  /**
   * A private address range that nothing else uses. The Ubuntu machines that join through the tunnel have their
   * node addresses in this range.
   */
  cidr: string;
  /** The UDP port on which the Ubuntu machines listen for the tunnel. */
  port: number;
};

/** `TalosConfigArgs` with the defaults filled in. */
export type ParsedTalosSettings = {
  /** The cluster's name. The default is the stack's name. It cannot change after the cluster is created. */
  clusterName?: string;
  /**
   * The Talos version, such as `v1.12.6`. Raising it upgrades the nodes in place. Raise it by at most one minor
   * version at a time.
   */
  talosVersion: string;
  /**
   * The Kubernetes version, such as `v1.34.3`. Raising it upgrades the cluster. Raise it by at most one minor
   * version at a time.
   */
  kubernetesVersion: string;
  /**
   * The content of the file that `talosctl gen secrets` writes. Set it as a Pulumi secret. By default the stack
   * generates the secrets. On an existing cluster, a new value is accepted only if the control planes already use
   * those secrets.
   */
  talosSecrets?: pulumi.Input<string>;
  /**
   * The Talos minor version whose machine config format the cluster uses, such as `v1.11`. The default is the minor
   * version of `talosVersion` when the cluster is created. It cannot change after the cluster is created.
   */
  configContract?: string;
  /**
   * A virtual IP address for the Kubernetes API, which the control planes share. Choose an unused address on a LAN
   * that all control planes are on.
   */
  vip?: string;
  /**
   * The DNS name, IP address or URL of the Kubernetes API. The default is `vip`, the load balancer's address, or
   * the address of the only control plane. It cannot change after the cluster is created.
   */
  endpoint?: pulumi.Input<string>;
  /** Additional names and addresses for the certificates of the Kubernetes and Talos APIs. */
  certSans: pulumi.Input<string>[];
  /**
   * The address ranges that may reach the Talos and Kubernetes APIs. Include the machine that runs Pulumi. Give a
   * list, or a map from a name to a range. Required with `hetzner`, `aws` or `nodeFirewall`.
   */
  adminCidrs: SourceCidrs;
  /** The address range for pods, as a list with one IPv4 range. It cannot change after the cluster is created. */
  podCidrs: string[];
  /** The address range for Services, as a list with one IPv4 range. It cannot change after the cluster is created. */
  serviceCidrs: string[];
  /** The cluster's DNS domain. It cannot change after the cluster is created. */
  dnsDomain: string;
  /**
   * The network plugin (CNI) for pods. Cilium also replaces kube-proxy. With `none`, you install a plugin yourself.
   * It cannot change after the cluster is created.
   */
  cni: "cilium" | "flannel" | "none";
  /**
   * Allows workloads to run on the control planes. By default they are allowed only if the cluster has no Talos
   * workers.
   */
  scheduleOnControlPlanes?: boolean;
  /**
   * Connects the Talos nodes with KubeSpan, the WireGuard mesh of Talos. By default it is on only if the nodes are
   * on more than one network.
   */
  kubeSpan?: boolean;
  /** Official Talos system extensions, such as `siderolabs/iscsi-tools`. A change upgrades the nodes in place. */
  extensions: string[];
  /** Extra kernel arguments. A change upgrades the nodes in place. */
  kernelArgs: string[];
  /** The URL of the Image Factory that builds the nodes' Talos images. The default is `https://factory.talos.dev`. */
  imageFactory?: string;
  /**
   * Mirrors for container images, on both Talos and Ubuntu nodes. Each key is a registry's host, such as
   * `docker.io`. The key `*` stands for all other registries.
   */
  registryMirrors?: Record<string, ParsedTalosRegistryMirrorSettings>;
  /**
   * Encrypts the volumes of Talos nodes. `nodeId` derives the key from the machine's UUID. `tpm` seals the key in
   * the machine's TPM, and needs Secure Boot. The default is `none`. It cannot change for a node that exists.
   */
  diskEncryption?: "nodeId" | "none" | "tpm";
  /**
   * Turns on the firewall of the Talos nodes. It blocks incoming traffic, except what the cluster needs and API
   * access from `adminCidrs`. Set it to `true`, or to a map of settings.
   */
  nodeFirewall?: ParsedTalosNodeFirewallSettings;
  /** Lets people log in to the Kubernetes API with OpenID Connect. */
  oidc?: ParsedTalosOidcSettings;
  /**
   * Patches for the machine config of every Talos node. Each patch is a map, YAML text, or the path of a file
   * relative to the project's folder.
   */
  patches: Patch[];
  /** Patches for the machine config of the control planes. They are applied after `patches`. */
  controlPlanePatches: Patch[];
  /** Patches for the machine config of the Talos workers. They are applied after `patches`. */
  workerPatches: Patch[];
  /**
   * Saves encrypted etcd snapshots to S3-compatible storage. A snapshot is taken on a schedule, before an upgrade,
   * and before a control plane is removed.
   */
  backup?: ParsedTalosBackupSettings;
  /**
   * Restores etcd from a snapshot. This replaces all data in etcd, and wipes the EPHEMERAL volume of every control
   * plane.
   */
  restore?: RestoreOptions;
  /** A WireGuard tunnel to Ubuntu machines at other sites. Pass those machines to `TalosCluster` as `tunnelMembers`. */
  tunnel?: ParsedTalosTunnelSettings;
};

/**
 * One entry of this setting: Pools of addresses for `LoadBalancer` Services, keyed by name. A Service chooses a
 * pool with the label `talos-anywhere/address-pool: NAME`.
 */
export type CiliumAddressPoolSettings = {
  /**
   * The pool's addresses: a range written as `FIRST-LAST`, a single address, or a CIDR. The first and the last
   * address of a CIDR larger than /31 are not used.
   */
  range: string;
  /**
   * How the network learns of the addresses. With `l2`, the nodes answer ARP requests on the LAN that contains the
   * range. With `bgp`, they advertise routes to the routers in `cilium.bgp.peers`.
   */
  announce: "bgp" | "l2";
  /**
   * Makes this the pool for Services that have no `talos-anywhere/address-pool` label. The default is `true` if
   * this is the only pool, and `false` otherwise.
   */
  default?: boolean;
};

/** One entry of this setting: The routers, keyed by name. */
export type CiliumBgpPeerSettings = {
  /** The router's address. */
  address: string;
  /** The router's AS number. If it equals `localAsn`, the session is iBGP. */
  asn: number;
  /** For eBGP: how many hops away the router may be. */
  multihop: number;
  /** The session's TCP MD5 password. Set it as a secret. */
  password?: pulumi.Input<string>;
};

/**
 * The BGP sessions between the nodes and your routers. The nodes use them to advertise the pools that have
 * `announce: bgp`.
 */
export type CiliumBgpSettings = {
  /** The autonomous system (AS) number of the nodes. */
  localAsn: number;
  /** The routers, keyed by name. */
  peers: Record<string, CiliumBgpPeerSettings>;
};

/** Cilium's Gateway API support. */
export type CiliumGatewayApiSettings = {
  /** Turns the Gateway API on even if `cilium.gateways` is empty. Use it if you create your own Gateways. */
  enabled: boolean;
  /** Makes every gateway require the PROXY protocol. Use it if your own proxy is in front of the gateways. */
  proxyProtocol: boolean;
  /**
   * The URL of the Gateway API's CRDs. The default is the Gateway API release on GitHub that matches Cilium's
   * version.
   */
  crdsUrl?: string;
};

/** `CiliumOptions` with the defaults filled in. */
export type CiliumSettings = {
  /**
   * The chart's version. A new cluster gets 1.19.8 by default. An existing cluster keeps the default that it was
   * created with.
   */
  version?: string;
  /**
   * The URL of the chart's repository, or of a mirror. It starts with `https://` or `oci://`. Leave the chart's
   * name out of an `oci://` URL.
   */
  repository: string;
  /**
   * Helm values. They are merged into the values that talos-anywhere sets, and yours take precedence. Maps are
   * merged at every level, and a list replaces the whole list.
   */
  values: pulumi.Input<Record<string, unknown>>;
  /**
   * The network interfaces that Cilium attaches to. A `+` at the end is a wildcard: `eth+` matches every name that
   * starts with `eth`. By default Cilium detects the interfaces.
   */
  devices: string[];
  /**
   * Pools of addresses for `LoadBalancer` Services, keyed by name. A Service chooses a pool with the label
   * `talos-anywhere/address-pool: NAME`.
   */
  addressPools: Record<string, CiliumAddressPoolSettings>;
  /**
   * The BGP sessions between the nodes and your routers. The nodes use them to advertise the pools that have
   * `announce: bgp`.
   */
  bgp?: CiliumBgpSettings;
  /** Gateways in the namespace `gateways`, keyed by name. Each listens for HTTP on port 80. */
  gateways: Record<string, CiliumGateway>;
  /** Cilium's Gateway API support. */
  gatewayApi: CiliumGatewayApiSettings;
};

/** An Ubuntu machine's own settings, with the defaults filled in. */
export type HostSettings = {
  /** The machine's DNS name or IP address, for SSH. */
  address: pulumi.Input<string>;
  /**
   * The IP address at which the other nodes reach this node. The default is the address from which the machine
   * connects to the control planes.
   */
  nodeIp?: pulumi.Input<string>;
  /**
   * The machine's node address inside `ubuntu.tunnel.cidr`. If it is set, the machine joins through the tunnel. The
   * other nodes open the tunnel by connecting to `address`.
   */
  tunnelAddress?: pulumi.Input<string>;
  /** Labels for the Kubernetes Node. You can include labels that a kubelet is not allowed to set itself. */
  labels: Record<string, string>;
  /** Taints for the Kubernetes Node. Write each as `key=value:Effect` or `key:Effect`. */
  taints: string[];
  /** Installs the NVIDIA driver and container toolkit. */
  gpu: boolean;
};
