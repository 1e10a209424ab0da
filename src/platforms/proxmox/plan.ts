import { uniq } from "es-toolkit/array";
import { reporter, type ValidationIssue } from "../../model/issues.ts";
import type { NodeSpec } from "../../model/machine.ts";
import { digest } from "../../protocol/digest.ts";
import { encryptionOf } from "../../talos/encryption.ts";
import { extensionsOf, GUEST_AGENT } from "../../talos/image.ts";
import { byName } from "../../util/data.ts";
import { duplicates } from "../../util/duplicates.ts";
import { lanIssues, lanPatches, lanSite, staticAddressPatch } from "../lan.ts";
import { byOs, checkUbuntuPool, type Os } from "../os.ts";
import type { Planner } from "../plan.ts";
import { resolveNodes } from "../pools.ts";
import { storageClassOf, topologyLabels } from "./charts.ts";
import { deviceIssues, type Nic, nicPatches, volumePatch } from "./devices.ts";
import { type ProxmoxSettings, vmSettings } from "./settings.ts";

export interface Disk {
  slot: number;
  sizeGb: number;
  datastore: string;
  serial: string;
  mount?: boolean;
}

export interface PlannedVm {
  spec: NodeSpec;
  os: Os;
  address: string;
  /** `proxmox.network`, with what the node or its pool overrides. */
  network: ProxmoxSettings["network"];
  mac?: string;
  extraNics: Nic[];
  host: string;
  vmId?: number;
  cores: number;
  cpuType: string;
  memoryMb: number;
  datastore: string;
  diskGb: number;
  dataDisks: Disk[];
  pciMappings: string[];
  tags: string[];
  hasAgent: boolean;
}

/** A SCSI slot that depends only on the disk's name, so that adding or removing a disk never moves another. */
const slotFor = (name: string): number => 1 + (parseInt(digest(name, 8), 16) % 30);

function duplicateIssues(vms: PlannedVm[]): ValidationIssue[] {
  const sameId = duplicates(vms, ({ vmId }) => vmId).map(([{ spec, vmId }, first]) => ({
    path: `${spec.path}.vmId`,
    message: `is ${vmId}, which ${first.spec.name} also uses. Use a free id.`,
  }));
  const sameSlot = vms.flatMap(({ spec, dataDisks }) =>
    [...Map.groupBy(dataDisks, ({ slot }) => slot).values()]
      .filter((sharing) => sharing.length > 1)
      .map((sharing) => ({
        path: `${spec.path}.dataDisks`,
        message: `has ${sharing.map(({ serial }) => serial).join(" and ")} in slot ${sharing[0]?.slot}. Give the newer disk a free \`slot\`.`,
      })),
  );
  return [...sameId, ...sameSlot];
}

export const planProxmox: Planner<ProxmoxSettings, PlannedVm> = (proxmox, cluster, issues) => {
  const site = lanSite("proxmox", proxmox.network);
  const nodes = resolveNodes("proxmox", proxmox.pools, vmSettings, issues).map(({ spec, settings }): PlannedVm => {
    const { address, host = "", vmId, cores, cpuType, memoryGb, datastore = proxmox.datastore } = settings;
    const report = reporter(issues, spec.path);
    const own = proxmox.pools[spec.pool]?.network;
    const network = { ...proxmox.network, ...own, vlan: settings.vlan ?? proxmox.network.vlan };
    issues.push(...lanIssues(own ? `proxmox.pools.${spec.pool}` : "proxmox", network, [{ spec, address }]));
    const extraNics = Object.entries(settings.extraNics)
      .map(([name, nic]): Nic => ({ ...nic, name, bridge: nic.bridge ?? "" }))
      .sort(byName);
    if (!host) report("host", "is missing. Name the Proxmox host, on the node or its pool.", { missing: true });
    const os = proxmox.pools[spec.pool]?.os ?? "talos";
    if (os === "ubuntu") checkUbuntuPool(spec, issues);
    const dataDisks = Object.entries(settings.dataDisks).map(([name, disk]): Disk => ({
      slot: disk.slot ?? slotFor(name),
      sizeGb: disk.sizeGb,
      datastore: disk.datastore ?? datastore,
      serial: name,
      mount: disk.mount,
    }));

    const pciMappings = uniq(settings.pciMappings);
    // Ubuntu's image has no agent.
    const hasAgent = os === "talos" && extensionsOf(cluster, spec).includes(GUEST_AGENT);
    const devices = [...pciMappings.map((mapping) => `PCI ${mapping}`), ...(hasAgent ? ["guest agent"] : [])];
    const topology = proxmox.csi && os === "talos" ? topologyLabels(cluster.clusterName, host) : {};
    for (const [key, value] of Object.entries(topology)) {
      const given = spec.labels[key] ?? value;
      if (given !== value) report("labels", `sets ${key} to ${given}, but the CSI driver needs ${value}. Remove it.`);
    }
    return {
      spec: {
        ...spec,
        // The router joins a pool's own network to the LAN, so it is no further site.
        site: own ? { ...lanSite(`proxmox.pools.${spec.pool}`, network), routedWith: site.cidr } : site,
        link: "eth0",
        labels: { ...spec.labels, ...topology },
        imagePlatform: "nocloud",
        uefi: true,
        // The nocloud image turns predictable interface names off.
        platformPatches: [
          ...lanPatches(spec, network),
          staticAddressPatch(spec, { interface: "eth0" }, address, network, cluster.vip),
          ...nicPatches(extraNics),
          ...dataDisks
            .filter(({ mount }) => mount)
            .map(({ serial, slot }) => volumePatch(serial, slot, encryptionOf(cluster, spec))),
        ],
        fixed: { address },
        dataDisks: dataDisks.length > 0 ? dataDisks.map(({ serial, slot }) => `${serial} on scsi${slot}`) : undefined,
        hardware: {
          summary: [`${cores} cores of ${cpuType}`, `${memoryGb} GiB`, ...devices].join(", "),
          restart: `ssh root@${host} 'qm shutdown VMID && qm start VMID'`,
        },
      },
      os,
      address,
      network,
      mac: settings.mac,
      extraNics,
      host,
      vmId,
      cores,
      cpuType,
      datastore,
      diskGb: settings.diskGb,
      dataDisks,
      pciMappings,
      hasAgent,
      memoryMb: Math.round(memoryGb * 1024),
      // Proxmox sorts tags, and would otherwise report a change after each refresh.
      tags: uniq([os, cluster.clusterName, ...settings.tags]).sort(),
    };
  });
  issues.push(...duplicateIssues(nodes), ...deviceIssues(nodes, proxmox), ...lanIssues("proxmox", proxmox.network, []));
  return { ...byOs(nodes), site, storageClasses: proxmox.csi?.datastores.map(storageClassOf) };
};
