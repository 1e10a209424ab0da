import { uniq } from "es-toolkit/array";
import { reporter } from "../../model/issues.ts";
import type { NodeSpec } from "../../model/machine.ts";
import { planInstallDisk } from "../../settings/install-disk.ts";
import type { TalosSettings } from "../../settings/talos-settings.ts";
import { GUEST_AGENT } from "../../talos/image.ts";
import { mentions } from "../../talos/patches/mentions.ts";
import { lanIssues, lanPatches, lanSite, nameserverPatches, sharesVip, staticAddressPatch } from "../lan.ts";
import type { Planner } from "../plan.ts";
import { resolveNodes } from "../pools.ts";
import { machineSettings, type MetalSettings } from "./settings.ts";

export interface PlannedMachine {
  spec: NodeSpec;
  address: string;
  maintenanceAddress?: string;
  nodeName?: string;
}

/** Only a warning, because a `metal` machine may be a VM that does have the guest agent's device. */
function agentWarnings(cluster: TalosSettings, nodes: PlannedMachine[]): string[] {
  const inheriting = nodes.filter(({ spec }) => !spec.extensions.includes(GUEST_AGENT));
  if (!cluster.extensions.includes(GUEST_AGENT) || inheriting.length === 0) return [];
  const pools = uniq(inheriting.map(({ spec }) => `metal.pools.${spec.pool}`)).join(", ");
  return [
    `extensions has ${GUEST_AGENT}, so ${pools} gets it too. A machine without the agent's device never finishes booting, and reboots every 70 minutes. Move the extension to the pools whose machines are QEMU VMs with the agent turned on.`,
  ];
}

export const planMetal: Planner<MetalSettings, PlannedMachine> = ({ network, pools }, cluster, issues) => {
  const site = network && lanSite("metal", network);
  const nodes = resolveNodes("metal", pools, machineSettings, issues).map(({ spec, settings }): PlannedMachine => {
    const { address, maintenanceAddress, mac, overlay, secureBoot, adopted, nodeName } = settings;
    const imagePlatform = settings.imagePlatform === "metal" ? undefined : settings.imagePlatform;
    const report = reporter(issues, spec.path);

    // A node's own choice of disk or link overrides its pool's, also where the two use different keys.
    const own = pools[spec.pool]?.nodes[spec.name];
    const installDisk = own?.installDiskSelector ? own.installDisk : settings.installDisk;
    const installDiskSelector = own?.installDisk ? own.installDiskSelector : settings.installDiskSelector;
    const disk = planInstallDisk({ installDisk, installDiskSelector }, spec.path, issues);
    if (nodeName && !adopted)
      report("nodeName", `is ${nodeName}, but the node is not adopted. Remove it: a new node is named after its key.`);
    if (mac && own?.interface) report("mac", `is ${mac}, and interface is set too. Keep one.`);
    if (secureBoot && overlay)
      report("secureBoot", "is true, but the Image Factory has no Secure Boot image with an overlay. Keep one.");

    const link = mac
      ? { deviceSelector: { hardwareAddr: mac } }
      : settings.interface && { interface: settings.interface };
    const noNetwork = "is missing. A static address needs the network's cidr and gateway. Set both.";
    if (link && !network) issues.push({ path: "metal.network", message: noNetwork, missing: true });
    const { vip, loadedPatches } = cluster;
    if (!link && sharesVip(spec, network, vip) && !mentions([...spec.patches, ...loadedPatches.controlplane], vip)) {
      const message = `is missing, so there is no link to put the vip ${vip} on. Set interface or mac, or add the VIP in a patch.`;
      report("interface", message, { missing: true });
    }

    const platformPatches = [
      disk.patch,
      // Pinning the subnet of an adopted node's kubelet and etcd would take a reboot.
      ...(network ? (adopted ? nameserverPatches(network) : lanPatches(spec, network)) : []),
      ...(network && link ? [staticAddressPatch(spec, link, address, network, cluster.vip)] : []),
    ];
    const fixed = { installDisk: disk.fixed, secureBoot: String(secureBoot), ...(link && { address }) };
    const linkName = mac ? undefined : settings.interface;
    const ofMetal = { site, link: linkName, overlay, secureBoot, platformPatches, fixed, resetOnRemoval: true };
    const ofAdopted = {
      ...(adopted && { adopted }),
      ...(nodeName && { namedByPlatform: true }),
      ...(imagePlatform && { imagePlatform }),
    };
    return { spec: { ...spec, ...ofMetal, ...ofAdopted }, address, maintenanceAddress, nodeName };
  });
  if (network) issues.push(...lanIssues("metal", network, nodes));
  return { nodes, site, warnings: agentWarnings(cluster, nodes) };
};
