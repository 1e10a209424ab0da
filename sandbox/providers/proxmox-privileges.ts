/** What Proxmox asks of a token, after API2/Qemu.pm in qemu-server and API2/Storage in pve-storage. */
import { readFileSync } from "node:fs";
import { at, type Data, refuse } from "../data.ts";
import type { World } from "../world/world.ts";

const README = readFileSync(new URL("README.md", import.meta.resolve("talos-anywhere/package.json")), "utf8");

/** The simulated token has exactly the role that the README has users make. */
const GRANTED = new Set(
  /pveum role add Talos --privs "([^"]+)"/.exec(README)?.[1]?.match(/[\w.]+/g) ?? refuse("README.md makes no role."),
);

/** By the provider's input that sets the option. */
const FOR_VM_INPUT: Record<string, string[]> = {
  agent: ["VM.Config.Options"],
  bios: ["VM.Config.Options"],
  bootOrders: ["VM.Config.Disk"],
  cdrom: ["VM.Config.CDROM"],
  cpu: ["VM.Config.CPU"],
  disks: ["VM.Config.Disk", "Datastore.AllocateSpace"],
  efiDisk: ["VM.Config.Disk", "Datastore.AllocateSpace"],
  hostpcis: ["VM.Config.HWType", "Mapping.Use"],
  initialization: ["VM.Config.Cloudinit", "VM.Config.CDROM"],
  machine: ["VM.Config.HWType"],
  memory: ["VM.Config.Memory"],
  name: ["VM.Config.Options"],
  networkDevices: ["VM.Config.Network", "SDN.Use"],
  operatingSystem: ["VM.Config.Options"],
  scsiHardware: ["VM.Config.HWType"],
  serialDevices: ["VM.Config.HWType"],
  startup: ["VM.Config.Options", "Sys.Modify"],
  tags: ["VM.Config.Options"],
};

/** The provider takes an empty `fileId` for `cdrom`, which is the host's own drive. */
export const hasHostDrive = (vm: Data): boolean => ["", "cdrom"].includes(at(vm, "cdrom.fileId") ?? "none");

/** To set these inputs of a VM. Changing a drive takes the privilege for the old one too. */
export const privilegesToSet = (keys: string[], ...versions: Data[]): string[] => [
  ...keys.flatMap((key) => FOR_VM_INPUT[key] ?? []),
  ...(keys.includes("cdrom") && versions.some(hasHostDrive) ? ["Sys.Console"] : []),
];

/** The request goes through all the same, as it does for a user whose token may do more. */
export function checkPrivileges(world: World, request: string, needed: string[]): void {
  const missing = [...new Set(needed)].filter((privilege) => !GRANTED.has(privilege));
  if (missing.length > 0)
    world.violations.push(`${request} needs ${missing.join(", ")}, which the README's token lacks`);
}
