// One `pulumi up` on the cluster in memory. The check, the rollout, settle and the guards are the product's own.
// This file stands in for the engine and the providers around them, and judges every write that they make.
import assert from "node:assert/strict";
import { setImmediate } from "node:timers/promises";
import { check } from "../../../src/reconcile/check.ts";
import { guardEtcd, guardRemoval } from "../../../src/reconcile/guards.ts";
import { RefusedError, rollout } from "../../../src/reconcile/reconcile.ts";
import { settle } from "../../../src/reconcile/settle.ts";
import { messageOf, UserError } from "../../../src/util/errors.ts";
import { kubeClient, talosClient } from "./clients.js";
import { Cluster } from "./cluster.js";
import { breaks, configFor, desiredState, isControlPlane, isHarmful, supports } from "./stack.js";

class Halt extends Error {
  constructor(outcome, message) {
    super(message);
    this.outcome = outcome;
  }
}

const isHarmfulConfig = ({ live, boot }) => isHarmful(live) || isHarmful(boot);

export class Run {
  /** What happened to the nodes, as `{phase, action, name, repair}`. */
  steps = [];
  warnings = [];
  /** What each node has been through, in the words of the rehearsal. */
  events = [];
  writes = 0;
  phase = "check";
  /** The workers that this run has taken out of service, each with a function that says whether it still is. */
  #disturbed = new Map();
  #rebooted = new Set();
  #halt;

  /** `fault` strikes before write number `at`, or after the step `after`. It `interrupts` the run, `kills` the node, or both. */
  constructor(cluster, stack, fault) {
    Object.assign(this, { cluster, stack, fault });
  }

  get context() {
    const { cluster, stack } = this;
    const sleep = async (seconds) => {
      const end = cluster.seconds + seconds;
      // The other steps of a batch get this far too, before time moves on.
      await setImmediate();
      if (this.#halt) throw this.#halt;
      cluster.seconds = Math.max(cluster.seconds, end);
      cluster.react();
    };
    const clock = { now: () => cluster.seconds * 1000, sleep };
    const input = desiredState(stack, cluster.machines);
    return {
      input,
      talos: talosClient(this),
      kube: kubeClient(this),
      clock,
      report: () => {},
      warn: (line) => this.warnings.push(line),
    };
  }

  async write(name, work) {
    const { at, after, kills, interrupts = true } = this.fault ?? {};
    if (this.writes++ === at || (after && this.steps.at(-1)?.action === after)) {
      const machine = this.cluster.machines.get(name);
      if (kills && machine) this.cluster.power(machine, false);
      if (interrupts) this.#halt = new Halt("interrupted", "interrupted");
    }
    if (this.#halt) throw this.#halt;
    work();
    this.cluster.react();
  }

  record(action, machine) {
    assert.ok(!this.stack.skipNodes.includes(machine.name), `${machine.name} is in skipNodes`);
    const repair = ["upgrade", "configure"].includes(action) && !this.cluster.isWell(machine);
    this.steps.push({ phase: this.phase, action, name: machine.name, repair });
  }

  /** Workers that an earlier run broke count too, or each retry of a bad config would take down some more. */
  #disturb(machine, lasts) {
    const { cluster, stack } = this;
    const { name } = machine;
    if (isControlPlane(machine) || !cluster.isReady(name) || this.#disturbed.get(name)?.()) return;
    this.#disturbed.set(name, lasts);
    const poolOf = (one) => stack.nodes[one]?.pool ?? cluster.nodes.get(one)?.labels["talos-anywhere/pool"];
    const recorded = JSON.parse(cluster.nodes.get(name).annotations["talos-anywhere/record"] ?? "{}");
    const limit = stack.nodes[name] ? stack.maxUnavailable[poolOf(name)] : (recorded.maxUnavailable ?? 1);
    const { live, boot } = configFor(stack, "worker");
    const isBroken = ([one, { machine, annotations }]) =>
      stack.nodes[name] &&
      stack.nodes[one] &&
      !stack.skipNodes.includes(one) &&
      !annotations["talos-anywhere/revision"] &&
      machine.on &&
      breaks(machine.config, "kubelet") &&
      [machine.config.live, machine.config.boot].join() === [live, boot].join();
    const unavailable = [...cluster.nodes].filter(
      (entry) =>
        poolOf(entry[0]) === poolOf(name) &&
        (entry[0] === name || this.#disturbed.get(entry[0])?.() || isBroken(entry)),
    );
    assert.ok(unavailable.length <= limit, `${unavailable.map(([one]) => one)} are unavailable, of ${limit} allowed`);
  }

  #assertDrained({ name }) {
    assert.ok(!this.cluster.isReady(name) || this.cluster.nodes.get(name).drained, `${name} works, and is not drained`);
  }

  /** Without a quorum every member looks unhealthy, so a revert cannot be told from a retry. */
  #assertBreaksNoSecond(machine, config) {
    const { cluster, stack } = this;
    if (!isHarmfulConfig(config) || !cluster.voters.includes(machine) || !cluster.isWell(machine)) return;
    const others = cluster.voters.filter(({ name }) => stack.nodes[name]);
    assert.ok(others.every(cluster.isWell), `${machine.name} is the second control plane that is broken`);
  }

  configure(machine, config, mode) {
    const { cluster } = this;
    this.record("configure", machine);
    this.events.push([machine.name, "configure"]);
    this.#assertBreaksNoSecond(machine, config);
    const end = cluster.seconds + 10;
    const disturbs =
      config.kubelet !== machine.config.kubelet || (isHarmful(config.live) && config.live !== machine.config.live);
    if (mode === "no-reboot" && disturbs) this.#disturb(machine, () => cluster.seconds < end);
    if (disturbs) machine.kubeletUpAt = end;
    cluster.configure(machine, config, mode, this.#apiServers);
  }

  /** With no quorum, and no member left in the stack, the new control planes wait for a snapshot to be restored. */
  get #apiServers() {
    const { cluster, stack } = this;
    return !cluster.hasQuorum() && cluster.voters.every(({ name }) => !stack.nodes[name]) ? [] : cluster.voters;
  }

  #beforeReboot(machine) {
    // A node that has no member or no API cannot be drained.
    const mayBeUndrained =
      machine.stopped || !this.cluster.apiAnswers() || (isControlPlane(machine) && !this.cluster.votes(machine));
    if (!mayBeUndrained) this.#assertDrained(machine);
    const isExcused =
      machine.stopped ||
      /^(since|invalid)/.test(machine.stored.boot) ||
      this.steps.some(({ name, repair }) => name === machine.name && repair);
    assert.ok(isExcused || !this.#rebooted.has(machine), `${machine.name} reboots twice in one up`);
    this.#rebooted.add(machine);
  }

  reboot(machine) {
    this.events.push([machine.name, "reboot"]);
    this.#beforeReboot(machine);
    this.cluster.reboot(machine);
  }

  upgrade(machine, installer) {
    this.record("upgrade", machine);
    this.events.push([machine.name, "upgrade"]);
    this.#beforeReboot(machine);
    this.cluster.install(machine, installer);
  }

  setCordon(node, cordoned) {
    const { name } = node.machine;
    if (!cordoned && !this.steps.some((step) => step.name === name)) this.record("uncordon", node.machine);
    Object.assign(node, { cordoned, drained: false });
  }

  drain(node) {
    assert.ok(node.cordoned, `${node.machine.name} is drained without a cordon`);
    if (this.phase !== "check") this.#disturb(node.machine, () => node.drained);
    this.events.push([node.machine.name, "drain"]);
    node.drained = true;
  }

  #recordRemoval(action, machine) {
    const { name } = machine;
    assert.ok(
      this.phase === "guard" || !this.stack.nodes[name] || machine !== this.cluster.machines.get(name),
      `${name} is desired, and removed`,
    );
    if (!this.steps.some((step) => step.name === name && step.action.endsWith("remove")))
      this.steps.push({ phase: this.phase, action, name });
  }

  leaveEtcd(machine) {
    this.#recordRemoval("remove", machine);
    if (this.phase !== "guard") this.#assertDrained(machine);
    this.events.push([machine.name, "leave-etcd"]);
    this.cluster.dropMember(machine.name);
    Object.assign(machine, { hasEtcdData: false, stopped: true });
  }

  removeMember(id) {
    const { machine } = [...this.cluster.members.values()].find((member) => member.machine.id === id);
    this.#recordRemoval("force-remove", machine);
    assert.ok(!this.cluster.votes(machine), `${machine.name} works, and is not drained`);
    this.events.push([machine.name, "leave-etcd"]);
    this.cluster.dropMember(machine.name);
  }

  deleteNode(name) {
    const { machine, drained } = this.cluster.nodes.get(name);
    this.#recordRemoval(drained ? "remove" : "force-remove", machine);
    if (isControlPlane(machine)) assert.ok(!this.cluster.votes(machine), `${name} loses its Node while it votes`);
    else this.#assertDrained(machine);
    machine.stopped = machine.on;
    this.events.push([name, "leave"]);
    this.cluster.nodes.delete(name);
  }

  async #deliverFirstConfigs(machines) {
    const { cluster, stack } = this;
    for (const machine of machines.filter(({ config }) => !config)) {
      await this.write(machine.name, () => {
        if (!machine.on || !supports(machine.talos, this.stack.kubernetes))
          throw new Halt("stuck", `${machine.name} takes no config`);
        this.events.push([machine.name, "configure"]);
        cluster.configure(machine, configFor(stack, machine.role), undefined, this.#apiServers);
      });
    }
  }

  /** Deletes a machine as the engine does, after its guards. `isRemoved` is false for `--replace`. */
  async deleteMachine(name, isRemoved) {
    const { cluster } = this;
    const machine = cluster.machines.get(name);
    const targetOf = (one) => ({ name: one.name, address: one.name, dial: one.name });
    const targets = [...cluster.machines.values()].filter(isControlPlane).map(targetOf);
    const input = { name, nodeName: name, node: targetOf(machine), machineId: machine.id, targets };
    this.phase = "guard";
    if (isRemoved) await guardRemoval({ ...this.context, input });
    if (isControlPlane(machine)) await guardEtcd({ ...this.context, input });
    const isRecorded = cluster.nodes.get(name)?.annotations["talos-anywhere/record"]?.includes(`"${machine.id}"`);
    assert.ok(!isRemoved || !isRecorded || !cluster.isReady(name), `${name} is deleted while it is a live Node`);
    cluster.delete(name);
  }

  /** With `--continue-on-error` an older engine deletes machines after a failure too. */
  async deleteRemovedMachines() {
    const { cluster, stack } = this;
    for (const name of [...cluster.machines.keys()].filter((one) => !stack.nodes[one]))
      await this.deleteMachine(name, true);
  }

  #changeMachines() {
    const { cluster, stack } = this;
    return Object.entries(stack.nodes).map(([name, { dataDisks }]) => {
      const machine = cluster.machines.get(name) ?? cluster.create(name, stack);
      if (machine.dataDisks?.some((disk) => !dataDisks?.includes(disk))) this.#assertDrained(machine);
      return Object.assign(machine, { dataDisks });
    });
  }

  async all() {
    const { cluster, stack } = this;
    cluster.memory = await check(this.context, cluster.memory);
    this.phase = "rollout";
    const machines = this.#changeMachines();
    await rollout(this.context);
    this.phase = "settle";
    await this.#deliverFirstConfigs(machines);
    await settle(this.context);
    if (this.#halt) throw this.#halt;
    await this.deleteRemovedMachines();
    // A kubelet that was not stopped may have registered again, which the next run would clear.
    for (const name of cluster.nodes.keys())
      if (!cluster.machines.has(name) && !cluster.members.has(name)) cluster.nodes.delete(name);
    cluster.assertConverged(stack);
  }

  outcomeOf(error) {
    if (this.#halt && (error instanceof Halt || error instanceof UserError)) return "interrupted";
    if (error instanceof Halt) return error.outcome;
    if (!(error instanceof UserError)) throw error;
    if (!(error instanceof RefusedError))
      return error.message.includes("waiting for the new nodes") ? "stuck" : "failed";
    if (!error.message.includes("no node was touched")) return "refused midway";
    assert.equal(this.writes, 0, "a refusal that says that no node was touched has written to one");
    assert.equal(error.message.includes("No machine was changed"), this.phase === "check");
    return this.phase === "check" ? "refused" : "refused late";
  }
}

/**
 * Runs one `up`. Its outcome is `converged`, `refused` (by the check), `refused late` (before any write), `refused midway`, `interrupted` (by `fault`),
 * `failed` (a node is not healthy after its step) or `stuck` (a new machine does not join).
 */
export async function up(cluster, stack, fault) {
  const run = new Run(cluster, stack, fault);
  const before = JSON.stringify([...cluster.machines.values()]);
  try {
    await run.all();
    return {
      outcome: "converged",
      message: "",
      refusals: [],
      steps: run.steps,
      events: run.events,
      warnings: run.warnings,
    };
  } catch (error) {
    const outcome = run.outcomeOf(error);
    if (outcome === "refused")
      assert.equal(JSON.stringify([...cluster.machines.values()]), before, "a refusal has changed a machine");
    if (fault?.continuesOnError) await new Run(cluster, stack).deleteRemovedMachines().catch(messageOf);
    return {
      outcome,
      message: error.message,
      refusals: error.refusals ?? [],
      steps: run.steps,
      events: run.events,
      warnings: run.warnings,
    };
  } finally {
    // Reboots that were under way end before the operator's next move.
    cluster.seconds += 600;
    cluster.react();
  }
}

/** A cluster as its first `up` leaves it. */
export async function deployed(stack) {
  const cluster = new Cluster(stack);
  await settle(new Run(cluster, stack).context);
  return cluster;
}

/** The first part of `pulumi up --replace`. Gives the guard's message if that refuses. */
export async function replace(cluster, stack, name) {
  const refusal = await new Run(cluster, stack).deleteMachine(name, false).catch(messageOf);
  if (!refusal) cluster.create(name, stack);
  return refusal;
}
