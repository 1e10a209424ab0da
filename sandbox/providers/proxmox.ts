/** pulumi-proxmoxve 8, after bpg/terraform-provider-proxmox 0.111. */
import { randomBytes } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { at, type Data, isData, listAt, PartialFailure, refuse } from "../data.ts";
import { type Image, Machine } from "../world/machine.ts";
import type { World } from "../world/world.ts";
import { changedPaths, type Context, covers, type ProviderModel, type ResourceModel, UNKNOWN } from "./model.ts";
import { checkPrivileges, privilegesToSet } from "./proxmox-privileges.ts";

const NEEDS_REBOOT =
  "cpu memory initialization agent bios machine bootOrders efiDisk hostpcis serialDevices scsiHardware vga operatingSystem".split(
    " ",
  );
const FILE_IDS = ["type", "userDataFileId", "vendorDataFileId", "networkDataFileId", "metaDataFileId"].map(
  (key) => `initialization.${key}`,
);

const START_FAILED = "start failed: QEMU exited with code 1";

/** Files by host and volume id: an image, or a snippet's text. */
type Files = Map<string, Image | string>;

const UBUNTU: Image = { platform: "ubuntu", schematic: "", version: "24.04" };

const fileKey = (state: Data, volume: unknown): string => `${at(state, "nodeName")} ${String(volume)}`;

function reach(world: World): void {
  if (world.troubles.proxmoxUnreachable) refuse("failed to perform HTTP request: connect: no route to host");
}

/** In a preview, a disk may be unknown. */
const mapDisks = (vm: Data, convert: (disk: Data) => Data): unknown[] =>
  listAt<unknown>(vm, "disks").map((disk) => (isData(disk) ? convert(disk) : disk));

/** The bridge adds the Terraform schema's default blocks. An empty list in a block's place stands for no block. */
const withDefaults = (inputs: Data): Data => ({
  ...inputs,
  cdrom: { fileId: "", interface: "ide3", ...at<Data>(inputs, "cdrom") },
  disks: mapDisks(inputs, ({ speed = { read: 0, write: 0 }, ...disk }) => (isData(speed) ? { ...disk, speed } : disk)),
});

/** Proxmox keeps no limit of zero, so the state has no `speed`. A disk's volume is unknown until it exists. */
const storedDisks = (inputs: Data, state: Data, volumeOf: (disk: Data) => string): unknown[] =>
  mapDisks(inputs, (disk) => {
    const before = listAt(state, "disks").find((other) => other.interface === disk.interface);
    return { ...disk, speed: undefined, pathInDatastore: before ? before.pathInDatastore : volumeOf(disk) };
  });

const newVolume = (): string => `disk-${randomBytes(4).toString("hex")}`;

function downloadResource(world: World, files: Files): ResourceModel {
  return {
    replacedBy: ["url", "fileName", "nodeName", "datastoreId", "contentType", "checksum", "decompressionAlgorithm"],
    create: (inputs) => {
      reach(world);
      checkPrivileges(world, "downloading an image", ["Datastore.AllocateTemplate", "Sys.AccessNetwork"]);
      const [fileName = "", url = ""] = [at(inputs, "fileName"), at(inputs, "url")];
      if (inputs.contentType !== "import" || !/^[\w.+=-]+\.qcow2$/.test(fileName))
        refuse(`invalid filename or wrong extension: ${fileName}`);
      const [, factory = "", schematic = "", version = ""] =
        /^https:\/\/([^/]+)\/image\/(\w+)\/(v[^/]+)\/nocloud-amd64\.qcow2$/.exec(url) ?? [];
      const isUbuntu = /ubuntu.*\.(img|qcow2)$/.test(url);
      if (!isUbuntu && !world.serves(factory, schematic)) refuse(`error downloading ${url}: 404 Not Found`);
      const id = `${at(inputs, "datastoreId")}:import/${fileName}`;
      if (files.has(fileKey(inputs, id)) && !inputs.overwriteUnmanaged) refuse(`file ${id} already exists`);
      files.set(fileKey(inputs, id), isUbuntu ? UBUNTU : { platform: "nocloud", schematic, version });
      return { id };
    },
    // The provider takes any failure to list the datastore for a file that is gone.
    read: (id, state) => (world.troubles.proxmoxUnreachable || !files.has(fileKey(state, id)) ? "gone" : undefined),
    delete: (id, state) => {
      reach(world);
      checkPrivileges(world, "deleting an image", ["Datastore.Allocate"]);
      files.delete(fileKey(state, id));
    },
  };
}

function snippetResource(files: Files): ResourceModel {
  return {
    replacedBy: ["sourceRaw", "nodeName", "datastoreId", "contentType"],
    create: (inputs, { config }) => {
      if (!config.ssh) refuse("unable to authenticate user over SSH");
      const id = `${at(inputs, "datastoreId")}:snippets/${at(inputs, "sourceRaw.fileName")}`;
      files.set(fileKey(inputs, id), at(inputs, "sourceRaw.data") ?? "");
      return { id };
    },
    delete: (id, state) => files.delete(fileKey(state, id)),
  };
}

function vmResource(world: World, files: Files, listed: Map<string, Data>): ResourceModel {
  const vms = new Map<string, Machine>();
  const busyHosts = new Set<unknown>();
  const withMacs = (inputs: Data, state?: Data): Data[] =>
    listAt(inputs, "networkDevices").map((device, index) => ({
      vlanId: 0,
      mtu: 0,
      macAddress:
        at(state, `networkDevices.${index}.macAddress`) ??
        `BC:24:11${randomBytes(3).toString("hex").toUpperCase().replace(/../g, ":$&")}`,
      ...device,
    }));
  /** The snippet that a VM will boot with, until it has started once. */
  const neverStarted = new Map<Machine, string | undefined>();
  const start = async (machine: Machine): Promise<void> => {
    const snippet = neverStarted.get(machine);
    neverStarted.delete(machine);
    machine.powered = true;
    if (snippet) world.configure(machine, await world.validate(machine, snippet));
  };

  return {
    replacedBy: ["vmId", "nodeName", "disks[*].fileId", "clone", "efiDisk.type", "tpmState.version", ...FILE_IDS],
    deleteFirst: true,
    check: withDefaults,
    read: (id, state, inputs) => {
      reach(world);
      checkPrivileges(world, "reading a VM", ["VM.Audit", "Datastore.Audit"]);
      const disks = mapDisks(inputs, (disk) => ({ ...disk, speed: undefined }));
      return vms.has(id) ? { state, inputs: { ...inputs, disks } } : "gone";
    },
    kept: (state, inputs) => ({
      vmId: state.vmId,
      networkDevices: withMacs(inputs, state),
      disks: storedDisks(inputs, state, () => UNKNOWN),
    }),

    create: async (inputs) => {
      reach(world);
      const needed = ["VM.Allocate", "VM.PowerMgmt", ...privilegesToSet(Object.keys(inputs), inputs)];
      checkPrivileges(world, `creating ${at(inputs, "name")}`, needed);
      if (busyHosts.has(inputs.nodeName))
        refuse("can't lock file '/var/lock/pve-manager/pve-storage-local-lvm' - got timeout");
      busyHosts.add(inputs.nodeName);
      await setTimeout(5);
      busyHosts.delete(inputs.nodeName);

      let vmId = at<number>(inputs, "vmId") ?? 100;
      while (!inputs.vmId && vms.has(String(vmId))) vmId++;
      if (vms.has(String(vmId))) refuse(`VM ${vmId} already exists`);
      const volume = at(inputs, "disks.0.importFrom");
      const image = files.get(fileKey(inputs, volume));
      if (typeof image !== "object") return refuse(`volume '${volume}' does not exist`);
      if (/^(qemu64|kvm64)$/.test(at(inputs, "cpu.type") ?? "qemu64"))
        refuse("Talos halts: x86 microarchitecture level 2 or higher is required");
      if (at(inputs, "agent.enabled") && !at(inputs, "agent.waitForIp.disabled"))
        refuse("timeout while waiting for the QEMU agent");
      if (listAt(inputs, "hostpcis").some(({ id, pcie }) => id ?? (pcie && inputs.machine !== "q35")))
        refuse("only root can set a raw PCI id, and pcie needs q35");
      const snippetId = at(inputs, "initialization.userDataFileId");
      const snippet =
        snippetId && (files.get(fileKey(inputs, snippetId)) ?? refuse(`volume '${snippetId}' does not exist`));

      const address = at(inputs, "initialization.ipConfigs.0.ipv4.address")?.replace(/\/.*/, "") ?? "";
      const machine = new Machine(at(inputs, "name") ?? "", "proxmox", address, image === UBUNTU ? undefined : image);
      if (image === UBUNTU) {
        machine.system = "linux";
        if (listAt(inputs, "serialDevices").length === 0)
          world.violate(`${machine.name} panics without a serial device`);
        machine.admits = () => listAt(inputs, "initialization.userAccount.keys").length > 0;
      }
      world.add(machine);
      vms.set(String(vmId), machine);
      world.vms.set(String(vmId), { machine, host: String(inputs.nodeName) });
      listed.set(String(vmId), { vmId, name: inputs.name, nodeName: inputs.nodeName, tags: inputs.tags });
      world.record(machine.name, "create");
      const disks = storedDisks(inputs, {}, newVolume);
      const created = { id: String(vmId), vmId, networkDevices: withMacs(inputs), disks };
      machine.powered = false;
      neverStarted.set(machine, typeof snippet === "string" ? snippet : undefined);
      if (world.troubles.failsToStart?.(machine.name)) throw new PartialFailure(START_FAILED, created);
      await start(machine);
      return created;
    },

    update: async (id, state, inputs) => {
      reach(world);
      const machine = vms.get(id) ?? refuse(`VM ${id} does not exist`);
      const changed = Object.keys(inputs).filter((key) => changedPaths(state[key], inputs[key]).length > 0);
      checkPrivileges(world, `changing ${machine.name}`, privilegesToSet(changed, state, inputs));
      const pending = changedPaths(state, inputs).some((path) => NEEDS_REBOOT.some((key) => covers(key, path)));
      if (pending) Object.assign(world.vms.get(id) ?? {}, { isPending: true });
      if (pending && inputs.rebootAfterUpdate !== false)
        world.violate(`${machine.name} was power-cycled behind Talos' back`);
      for (const [index, disk] of listAt(inputs, "disks").entries()) {
        const before = listAt(state, "disks").find((other) => other.interface === disk.interface) ?? disk;
        // A disk's path is computed, and carried over by position.
        if (before === disk && listAt(state, "disks")[index])
          world.violate(`a new disk of ${machine.name} got another's volume`);
        if (before.serial !== disk.serial)
          world.violate(`the disk ${String(before.serial)} of ${machine.name} became ${String(disk.serial)}`);
        if (Number(disk.size) < Number(before.size))
          refuse(`Cannot shrink ${String(disk.interface)} in VM ${id}, it is not supported!`);
        const blocked =
          disk.datastoreId !== before.datastoreId
            ? "move disks between datastores"
            : pending && disk.size !== before.size && "resize disks";
        if (blocked)
          refuse(`cannot ${blocked} while the VM is running because this change requires the VM to be powered off`);
      }
      if (neverStarted.has(machine)) {
        if (world.troubles.failsToStart?.(machine.name)) refuse(START_FAILED);
        await start(machine);
      }
      return { disks: storedDisks(inputs, state, newVolume) };
    },

    delete: (id, state) => {
      reach(world);
      const machine = vms.get(id);
      if (!machine) return;
      checkPrivileges(world, `deleting ${machine.name}`, ["VM.Allocate", "VM.PowerMgmt"]);
      if (!state.stopOnDestroy && !machine.running) refuse("VM shutdown timed out");
      vms.delete(id);
      world.vms.delete(id);
      listed.delete(id);
      world.remove(machine);
    },
  };
}

export function proxmoxProvider(world: World): ProviderModel {
  const files: Files = new Map();
  const listed = new Map<string, Data>();
  const otherAt = ({ config }: Context) => {
    const { otherProxmox } = world.troubles;
    return otherProxmox?.endpoint === config.endpoint ? otherProxmox : undefined;
  };
  const vm = vmResource(world, files, listed);
  /** The provider finds a VM by its id alone. */
  const checkOwner = (id: string, context: Context): void => {
    if (otherAt(context)?.vms.some(({ vmId }) => String(vmId) === id))
      world.violate(`VM ${id} of another Proxmox was changed`);
  };
  return {
    name: "proxmoxve",
    version: "8.6.0",
    resources: {
      "proxmoxve:download/file:File": downloadResource(world, files),
      "proxmoxve:index/fileLegacy:FileLegacy": snippetResource(files),
      "proxmoxve:index/vmLegacy:VmLegacy": {
        ...vm,
        update: (id, state, inputs, context) => (checkOwner(id, context), vm.update?.(id, state, inputs, context)),
        delete: (id, state, context) => (checkOwner(id, context), vm.delete?.(id, state, context)),
      },
    },
    functions: {
      "proxmoxve:index/getVmsLegacy:getVmsLegacy": ({ nodeName }, context) => {
        reach(world);
        checkPrivileges(world, "listing VMs", ["VM.Audit"]);
        const vms = otherAt(context)?.vms ?? [...listed.values()];
        return { vms: vms.filter((one) => !nodeName || one.nodeName === nodeName) };
      },
      "proxmoxve:index/getFiles:getFiles": ({ datastoreId }) => {
        reach(world);
        checkPrivileges(world, "listing the volumes of other VMs", ["Datastore.Audit", "Datastore.Allocate"]);
        const volumes = world.troubles.proxmoxVolumes?.filter((id) => id.startsWith(`${String(datastoreId)}:`));
        return { files: (volumes ?? []).map((id) => ({ id })) };
      },
    },
  };
}
