/** A VM's further network cards and its mounted disks: their checks, and what Talos must know of them. */
import { reporter, type ValidationIssue } from "../../model/issues.ts";
import type { NodeSpec } from "../../model/machine.ts";
import { volumeEncryption } from "../../talos/encryption.ts";
import type { Data } from "../../util/data.ts";
import { duplicates } from "../../util/duplicates.ts";
import { contains } from "../../util/network.ts";
import type { ProxmoxSettings } from "./settings.ts";

export interface Nic {
  name: string;
  bridge: string;
  vlan?: number;
  mtu?: number;
  mac?: string;
  address?: string;
}

interface Devices {
  spec: NodeSpec;
  network: ProxmoxSettings["network"];
  mac?: string;
  extraNics: Nic[];
  dataDisks: { mount?: boolean }[];
}

/** The nocloud image names links in the order of the VM's cards. Listing a link also ends Talos' default DHCP on it. */
export function nicPatches(extraNics: Nic[]): Data[] {
  const interfaces = extraNics.map(({ mtu, address }, at) => ({
    interface: `eth${at + 1}`,
    dhcp: false,
    mtu,
    addresses: address && [address],
  }));
  return interfaces.length > 0 ? [{ machine: { network: { interfaces } } }] : [];
}

/** Talos sees no serial number on a QEMU SCSI disk (siderolabs/talos#11348). Proxmox makes the slot the disk's LUN. */
export const volumePatch = (name: string, slot: number, encryption: string): Data => ({
  apiVersion: "v1alpha1",
  kind: "UserVolumeConfig",
  name,
  provisioning: {
    diskSelector: { match: `!system_disk && disk.symlinks.exists(link, link.endsWith("-scsi-0:0:0:${slot}"))` },
    minSize: "512MiB",
    grow: true,
  },
  encryption: volumeEncryption(encryption),
});

export function deviceIssues(vms: Devices[], { pools }: ProxmoxSettings): ValidationIssue[] {
  const issues: ValidationIssue[] = [];
  const cards = vms.flatMap(({ spec, network, mac, extraNics }) => [
    { path: spec.path, network, mac, bridge: network.bridge, ip: undefined },
    ...extraNics.map((nic) => ({
      ...nic,
      network,
      path: `${spec.path}.extraNics.${nic.name}`,
      ip: nic.address?.replace(/\/.*/, ""),
    })),
  ]);
  for (const { path, network, bridge, ip, mac } of cards) {
    const report = reporter(issues, path);
    if (!bridge) report("bridge", "is missing. Name the Proxmox bridge, on the node or its pool.", { missing: true });
    if (ip && contains(network.cidr, ip))
      report(
        "address",
        `is ${ip}, which is in the first card's network, ${network.cidr}. Give the card a network of its own.`,
      );
    if (mac && parseInt(mac.slice(0, 2), 16) % 2 === 1)
      report("mac", `is ${mac}, a multicast address. Use an address that starts with 02.`);
  }
  for (const [{ path, mac }, first] of duplicates(cards, ({ mac }) => mac))
    issues.push({
      path: `${path}.mac`,
      message: `is ${mac}, which ${first.path} also uses. Give each card its own MAC address, and set it on the node instead of the pool.`,
    });
  for (const [{ path, ip }, first] of duplicates(cards, ({ ip }) => ip))
    issues.push({
      path: `${path}.address`,
      message: `is ${ip}, which ${first.path} also uses. Give each card its own address, and set it on the node instead of the pool.`,
    });
  for (const { spec, extraNics, dataDisks } of vms.filter(({ spec }) => pools[spec.pool]?.os === "ubuntu"))
    if (extraNics.length > 0 || dataDisks.some(({ mount }) => mount))
      issues.push({
        path: `proxmox.pools.${spec.pool}.os`,
        message:
          "is ubuntu, but extraNics and mounted dataDisks work only on Talos. Remove extraNics and mount from this pool.",
      });
  return issues;
}
