/** What a command over SSH does to a simulated machine. No script runs here; tests of their own run them for real. */
import { readFileSync } from "node:fs";
import { refuse } from "../data.ts";
import type { Machine } from "./machine.ts";
import { canReach } from "./reach.ts";
import { needsReboot, runScript } from "./ubuntu.ts";
import type { World } from "./world.ts";

function writeImage(world: World, machine: Machine, command: string): string {
  const [, factory = "", schematic = "", version = "", architecture] =
    /https:\/\/([^/]+)\/image\/(\w+)\/(v[^/]+)\/hcloud-(\w+)\.raw\.xz/.exec(command) ?? [];
  if (!world.serves(factory, schematic)) refuse("The download failed");
  if (architecture !== machine.architecture) world.violate(`${machine.name} cannot boot an image for ${architecture}`);
  machine.image = { platform: "hcloud", schematic, version };
  machine.kernelArgsFrom = schematic;
  machine.system = "talos";
  return "Talos is written to /dev/sda.";
}

export function runOverSsh(world: World, host: string, command: string, stdin: string, hostKey?: string): string {
  world.calls.push(`ssh to ${host}`);
  const machine = world.machineAt(host);
  if (!machine?.admits(host, 22) || machine.port("ssh") !== "open")
    refuse(`ssh: connect to host ${host} port 22: Connection timed out`);
  // A key from the stack file belongs to the real machine. One that the stack has recorded belongs to this one.
  if (hostKey && machine.platform !== "ubuntu" && hostKey !== machine.hostKey) refuse("Host key verification failed.");
  if (machine.system === "rescue") return writeImage(world, machine, command);

  const action = /^(?:sudo -n )?bash -s -- (setup|join|leave|tunnel)$/.exec(command)?.[1];
  if (action) return runScript(world, machine, action, stdin);
  if (command === "true") return "";
  if (command.includes("ssh_host_ed25519_key.pub")) return `${machine.hostKey} root@${machine.name}\n`;
  if (command.includes("/dev/tcp/")) {
    const targets = [...(command.split(" probe ")[1] ?? "").matchAll(/([\w.-]+):\d+/g)];
    return targets.some(([, target = ""]) => canReach(world, machine, target)) ? "reached\n" : "";
  }
  if (command.includes("latest-handshakes")) {
    const isUp = [...world.machines].some(
      ({ config, addresses: [address = ""] }) => config && canReach(world, machine, address),
    );
    return `${Math.round(world.now / 1000)}\n${isUp ? Math.round(world.now / 1000) - 12 : 0}\n`;
  }
  if (command.includes("boot_id")) return `${machine.bootId}\n`;
  if (command.includes("reboot-needed")) return needsReboot(machine) ? "yes\n" : "";
  if (command.includes("kubelet-client-current.pem")) return machine.ubuntu?.kubelet?.cluster ? "yes\n" : "";
  if (command.includes("/opt/cni/bin/flannel")) return "";
  if (command.includes("journalctl"))
    return "Failed while requesting a signed certificate from the control plane: Unauthorized\n";
  if (command.endsWith("systemctl restart kubelet")) {
    if (machine.ubuntu?.kubelet) machine.ubuntu.kubelet.hasRegistered = false;
    return "";
  }
  if (!command.endsWith("systemctl reboot")) refuse(`the rehearsal does not simulate "${command}"`);
  world.startReboot(machine);
  return "";
}

/** The local client: `ssh -F CONFIG ALIAS COMMAND`. */
export function ssh(world: World, [, config = "", , command = ""]: string[], stdin: string): string {
  const text = readFileSync(config, "utf8");
  const knownHosts = readFileSync(/^UserKnownHostsFile "(.*)"$/m.exec(text)?.[1] ?? "", "utf8");
  return runOverSsh(
    world,
    /^HostName (\S+)$/m.exec(text)?.[1] ?? "",
    command,
    stdin,
    /ssh-\S+ \S+/.exec(knownHosts)?.[0],
  );
}
