/** Compares the Proxmox settings with what is deployed. */
import type { Deployed } from "../../model/deployed.ts";
import type { ValidationIssue } from "../../model/issues.ts";
import { valueAt } from "../../util/data.ts";
import type { PlannedVm } from "./plan.ts";
import type { ProxmoxSettings } from "./settings.ts";
import type { CreatedVm } from "./vm.ts";

/** Lists the settings whose change goes ahead although Proxmox cannot show that it is safe. */
export const ALLOW_VARIABLE = "TALOS_ANYWHERE_ALLOW";

const override = (path: string): string => `To go ahead anyway, set ${ALLOW_VARIABLE}=${path} for one \`up\`.`;

export interface ListedVm {
  vmId: number;
  name: string;
  nodeName: string;
  tags?: string[];
}

export const deployedVms = (deployed: Deployed): ListedVm[] =>
  [...deployed.all<ListedVm>("proxmoxve:VmLegacy")].filter(([name, vm]) => vm.name === name).map(([, vm]) => vm);

/**
 * The provider finds a VM by its id alone, and every Proxmox counts from 100. No function of the provider identifies a
 * Proxmox cluster, so it is known by our VMs: their ids, their names and the cluster's tag. `listed` is undefined if it
 * did not answer. Where the endpoint is not known to have changed, only proof of another Proxmox is refused.
 */
export function endpointIssues(
  ours: ListedVm[],
  listed: ListedVm[] | undefined,
  clusterName: string,
  hasChanged: boolean,
): ValidationIssue[] {
  const path = "proxmox.endpoint";
  const withOurIds = (listed ?? []).filter(({ vmId }) => ours.some((vm) => vm.vmId === vmId));
  const strangers = withOurIds.filter(
    ({ vmId, name, tags }) => !tags?.includes(clusterName) || !ours.some((vm) => vm.vmId === vmId && vm.name === name),
  );
  const hasOurs = withOurIds.length > strangers.length;
  if (hasChanged ? hasOurs && strangers.length === 0 : hasOurs || strangers.length === 0) return [];
  const [stranger] = strangers;
  const problem = stranger
    ? `leads to a Proxmox where VM ${stranger.vmId} is ${stranger.name}, which is not this cluster's`
    : listed
      ? "leads to a Proxmox that has none of this cluster's VMs"
      : "has changed, and the Proxmox there does not list its VMs";
  const remedy =
    "Use an address of the Proxmox cluster that runs this cluster's VMs. A stack cannot move to another Proxmox cluster.";
  return [{ path, message: `${problem}. ${remedy} ${override(path)}` }];
}

/** The datastores of a CSI driver that is installed. */
export function driverDatastores(deployed: Deployed): string[] {
  const classes = valueAt(deployed.release("proxmox-csi"), ["values", "storageClass"]) as
    { storage: string }[] | undefined;
  return classes?.map(({ storage }) => storage) ?? [];
}

const driverIssue = (problem: string, remedy: string): ValidationIssue => ({
  path: "proxmox.csi",
  message: `is not set, but ${problem}. Without the setting, an \`up\` detaches every disk that is not in dataDisks. ${remedy} ${override("proxmox.csi")}`,
});

/** `files` are the ids of the disk images on the driver's datastores, or undefined if no host has listed them. */
export function volumeIssues(files: string[] | undefined): ValidationIssue[] {
  if (!files) return [driverIssue("Proxmox does not list the driver's volumes", "Restore the setting.")];
  const volumes = files.filter((id) => /vm-\d+-pvc-/.test(id));
  const remedy = "Restore the setting, or delete the PersistentVolumes first.";
  return volumes.length > 0 ? [driverIssue(`the driver's volumes exist, such as ${volumes[0]}`, remedy)] : [];
}

/** A refresh records the disks that others have attached. Each data disk of ours has a serial number. */
export function attachedDiskIssues(deployed: Deployed, vms: PlannedVm[]): ValidationIssue[] {
  const created = deployed.all<CreatedVm>("proxmoxve:VmLegacy");
  return vms.flatMap(({ spec }) => {
    const others = created.get(spec.name)?.disks?.filter((disk) => disk.interface !== "scsi0" && !disk.serial) ?? [];
    const problem = `${spec.name} has a disk on ${others.map((disk) => disk.interface).join(", ")} that the stack has not made`;
    return others.length > 0 ? [driverIssue(problem, "Set it, or detach the disk and run `pulumi refresh`.")] : [];
  });
}

export const diskKey = ({ serial, slot }: PlannedVm["dataDisks"][number]): string => `${serial} (scsi${slot})`;

/** The provider would give the new disk the removed one's volume. */
export function diskSwapIssues(deployed: Deployed, vms: PlannedVm[]): ValidationIssue[] {
  const commands = deployed.all<{ stdout?: string }>("command:Command");
  return vms.flatMap(({ spec, dataDisks }) => {
    const previous = JSON.parse(commands.get(`${spec.name}-disks`)?.stdout || "[]") as string[];
    const keys = dataDisks.map(diskKey);
    const [added, removed] = [
      keys.filter((key) => !previous.includes(key)),
      previous.filter((key) => !keys.includes(key)),
    ];
    const message = `adds ${added.join(", ")} and removes ${removed.join(", ")}. Do that in two \`up\`s: one that removes, and one that adds.`;
    return added.length > 0 && removed.length > 0 ? [{ path: `${spec.path}.dataDisks`, message }] : [];
  });
}

/** The settings that do not reach a VM that exists, and that `vmIssues` does not refuse. */
export function proxmoxWarnings(
  deployed: Deployed,
  { csi, snippets }: Pick<ProxmoxSettings, "csi" | "snippets">,
  vms: PlannedVm[],
): string[] {
  const created = deployed.all<CreatedVm>("proxmoxve:VmLegacy");
  return vms.flatMap(({ spec, dataDisks }) => {
    const { disks = [], initialization } = created.get(spec.name) ?? {};
    const [datastore] = initialization?.userDataFileId?.split(":") ?? [];
    const ofSnippet =
      snippets && datastore && datastore !== snippets.datastore
        ? `proxmox.snippets.datastore is ${snippets.datastore}, which only new VMs use. Existing VMs still need their snippets on ${datastore} to start, so keep those files.`
        : [];
    const ofDisks = (csi ? dataDisks : []).flatMap(({ serial, slot, datastore }) => {
      const disk = disks.find((one) => one.serial === serial);
      return disk && (disk.datastoreId !== datastore || disk.interface !== `scsi${slot}`)
        ? `${spec.path}.dataDisks.${serial} stays on ${disk.datastoreId} as ${disk.interface}: with proxmox.csi, a disk's datastore and slot are fixed.`
        : [];
    });
    return [ofSnippet, ofDisks].flat();
  });
}
