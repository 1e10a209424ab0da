import type { ValidationIssue } from "../../model/issues.ts";
import type { NodeSpec } from "../../model/machine.ts";
import { planInstallDisk } from "../../settings/install-disk.ts";
import type { TalosSettings } from "../../settings/talos.ts";
import { GUEST_AGENT } from "../../talos/image.ts";
import { mentions } from "../../talos/patches/mentions.ts";
import { unique } from "../../util/data.ts";
import { lanIssues, lanPatches, lanSite, sharesVip, staticAddressPatch } from "../lan.ts";
import type { Planner } from "../plan.ts";
import { resolveNodes } from "../pools.ts";
import { machineSettings, type MetalSettings } from "./settings.ts";

export interface PlannedMachine {
  spec: NodeSpec;
  address: string;
  maintenanceAddress?: string;
}

/** A `metal` machine may be a VM that has the agent's device, so the extension stays. */
function agentWarnings(cluster: TalosSettings, nodes: PlannedMachine[]): string[] {
  const unasked = nodes.filter(({ spec }) => !spec.extensions.includes(GUEST_AGENT));
  if (!cluster.extensions.includes(GUEST_AGENT) || unasked.length === 0) return [];
  const pools = unique(unasked.map(({ spec }) => `metal.pools.${spec.pool}`)).join(", ");
  return [
    `extensions has ${GUEST_AGENT}, so ${pools} gets it too. A machine without the agent's device never finishes booting, and reboots every 70 minutes. Move the extension to the pools whose machines are QEMU VMs with the agent turned on.`,
  ];
}

export const planMetal: Planner<MetalSettings, PlannedMachine> = ({ network, pools }, cluster, issues) => {
  const site = network && lanSite("metal", network);
  const nodes = resolveNodes("metal", pools, machineSettings, issues).map(({ spec, settings }): PlannedMachine => {
    const { address, maintenanceAddress, mac, overlay, secureBoot } = settings;
    const issue = (key: string, message: string, missing = false): number =>
      issues.push({ path: `${spec.path}.${key}`, message, missing } satisfies ValidationIssue);

    // A node's own choice of disk or link overrides its pool's, also where the two use different keys.
    const own = pools[spec.pool]?.nodes[spec.name];
    const installDisk = own?.installDiskSelector ? own.installDisk : settings.installDisk;
    const installDiskSelector = own?.installDisk ? own.installDiskSelector : settings.installDiskSelector;
    const disk = planInstallDisk({ installDisk, installDiskSelector }, spec.path, issues);
    if (mac && own?.interface) issue("mac", `is ${mac}, and interface is set too. Keep one.`);
    if (secureBoot && overlay)
      issue("secureBoot", "is true, but the Image Factory has no Secure Boot image with an overlay. Keep one.");

    const link = mac
      ? { deviceSelector: { hardwareAddr: mac } }
      : settings.interface && { interface: settings.interface };
    if (link && !network)
      issues.push({
        path: "metal.network",
        message: "is missing. A static address needs its cidr and gateway.",
        missing: true,
      });
    if (
      !link &&
      sharesVip(spec, network, cluster.vip) &&
      !mentions([...spec.patches, ...cluster.loadedPatches.controlplane], cluster.vip)
    ) {
      issue(
        "interface",
        `is missing, so there is no link to put the vip ${cluster.vip} on. Set interface or mac, or add the VIP in a patch.`,
        true,
      );
    }

    const platformPatches = [
      disk.patch,
      ...(network ? lanPatches(spec, network) : []),
      ...(network && link ? [staticAddressPatch(spec, link, address, network, cluster.vip)] : []),
    ];
    const fixed = {
      installDisk: disk.fixed,
      secureBoot: String(secureBoot),
      ...(link && { address }),
    };
    return {
      spec: {
        ...spec,
        site,
        link: mac ? undefined : settings.interface,
        overlay,
        secureBoot,
        platformPatches,
        fixed,
        resetOnRemoval: true,
      },
      address,
      maintenanceAddress,
    };
  });
  if (network) issues.push(...lanIssues("metal", network, nodes));
  return { nodes, site, warnings: agentWarnings(cluster, nodes) };
};
