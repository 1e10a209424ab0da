/** Answers talosctl's online commands. */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import semverGte from "semver/functions/gte.js";
import { at, Hang, minorOf, refuse } from "../data.ts";
import { checkFlags, real } from "../real-tools.ts";
import { type Client, reachTalos, readClientFile } from "./access.ts";
import { CommandLine, table } from "./command-line.ts";
import type { Config } from "./config.ts";
import type { Machine } from "./machine.ts";
import { databaseOf, recover } from "./snapshots.ts";
import { etcd } from "./talos-etcd.ts";
import { getResources } from "./talos-resources.ts";
import { upgrade, upgradeKubernetes } from "./talos-upgrades.ts";
import type { World } from "./world.ts";

const SWITCHES = [
  "insecure",
  "wait",
  "force",
  "graceful",
  "reboot",
  "client",
  "short",
  "drain",
  "dry-run",
  "no-reboot",
  "upgrade-kubelet",
];

let realVersion: Promise<string> | undefined;

async function clientVersion(world: World): Promise<string> {
  realVersion ??= real("talosctl", "version", "--client", "--short");
  const installed = /v[\d.]+/.exec(await realVersion)?.[0] ?? "";
  return (
    world.troubles.talosctlVersion ?? (minorOf(installed) < minorOf(world.newestTalos) ? world.newestTalos : installed)
  );
}

/** The config is not stored, and the old one comes back by itself. */
function tryConfig(world: World, machine: Machine, config: Config, seconds: number): void {
  const old = machine.config as Config;
  machine.rollback = { seconds, then: () => world.activate(machine, old) };
  world.takeDown(machine, () => world.activate(machine, config));
  if (machine.broken === "network") throw new Hang("no reply");
}

async function applyConfig(world: World, machine: Machine, text: string, mode: string, timeout = ""): Promise<void> {
  const config = await world.validate(machine, text);
  const immediate =
    minorOf(machine.version) >= 14 || (machine.config !== undefined && config.canFollowWithoutReboot(machine.config));
  if (["no-reboot", "try"].includes(mode) && !immediate) {
    refuse(
      `error applying new configuration: rpc error: code = InvalidArgument desc = this config change can't be applied in immediate mode\ndiff:\n${config.text}`,
    );
  }
  if (mode === "try") return tryConfig(world, machine, config, parseInt(timeout));
  machine.rollback = undefined;
  world.record(machine.nodeName, "configure");
  machine.stored = config;
  if (mode === "staged") return;
  if (mode === "reboot" || !immediate) world.startReboot(machine);
  else world.takeDown(machine, () => world.activate(machine, config));
}

export async function patchByHand(world: World, machine: Machine, patch: string): Promise<void> {
  if (!machine.config || !machine.running) refuse(`${machine.name} is not a Talos node that runs.`);
  const text = await real("talosctl", "machineconfig", "patch", { file: machine.config.text }, "--patch", {
    file: patch,
    prefix: "@",
  });
  await applyConfig(world, machine, text, "auto");
}

function reset(world: World, machine: Machine, line: CommandLine): void {
  const wiped = line.flag("system-labels-to-wipe").split(",").sort().join();
  if (!["EPHEMERAL,STATE", "EPHEMERAL"].includes(wiped) || line.flag("user-disks-to-wipe"))
    world.violate(`${machine.nodeName} lost more than STATE and EPHEMERAL`);
  if (line.isOn("graceful", true)) refuse("the rehearsal does not simulate a graceful reset");
  if (wiped === "EPHEMERAL") world.startWipe(machine);
  else world.startReset(machine, line.isOn("reboot"));
}

async function inMaintenance(world: World, line: CommandLine): Promise<string> {
  const [verb, type = ""] = line.words;
  const address = line.flag("nodes");
  const machine = reachTalos(world, address, address);
  if (verb === "get") return getResources(world, machine, type, "");
  if (verb !== "apply-config") refuse(`the rehearsal does not simulate "talosctl ${verb} --insecure"`);
  const config = await world.validate(machine, readFileSync(line.flag("file"), "utf8"), line.isOn("dry-run"));
  if (line.isOn("dry-run")) return "";
  world.configure(machine, config);
  if (world.troubles.losesReply.has(machine.name) && !machine.hasAddress(address)) throw new Hang("no reply");
  return "";
}

export function listEtcd(machine: Machine, node: string): string {
  if (!machine.config?.isControlPlane)
    refuse("error streaming results: rpc error: code = Unknown desc = lstat /var/lib/etcd: no such file or directory");
  return table([["NODE", "NAME"], [node, "."], ...(machine.hasEtcdData ? [[node, "member"]] : [])]);
}

const services = ({ waitingServices }: Machine, node: string): string =>
  table([
    ["NODE", "SERVICE", "STATE", "HEALTH", "LAST CHANGE", "LAST EVENT"],
    [node, "apid", "Running", "OK", "1m0s ago", "Health check successful"],
    ...waitingServices.map(({ service, event }) => [node, service, "Waiting", "?", "1m0s ago", event]),
  ]);

export async function talosctl(world: World, args: string[], talosconfig: string): Promise<string> {
  const client = await clientVersion(world);
  // A talosctl older than the simulated one does not know the flags that later ones added.
  const isLater = (arg: string): boolean =>
    (arg.startsWith("--drain") && minorOf(client) >= 13) || (arg === "--no-reboot" && semverGte(client, "1.13.7"));
  await checkFlags(
    "talosctl",
    args.filter((arg) => !isLater(arg)),
  );
  const line = new CommandLine(args, SWITCHES);
  const [verb, ...rest] = line.words;
  if (verb === "version" && line.isOn("client")) return `Client:\nTalos ${client}\n`;

  const node = line.flag("nodes");
  world.calls.push(`talosctl ${line.words.join(" ")} on ${node}`);
  world.tick();
  if (line.isOn("insecure")) return inMaintenance(world, line);
  const file = readClientFile(readFileSync(talosconfig, "utf8"));
  const machine = reachTalos(
    world,
    line.flag("endpoints"),
    node,
    at<Record<string, Client>>(file, "contexts")?.[at(file, "context") ?? ""],
  );
  const cluster = machine.cluster ?? refuse("the node has no config");
  if (["reboot", "upgrade", "reset"].includes(verb ?? "") && line.isOn("wait", true) && !line.isOn("no-reboot"))
    refuse("the rehearsal does not simulate --wait");

  if (verb === "get") return getResources(world, machine, rest[0] ?? "", node);
  if (verb === "etcd") return etcd(world, machine, cluster, rest, node);
  if (verb === "read" && rest[0] === "/proc/sys/kernel/random/boot_id") return `${machine.bootId}\n`;
  if (verb === "list" && rest[0] === "/var/lib/etcd") return listEtcd(machine, node);
  if (verb === "list" && rest[0] === "/var/lib/kubelet/pki")
    return table([["NODE", "NAME"], [node, "."], ...(machine.hasJoined ? [[node, "kubelet-client-current.pem"]] : [])]);
  if (verb === "services") return services(machine, node);
  if (verb === "upgrade-k8s") return upgradeKubernetes(world, machine, cluster, line, client);
  if (verb === "copy" && rest[0] === "/var/lib/etcd/member/snap/db" && machine.hasEtcdData)
    writeFileSync(join(rest[1] ?? "", "db"), databaseOf(cluster));
  else if (line.words.join(" ") === "service kubelet restart")
    machine.retired &&= machine.config?.isControlPlane === true && !machine.hasEtcdData;
  else if (verb === "bootstrap" && line.flag("recover-from"))
    recover(world, machine, cluster, readFileSync(line.flag("recover-from")));
  else if (verb === "bootstrap") world.bootstrap(machine, cluster);
  else if (verb === "apply-config")
    await applyConfig(
      world,
      machine,
      readFileSync(line.flag("file"), "utf8"),
      line.flag("mode", "auto"),
      line.flag("timeout", "60s"),
    );
  else if (verb === "reboot") world.startReboot(machine);
  else if (verb === "upgrade") upgrade(world, machine, cluster, line, client);
  else if (verb === "reset") reset(world, machine, line);
  else refuse(`the rehearsal does not simulate "talosctl ${line.words.join(" ")}"`);
  return "";
}
