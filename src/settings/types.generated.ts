// Written by `npm run generate` from the schemas in scripts/public-schemas.ts. Do not edit.
import type * as pulumi from "@pulumi/pulumi";
import type { Patch, SourceCidrs } from "../model/inputs.ts";
import type { Role } from "../model/machine.ts";

/**
 * One entry of this setting: Mirrors for container images on Talos and Ubuntu nodes, keyed by the registry's
 * host, or by `*` for all others.
 */
export type RegistryMirror = {
  /** The mirrors, in the order in which they are tried. */
  endpoints: string[];
  /**
   * The endpoints already end in the registry API's path, as Harbor's `/v2/PROJECT` does.
   * @default false
   */
  overridePath?: boolean;
  /**
   * Never asks the registry itself, also if every mirror fails.
   * @default false
   */
  skipFallback?: boolean;
};

/** One entry of this setting: More traffic to let in on every node, keyed by name. */
export type NodeFirewallRule = {
  /**
   * The protocol to let in.
   * @default "tcp"
   */
  protocol?: "tcp" | "udp";
  /** A port, or a range such as `30000-32767`. */
  port: string;
  /** The ranges that it may come from; by default the nodes and the pods. */
  sourceCidrs?: string[];
};

/** Blocks all traffic to Talos nodes but that of the cluster and of `adminCidrs`. Give `true`, or these keys. */
export type NodeFirewallOptions = {
  /**
   * Whether it is on.
   * @default true
   */
  enabled?: boolean;
  /** Further ranges that nodes are in. Needed for nodes whose platform has no `network`. */
  nodeCidrs?: string[];
  /** More traffic to let in on every node, keyed by name. */
  rules?: Record<string, NodeFirewallRule>;
};

/** Lets people log in to the Kubernetes API with OpenID Connect. */
export type OidcOptions = {
  /** The issuer, exactly as its tokens name it. The control planes must reach it, and trust its certificate. */
  issuerUrl: string;
  /** The client that tokens must be issued for. */
  clientId: string;
  /**
   * The claim with the user's name. Kubernetes knows the user as `oidc:NAME`.
   * @default "email"
   */
  usernameClaim?: string;
  /**
   * The claim with the user's groups. Kubernetes knows each as `oidc:NAME`.
   * @default "groups"
   */
  groupsClaim?: string;
  /**
   * The scopes that the kubeconfig asks for, besides `openid`.
   * @default ["email","groups"]
   */
  scopes?: string[];
  /** The issuer's groups that get the ClusterRole `cluster-admin`. */
  adminGroups?: string[];
  /** The issuer's groups that get the ClusterRole `view`. */
  viewerGroups?: string[];
};

/**
 * Encrypted etcd snapshots in S3-compatible storage: on a schedule, and before upgrades and control plane
 * removals.
 */
export type BackupOptions = {
  /** The bucket's name. It must exist. */
  bucket: string;
  /** The storage's URL, without the bucket; by default Amazon S3 in `region`. */
  endpoint?: pulumi.Input<string>;
  /**
   * The bucket's region.
   * @default "us-east-1"
   */
  region?: string;
  /** The folder in the bucket; by default the cluster's name. */
  prefix?: string;
  /** The id of an access key that may put, get and list the objects under `prefix`. */
  accessKeyId: pulumi.Input<string>;
  /** That key's secret. */
  secretAccessKey: pulumi.Input<string>;
  /**
   * When the cluster takes a snapshot, as a CronJob's schedule in UTC.
   * @default "0 * * * *"
   */
  schedule?: string;
  /** An age public key to encrypt to; by default one that is derived from the cluster's secrets. */
  ageRecipient?: string;
};

/** Replaces etcd's data with a snapshot's. It wipes every control plane's EPHEMERAL volume. */
export type RestoreOptions = {
  /** The snapshot: its key in the backup's bucket, or a file's path from the project's folder. It is restored once. */
  from: string;
  /** The cluster's name. It confirms the restore of a cluster whose etcd still has its quorum. */
  overwrite?: string;
};

/** One entry of this setting: More traffic to allow to every node, keyed by a name for the rule. */
export type CloudFirewallRule = {
  /**
   * The protocol to let in.
   * @default "tcp"
   */
  protocol?: "icmp" | "tcp" | "udp";
  /** A port, or a range such as `30000-32767`. */
  port?: string;
  /** The ranges that the traffic may come from, as a list or keyed by name. */
  sourceCidrs: SourceCidrs;
};

/** Hetzner's cloud controller, which makes `LoadBalancer` Services work. */
export type HetznerCloudControllerOptions = {
  /**
   * Whether to install it.
   * @default true
   */
  enabled?: boolean;
  /**
   * The chart's version. The default never changes, so the chart is upgraded only when you set this.
   * @default "1.35.0"
   */
  version?: string;
  /**
   * The chart's repository or a mirror of it: an `https://` URL, or an `oci://` one without the chart's name.
   * @default "https://charts.hetzner.cloud"
   */
  repository?: string;
  /** Helm values, merged deeply on top of this project's. A list replaces a list. */
  values?: pulumi.Input<Record<string, unknown>>;
};

/** Hetzner's CSI driver, with the storage class `hcloud-volumes`. */
export type HetznerCsiOptions = {
  /**
   * Whether to install it.
   * @default true
   */
  enabled?: boolean;
  /**
   * The chart's version. The default never changes, so the chart is upgraded only when you set this.
   * @default "2.22.1"
   */
  version?: string;
  /**
   * The chart's repository or a mirror of it: an `https://` URL, or an `oci://` one without the chart's name.
   * @default "https://charts.hetzner.cloud"
   */
  repository?: string;
  /** Helm values, merged deeply on top of this project's. A list replaces a list. */
  values?: pulumi.Input<Record<string, unknown>>;
};

/** One entry of this setting: The pool's nodes, keyed by name. The name is the node's identity and its host name. */
export type HetznerPoolNode = {
  /** Labels of the Kubernetes Node, including labels that a kubelet is not allowed to set. */
  labels?: Record<string, string>;
  /** Taints of the Kubernetes Node, each as `key=value:Effect` or `key:Effect`. */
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
  /** Overrides the cluster's `diskEncryption`. Fixed at the node's creation. */
  diskEncryption?: "nodeId" | "none" | "tpm";
  /** Talos patches, applied after the cluster's and the role's. A node's patches are applied after its pool's. */
  patches?: Patch[];
  /** Such as `cx33`, or `cax21` for Arm. Required on the pool or the node, and fixed at the node's creation. */
  serverType?: string;
  /** By default `hetzner.location`; it must be in the same network zone. Fixed at the node's creation. */
  location?: string;
  /** A Talos snapshot of the server's architecture to boot from, in place of writing the image in rescue mode. */
  snapshotId?: pulumi.Input<string>;
};

/** One entry of this setting: Groups of similar nodes, keyed by name. */
export type HetznerPool = {
  /**
   * The role of the pool's nodes. Fixed at a node's creation.
   * @default "worker"
   */
  role?: Role;
  /**
   * How many of the pool's workers may be down at once during a change. Control planes always change one at a time.
   * @default 1
   */
  maxUnavailable?: number;
  /** The number of nodes, named `CLUSTER-POOL-1` and so on. Renaming such a pool replaces its nodes. */
  count?: number;
  /**
   * With `ubuntu`, the pool's workers run Ubuntu 24.04 and are joined over SSH. Fixed at creation.
   * @default "talos"
   */
  os?: "talos" | "ubuntu";
  /** Labels of the Kubernetes Node, including labels that a kubelet is not allowed to set. */
  labels?: Record<string, string>;
  /** Taints of the Kubernetes Node, each as `key=value:Effect` or `key:Effect`. */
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
  /** Overrides the cluster's `diskEncryption`. Fixed at the node's creation. */
  diskEncryption?: "nodeId" | "none" | "tpm";
  /** Talos patches, applied after the cluster's and the role's. A node's patches are applied after its pool's. */
  patches?: Patch[];
  /** Such as `cx33`, or `cax21` for Arm. Required on the pool or the node, and fixed at the node's creation. */
  serverType?: string;
  /** By default `hetzner.location`; it must be in the same network zone. Fixed at the node's creation. */
  location?: string;
  /** A Talos snapshot of the server's architecture to boot from, in place of writing the image in rescue mode. */
  snapshotId?: pulumi.Input<string>;
  /** The pool's nodes, keyed by name. The name is the node's identity and its host name. */
  nodes?: Record<string, HetznerPoolNode>;
};

/** Servers on Hetzner Cloud. */
export type HetznerOptions = {
  /** Where the servers and the load balancer are, such as `fsn1`. */
  location: string;
  /** The location's network zone, needed only for a location that this release does not know. */
  networkZone?: string;
  /**
   * The private network's range. Fixed once created.
   * @default "10.0.0.0/16"
   */
  networkCidr?: string;
  /**
   * The subnet that the cloud takes the nodes' private addresses from. Fixed once created.
   * @default "10.0.1.0/24"
   */
  subnetCidr?: string;
  /** An existing network to add the subnet to; give its range as `networkCidr`. Fixed once created. */
  networkId?: pulumi.Input<string>;
  /**
   * Puts a load balancer in front of the control planes. Otherwise the endpoint is a control plane's primary IP.
   * @default true
   */
  loadBalancer?: boolean;
  /**
   * The load balancer's type. `lb11` takes 25 targets.
   * @default "lb11"
   */
  loadBalancerType?: string;
  /**
   * Hetzner's own lock on the control planes, their addresses, the load balancer and the network.
   * @default false
   */
  deleteProtection?: boolean;
  /** More traffic to allow to every node, keyed by a name for the rule. */
  firewallRules?: Record<string, CloudFirewallRule>;
  /** The API token that the cloud controller and the CSI driver use; by default the provider's. */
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
   * Whether to install it.
   * @default true
   */
  enabled?: boolean;
  /**
   * The chart's version. The default never changes, so the chart is upgraded only when you set this.
   * @default "0.0.11"
   */
  version?: string;
  /**
   * The chart's repository or a mirror of it: an `https://` URL, or an `oci://` one without the chart's name.
   * @default "https://kubernetes.github.io/cloud-provider-aws"
   */
  repository?: string;
  /** Helm values, merged deeply on top of this project's. A list replaces a list. */
  values?: pulumi.Input<Record<string, unknown>>;
};

/** The EBS CSI driver, with the storage class `ebs-gp3`. */
export type AwsCsiOptions = {
  /**
   * Whether to install it.
   * @default true
   */
  enabled?: boolean;
  /**
   * The chart's version. The default never changes, so the chart is upgraded only when you set this.
   * @default "2.64.0"
   */
  version?: string;
  /**
   * The chart's repository or a mirror of it: an `https://` URL, or an `oci://` one without the chart's name.
   * @default "https://kubernetes-sigs.github.io/aws-ebs-csi-driver"
   */
  repository?: string;
  /** Helm values, merged deeply on top of this project's. A list replaces a list. */
  values?: pulumi.Input<Record<string, unknown>>;
};

/** Makes the pool an autoscaling group, in place of `count` or `nodes`. Renaming it replaces its nodes. */
export type AwsAutoScalingOptions = {
  /** The size that it starts at and never goes below. An autoscaler may set the desired capacity. */
  min: number;
  /** The size that it never goes above. For control planes it must equal `min`. */
  max: number;
};

/** One entry of this setting: The pool's nodes, keyed by name. The name is the node's identity and its host name. */
export type AwsPoolNode = {
  /** Labels of the Kubernetes Node, including labels that a kubelet is not allowed to set. */
  labels?: Record<string, string>;
  /** Taints of the Kubernetes Node, each as `key=value:Effect` or `key:Effect`. */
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
  /** Overrides the cluster's `diskEncryption`. Fixed at the node's creation. */
  diskEncryption?: "nodeId" | "none" | "tpm";
  /** Talos patches, applied after the cluster's and the role's. A node's patches are applied after its pool's. */
  patches?: Patch[];
  /** Such as `m7i.large`, or `m7g.large` for Arm. Required on the pool or the node, and fixed at creation. */
  instanceType?: string;
  /** By default a pool's nodes take the zones in turn. Fixed at the node's creation. */
  zone?: string;
  /**
   * The root volume in GiB, an encrypted gp3. It can grow.
   * @default 40
   */
  diskGb?: number;
  /**
   * Uses spot capacity, for workers only. Fixed at the node's creation.
   * @default false
   */
  spot?: boolean;
  /** Your own AMI for new machines; by default the official one for the version, region and architecture. */
  ami?: pulumi.Input<string>;
  /** The name of your own instance profile, in place of the role's. */
  instanceProfile?: pulumi.Input<string>;
};

/** One entry of this setting: Groups of similar nodes, keyed by name. */
export type AwsPool = {
  /**
   * The role of the pool's nodes. Fixed at a node's creation.
   * @default "worker"
   */
  role?: Role;
  /**
   * How many of the pool's workers may be down at once during a change. Control planes always change one at a time.
   * @default 1
   */
  maxUnavailable?: number;
  /** The number of nodes, named `CLUSTER-POOL-1` and so on. Renaming such a pool replaces its nodes. */
  count?: number;
  /**
   * With `ubuntu`, the pool's workers run Ubuntu 24.04 and are joined over SSH. Fixed at creation.
   * @default "talos"
   */
  os?: "talos" | "ubuntu";
  /** Makes the pool an autoscaling group, in place of `count` or `nodes`. Renaming it replaces its nodes. */
  autoScaling?: AwsAutoScalingOptions;
  /** Labels of the Kubernetes Node, including labels that a kubelet is not allowed to set. */
  labels?: Record<string, string>;
  /** Taints of the Kubernetes Node, each as `key=value:Effect` or `key:Effect`. */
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
  /** Overrides the cluster's `diskEncryption`. Fixed at the node's creation. */
  diskEncryption?: "nodeId" | "none" | "tpm";
  /** Talos patches, applied after the cluster's and the role's. A node's patches are applied after its pool's. */
  patches?: Patch[];
  /** Such as `m7i.large`, or `m7g.large` for Arm. Required on the pool or the node, and fixed at creation. */
  instanceType?: string;
  /** By default a pool's nodes take the zones in turn. Fixed at the node's creation. */
  zone?: string;
  /**
   * The root volume in GiB, an encrypted gp3. It can grow.
   * @default 40
   */
  diskGb?: number;
  /**
   * Uses spot capacity, for workers only. Fixed at the node's creation.
   * @default false
   */
  spot?: boolean;
  /** Your own AMI for new machines; by default the official one for the version, region and architecture. */
  ami?: pulumi.Input<string>;
  /** The name of your own instance profile, in place of the role's. */
  instanceProfile?: pulumi.Input<string>;
  /** The pool's nodes, keyed by name. The name is the node's identity and its host name. */
  nodes?: Record<string, AwsPoolNode>;
};

/** Instances and autoscaling groups on AWS. */
export type AwsOptions = {
  /**
   * Availability zones of the provider's region. A zone can be removed only if no machine or load balancer is in
   * it.
   */
  zones: string[];
  /**
   * The VPC's range, from /16 to /22; with `vpcId`, the range that it has. Fixed once created.
   * @default "10.10.0.0/16"
   */
  vpcCidr?: string;
  /** Your own VPC, with DNS hostnames on. Fixed once created. */
  vpcId?: pulumi.Input<string>;
  /** With `vpcId`: the subnet for the nodes in each zone, keyed by zone. */
  subnetIds?: Record<string, pulumi.Input<string>>;
  /** Your own security group for the nodes. No rule is added to it. */
  securityGroupId?: pulumi.Input<string>;
  /**
   * Puts the nodes in private subnets behind NAT, and makes the load balancer internal. Fixed once created.
   * @default false
   */
  private?: boolean;
  /**
   * Adds an SSM bastion to a private cluster. It has no open port.
   * @default false
   */
  bastion?: boolean;
  /**
   * Puts an NLB in front of the control planes. Without one, the endpoint is an Elastic IP. Fixed once created.
   * @default true
   */
  loadBalancer?: boolean;
  /** More traffic to allow to every node, keyed by a name for the rule. */
  firewallRules?: Record<string, CloudFirewallRule>;
  /** AWS's cloud controller, which makes `LoadBalancer` Services work. */
  cloudController?: AwsCloudControllerOptions | boolean;
  /** The EBS CSI driver, with the storage class `ebs-gp3`. */
  csi?: AwsCsiOptions | boolean;
  /** Groups of similar nodes, keyed by name. */
  pools: Record<string, AwsPool>;
};

/** The VMs' network. All but `nameservers` is fixed at a node's creation. */
export type ProxmoxNetworkOptions = {
  /** The LAN that the nodes are on. */
  cidr: string;
  /** The LAN's router. */
  gateway: string;
  /** The nodes' DNS servers. By default those of the Proxmox host, of DHCP, or else Talos' public ones. */
  nameservers?: string[];
  /**
   * The largest packet that passes from this LAN to the cluster's other sites, such as 1492 behind PPPoE.
   * @default 1500
   */
  mtu?: number;
  /**
   * The bridge that the VMs attach to.
   * @default "vmbr0"
   */
  bridge?: string;
  /** The VLAN that Proxmox tags the VMs' traffic with. */
  vlan?: number;
};

/**
 * Delivers each first config as a cloud-init snippet, so that no VM waits in maintenance mode. It needs SSH to
 * the hosts, and leaves the cluster's keys on them. Fixed at a node's creation.
 */
export type ProxmoxSnippetsOptions = {
  /**
   * A datastore that allows the content type `snippets`.
   * @default "local"
   */
  datastore?: string;
  /**
   * A user of the hosts' operating system.
   * @default "root"
   */
  sshUser?: string;
  /** That user's key; by default the SSH agent is used. */
  sshPrivateKey?: pulumi.Input<string>;
};

/** The Proxmox CSI driver. With it, a VM's `diskGb` and `dataDisks` are fixed at its creation. */
export type ProxmoxCsiOptions = {
  /**
   * The chart's version. The default never changes, so the chart is upgraded only when you set this.
   * @default "0.5.9"
   */
  version?: string;
  /**
   * The chart's repository or a mirror of it: an `https://` URL, or an `oci://` one without the chart's name.
   * @default "oci://ghcr.io/sergelogvinov/charts"
   */
  repository?: string;
  /** Helm values, merged deeply on top of this project's. A list replaces a list. */
  values?: pulumi.Input<Record<string, unknown>>;
  /** A Proxmox API token for the driver, as `user@realm!name=secret`. */
  apiToken: pulumi.Input<string>;
  /** The datastores to offer, each as a storage class `proxmox-NAME`. */
  datastores: string[];
};

/** The network of the pool's `vlan`, which your router must join to `proxmox.network`. Fixed at a node's creation. */
export type ProxmoxPoolNetworkOptions = {
  /** The network that the pool's nodes are on. */
  cidr: string;
  /** That network's router. */
  gateway: string;
};

/**
 * One entry of this setting: Blank disks, keyed by a name that becomes the disk's serial number. Proxmox keeps a
 * removed one as unused.
 */
export type ProxmoxDataDisk = {
  /** The disk's size in GiB. It can grow. */
  sizeGb: number;
  /** By default the VM's datastore. */
  datastore?: string;
  /** The disk's SCSI slot. By default it follows from the name; set it if two names collide. */
  slot?: number;
  /** Has Talos format the disk with XFS and mount it at `/var/mnt/NAME`. */
  mount?: boolean;
};

/**
 * One entry of this setting: Further network cards, keyed by name. In the order of their names they are eth1,
 * eth2 and so on. Fixed at creation.
 */
export type ProxmoxNic = {
  /** The bridge that it attaches to. Required on the pool or the node. */
  bridge?: string;
  /** The VLAN that Proxmox tags its traffic with. */
  vlan?: number;
  /** Its MTU, which the bridge must allow. */
  mtu?: number;
  /** Its MAC address; by default Proxmox chooses one. */
  mac?: string;
  /** Its static address, such as `10.30.0.21/24`; by default it has none. This can change. */
  address?: string;
};

/** One entry of this setting: The pool's nodes, keyed by name. The name is the node's identity and its host name. */
export type ProxmoxPoolNode = {
  /** Labels of the Kubernetes Node, including labels that a kubelet is not allowed to set. */
  labels?: Record<string, string>;
  /** Taints of the Kubernetes Node, each as `key=value:Effect` or `key:Effect`. */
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
  /** Overrides the cluster's `diskEncryption`. Fixed at the node's creation. */
  diskEncryption?: "nodeId" | "none" | "tpm";
  /** Talos patches, applied after the cluster's and the role's. A node's patches are applied after its pool's. */
  patches?: Patch[];
  /** The Proxmox host that runs the VM. Required on the pool or the node, and fixed at the node's creation. */
  host?: string;
  /**
   * CPU cores. A change drains the node and restarts the VM.
   * @default 2
   */
  cores?: number;
  /**
   * The CPU model. Talos needs x86-64-v2 or better; `host` is fastest, but hinders migration.
   * @default "x86-64-v2-AES"
   */
  cpuType?: string;
  /**
   * Memory in GiB. A change drains the node and restarts the VM.
   * @default 4
   */
  memoryGb?: number;
  /**
   * The system disk in GiB. It can grow, and Talos uses the room after its next boot.
   * @default 40
   */
  diskGb?: number;
  /** The datastore of the VM's disks; by default `proxmox.datastore`. Fixed at the node's creation. */
  datastore?: string;
  /** Blank disks, keyed by a name that becomes the disk's serial number. Proxmox keeps a removed one as unused. */
  dataDisks?: Record<string, ProxmoxDataDisk>;
  /** The VLAN of the VM's first card; by default `network.vlan`. Fixed at the node's creation. */
  vlan?: number;
  /**
   * Further network cards, keyed by name. In the order of their names they are eth1, eth2 and so on. Fixed at
   * creation.
   */
  extraNics?: Record<string, ProxmoxNic>;
  /** Names of the Proxmox PCI resource mappings to pass through, such as a GPU's. */
  pciMappings?: string[];
  /** Proxmox tags, besides `talos` and the cluster's name. */
  tags?: string[];
  /** The node's static address. Fixed at its creation. */
  address: string;
  /** The MAC address of the VM's first card; by default Proxmox chooses one. Fixed at the node's creation. */
  mac?: string;
  /** The VM's id; by default the next free one. Fixed at the node's creation. */
  vmId?: number;
};

/** One entry of this setting: Groups of similar nodes, keyed by name. */
export type ProxmoxPool = {
  /**
   * The role of the pool's nodes. Fixed at a node's creation.
   * @default "worker"
   */
  role?: Role;
  /**
   * How many of the pool's workers may be down at once during a change. Control planes always change one at a time.
   * @default 1
   */
  maxUnavailable?: number;
  /**
   * With `ubuntu`, the pool's workers run Ubuntu 24.04 and are joined over SSH. Fixed at creation.
   * @default "talos"
   */
  os?: "talos" | "ubuntu";
  /** The network of the pool's `vlan`, which your router must join to `proxmox.network`. Fixed at a node's creation. */
  network?: ProxmoxPoolNetworkOptions;
  /** Labels of the Kubernetes Node, including labels that a kubelet is not allowed to set. */
  labels?: Record<string, string>;
  /** Taints of the Kubernetes Node, each as `key=value:Effect` or `key:Effect`. */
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
  /** Overrides the cluster's `diskEncryption`. Fixed at the node's creation. */
  diskEncryption?: "nodeId" | "none" | "tpm";
  /** Talos patches, applied after the cluster's and the role's. A node's patches are applied after its pool's. */
  patches?: Patch[];
  /** The Proxmox host that runs the VM. Required on the pool or the node, and fixed at the node's creation. */
  host?: string;
  /**
   * CPU cores. A change drains the node and restarts the VM.
   * @default 2
   */
  cores?: number;
  /**
   * The CPU model. Talos needs x86-64-v2 or better; `host` is fastest, but hinders migration.
   * @default "x86-64-v2-AES"
   */
  cpuType?: string;
  /**
   * Memory in GiB. A change drains the node and restarts the VM.
   * @default 4
   */
  memoryGb?: number;
  /**
   * The system disk in GiB. It can grow, and Talos uses the room after its next boot.
   * @default 40
   */
  diskGb?: number;
  /** The datastore of the VM's disks; by default `proxmox.datastore`. Fixed at the node's creation. */
  datastore?: string;
  /** Blank disks, keyed by a name that becomes the disk's serial number. Proxmox keeps a removed one as unused. */
  dataDisks?: Record<string, ProxmoxDataDisk>;
  /** The VLAN of the VM's first card; by default `network.vlan`. Fixed at the node's creation. */
  vlan?: number;
  /**
   * Further network cards, keyed by name. In the order of their names they are eth1, eth2 and so on. Fixed at
   * creation.
   */
  extraNics?: Record<string, ProxmoxNic>;
  /** Names of the Proxmox PCI resource mappings to pass through, such as a GPU's. */
  pciMappings?: string[];
  /** Proxmox tags, besides `talos` and the cluster's name. */
  tags?: string[];
  /** The pool's nodes, keyed by name. The name is the node's identity and its host name. */
  nodes?: Record<string, ProxmoxPoolNode>;
};

/** Virtual machines on Proxmox VE 8.4 or later. */
export type ProxmoxOptions = {
  /** The Proxmox API's URL; by default `PROXMOX_VE_ENDPOINT`. */
  endpoint?: pulumi.Input<string>;
  /** An API token, `user@realm!name=secret`; by default `PROXMOX_VE_API_TOKEN`. */
  apiToken?: pulumi.Input<string>;
  /** Accepts a self-signed certificate; by default `PROXMOX_VE_INSECURE`. */
  insecure?: boolean;
  /**
   * The datastore of the VMs' disks.
   * @default "local-lvm"
   */
  datastore?: string;
  /**
   * The qcow2 image of `os: ubuntu` pools, or a mirror of it. Only new VMs follow a change.
   * @default "https://cloud-images.ubuntu.com/releases/noble/release/ubuntu-24.04-server-cloudimg-amd64.img"
   */
  ubuntuImage?: string;
  /**
   * The datastore that each host downloads Talos to. It must allow the content type `import`.
   * @default "local"
   */
  imageDatastore?: string;
  /** The VMs' network. All but `nameservers` is fixed at a node's creation. */
  network: ProxmoxNetworkOptions;
  /**
   * Delivers each first config as a cloud-init snippet, so that no VM waits in maintenance mode. It needs SSH to
   * the hosts, and leaves the cluster's keys on them. Fixed at a node's creation.
   */
  snippets?: ProxmoxSnippetsOptions;
  /** The Proxmox CSI driver. With it, a VM's `diskGb` and `dataDisks` are fixed at its creation. */
  csi?: ProxmoxCsiOptions;
  /** Groups of similar nodes, keyed by name. */
  pools: Record<string, ProxmoxPool>;
};

/** The machines' network. Needed for static addresses and for a VIP. */
export type MetalNetworkOptions = {
  /** The LAN that the nodes are on. */
  cidr: string;
  /** The LAN's router. */
  gateway: string;
  /** The nodes' DNS servers. By default those of the Proxmox host, of DHCP, or else Talos' public ones. */
  nameservers?: string[];
  /**
   * The largest packet that passes from this LAN to the cluster's other sites, such as 1492 behind PPPoE.
   * @default 1500
   */
  mtu?: number;
};

/** Picks the install disk by what `talosctl get disks --insecure` shows. Fixed once the node has joined. */
export type InstallDiskSelectorOptions = {
  /** The serial number. */
  serial?: string;
  /** The world-wide identifier. */
  wwid?: string;
  /** The disk's model; `*` matches any text. */
  model?: string;
  /** A size or a bound, such as `>= 500GB`. */
  size?: string;
  /** The kind of disk. */
  type?: "hdd" | "nvme" | "sd" | "ssd";
  /** The path on the bus. */
  busPath?: string;
};

/** The Image Factory overlay of a single-board computer. */
export type OverlayOptions = {
  /** Such as `rpi_generic`. */
  name: string;
  /** Such as `siderolabs/sbc-raspberrypi`. */
  image: string;
  /** The overlay's own options, such as `configTxtAppend`. */
  options?: Record<string, unknown>;
};

/** One entry of this setting: The pool's nodes, keyed by name. The name is the node's identity and its host name. */
export type MetalPoolNode = {
  /** Labels of the Kubernetes Node, including labels that a kubelet is not allowed to set. */
  labels?: Record<string, string>;
  /** Taints of the Kubernetes Node, each as `key=value:Effect` or `key:Effect`. */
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
  /** Overrides the cluster's `diskEncryption`. Fixed at the node's creation. */
  diskEncryption?: "nodeId" | "none" | "tpm";
  /** Talos patches, applied after the cluster's and the role's. A node's patches are applied after its pool's. */
  patches?: Patch[];
  /** The disk that Talos overwrites and installs to, such as `/dev/nvme0n1`. Fixed once the node has joined. */
  installDisk?: string;
  /** Picks the install disk by what `talosctl get disks --insecure` shows. Fixed once the node has joined. */
  installDiskSelector?: InstallDiskSelectorOptions;
  /** The interface that gets `address` as a static address. Without it or `mac`, DHCP or your patches set one. */
  interface?: string;
  /** The Image Factory overlay of a single-board computer. */
  overlay?: OverlayOptions;
  /**
   * Installs the Secure Boot image; the machine must have booted one. Fixed once the node has joined.
   * @default false
   */
  secureBoot?: boolean;
  /** The Image Factory's name for the platform that the machine runs on, such as `nocloud`; by default `metal`. */
  imagePlatform?: string;
  /**
   * The machine already runs in this cluster. It gets no first config, and a destroy leaves it running.
   * @default false
   */
  adopted?: boolean;
  /** Where the node is reached. With `interface` or `mac` it is set as a static address, and then fixed. */
  address: string;
  /** Where the machine waits in maintenance mode, if DHCP has given it another address than `address`. */
  maintenanceAddress?: string;
  /** Picks the interface for the static address by its MAC address. */
  mac?: string;
  /** The name of an adopted node's Node, if that is a qualified name and so differs from its key. */
  nodeName?: string;
};

/** One entry of this setting: Groups of similar nodes, keyed by name. */
export type MetalPool = {
  /**
   * The role of the pool's nodes. Fixed at a node's creation.
   * @default "worker"
   */
  role?: Role;
  /**
   * How many of the pool's workers may be down at once during a change. Control planes always change one at a time.
   * @default 1
   */
  maxUnavailable?: number;
  /** Labels of the Kubernetes Node, including labels that a kubelet is not allowed to set. */
  labels?: Record<string, string>;
  /** Taints of the Kubernetes Node, each as `key=value:Effect` or `key:Effect`. */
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
  /** Overrides the cluster's `diskEncryption`. Fixed at the node's creation. */
  diskEncryption?: "nodeId" | "none" | "tpm";
  /** Talos patches, applied after the cluster's and the role's. A node's patches are applied after its pool's. */
  patches?: Patch[];
  /** The disk that Talos overwrites and installs to, such as `/dev/nvme0n1`. Fixed once the node has joined. */
  installDisk?: string;
  /** Picks the install disk by what `talosctl get disks --insecure` shows. Fixed once the node has joined. */
  installDiskSelector?: InstallDiskSelectorOptions;
  /** The interface that gets `address` as a static address. Without it or `mac`, DHCP or your patches set one. */
  interface?: string;
  /** The Image Factory overlay of a single-board computer. */
  overlay?: OverlayOptions;
  /**
   * Installs the Secure Boot image; the machine must have booted one. Fixed once the node has joined.
   * @default false
   */
  secureBoot?: boolean;
  /** The Image Factory's name for the platform that the machine runs on, such as `nocloud`; by default `metal`. */
  imagePlatform?: string;
  /**
   * The machine already runs in this cluster. It gets no first config, and a destroy leaves it running.
   * @default false
   */
  adopted?: boolean;
  /** The pool's nodes, keyed by name. The name is the node's identity and its host name. */
  nodes?: Record<string, MetalPoolNode>;
};

/** Machines that you have booted into Talos maintenance mode. */
export type MetalOptions = {
  /** The machines' network. Needed for static addresses and for a VIP. */
  network?: MetalNetworkOptions;
  /** Groups of similar nodes, keyed by name. */
  pools: Record<string, MetalPool>;
};

/**
 * One entry of this setting: Addresses for `LoadBalancer` Services, keyed by the name that their
 * `talos-anywhere/address-pool` label gives.
 */
export type CiliumAddressPool = {
  /** `FIRST-LAST`, one address, or a CIDR without its first and last address. */
  range: string;
  /**
   * `l2` answers ARP on the LAN that contains the range; `bgp` advertises routes to the peers.
   * @default "l2"
   */
  announce?: "bgp" | "l2";
  /** Serves the Services without that label. By default true only if there is just one pool. */
  default?: boolean;
};

/** One entry of this setting: The routers, keyed by name. */
export type CiliumBgpPeer = {
  /** The router's address. */
  address: string;
  /** Its AS number. The same as `localAsn` means iBGP. */
  asn: number;
  /**
   * For eBGP: how many hops away the router may be.
   * @default 1
   */
  multihop?: number;
  /** The session's TCP MD5 password. Set it as a secret. */
  password?: pulumi.Input<string>;
};

/** The BGP sessions over which the nodes advertise the `bgp` pools. */
export type CiliumBgpOptions = {
  /** The nodes' AS number. */
  localAsn: number;
  /** The routers, keyed by name. */
  peers: Record<string, CiliumBgpPeer>;
};

/**
 * One entry of this setting: Gateways in the namespace `gateways`, keyed by name. Each listens for HTTP on port
 * 80.
 */
export type CiliumGateway = {
  /** An address of one of the pools; by default one of the default pool, or a cloud load balancer's. */
  address?: string;
  /** The only host name that it serves, such as `*.example.com`. */
  hostname?: string;
  /** A TLS Secret in the namespace `gateways`. With it the gateway listens for HTTPS on port 443 too. */
  tlsSecret?: string;
  /** The Gateway's annotations, such as `cert-manager.io/cluster-issuer`. */
  annotations?: Record<string, string>;
  /** The only namespaces whose routes it takes; by default all. */
  namespaces?: string[];
};

/** Cilium's Gateway API support. */
export type CiliumGatewayApiOptions = {
  /**
   * Turns it on without `gateways`, for Gateways of your own.
   * @default false
   */
  enabled?: boolean;
  /**
   * Makes every gateway require the PROXY protocol, for your own proxy in front of it.
   * @default false
   */
  proxyProtocol?: boolean;
  /** Where the CRDs come from; by default the Gateway API release on GitHub that matches Cilium's version. */
  crdsUrl?: string;
};

/** Cilium, its address pools and its gateways, with `cni: cilium`. */
export type CiliumOptions = {
  /** The chart's version; by default 1.19.8. A cluster keeps the default that it was created with. */
  version?: string;
  /**
   * The chart's repository or a mirror of it: an `https://` URL, or an `oci://` one without the chart's name.
   * @default "https://helm.cilium.io"
   */
  repository?: string;
  /** Helm values, merged deeply on top of this project's. A list replaces a list. */
  values?: pulumi.Input<Record<string, unknown>>;
  /** The interfaces that Cilium serves, where `+` ends a prefix, as in `eth+`. By default it finds them. */
  devices?: string[];
  /** Addresses for `LoadBalancer` Services, keyed by the name that their `talos-anywhere/address-pool` label gives. */
  addressPools?: Record<string, CiliumAddressPool>;
  /** The BGP sessions over which the nodes advertise the `bgp` pools. */
  bgp?: CiliumBgpOptions;
  /** Gateways in the namespace `gateways`, keyed by name. Each listens for HTTP on port 80. */
  gateways?: Record<string, CiliumGateway>;
  /** Cilium's Gateway API support. */
  gatewayApi?: CiliumGatewayApiOptions;
};

/** Serves Argo CD's interface on a gateway: over HTTPS if that has a certificate, and else over plain HTTP. */
export type ArgoCdRouteOptions = {
  /** A key of `cilium.gateways`. */
  gateway: string;
  /** The name to serve it under. */
  hostname: string;
};

/** Argo CD, with a root Application that syncs a folder of your repository. */
export type ArgoCdOptions = {
  /**
   * The chart's version. The default never changes, so the chart is upgraded only when you set this.
   * @default "10.1.1"
   */
  version?: string;
  /**
   * The chart's repository or a mirror of it: an `https://` URL, or an `oci://` one without the chart's name.
   * @default "https://argoproj.github.io/argo-helm"
   */
  repository?: string;
  /** Helm values, merged deeply on top of this project's. A list replaces a list. */
  values?: pulumi.Input<Record<string, unknown>>;
  /** The Git repository that the root Application syncs, over HTTPS or SSH. */
  repoUrl: pulumi.Input<string>;
  /**
   * The folder in it, with manifests, a kustomization or a chart.
   * @default "."
   */
  path?: string;
  /**
   * A branch, a tag or a commit.
   * @default "HEAD"
   */
  revision?: string;
  /** A deploy key, for an SSH URL. */
  sshPrivateKey?: pulumi.Input<string>;
  /** The Git host's lines from `ssh-keyscan`. Argo CD knows only those of the large public hosts. */
  knownHosts?: pulumi.Input<string>;
  /** An access token, for an HTTPS URL. */
  token?: pulumi.Input<string>;
  /**
   * The user name that goes with `token`.
   * @default "git"
   */
  username?: string;
  /** Serves Argo CD's interface on a gateway: over HTTPS if that has a certificate, and else over plain HTTP. */
  route?: ArgoCdRouteOptions;
};

/** NVIDIA's device plugin and the RuntimeClass `nvidia`, installed once any node has `gpu: true`. */
export type NvidiaOptions = {
  /**
   * Whether to install it.
   * @default true
   */
  enabled?: boolean;
  /**
   * The chart's version. The default never changes, so the chart is upgraded only when you set this.
   * @default "0.20.0"
   */
  version?: string;
  /**
   * The chart's repository or a mirror of it: an `https://` URL, or an `oci://` one without the chart's name.
   * @default "https://nvidia.github.io/k8s-device-plugin"
   */
  repository?: string;
  /** Helm values, merged deeply on top of this project's. A list replaces a list. */
  values?: pulumi.Input<Record<string, unknown>>;
};

/** One entry of this setting: Helm charts to install, keyed by the release's name. */
export type ChartEntry = {
  /** The chart's repository: an `https://` URL, or an `oci://` one without the chart's name. */
  repository: string;
  /** The chart's name; by default the release's. */
  chart?: string;
  /** The chart's version, as its repository writes it. */
  version: string;
  /** The namespace, which is created and never deleted; by default the release's name. */
  namespace?: string;
  /**
   * Gives the namespace the Pod Security level `privileged`. Talos' default is `baseline`.
   * @default false
   */
  privileged?: boolean;
  /** A YAML file of Helm values, relative to the project's folder. */
  valuesFile?: string;
  /** Helm values, merged deeply on top of `valuesFile`. */
  values?: pulumi.Input<Record<string, unknown>>;
  /** Whether to wait for the chart's pods; by default unless `cni` is `none`. */
  wait?: boolean;
  /** The names of the charts and manifests to install first. */
  after?: string[];
};

/** One entry of this setting: Kubernetes objects to apply, in groups that are keyed by name. */
export type ManifestEntry = {
  /** Kubernetes objects. */
  objects?: Record<string, unknown>[];
  /** YAML files of Kubernetes objects, relative to the project's folder. */
  files?: string[];
  /** Manifests that are applied before the rest, and whose objects are never deleted, such as a release's CRDs. */
  urls?: string[];
  /** The names of the charts and manifests to install first. */
  after?: string[];
};

/**
 * One entry of this setting: Conditions on Kubernetes objects, keyed by name. Every one must hold before each
 * node is drained.
 */
export type HealthCheck = {
  /** The resource type, as `kubectl get` takes it, such as `volumes.longhorn.io`. A type that does not exist passes. */
  resource: string;
  /** The namespace to look in. By default, all of them. */
  namespace?: string;
  /** A label selector, such as `app=postgres`. By default, every object of the type. */
  selector?: string;
  /** The field to read in each object, such as `.status.robustness`. A missing field reads as empty text. */
  jsonPath: string;
  /** The values that are healthy. */
  in?: string[];
  /** The values that are not healthy. */
  notIn?: string[];
  /**
   * How long to wait for the check before the `up` fails.
   * @default 30
   */
  minutes?: number;
};

/** How long an `up` waits before it gives up. */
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

/** A machine to connect through. Its user and key default to the node's. */
export type SshBastionOptions = {
  /** Its name or address. */
  host: pulumi.Input<string>;
  /** The user, who needs sudo without a password; by default `ubuntu`. */
  user?: string;
  /** By default 22. */
  port?: number;
  /** A private key without a passphrase. With neither this nor `privateKeyFile`, the SSH agent is used. */
  privateKey?: pulumi.Input<string>;
  /** The path of such a key, which may start with `~/`. */
  privateKeyFile?: string;
  /** The machine's public host key, as `ssh-ed25519 AAAA...`. Without it, any server at the address is trusted. */
  hostKey?: pulumi.Input<string>;
};

/** How to log in. A node's own `ssh` goes on top of the shared one. */
export type SshOptions = {
  /** The user, who needs sudo without a password; by default `ubuntu`. */
  user?: string;
  /** By default 22. */
  port?: number;
  /** A private key without a passphrase. With neither this nor `privateKeyFile`, the SSH agent is used. */
  privateKey?: pulumi.Input<string>;
  /** The path of such a key, which may start with `~/`. */
  privateKeyFile?: string;
  /** The machine's public host key, as `ssh-ed25519 AAAA...`. Without it, any server at the address is trusted. */
  hostKey?: pulumi.Input<string>;
  /** A machine to connect through. Its user and key default to the node's. */
  bastion?: SshBastionOptions;
};

/**
 * A WireGuard tunnel from every node to the machines with a `tunnelAddress`, and to `os: ubuntu` pools in a
 * cloud.
 */
export type UbuntuTunnelOptions = {
  /** A private range that nothing else uses. The tunnel's machines have their node addresses in it. */
  cidr: string;
  /**
   * The UDP port on which those machines listen.
   * @default 51821
   */
  port?: number;
};

/** One entry of this setting: The machines to join, keyed by node name. */
export type UbuntuMachine = {
  /** Where to connect over SSH. */
  address: pulumi.Input<string>;
  /** The address that the other nodes reach it at; by default the one it reaches the control planes from. */
  nodeIp?: pulumi.Input<string>;
  /** Joins it through `ubuntu.tunnel`, with this as its node address. The nodes dial it at `address`. */
  tunnelAddress?: pulumi.Input<string>;
  /** Labels of the Kubernetes Node, including labels that a kubelet is not allowed to set. */
  labels?: Record<string, string>;
  /** Taints of the Kubernetes Node, each as `key=value:Effect` or `key:Effect`. */
  taints?: string[];
  /**
   * Installs the NVIDIA driver and container toolkit.
   * @default false
   */
  gpu?: boolean;
  /** How to log in to this machine, on top of `ubuntu.ssh`. */
  ssh?: SshOptions;
};

/** Ubuntu machines to join over SSH. */
export type UbuntuOptions = {
  /** How to log in. A node's own `ssh` goes on top of the shared one. */
  ssh?: SshOptions;
  /** The kubelet's version; by default the cluster's. For a cluster built elsewhere, raise it after each upgrade. */
  kubernetesVersion?: pulumi.Input<string>;
  /** The control planes, each as an address or `host:port`; by default the cluster's own list. */
  apiServers?: pulumi.Input<string[]>;
  /**
   * The NVIDIA driver branch to install where none works, such as `580-server`; by default `ubuntu-drivers`
   * chooses.
   */
  nvidiaDriver?: string;
  /** An apt mirror in place of Ubuntu's archive. */
  ubuntuMirror?: string;
  /**
   * The kubelet's package repository or a mirror of it, without the `/v1.34/deb/` at its end.
   * @default "https://pkgs.k8s.io/core:/stable:"
   */
  kubernetesRepository?: string;
  /**
   * The repository of NVIDIA's container toolkit, or a mirror of it.
   * @default "https://nvidia.github.io/libnvidia-container"
   */
  nvidiaRepository?: string;
  /**
   * The image that holds a pod's namespaces.
   * @default "registry.k8s.io/pause:3.10"
   */
  pauseImage?: string;
  /** Further lines of TOML for the CRI plugin's table in containerd's config. */
  containerdSettings?: string;
  /**
   * Warns instead of failing on another distribution, on cgroup v1, or when no GPU is found.
   * @default false
   */
  allowUnsupported?: boolean;
  /**
   * A WireGuard tunnel from every node to the machines with a `tunnelAddress`, and to `os: ubuntu` pools in a
   * cloud.
   */
  tunnel?: UbuntuTunnelOptions;
  /**
   * How many of `nodes` may be down at once during an upgrade or a removal. They all join at once.
   * @default 1
   */
  maxUnavailable?: number;
  /**
   * Confirms that these machines and every Talos node can reach each other without KubeSpan or the tunnel.
   * @default false
   */
  routed?: boolean;
  /** The machines to join, keyed by node name. */
  nodes?: Record<string, UbuntuMachine>;
};

/** The arguments of a `Cluster` that builds a cluster. A stack file's config has the same keys. */
export type BuildClusterArgs = {
  /** The cluster's name; by default the stack's. Fixed for the cluster's life. */
  clusterName?: string;
  /** The Talos release, such as `v1.12.6`. Raising it upgrades the nodes in place, one minor at a time. */
  talosVersion: string;
  /** The Kubernetes release, such as `v1.34.3`. Raising it upgrades the cluster, one minor at a time. */
  kubernetesVersion: string;
  /**
   * The cluster's secrets, as `talosctl gen secrets` writes them; by default generated ones. Set it as a Pulumi
   * secret. It can change only to secrets that the control planes already run with.
   */
  talosSecrets?: pulumi.Input<string>;
  /**
   * The Talos minor whose config format the cluster was made with, such as `v1.11`; by default that of the first
   * `talosVersion`. Fixed for the cluster's life.
   */
  configContract?: string;
  /** A virtual IP for the Kubernetes API: an unused address on the LAN that all control planes are on. */
  vip?: string;
  /**
   * A name, address or URL for the Kubernetes API; by default the VIP, the load balancer or the only control plane.
   * Fixed for the cluster's life.
   */
  endpoint?: pulumi.Input<string>;
  /** Additional names and addresses for the certificates of the Kubernetes and Talos APIs. */
  certSans?: pulumi.Input<string>[];
  /**
   * The ranges that may reach the APIs, as a list or keyed by name. Required on a cloud platform, and with
   * `nodeFirewall`.
   */
  adminCidrs?: SourceCidrs;
  /**
   * The range that pods take their addresses from. Fixed for the cluster's life.
   * @default ["10.244.0.0/16"]
   */
  podCidrs?: string[];
  /**
   * The range that Services take their addresses from. Fixed for the cluster's life.
   * @default ["10.96.0.0/12"]
   */
  serviceCidrs?: string[];
  /**
   * The cluster's DNS domain. Fixed for the cluster's life.
   * @default "cluster.local"
   */
  dnsDomain?: string;
  /**
   * The pod network. Cilium also replaces kube-proxy; with `none` you install one. Fixed for the cluster's life.
   * @default "cilium"
   */
  cni?: "cilium" | "flannel" | "none";
  /** Runs workloads on the control planes; by default only in a cluster without workers. */
  scheduleOnControlPlanes?: boolean;
  /** Connects the nodes with WireGuard; by default only if they are on more than one network. */
  kubeSpan?: boolean;
  /** Official Talos system extensions, such as `siderolabs/iscsi-tools`. A change upgrades the nodes in place. */
  extensions?: string[];
  /** Extra kernel arguments. A change upgrades the nodes in place. */
  kernelArgs?: string[];
  /** The Image Factory that builds the nodes' images; by default `https://factory.talos.dev`. */
  imageFactory?: string;
  /** Mirrors for container images on Talos and Ubuntu nodes, keyed by the registry's host, or by `*` for all others. */
  registryMirrors?: Record<string, RegistryMirror>;
  /**
   * Encrypts Talos' volumes with a key from the machine's UUID or from its TPM; by default `none`. Fixed at a
   * node's creation.
   */
  diskEncryption?: "nodeId" | "none" | "tpm";
  /** Blocks all traffic to Talos nodes but that of the cluster and of `adminCidrs`. Give `true`, or these keys. */
  nodeFirewall?: NodeFirewallOptions | boolean;
  /** Lets people log in to the Kubernetes API with OpenID Connect. */
  oidc?: OidcOptions;
  /** Talos patches for every node: each a map, YAML text, or the path of a file relative to the project's folder. */
  patches?: Patch[];
  /** Talos patches for control planes, applied after `patches`. */
  controlPlanePatches?: Patch[];
  /** Talos patches for workers, applied after `patches`. */
  workerPatches?: Patch[];
  /**
   * Encrypted etcd snapshots in S3-compatible storage: on a schedule, and before upgrades and control plane
   * removals.
   */
  backup?: BackupOptions;
  /** Replaces etcd's data with a snapshot's. It wipes every control plane's EPHEMERAL volume. */
  restore?: RestoreOptions;
  /** Servers on Hetzner Cloud. */
  hetzner?: HetznerOptions;
  /** Instances and autoscaling groups on AWS. */
  aws?: AwsOptions;
  /** Virtual machines on Proxmox VE 8.4 or later. */
  proxmox?: ProxmoxOptions;
  /** Machines that you have booted into Talos maintenance mode. */
  metal?: MetalOptions;
  /** Cilium, its address pools and its gateways, with `cni: cilium`. */
  cilium?: CiliumOptions;
  /** Argo CD, with a root Application that syncs a folder of your repository. */
  argocd?: ArgoCdOptions;
  /** NVIDIA's device plugin and the RuntimeClass `nvidia`, installed once any node has `gpu: true`. */
  nvidia?: NvidiaOptions | boolean;
  /** Helm charts to install, keyed by the release's name. */
  charts?: Record<string, ChartEntry>;
  /** Kubernetes objects to apply, in groups that are keyed by name. */
  manifests?: Record<string, ManifestEntry>;
  /** The storage class that is the default, or `none`. By default the first of Hetzner's, AWS's and Proxmox's. */
  defaultStorageClass?: string;
  /** Workers to leave unchanged because they are temporarily down. Remove one from the list to bring it up to date. */
  skipNodes?: string[];
  /** Conditions on Kubernetes objects, keyed by name. Every one must hold before each node is drained. */
  healthChecks?: Record<string, HealthCheck>;
  /** How long an `up` waits before it gives up. */
  timeouts?: TimeoutOptions;
  /**
   * Makes `pulumi destroy` fail before it deletes anything. Nodes can still be removed.
   * @default false
   */
  protect?: boolean;
  /** Ubuntu machines to join over SSH. */
  ubuntu?: UbuntuOptions;
  /**
   * The kubeconfig of a Talos cluster that was built elsewhere. The stack then only joins `ubuntu` machines to it,
   * and accepts only `ubuntu`, `nvidia`, `protect`, `skipNodes` and `timeouts`.
   */
  existingKubeconfig?: pulumi.Input<string>;
};

/** The arguments of a `Cluster` that only joins Ubuntu machines to a cluster that was built elsewhere. */
export type JoinClusterArgs = {
  /** The kubeconfig of the Talos cluster to join. */
  existingKubeconfig: pulumi.Input<string>;
  /** Workers to leave unchanged because they are temporarily down. Remove one from the list to bring it up to date. */
  skipNodes?: string[];
  /** Conditions on Kubernetes objects, keyed by name. Every one must hold before each node is drained. */
  healthChecks?: Record<string, HealthCheck>;
  /** How long an `up` waits before it gives up. */
  timeouts?: TimeoutOptions;
  /**
   * Makes `pulumi destroy` fail before it deletes anything. Nodes can still be removed.
   * @default false
   */
  protect?: boolean;
  /** Ubuntu machines to join over SSH. */
  ubuntu?: UbuntuOptions;
  /** NVIDIA's device plugin and the RuntimeClass `nvidia`, installed once any node has `gpu: true`. */
  nvidia?: NvidiaOptions | boolean;
};

/** The settings that apply to every Talos node of a cluster. */
export type TalosConfigArgs = {
  /** The cluster's name; by default the stack's. Fixed for the cluster's life. */
  clusterName?: string;
  /** The Talos release, such as `v1.12.6`. Raising it upgrades the nodes in place, one minor at a time. */
  talosVersion: string;
  /** The Kubernetes release, such as `v1.34.3`. Raising it upgrades the cluster, one minor at a time. */
  kubernetesVersion: string;
  /**
   * The cluster's secrets, as `talosctl gen secrets` writes them; by default generated ones. Set it as a Pulumi
   * secret. It can change only to secrets that the control planes already run with.
   */
  talosSecrets?: pulumi.Input<string>;
  /**
   * The Talos minor whose config format the cluster was made with, such as `v1.11`; by default that of the first
   * `talosVersion`. Fixed for the cluster's life.
   */
  configContract?: string;
  /** A virtual IP for the Kubernetes API: an unused address on the LAN that all control planes are on. */
  vip?: string;
  /**
   * A name, address or URL for the Kubernetes API; by default the VIP, the load balancer or the only control plane.
   * Fixed for the cluster's life.
   */
  endpoint?: pulumi.Input<string>;
  /** Additional names and addresses for the certificates of the Kubernetes and Talos APIs. */
  certSans?: pulumi.Input<string>[];
  /**
   * The ranges that may reach the APIs, as a list or keyed by name. Required on a cloud platform, and with
   * `nodeFirewall`.
   */
  adminCidrs?: SourceCidrs;
  /**
   * The range that pods take their addresses from. Fixed for the cluster's life.
   * @default ["10.244.0.0/16"]
   */
  podCidrs?: string[];
  /**
   * The range that Services take their addresses from. Fixed for the cluster's life.
   * @default ["10.96.0.0/12"]
   */
  serviceCidrs?: string[];
  /**
   * The cluster's DNS domain. Fixed for the cluster's life.
   * @default "cluster.local"
   */
  dnsDomain?: string;
  /**
   * The pod network. Cilium also replaces kube-proxy; with `none` you install one. Fixed for the cluster's life.
   * @default "cilium"
   */
  cni?: "cilium" | "flannel" | "none";
  /** Runs workloads on the control planes; by default only in a cluster without workers. */
  scheduleOnControlPlanes?: boolean;
  /** Connects the nodes with WireGuard; by default only if they are on more than one network. */
  kubeSpan?: boolean;
  /** Official Talos system extensions, such as `siderolabs/iscsi-tools`. A change upgrades the nodes in place. */
  extensions?: string[];
  /** Extra kernel arguments. A change upgrades the nodes in place. */
  kernelArgs?: string[];
  /** The Image Factory that builds the nodes' images; by default `https://factory.talos.dev`. */
  imageFactory?: string;
  /** Mirrors for container images on Talos and Ubuntu nodes, keyed by the registry's host, or by `*` for all others. */
  registryMirrors?: Record<string, RegistryMirror>;
  /**
   * Encrypts Talos' volumes with a key from the machine's UUID or from its TPM; by default `none`. Fixed at a
   * node's creation.
   */
  diskEncryption?: "nodeId" | "none" | "tpm";
  /** Blocks all traffic to Talos nodes but that of the cluster and of `adminCidrs`. Give `true`, or these keys. */
  nodeFirewall?: NodeFirewallOptions | boolean;
  /** Lets people log in to the Kubernetes API with OpenID Connect. */
  oidc?: OidcOptions;
  /** Talos patches for every node: each a map, YAML text, or the path of a file relative to the project's folder. */
  patches?: Patch[];
  /** Talos patches for control planes, applied after `patches`. */
  controlPlanePatches?: Patch[];
  /** Talos patches for workers, applied after `patches`. */
  workerPatches?: Patch[];
  /**
   * Encrypted etcd snapshots in S3-compatible storage: on a schedule, and before upgrades and control plane
   * removals.
   */
  backup?: BackupOptions;
  /** Replaces etcd's data with a snapshot's. It wipes every control plane's EPHEMERAL volume. */
  restore?: RestoreOptions;
  /** A WireGuard tunnel to Ubuntu machines at other sites. `TalosCluster` takes them as `tunnelMembers`. */
  tunnel?: UbuntuTunnelOptions;
};

/** How changes are rolled out to running nodes. */
export type RolloutOptions = {
  /** Workers to leave unchanged because they are temporarily down. Remove one from the list to bring it up to date. */
  skipNodes?: string[];
  /** Conditions on Kubernetes objects, keyed by name. Every one must hold before each node is drained. */
  healthChecks?: Record<string, HealthCheck>;
  /** How long an `up` waits before it gives up. */
  timeouts?: TimeoutOptions;
};

/** The settings of one Ubuntu machine, and how to reach its cluster. */
export type UbuntuNodeOptions = {
  /** The Node's name; by default the component's. */
  nodeName?: string;
  /** An administrator's kubeconfig for any Talos cluster. Give this or `cluster`. */
  kubeconfig?: pulumi.Input<string>;
  /** Where to connect over SSH. */
  address: pulumi.Input<string>;
  /** The address that the other nodes reach it at; by default the one it reaches the control planes from. */
  nodeIp?: pulumi.Input<string>;
  /** Joins it through `ubuntu.tunnel`, with this as its node address. The nodes dial it at `address`. */
  tunnelAddress?: pulumi.Input<string>;
  /** Labels of the Kubernetes Node, including labels that a kubelet is not allowed to set. */
  labels?: Record<string, string>;
  /** Taints of the Kubernetes Node, each as `key=value:Effect` or `key:Effect`. */
  taints?: string[];
  /**
   * Installs the NVIDIA driver and container toolkit.
   * @default false
   */
  gpu?: boolean;
  /** How to log in. A node's own `ssh` goes on top of the shared one. */
  ssh?: SshOptions;
  /** The kubelet's version; by default the cluster's. For a cluster built elsewhere, raise it after each upgrade. */
  kubernetesVersion?: pulumi.Input<string>;
  /** The control planes, each as an address or `host:port`; by default the cluster's own list. */
  apiServers?: pulumi.Input<string[]>;
  /**
   * The NVIDIA driver branch to install where none works, such as `580-server`; by default `ubuntu-drivers`
   * chooses.
   */
  nvidiaDriver?: string;
  /** An apt mirror in place of Ubuntu's archive. */
  ubuntuMirror?: string;
  /**
   * The kubelet's package repository or a mirror of it, without the `/v1.34/deb/` at its end.
   * @default "https://pkgs.k8s.io/core:/stable:"
   */
  kubernetesRepository?: string;
  /**
   * The repository of NVIDIA's container toolkit, or a mirror of it.
   * @default "https://nvidia.github.io/libnvidia-container"
   */
  nvidiaRepository?: string;
  /**
   * The image that holds a pod's namespaces.
   * @default "registry.k8s.io/pause:3.10"
   */
  pauseImage?: string;
  /** Further lines of TOML for the CRI plugin's table in containerd's config. */
  containerdSettings?: string;
  /**
   * Warns instead of failing on another distribution, on cgroup v1, or when no GPU is found.
   * @default false
   */
  allowUnsupported?: boolean;
  /**
   * The value of the Node's pool label.
   * @default "ubuntu"
   */
  pool?: string;
  /** Something that changes when the machine is rebuilt, such as its resource's id. */
  machineId?: pulumi.Input<string>;
  /**
   * How many nodes of its pool may be drained at once when they leave the tunnel.
   * @default 1
   */
  maxUnavailable?: number;
  /** Mirrors for container images, keyed by the registry's host, or by `*` for all others. */
  registryMirrors?: Record<string, RegistryMirror>;
  /**
   * Skips a machine that is temporarily down.
   * @default false
   */
  skip?: boolean;
  /** How long an `up` waits before it gives up. */
  timeouts?: TimeoutOptions;
  /** Conditions on Kubernetes objects, keyed by name. Every one must hold before the node is drained. */
  healthChecks?: Record<string, HealthCheck>;
};

/** A machine that your program creates, and that boots into Talos maintenance mode. */
export type OwnMachineArgs = {
  /** The node's identity and host name. */
  name: string;
  /**
   * The role of the pool's nodes. Fixed at a node's creation.
   * @default "worker"
   */
  role?: Role;
  /**
   * How many of the pool's workers may be down at once during a change. Control planes always change one at a time.
   * @default 1
   */
  maxUnavailable?: number;
  /**
   * The group that `maxUnavailable` counts in.
   * @default "default"
   */
  pool?: string;
  /** Something that changes when the machine is rebuilt and only then, such as its resource's id. */
  id: pulumi.Input<string>;
  /** The node's own address on the cluster's network. */
  address: pulumi.Input<string>;
  /** Where Pulumi reaches the node, if not at `address`. */
  publicAddress?: pulumi.Input<string>;
  /**
   * The Image Factory's name for the platform that the machine's image was built for.
   * @default "metal"
   */
  imagePlatform?: string;
  /**
   * Resets the machine when it leaves the cluster. Set it for one that your program does not delete.
   * @default false
   */
  resetOnRemoval?: boolean;
  /** The disk that Talos overwrites and installs to, such as `/dev/nvme0n1`. Fixed once the node has joined. */
  installDisk?: string;
  /** Picks the install disk by what `talosctl get disks --insecure` shows. Fixed once the node has joined. */
  installDiskSelector?: InstallDiskSelectorOptions;
  /** Labels of the Kubernetes Node, including labels that a kubelet is not allowed to set. */
  labels?: Record<string, string>;
  /** Taints of the Kubernetes Node, each as `key=value:Effect` or `key:Effect`. */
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
  /** Overrides the cluster's `diskEncryption`. Fixed at the node's creation. */
  diskEncryption?: "nodeId" | "none" | "tpm";
  /** Talos patches, applied after the cluster's and the role's. A node's patches are applied after its pool's. */
  patches?: Patch[];
};

/** Which Helm chart to install, and with what values. Each component has its own default version and repository. */
export type ChartArgs = {
  /** The chart's version. The default never changes, so the chart is upgraded only when you set this. */
  version?: string;
  /** The chart's repository or a mirror of it: an `https://` URL, or an `oci://` one without the chart's name. */
  repository?: string;
  /** Helm values, merged deeply on top of this project's. A list replaces a list. */
  values?: pulumi.Input<Record<string, unknown>>;
};

/** Any Helm chart, and where to install it. */
export type HelmReleaseOptions = {
  /** The Helm release's name; by default the resource's. */
  releaseName?: string;
  /** The chart's repository: an `https://` URL, or an `oci://` one without the chart's name. */
  repository: string;
  /** The chart's name; by default the release's. */
  chart?: string;
  /** The chart's version, as its repository writes it. */
  version: string;
  /** The namespace, which is created and never deleted; by default the release's name. */
  namespace?: string;
  /**
   * Gives the namespace the Pod Security level `privileged`. Talos' default is `baseline`.
   * @default false
   */
  privileged?: boolean;
  /** A YAML file of Helm values, relative to the project's folder. */
  valuesFile?: string;
  /** Helm values, merged deeply on top of `valuesFile`. */
  values?: pulumi.Input<Record<string, unknown>>;
  /** Whether to wait for the chart's pods; by default unless `cni` is `none`. */
  wait?: boolean;
};

/**
 * One entry of this setting: Mirrors for container images on Talos and Ubuntu nodes, keyed by the registry's
 * host, or by `*` for all others.
 */
export type ParsedTalosRegistryMirrorSettings = {
  /** The mirrors, in the order in which they are tried. */
  endpoints: string[];
  /** The endpoints already end in the registry API's path, as Harbor's `/v2/PROJECT` does. */
  overridePath: boolean;
  /** Never asks the registry itself, also if every mirror fails. */
  skipFallback: boolean;
};

/** One entry of this setting: More traffic to let in on every node, keyed by name. */
export type ParsedTalosNodeFirewallRuleSettings = {
  /** The protocol to let in. */
  protocol: "tcp" | "udp";
  /** A port, or a range such as `30000-32767`. */
  port: string;
  /** The ranges that it may come from; by default the nodes and the pods. */
  sourceCidrs?: string[];
};

/** Blocks all traffic to Talos nodes but that of the cluster and of `adminCidrs`. Give `true`, or these keys. */
export type ParsedTalosNodeFirewallSettings = {
  /** Whether it is on. */
  enabled: boolean;
  /** Further ranges that nodes are in. Needed for nodes whose platform has no `network`. */
  nodeCidrs: string[];
  /** More traffic to let in on every node, keyed by name. */
  rules: Record<string, ParsedTalosNodeFirewallRuleSettings>;
};

/** Lets people log in to the Kubernetes API with OpenID Connect. */
export type ParsedTalosOidcSettings = {
  /** The issuer, exactly as its tokens name it. The control planes must reach it, and trust its certificate. */
  issuerUrl: string;
  /** The client that tokens must be issued for. */
  clientId: string;
  /** The claim with the user's name. Kubernetes knows the user as `oidc:NAME`. */
  usernameClaim: string;
  /** The claim with the user's groups. Kubernetes knows each as `oidc:NAME`. */
  groupsClaim: string;
  /** The scopes that the kubeconfig asks for, besides `openid`. */
  scopes: string[];
  /** The issuer's groups that get the ClusterRole `cluster-admin`. */
  adminGroups: string[];
  /** The issuer's groups that get the ClusterRole `view`. */
  viewerGroups: string[];
};

/**
 * Encrypted etcd snapshots in S3-compatible storage: on a schedule, and before upgrades and control plane
 * removals.
 */
export type ParsedTalosBackupSettings = {
  /** The bucket's name. It must exist. */
  bucket: string;
  /** The storage's URL, without the bucket; by default Amazon S3 in `region`. */
  endpoint?: pulumi.Input<string>;
  /** The bucket's region. */
  region: string;
  /** The folder in the bucket; by default the cluster's name. */
  prefix?: string;
  /** The id of an access key that may put, get and list the objects under `prefix`. */
  accessKeyId: pulumi.Input<string>;
  /** That key's secret. */
  secretAccessKey: pulumi.Input<string>;
  /** When the cluster takes a snapshot, as a CronJob's schedule in UTC. */
  schedule: string;
  /** An age public key to encrypt to; by default one that is derived from the cluster's secrets. */
  ageRecipient?: string;
};

/** A WireGuard tunnel to Ubuntu machines at other sites. `TalosCluster` takes them as `tunnelMembers`. */
export type ParsedTalosTunnelSettings = {
  /** A private range that nothing else uses. The tunnel's machines have their node addresses in it. */
  cidr: string;
  /** The UDP port on which those machines listen. */
  port: number;
};

/** `TalosConfigArgs` with the defaults filled in. */
export type ParsedTalosSettings = {
  /** The cluster's name; by default the stack's. Fixed for the cluster's life. */
  clusterName?: string;
  /** The Talos release, such as `v1.12.6`. Raising it upgrades the nodes in place, one minor at a time. */
  talosVersion: string;
  /** The Kubernetes release, such as `v1.34.3`. Raising it upgrades the cluster, one minor at a time. */
  kubernetesVersion: string;
  /**
   * The cluster's secrets, as `talosctl gen secrets` writes them; by default generated ones. Set it as a Pulumi
   * secret. It can change only to secrets that the control planes already run with.
   */
  talosSecrets?: pulumi.Input<string>;
  /**
   * The Talos minor whose config format the cluster was made with, such as `v1.11`; by default that of the first
   * `talosVersion`. Fixed for the cluster's life.
   */
  configContract?: string;
  /** A virtual IP for the Kubernetes API: an unused address on the LAN that all control planes are on. */
  vip?: string;
  /**
   * A name, address or URL for the Kubernetes API; by default the VIP, the load balancer or the only control plane.
   * Fixed for the cluster's life.
   */
  endpoint?: pulumi.Input<string>;
  /** Additional names and addresses for the certificates of the Kubernetes and Talos APIs. */
  certSans: pulumi.Input<string>[];
  /**
   * The ranges that may reach the APIs, as a list or keyed by name. Required on a cloud platform, and with
   * `nodeFirewall`.
   */
  adminCidrs: SourceCidrs;
  /** The range that pods take their addresses from. Fixed for the cluster's life. */
  podCidrs: string[];
  /** The range that Services take their addresses from. Fixed for the cluster's life. */
  serviceCidrs: string[];
  /** The cluster's DNS domain. Fixed for the cluster's life. */
  dnsDomain: string;
  /** The pod network. Cilium also replaces kube-proxy; with `none` you install one. Fixed for the cluster's life. */
  cni: "cilium" | "flannel" | "none";
  /** Runs workloads on the control planes; by default only in a cluster without workers. */
  scheduleOnControlPlanes?: boolean;
  /** Connects the nodes with WireGuard; by default only if they are on more than one network. */
  kubeSpan?: boolean;
  /** Official Talos system extensions, such as `siderolabs/iscsi-tools`. A change upgrades the nodes in place. */
  extensions: string[];
  /** Extra kernel arguments. A change upgrades the nodes in place. */
  kernelArgs: string[];
  /** The Image Factory that builds the nodes' images; by default `https://factory.talos.dev`. */
  imageFactory?: string;
  /** Mirrors for container images on Talos and Ubuntu nodes, keyed by the registry's host, or by `*` for all others. */
  registryMirrors?: Record<string, ParsedTalosRegistryMirrorSettings>;
  /**
   * Encrypts Talos' volumes with a key from the machine's UUID or from its TPM; by default `none`. Fixed at a
   * node's creation.
   */
  diskEncryption?: "nodeId" | "none" | "tpm";
  /** Blocks all traffic to Talos nodes but that of the cluster and of `adminCidrs`. Give `true`, or these keys. */
  nodeFirewall?: ParsedTalosNodeFirewallSettings;
  /** Lets people log in to the Kubernetes API with OpenID Connect. */
  oidc?: ParsedTalosOidcSettings;
  /** Talos patches for every node: each a map, YAML text, or the path of a file relative to the project's folder. */
  patches: Patch[];
  /** Talos patches for control planes, applied after `patches`. */
  controlPlanePatches: Patch[];
  /** Talos patches for workers, applied after `patches`. */
  workerPatches: Patch[];
  /**
   * Encrypted etcd snapshots in S3-compatible storage: on a schedule, and before upgrades and control plane
   * removals.
   */
  backup?: ParsedTalosBackupSettings;
  /** Replaces etcd's data with a snapshot's. It wipes every control plane's EPHEMERAL volume. */
  restore?: RestoreOptions;
  /** A WireGuard tunnel to Ubuntu machines at other sites. `TalosCluster` takes them as `tunnelMembers`. */
  tunnel?: ParsedTalosTunnelSettings;
};

/**
 * One entry of this setting: Addresses for `LoadBalancer` Services, keyed by the name that their
 * `talos-anywhere/address-pool` label gives.
 */
export type CiliumAddressPoolSettings = {
  /** `FIRST-LAST`, one address, or a CIDR without its first and last address. */
  range: string;
  /** `l2` answers ARP on the LAN that contains the range; `bgp` advertises routes to the peers. */
  announce: "bgp" | "l2";
  /** Serves the Services without that label. By default true only if there is just one pool. */
  default?: boolean;
};

/** One entry of this setting: The routers, keyed by name. */
export type CiliumBgpPeerSettings = {
  /** The router's address. */
  address: string;
  /** Its AS number. The same as `localAsn` means iBGP. */
  asn: number;
  /** For eBGP: how many hops away the router may be. */
  multihop: number;
  /** The session's TCP MD5 password. Set it as a secret. */
  password?: pulumi.Input<string>;
};

/** The BGP sessions over which the nodes advertise the `bgp` pools. */
export type CiliumBgpSettings = {
  /** The nodes' AS number. */
  localAsn: number;
  /** The routers, keyed by name. */
  peers: Record<string, CiliumBgpPeerSettings>;
};

/** Cilium's Gateway API support. */
export type CiliumGatewayApiSettings = {
  /** Turns it on without `gateways`, for Gateways of your own. */
  enabled: boolean;
  /** Makes every gateway require the PROXY protocol, for your own proxy in front of it. */
  proxyProtocol: boolean;
  /** Where the CRDs come from; by default the Gateway API release on GitHub that matches Cilium's version. */
  crdsUrl?: string;
};

/** `CiliumOptions` with the defaults filled in. */
export type CiliumSettings = {
  /** The chart's version; by default 1.19.8. A cluster keeps the default that it was created with. */
  version?: string;
  /** The chart's repository or a mirror of it: an `https://` URL, or an `oci://` one without the chart's name. */
  repository: string;
  /** Helm values, merged deeply on top of this project's. A list replaces a list. */
  values: pulumi.Input<Record<string, unknown>>;
  /** The interfaces that Cilium serves, where `+` ends a prefix, as in `eth+`. By default it finds them. */
  devices: string[];
  /** Addresses for `LoadBalancer` Services, keyed by the name that their `talos-anywhere/address-pool` label gives. */
  addressPools: Record<string, CiliumAddressPoolSettings>;
  /** The BGP sessions over which the nodes advertise the `bgp` pools. */
  bgp?: CiliumBgpSettings;
  /** Gateways in the namespace `gateways`, keyed by name. Each listens for HTTP on port 80. */
  gateways: Record<string, CiliumGateway>;
  /** Cilium's Gateway API support. */
  gatewayApi: CiliumGatewayApiSettings;
};

/** An Ubuntu machine's own settings, with the defaults filled in. */
export type HostSettings = {
  /** Where to connect over SSH. */
  address: pulumi.Input<string>;
  /** The address that the other nodes reach it at; by default the one it reaches the control planes from. */
  nodeIp?: pulumi.Input<string>;
  /** Joins it through `ubuntu.tunnel`, with this as its node address. The nodes dial it at `address`. */
  tunnelAddress?: pulumi.Input<string>;
  /** Labels of the Kubernetes Node, including labels that a kubelet is not allowed to set. */
  labels: Record<string, string>;
  /** Taints of the Kubernetes Node, each as `key=value:Effect` or `key:Effect`. */
  taints: string[];
  /** Installs the NVIDIA driver and container toolkit. */
  gpu: boolean;
};
