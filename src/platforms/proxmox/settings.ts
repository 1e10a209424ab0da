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
  /**
   * The Proxmox host that runs the VM. Required on the pool or the node. The stack never moves a VM. After you migrate
   * one in Proxmox, run `pulumi refresh` and set the new host here.
   */
  host: identifier.optional(),
  /** The number of CPU cores. A change drains a Talos node and restarts its VM. You restart an Ubuntu VM yourself. */
  cores: integer(1, 1024).default(2),
  /** The CPU type. Talos needs x86-64-v2 or later. `host` is the fastest, but makes it harder to migrate the VM. */
  cpuType: identifier.default("x86-64-v2-AES"),
  /** The memory in GiB. A change drains a Talos node and restarts its VM. You restart an Ubuntu VM yourself. */
  memoryGb: amount(1, 262_144).default(4),
  /**
   * The size of the system disk in GiB. You can increase it later, unless `proxmox.csi` is set. Talos uses the added
   * space after its next boot.
   */
  diskGb: integer(10).default(40),
  /**
   * The datastore for the VM's disks. The default is `proxmox.datastore`. It cannot change after the node is created.
   */
  datastore: identifier.optional(),
  /**
   * Additional blank disks, keyed by name. The name becomes the disk's serial number. If you remove an entry, Proxmox
   * keeps the disk as an unused disk.
   */
  dataDisks: mapOf(
    stringMatching(/^[a-z0-9][a-z0-9-]{0,19}$/, "a name of at most 20 lower-case letters, digits and hyphens"),
    strictObject({
      /** The disk's size in GiB. You can increase it later, unless `proxmox.csi` is set. */
      sizeGb: integer(1),
      /** The datastore for this disk. The default is the VM's datastore. */
      datastore: identifier.optional(),
      /**
       * The disk's SCSI slot, from 1 to 30. By default the slot is computed from the disk's name. Set it if two disks
       * get the same slot.
       */
      slot: integer(1, 30).optional(),
      /** Makes Talos format the disk with XFS and mount it at `/var/mnt/NAME`. */
      mount: flag.optional(),
    }),
  ).default({}),
  /**
   * The VLAN tag of the VM's first network card. The default is `proxmox.network.vlan`. It cannot change after the node
   * is created.
   */
  vlan: vlan.optional(),
  /**
   * Additional network cards, keyed by name. They become eth1, eth2 and so on, in the alphabetical order of their
   * names. After the node is created, only a card's `address` can change.
   */
  extraNics: mapOf(
    name,
    strictObject({
      /** The bridge that the card attaches to. Required on the pool or the node. */
      bridge: identifier.optional(),
      /** The VLAN tag that Proxmox gives the card's traffic. */
      vlan: vlan.optional(),
      /** The card's MTU. The bridge must allow this size. */
      mtu: integer(576, 65_520).optional(),
      /** The card's MAC address. By default Proxmox chooses one. */
      mac: macAddress.optional(),
      /**
       * The card's static address with its prefix length, such as `10.30.0.21/24`. By default the card has no address.
       * You can change it later.
       */
      address: stringMatching(
        (value) => isCidr(value) && isHostOf(value, value.replace(/\/.*/, "")),
        "a host address with its prefix length, such as 10.30.0.21/24",
      ).optional(),
    }),
  ).default({}),
  /** The PCI devices to pass through to the VM, such as a GPU. Give the names of their Proxmox resource mappings. */
  pciMappings: listOf(identifier).default([]),
  /** Additional Proxmox tags. Every VM is also tagged with the cluster's name, and with `talos` or `ubuntu`. */
  tags: listOf(tag).default([]),
};

export const csiSchema = strictObject({
  ...chartSettings("0.5.9", "oci://ghcr.io/sergelogvinov/charts"),
  /** A Proxmox API token for the driver, as `user@realm!name=secret`. */
  apiToken: input(text),
  /** The datastores that can hold volumes. Each one gets a storage class named `proxmox-NAME`. */
  datastores: listOf(identifier).refine((list) => list.length > 0, "a list of at least one datastore"),
});

export const proxmoxSchema = strictObject({
  /** The URL of the Proxmox API. The default is the environment variable `PROXMOX_VE_ENDPOINT`. */
  endpoint: input(url).optional(),
  /**
   * A Proxmox API token, as `user@realm!name=secret`. The default is the environment variable `PROXMOX_VE_API_TOKEN`.
   */
  apiToken: input(text).optional(),
  /**
   * Skips the verification of the API's TLS certificate, so that a self-signed one is accepted. The default is the
   * environment variable `PROXMOX_VE_INSECURE`.
   */
  insecure: flag.optional(),
  /** The datastore for the VMs' disks. */
  datastore: identifier.default("local-lvm"),
  /** The URL of the qcow2 image for pools with `os: ubuntu`. A change affects only new VMs. */
  ubuntuImage: url.default(
    "https://cloud-images.ubuntu.com/releases/noble/release/ubuntu-24.04-server-cloudimg-amd64.img",
  ),
  /** The datastore to which each host downloads the VMs' images. It must allow the content type `import`. */
  imageDatastore: identifier.default("local"),
  /** The network that the VMs are on. `cidr`, `gateway`, `bridge` and `vlan` cannot change for a VM that exists. */
  network: strictObject({
    ...lanSettings,
    /** The bridge that the VMs attach to. */
    bridge: identifier.default("vmbr0"),
    /** The VLAN tag that Proxmox gives the VMs' traffic. */
    vlan: vlan.optional(),
  }),
  /**
   * Gives each new VM its machine config as a cloud-init snippet, so that the VM never waits in maintenance mode. This
   * needs SSH access to the Proxmox hosts. The snippets stay on the hosts and contain the cluster's keys. You cannot
   * turn this on or off for a VM that exists.
   */
  snippets: strictObject({
    /** The datastore for the snippets. It must allow the content type `snippets`. */
    datastore: identifier.default("local"),
    /** The Linux user that logs in to the Proxmox hosts over SSH. */
    sshUser: text.default("root"),
    /** The private key of `sshUser`. By default the SSH agent is used. */
    sshPrivateKey: input(text).optional(),
  }).optional(),
  /**
   * Installs the Proxmox CSI driver. While this is set, you cannot change `diskGb` or `dataDisks` of a VM that exists.
   */
  csi: csiSchema.optional(),
  /** Groups of similar nodes, keyed by name. */
  pools: poolsOf(
    vmSettings,
    {
      /** The node's static IP address. It cannot change after the node is created. */
      address,
      /**
       * The MAC address of the VM's first network card. By default Proxmox chooses one. It cannot change after the node
       * is created.
       */
      mac: macAddress.optional(),
      /** The VM's ID in Proxmox. The default is the next free ID. It cannot change after the node is created. */
      vmId: integer(100, 999_999_999).optional(),
    },
    {
      ...osSetting,
      /**
       * The pool's own network, for a pool on a separate `vlan`. Your router must route between this network and
       * `proxmox.network`. It cannot change for a VM that exists.
       */
      network: strictObject({
        /** The address range of the pool's network. */
        cidr,
        /** The address of the router in the pool's network. */
        gateway: address,
      }).optional(),
    },
  ),
});

export type ProxmoxSettings = z.output<typeof proxmoxSchema>;
