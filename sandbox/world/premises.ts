/** What a stack file takes for granted: machines that someone has racked and booted. */
import { isIPv4 } from "node:net";
import { inflateRawSync } from "node:zlib";
import { at, type Data, listAt, minorOf } from "../data.ts";
import { provideExistingCluster } from "./existing-cluster.ts";
import { Machine } from "./machine.ts";
import { provideBackup } from "./storage.ts";
import type { World } from "./world.ts";

function provideTalosctl(world: World, talosVersion: string): void {
  if (/^v?1\.\d+\.\d+/.test(talosVersion) && minorOf(talosVersion) > minorOf(world.newestTalos))
    world.newestTalos = talosVersion.replace(/^v?/, "v");
}

export function providePremises(world: World, config: Data): void {
  const talosVersion = String(at(config, "talosVersion"));
  provideTalosctl(world, talosVersion);
  // The operator sits in the first admin range, as the stack file says.
  const [admin] = [at<string[]>(config, "adminCidrs") ?? []].flat().map((range) => String(range).replace(/\/.*/, ""));
  if (admin && isIPv4(admin)) world.operator = admin;
  for (const [availabilityZone, id] of Object.entries(at<Data>(config, "aws.subnetIds") ?? {})) {
    world.ownSubnets.set(String(id), { availabilityZone, cidrBlock: at(config, "aws.vpcCidr") ?? "10.10.0.0/16" });
  }
  if ("talosVersion" in config) world.ubuntuIsRouted = /^(true|yes|on)$/i.test(String(at(config, "ubuntu.routed")));
  provideBackup(world, config);
  if (config.existingKubeconfig) provideExistingCluster(world);
  for (const [name, node] of Object.entries(at<Data>(config, "ubuntu.nodes") ?? {})) {
    const address = String(at(node, "address"));
    const known = world.machineAt(address) ?? world.named(name);
    const secondAddress = at(node, "nodeIp");
    if (known?.platform === "ubuntu") Object.assign(known, { addresses: [address], secondAddress });
    else if (!known) world.add(Object.assign(new Machine(name, "ubuntu", address), { system: "linux", secondAddress }));
  }
  const pools = Object.values(at<Data>(config, "metal.pools") ?? {});
  for (const pool of pools)
    for (const [name, node] of Object.entries(at<Data>(pool, "nodes") ?? {}))
      provideMetal(world, name, { talosVersion, ...(pool as Data), ...(node as Data) });
}

/** The machine has the disk and the link that its settings name, and was booted from an ISO of the stack's Talos. */
function provideMetal(world: World, name: string, settings: Data): void {
  const address = at(settings, "maintenanceAddress") ?? at(settings, "address") ?? "";
  const known = world.named(name);
  // DHCP may since have given it another address.
  if (known?.platform === "metal" && !known.config)
    Object.assign(known, { addresses: [address], maintenanceAddress: address });
  const link = at(settings, "interface");
  const mac = at(settings, "mac")?.toLowerCase().replaceAll("-", ":");
  // Until the settings have named its link in this way, nothing says that it has no such link.
  if (known?.platform === "metal")
    Object.assign(known, { mac: known.mac ?? mac }, link && !known.linkIsKnown && { link, linkIsKnown: true });
  if (known || !isIPv4(address) || world.machineAt(address)) return;
  const disk = {
    name: String(at(settings, "installDisk") ?? "sda").replace("/dev/", ""),
    ...at<Data>(settings, "installDiskSelector"),
  };
  world.add(
    Object.assign(new Machine(name, "metal", address), {
      isoVersion: settings.talosVersion,
      disks: [disk],
      link: link ?? "eth0",
      linkIsKnown: link !== undefined,
      mac,
    }),
  );
}

/** The link and the disk that a node's patches name, under the keys of a stack file. */
function hardwareIn(patches: string[]): Data {
  const documents = patches.filter((patch) => patch.startsWith('{"')).map((patch) => JSON.parse(patch) as Data);
  const first = (path: string): unknown => documents.map((document) => at(document, `machine.${path}`)).find(Boolean);
  return {
    interface: first("network.interfaces.0.interface"),
    mac: first("network.interfaces.0.deviceSelector.hardwareAddr"),
    installDisk: first("install.disk"),
    installDiskSelector: first("install.diskSelector"),
  };
}

/** Provides the machines that a Command is about to call, unless the stack file has a block for their kind. */
export function provideForCommand(world: World, inputs: Data, config: Data): void {
  if (inputs.create === "ubuntu-contact" && !config.ubuntu) {
    const { name, login } = JSON.parse(at(inputs, "stdin") ?? "{}") as { name: string; login: { host: string } };
    providePremises(world, { ubuntu: { nodes: { [name]: { address: login.host } } } });
  }
  if (inputs.create !== "first-check") return;
  const packed = at(JSON.parse(at(inputs, "stdin") ?? "{}"), "packed") ?? "";
  const state = JSON.parse(inflateRawSync(Buffer.from(packed, "base64")).toString()) as Data;
  const talosVersion = at(state, "talosVersion") ?? "";
  provideTalosctl(world, talosVersion);
  for (const node of config.metal ? [] : listAt<Data>(state, "nodes")) {
    const settings = { talosVersion, address: at(node, "target.firstContact"), ...hardwareIn(listAt(node, "patches")) };
    if (node.arrival === "booted") provideMetal(world, at(node, "name") ?? "", settings);
  }
}
