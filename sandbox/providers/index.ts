import type { Processes } from "../engine/processes.ts";
import type { Turns } from "../engine/turns.ts";
import type { World } from "../world/world.ts";
import { awsProvider } from "./aws/index.ts";
import { commandProvider, type LiveSsh } from "./command.ts";
import { hcloudProvider } from "./hcloud.ts";
import { kubernetesProvider } from "./kubernetes.ts";
import type { ProviderModel } from "./model.ts";
import { proxmoxProvider } from "./proxmox.ts";
import { talosProvider } from "./talos.ts";
import { tlsProvider } from "./tls.ts";

export function simulatedProviders(
  world: World,
  processes: Processes,
  turns: Turns,
  programFolder: () => string,
  live?: LiveSsh,
): ProviderModel[] {
  const bridged = [
    hcloudProvider(world),
    awsProvider(world),
    tlsProvider(),
    talosProvider(world),
    proxmoxProvider(world),
  ];
  return [
    commandProvider(world, processes, turns, programFolder, live),
    ...bridged.map((provider) => ({ ...provider, bridged: true })),
    kubernetesProvider(world),
  ];
}
