/** What a stack file takes for granted: machines that someone has racked and booted. */
import { isIPv4 } from "node:net";
import { at, type Data } from "../data.ts";
import { provideExistingCluster } from "./existing-cluster.ts";
import { Machine } from "./machine.ts";
import type { World } from "./world.ts";

export function providePremises(world: World, config: Data): void {
  const talosVersion = String(at(config, "talosVersion"));
  // The operator sits in the first admin range, as the stack file says.
  const [admin] = [at<string[]>(config, "adminCidrs") ?? []].flat().map((range) => String(range).replace(/\/.*/, ""));
  if (admin && isIPv4(admin)) world.operator = admin;
  for (const [availabilityZone, id] of Object.entries(at<Data>(config, "aws.subnetIds") ?? {})) {
    world.ownSubnets.set(String(id), { availabilityZone, cidrBlock: at(config, "aws.vpcCidr") ?? "10.10.0.0/16" });
  }
  if (config.existingKubeconfig) provideExistingCluster(world);
  for (const [name, node] of Object.entries(at<Data>(config, "ubuntu.nodes") ?? {})) {
    const address = String(at(node, "address"));
    if (world.machineAt(address)) continue;
    const known = world.named(name);
    if (known?.platform === "ubuntu") known.addresses = [address];
    else if (!known) world.add(Object.assign(new Machine(name, "ubuntu", address), { system: "linux" }));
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
