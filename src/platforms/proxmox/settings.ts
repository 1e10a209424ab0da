import type { z } from "zod";
import { chartSettings } from "../../addons/chart.ts";
import { strictObject } from "../../settings/check.ts";
import { nodeSettings, poolsOf } from "../../settings/node.ts";
import {
  address,
  amount,
  cidr,
  flag,
  input,
  integer,
  listOf,
  lowerCased,
  macAddress,
  mapOf,
  name,
  stringMatching,
  text,
  url,
} from "../../settings/values.ts";
import { isCidr, isHostOf } from "../../util/network.ts";
import { lanSettings } from "../lan.ts";
import { osSetting } from "../os.ts";

/** How Proxmox names hosts, datastores, bridges and mappings. */
const identifier = stringMatching(/^[A-Za-z0-9][\w.-]*$/, "a Proxmox name: letters, digits and -_.");

const vlan = integer(1, 4094);

const tag = lowerCased(stringMatching(/^[a-z0-9_][a-z0-9_+.-]*$/, "a tag of letters, digits and -_+."));

export const vmSettings = {
  ...nodeSettings,
  /** The Proxmox host that runs the VM. Required on the pool or the node, and fixed at the node's creation. */
  host: identifier.optional(),
  /** CPU cores. A change drains the node and restarts the VM. */
  cores: integer(1, 1024).default(2),
  /** The CPU model. Talos needs x86-64-v2 or better; `host` is fastest, but hinders migration. */
  cpuType: identifier.default("x86-64-v2-AES"),
  /** Memory in GiB. A change drains the node and restarts the VM. */
  memoryGb: amount(1, 262_144).default(4),
  /** The system disk in GiB. It can grow, and Talos uses the room after its next boot. */
  diskGb: integer(10).default(40),
  /** The datastore of the VM's disks; by default `proxmox.datastore`. Fixed at the node's creation. */
  datastore: identifier.optional(),
  /** Blank disks, keyed by a name that becomes the disk's serial number. Proxmox keeps a removed one as unused. */
  dataDisks: mapOf(
    stringMatching(/^[a-z0-9][a-z0-9-]{0,19}$/, "a name of at most 20 lower-case letters, digits and hyphens"),
    strictObject({
      /** The disk's size in GiB. It can grow. */
      sizeGb: integer(1),
      /** By default the VM's datastore. */
      datastore: identifier.optional(),
      /** The disk's SCSI slot. By default it follows from the name; set it if two names collide. */
      slot: integer(1, 30).optional(),
      /** Has Talos format the disk with XFS and mount it at `/var/mnt/NAME`. */
      mount: flag.optional(),
    }),
  ).default({}),
  /** The VLAN of the VM's first card; by default `network.vlan`. Fixed at the node's creation. */
  vlan: vlan.optional(),
  /** Further network cards, keyed by name. In the order of their names they are eth1, eth2 and so on. Fixed at creation. */
  extraNics: mapOf(
    name,
    strictObject({
      /** The bridge that it attaches to. Required on the pool or the node. */
      bridge: identifier.optional(),
      /** The VLAN that Proxmox tags its traffic with. */
      vlan: vlan.optional(),
      /** Its MTU, which the bridge must allow. */
      mtu: integer(576, 65_520).optional(),
      /** Its MAC address; by default Proxmox chooses one. */
      mac: macAddress.optional(),
      /** Its static address, such as `10.30.0.21/24`; by default it has none. This can change. */
      address: stringMatching(
        (value) => isCidr(value) && isHostOf(value, value.replace(/\/.*/, "")),
        "a host address with its prefix length, such as 10.30.0.21/24",
      ).optional(),
    }),
  ).default({}),
  /** Names of the Proxmox PCI resource mappings to pass through, such as a GPU's. */
  pciMappings: listOf(identifier).default([]),
  /** Proxmox tags, besides `talos` and the cluster's name. */
  tags: listOf(tag).default([]),
};

export const csiSchema = strictObject({
  ...chartSettings("0.5.9", "oci://ghcr.io/sergelogvinov/charts"),
  /** A Proxmox API token for the driver, as `user@realm!name=secret`. */
  apiToken: input(text),
  /** The datastores to offer, each as a storage class `proxmox-NAME`. */
  datastores: listOf(identifier).refine((list) => list.length > 0, "a list of at least one datastore"),
});

export const proxmoxSchema = strictObject({
  /** The Proxmox API's URL; by default `PROXMOX_VE_ENDPOINT`. */
  endpoint: input(url).optional(),
  /** An API token, `user@realm!name=secret`; by default `PROXMOX_VE_API_TOKEN`. */
  apiToken: input(text).optional(),
  /** Accepts a self-signed certificate; by default `PROXMOX_VE_INSECURE`. */
  insecure: flag.optional(),
  /** The datastore of the VMs' disks. */
  datastore: identifier.default("local-lvm"),
  /** The qcow2 image of `os: ubuntu` pools, or a mirror of it. Only new VMs follow a change. */
  ubuntuImage: url.default(
    "https://cloud-images.ubuntu.com/releases/noble/release/ubuntu-24.04-server-cloudimg-amd64.img",
  ),
  /** The datastore that each host downloads Talos to. It must allow the content type `import`. */
  imageDatastore: identifier.default("local"),
  /** The VMs' network. All but `nameservers` is fixed at a node's creation. */
  network: strictObject({
    ...lanSettings,
    /** The bridge that the VMs attach to. */
    bridge: identifier.default("vmbr0"),
    /** The VLAN that Proxmox tags the VMs' traffic with. */
    vlan: vlan.optional(),
  }),
  /**
   * Delivers each first config as a cloud-init snippet, so that no VM waits in maintenance mode. It needs SSH
   * to the hosts, and leaves the cluster's keys on them. Fixed at a node's creation.
   */
  snippets: strictObject({
    /** A datastore that allows the content type `snippets`. */
    datastore: identifier.default("local"),
    /** A user of the hosts' operating system. */
    sshUser: text.default("root"),
    /** That user's key; by default the SSH agent is used. */
    sshPrivateKey: input(text).optional(),
  }).optional(),
  /** The Proxmox CSI driver. With it, a VM's `diskGb` and `dataDisks` are fixed at its creation. */
  csi: csiSchema.optional(),
  /** Groups of similar nodes, keyed by name. */
  pools: poolsOf(
    vmSettings,
    {
      /** The node's static address. Fixed at its creation. */
      address,
      /** The MAC address of the VM's first card; by default Proxmox chooses one. Fixed at the node's creation. */
      mac: macAddress.optional(),
      /** The VM's id; by default the next free one. Fixed at the node's creation. */
      vmId: integer(100, 999_999_999).optional(),
    },
    {
      ...osSetting,
      /** The network of the pool's `vlan`, which your router must join to `proxmox.network`. Fixed at a node's creation. */
      network: strictObject({
        /** The network that the pool's nodes are on. */
        cidr,
        /** That network's router. */
        gateway: address,
      }).optional(),
    },
  ),
});

export type ProxmoxSettings = z.output<typeof proxmoxSchema>;
