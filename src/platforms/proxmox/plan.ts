import type { ValidationIssue } from "../../model/issues.ts";
import type { NodeSpec } from "../../model/machine.ts";
import { digest } from "../../protocol/digest.ts";
import { extensionsOf, GUEST_AGENT } from "../../talos/image.ts";
import { groupBy, unique } from "../../util/data.ts";
import { lanIssues, lanPatches, lanSite, staticAddressPatch } from "../lan.ts";
import type { Planner } from "../plan.ts";
import { resolveNodes } from "../pools.ts";
import { storageClassOf, topologyLabels } from "./charts.ts";
import { type ProxmoxSettings, vmSettings } from "./settings.ts";

export interface Disk {
  slot: number;
  sizeGb: number;
  datastore: string;
  serial: string;
}

export interface PlannedVm {
  spec: NodeSpec;
  address: string;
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

/** A slot that follows from the name alone, so that adding or removing a disk never moves another. */
const slotFor = (name: string): number => 1 + (parseInt(digest(name, 8), 16) % 30);

function clashes(vms: PlannedVm[]): ValidationIssue[] {
  const ids = groupBy(
    vms.filter(({ vmId }) => vmId),
    ({ vmId }) => vmId,
  );
  const sameId = [...ids.values()].flatMap(([first, ...rest]) =>
    rest.map(({ spec, vmId }) => ({
      path: `${spec.path}.vmId`,
      message: `is ${vmId}, as is that of ${first?.spec.name}. Use a free id.`,
    })),
  );
  const sameSlot = vms.flatMap(({ spec, dataDisks }) =>
    [...groupBy(dataDisks, ({ slot }) => slot).values()]
      .filter((sharing) => sharing.length > 1)
      .map((sharing) => ({
        path: `${spec.path}.dataDisks`,
        message: `has ${sharing.map(({ serial }) => serial).join(" and ")} in slot ${sharing[0]?.slot}. Give the newer disk a free \`slot\`.`,
      })),
  );
  return [...sameId, ...sameSlot];
}

export const planProxmox: Planner<ProxmoxSettings, PlannedVm> = (proxmox, cluster, issues) => {
  const { network } = proxmox;
  const site = lanSite("proxmox", network);
  const nodes = resolveNodes("proxmox", proxmox.pools, vmSettings, issues).map(({ spec, settings }): PlannedVm => {
    const { address, host = "", vmId, cores, cpuType, memoryGb, datastore = proxmox.datastore } = settings;
    if (!host)
      issues.push({
        path: `${spec.path}.host`,
        message: "is missing. Name the Proxmox host, on the node or its pool.",
        missing: true,
      });
    const dataDisks = Object.entries(settings.dataDisks).map(([name, disk]): Disk => ({
      slot: disk.slot ?? slotFor(name),
      sizeGb: disk.sizeGb,
      datastore: disk.datastore ?? datastore,
      serial: name,
    }));

    const pciMappings = unique(settings.pciMappings);
    const hasAgent = extensionsOf(cluster, spec).includes(GUEST_AGENT);
    const devices = [...pciMappings.map((mapping) => `PCI ${mapping}`), ...(hasAgent ? ["guest agent"] : [])];
    const topology = proxmox.csi ? topologyLabels(cluster.clusterName, host) : {};
    for (const [key, value] of Object.entries(topology).filter(
      ([key, value]) => (spec.labels[key] ?? value) !== value,
    )) {
      issues.push({
        path: `${spec.path}.labels`,
        message: `sets ${key} to ${spec.labels[key]}, but the CSI driver needs ${value}. Remove it.`,
      });
    }
    const id = vmId ?? "VMID";
    return {
      spec: {
        ...spec,
        site,
        link: "eth0",
        labels: { ...spec.labels, ...topology },
        imagePlatform: "nocloud",
        uefi: true,
        // The nocloud image turns predictable interface names off.
        platformPatches: [
          ...lanPatches(spec, network),
          staticAddressPatch(spec, { interface: "eth0" }, address, network, cluster.vip),
        ],
        fixed: { address },
        hardware: {
          summary: [`${cores} cores of ${cpuType}`, `${memoryGb} GiB`, ...devices].join(", "),
          restart: `on ${host}, qm shutdown ${id} && qm start ${id}`,
        },
      },
      ...{ address, host, vmId, cores, cpuType, datastore, diskGb: settings.diskGb, dataDisks, pciMappings, hasAgent },
      memoryMb: Math.round(memoryGb * 1024),
      // Proxmox sorts tags, and would otherwise report a change after each refresh.
      tags: unique(["talos", cluster.clusterName, ...settings.tags]).sort(),
    };
  });
  issues.push(...clashes(nodes), ...lanIssues("proxmox", network, nodes));
  return { nodes, site, storageClasses: proxmox.csi?.datastores.map(storageClassOf) };
};
