// The cluster on the inventory's machines. It is looked at with talosctl and kubectl alone, never with the product's code.
import assert from "node:assert/strict";
import { exec, execFile } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";

export const UP = ["up", "--yes", "--skip-preview"];

export async function eventually(check, minutes = 10) {
  const end = Date.now() + minutes * 60_000;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > end) throw error;
      await setTimeout(2000);
    }
  }
}

export class Cluster {
  #record;

  constructor(inventory, stack) {
    Object.assign(this, { inventory, stack });
    this.#record = join(stack.folder, "cluster.json");
  }

  /** What was last deployed: the versions, the patches, and each node's role and machine. Nothing if there is no cluster. */
  get deployed() {
    return existsSync(this.#record) ? JSON.parse(readFileSync(this.#record, "utf8")) : undefined;
  }

  get initial() {
    const { talosVersions, kubernetesVersions } = this.inventory;
    const nodes = Object.fromEntries(["cp-1", "cp-2", "cp-3", "worker-1"].map((name, machine) => [name, machine]));
    return {
      talosVersion: talosVersions[0],
      kubernetesVersion: kubernetesVersions[0],
      patches: [],
      controlPlanePatches: [],
      nodes,
    };
  }

  get names() {
    return Object.keys(this.deployed.nodes).sort();
  }

  get controlPlanes() {
    return this.names.filter((name) => name.startsWith("cp-"));
  }

  machineOf(name) {
    return this.inventory.machines[this.deployed.nodes[name]];
  }

  write({ nodes, patches, controlPlanePatches, ...versions }) {
    const { network, vip, settings, machines } = this.inventory;
    const nodeOf = (at) => ({ ...machines[at], powerOff: undefined, powerOn: undefined });
    const pool = (prefix) =>
      Object.fromEntries(
        Object.entries(nodes).flatMap(([name, at]) => (name.startsWith(prefix) ? [[name, nodeOf(at)]] : [])),
      );
    this.stack.write({
      ...settings,
      ...versions,
      vip,
      patches: [...(settings.patches ?? []), ...patches],
      controlPlanePatches: [...(settings.controlPlanePatches ?? []), ...controlPlanePatches],
      metal: {
        network,
        pools: { control: { role: "controlplane", nodes: pool("cp-") }, general: { nodes: pool("worker-") } },
      },
    });
  }

  /** Runs an `up` that must succeed and leave a healthy cluster. Gives its output. */
  async deploy(edit = {}) {
    const next = { ...(this.deployed ?? this.initial), ...edit };
    this.write(next);
    const output = await this.stack.succeed(...UP);
    writeFileSync(this.#record, JSON.stringify(next));
    await this.stack.saveCredentials();
    await this.assertHealthy();
    return output;
  }

  async destroy() {
    const output = await this.stack.succeed("destroy", "--yes", "--skip-preview");
    rmSync(this.#record, { force: true });
    return output;
  }

  /** The flags `--kubeconfig` and `--talosconfig` outrank these credentials. */
  async #tool(tool, args) {
    const { folder } = this.stack;
    const env = { ...process.env, KUBECONFIG: join(folder, "kubeconfig"), TALOSCONFIG: join(folder, "talosconfig") };
    return (await promisify(execFile)(tool, args, { env, timeout: 60_000, killSignal: "SIGKILL" })).stdout;
  }

  kubectl = (...args) => this.#tool("kubectl", args);
  talosctl = ({ address }, ...args) => this.#tool("talosctl", [...args, "--nodes", address, "--endpoints", address]);
  power = (machine, on) => promisify(exec)(on ? machine.powerOn : machine.powerOff);
  apiIsReady = (name) =>
    this.kubectl("get", "--raw", "/readyz", "--server", `https://${this.machineOf(name).address}:6443`);

  /** The same question to every node, or to some. */
  async ask(args, names = this.names) {
    return Promise.all(names.map(async (name) => (await this.talosctl(this.machineOf(name), ...args)).trim()));
  }

  bootIds = () => this.ask(["read", "/proc/sys/kernel/random/boot_id"]);

  inMaintenance = ({ address, maintenanceAddress = address }) =>
    this.#tool("talosctl", ["get", "version", "--insecure", "--nodes", maintenanceAddress]);

  awaitMaintenance = (machine) => eventually(() => this.inMaintenance(machine));

  async wipe(machine) {
    const flags = ["--graceful=false", "--reboot", "--wait=false", "--system-labels-to-wipe", "STATE,EPHEMERAL"];
    await eventually(() => this.talosctl(machine, "reset", ...flags));
    await this.awaitMaintenance(machine);
  }

  async nodes() {
    return JSON.parse(await this.kubectl("get", "nodes", "--output", "json")).items;
  }

  /** It waits for nothing: an `up` that has succeeded has left the cluster healthy. */
  async assertHealthy() {
    const nodes = await this.nodes();
    assert.deepEqual(
      nodes.map(({ metadata, spec, status }) => [metadata.name, spec.unschedulable, status.nodeInfo.kubeletVersion]),
      this.names.map((name) => [name, undefined, this.deployed.kubernetesVersion]),
    );
    const [members] = await this.ask(["etcd", "members"], this.controlPlanes.slice(0, 1));
    assert.deepEqual(members.match(/cp-\d+(?=.*false\s*$)/gm).sort(), this.controlPlanes);
    await Promise.all(this.controlPlanes.map(this.apiIsReady));
  }
}
