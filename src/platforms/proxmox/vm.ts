/** A planned VM as the Proxmox provider's arguments, and which of them can never change. */
import { isDeepStrictEqual } from "node:util";
import type { types, VmLegacyArgs } from "@muhlba91/pulumi-proxmoxve";
import type { Input } from "@pulumi/pulumi";
import { restartNotice } from "../../model/hardware.ts";
import { changedValues, NODE_REMEDY, type ValidationIssue } from "../../model/issues.ts";
import type { Data } from "../../util/data.ts";
import { withPrefix } from "../lan.ts";
import type { Nic } from "./devices.ts";
import type { Disk, PlannedVm } from "./plan.ts";
import type { ProxmoxSettings } from "./settings.ts";

const DISK_OPTIONS = { iothread: true, discard: "on" };

/**
 * Pulumi's Terraform bridge gives each disk a `speed` of zeros. Proxmox does not store it, so every `up` would update
 * the VM. `ignored` uses `ignoreChanges`, if the engine supports that for a disk that is being added. `emptied` passes
 * an empty list instead, which also works but makes the bridge warn about the type.
 */
export type SpeedDefault = "ignored" | "emptied";

export function dataDiskArgs({ slot, sizeGb, datastore, serial }: Disk, speed: SpeedDefault): types.input.VmLegacyDisk {
  const disk = { interface: `scsi${slot}`, datastoreId: datastore, size: sizeGb, serial, ...DISK_OPTIONS };
  return speed === "emptied" ? { ...disk, speed: [] as types.input.VmLegacyDiskSpeed } : disk;
}

/** Proxmox answers with upper-case MAC addresses. */
const cardArgs = ({ bridge, vlan, mtu, mac }: Omit<Nic, "name">): types.input.VmLegacyNetworkDevice => ({
  bridge,
  vlanId: vlan,
  mtu,
  macAddress: mac?.toUpperCase(),
});

/** What a VM takes from other resources. */
interface Parts {
  image: string;
  dataDisks: Input<types.input.VmLegacyDisk>[];
  snippet?: Input<string>;
  /** Only for Ubuntu. */
  userAccount?: { username: string; keys: Input<string>[] };
}

export function vmArgs(vm: PlannedVm, parts: Parts): VmLegacyArgs {
  const { network } = vm;
  const { image, dataDisks, snippet, userAccount } = parts;
  return {
    name: vm.spec.name,
    nodeName: vm.host,
    vmId: vm.vmId,
    tags: vm.tags,
    machine: "q35",
    bios: "ovmf",
    efiDisk: { datastoreId: vm.datastore, type: "4m" },
    operatingSystem: { type: "l26" },
    cpu: { cores: vm.cores, type: vm.cpuType },
    memory: { dedicated: vm.memoryMb },
    scsiHardware: "virtio-scsi-single",
    disks: [
      { interface: "scsi0", datastoreId: vm.datastore, size: vm.diskGb, importFrom: image, ...DISK_OPTIONS },
      ...dataDisks,
    ],
    // By default the provider attaches the host's own drive, which takes the privilege Sys.Console.
    cdrom: { fileId: "none" },
    bootOrders: ["scsi0"],
    networkDevices: [{ bridge: network.bridge, vlan: network.vlan, mac: vm.mac }, ...vm.extraNics].map(cardArgs),
    hostpcis: vm.pciMappings.map((mapping, at) => ({ device: `hostpci${at}`, mapping, pcie: true, rombar: true })),
    serialDevices: [{ device: "socket" }],
    initialization: {
      datastoreId: vm.datastore,
      ipConfigs: [{ ipv4: { address: withPrefix(vm.address, network), gateway: network.gateway } }],
      dns: network.nameservers.length > 0 ? { servers: network.nameservers } : undefined,
      userDataFileId: snippet,
      userAccount,
    },
    // An enabled agent that does not run stalls every operation, and Talos' agent may start only once Talos is configured.
    agent: { enabled: vm.hasAgent, waitForIp: { disabled: true } },
    stopOnDestroy: true,
    rebootAfterUpdate: false,
  };
}

/** A change to one of these would replace the VM, stop it or cut it off, or take more than the README's privileges. */
const FIXED_INPUTS = ["nodeName", "vmId", "initialization", "efiDisk", "networkDevices", "cdrom"];

/**
 * The bridge takes no wildcard, so each disk is named. `importFrom` is not ignored: the provider never imports twice,
 * and CLI 3.125 would hand a replacement the old value of a nested path.
 */
export function ignoredVmInputs({ dataDisks }: PlannedVm, { csi }: ProxmoxSettings, speed: SpeedDefault): string[] {
  // The CSI driver attaches volumes as further disks, which the provider would detach.
  if (csi) return [...FIXED_INPUTS, "disks"];
  const ofDataDisks = speed === "ignored" ? dataDisks.map((_, at) => `disks[${at + 1}].speed`) : [];
  return [...FIXED_INPUTS, "disks[0].datastoreId", "disks[0].speed", ...ofDataDisks];
}

export interface CreatedVm {
  nodeName: string;
  vmId: number;
  cpu?: types.output.VmLegacyCpu;
  memory?: types.output.VmLegacyMemory;
  hostpcis?: types.output.VmLegacyHostpci[];
  disks?: types.output.VmLegacyDisk[];
  networkDevices?: types.output.VmLegacyNetworkDevice[];
  initialization?: types.output.VmLegacyInitialization;
}

const sizes = (disks: { serial?: string; size?: number }[]): Data =>
  Object.fromEntries(disks.map(({ serial = "", size }) => [serial, size]));

const describeCard = ({ bridge, vlan, mtu, mac }: Omit<Nic, "name">): string =>
  [bridge, vlan && `VLAN ${vlan}`, mtu && `MTU ${mtu}`, mac?.toLowerCase()].filter(Boolean).join(", ");

/** The paths of the compared settings that are not a node's own. */
const SHARED_SETTINGS: Record<string, string> = {
  snippets: "proxmox.snippets",
  gateway: "proxmox.network.gateway",
  bridge: "proxmox.network.bridge",
  vlan: "proxmox.network.vlan",
};

/** Compares a VM as it exists with its settings. */
export function vmIssues(vm: PlannedVm, settings: ProxmoxSettings, created: CreatedVm): ValidationIssue[] {
  const [{ snippets, csi }, { network }] = [settings, vm];
  const [device, ...others] = created.networkDevices ?? [];
  const ipv4 = created.initialization?.ipConfigs?.[0]?.ipv4;
  const actual = {
    os: created.initialization?.userAccount?.username ? "ubuntu" : "talos",
    host: created.nodeName,
    vmId: created.vmId,
    address: ipv4?.address,
    datastore: created.disks?.find((disk) => disk.interface === "scsi0")?.datastoreId,
    gateway: ipv4?.gateway,
    bridge: device?.bridge,
    vlan: device?.vlanId || undefined,
    // A card that someone has added in Proxmox is left alone.
    extraNics: others
      .slice(0, vm.extraNics.length)
      .map(({ bridge, vlanId, mtu, macAddress }, at) =>
        describeCard({ bridge: bridge ?? "", vlan: vlanId, mtu, mac: vm.extraNics[at]?.mac && macAddress }),
      ),
    snippets: Boolean(created.initialization?.userDataFileId),
    diskGb: created.disks?.find((disk) => disk.interface === "scsi0")?.size,
    // The driver's volumes have no serial number.
    dataDisks: sizes((created.disks ?? []).filter(({ serial }) => serial)),
  };
  const desired = {
    os: vm.os,
    host: vm.host,
    vmId: vm.vmId ?? created.vmId,
    address: withPrefix(vm.address, network),
    datastore: vm.datastore,
    gateway: network.gateway,
    bridge: network.bridge,
    vlan: network.vlan,
    extraNics: vm.extraNics.map(describeCard),
    snippets: snippets !== undefined && vm.os === "talos",
    ...(csi && {
      diskGb: vm.diskGb,
      dataDisks: sizes(vm.dataDisks.map(({ serial, sizeGb }) => ({ serial, size: sizeGb }))),
    }),
  };
  const isOwn = (key: string): boolean =>
    (key === "vlan" || key === "gateway") && network[key] !== settings.network[key];
  const pathOf = (key: string): string => (isOwn(key) ? undefined : SHARED_SETTINGS[key]) ?? `${vm.spec.path}.${key}`;
  const remedy = `${NODE_REMEDY} If you have changed the VM in Proxmox, run \`pulumi refresh\`.`;
  return changedValues(actual, desired, pathOf, remedy);
}

/** The rollout restarts only Talos nodes, so for an Ubuntu VM with new hardware this tells the operator to. */
export function pendingHardware(
  { spec, cores, cpuType, memoryMb, pciMappings }: PlannedVm,
  created?: CreatedVm,
): string[] {
  const { cpu, memory, hostpcis = [], vmId } = created ?? {};
  const actual = [cpu?.cores, cpu?.type, memory?.dedicated, hostpcis.map(({ mapping }) => mapping)];
  const isSame = isDeepStrictEqual(actual, [cores, cpuType, memoryMb, pciMappings]);
  return cpu && spec.hardware && !isSame ? [restartNotice(spec.name, spec.hardware, String(vmId))] : [];
}
