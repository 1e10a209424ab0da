// A cluster in memory for the planner's tests. `Cluster` knows how etcd, Talos and Kubernetes behave, and asserts what
// must never happen to them. `up` drives it as the rollout and settle would. Neither borrows a rule from the planner.
import assert from "node:assert/strict";
import { plan } from "../../src/reconcile/plan/planner.ts";

export const minor = (version) => Number(version.split(".")[1]);

/** Talos' support matrix: the oldest and newest Kubernetes minor of each release. */
export const SUPPORT = { 10: [28, 33], 11: [29, 34], 12: [30, 35], 13: [31, 36], 14: [32, 37] };
export function supports(talos, kubernetes) {
  const [oldest, newest] = SUPPORT[minor(talos)] ?? [];
  return minor(kubernetes) >= oldest && minor(kubernetes) <= newest;
}

export const isControlPlane = ({ role }) => role === "controlplane";

/** A config has a `live` value and a `boot` value. Some break a service for as long as the node holds them. */
export const isHarmful = (value) => String(value).startsWith("breaks");
const breaks = ({ config }, service) => [config.live, config.boot].includes(`breaks ${service}`);

export function newStack({ controlPlanes = 3, workers = 2, talos = "v1.11.0", kubernetes = "v1.32.0" } = {}) {
  const nodes = {};
  for (let n = 1; n <= controlPlanes; n++) nodes[`cp-${n}`] = { role: "controlplane", pool: "control" };
  for (let n = 1; n <= workers; n++) nodes[`worker-${n}`] = { role: "worker", pool: "a" };
  const configs = { controlplane: { live: 0, boot: 0 }, worker: { live: 0, boot: 0 } };
  return {
    talos,
    kubernetes,
    schematic: "s0",
    configs,
    nodes,
    maxUnavailable: { control: 1, a: 1, b: 2 },
    skipNodes: [],
  };
}

function configFor(stack, role) {
  const { talos, kubernetes, schematic } = stack;
  const api = role === "controlplane" ? kubernetes : undefined;
  return { ...stack.configs[role], kubelet: kubernetes, api, installer: `factory/${schematic}:${talos}` };
}

const revisionFor = (stack, role) => Object.values(configFor(stack, role)).join();

function changeBetween(held, wanted) {
  if (held.boot !== wanted.boot) return "reboot";
  if (["live", "kubelet", "api"].some((key) => held[key] !== wanted[key])) return "live";
  return held.installer === wanted.installer ? "none" : "record";
}

export class Cluster {
  /** By name. A machine without a config is in maintenance mode. */
  machines = new Map();
  /** etcd's members by name, each with the machine that holds its data. */
  members = new Map();
  /** Kubernetes' Node objects by name. */
  nodes = new Map();
  #serial = 0;

  constructor(stack) {
    for (const [name, { role }] of Object.entries(stack.nodes)) {
      const machine = Object.assign(this.create(name, stack), { config: configFor(stack, role) });
      if (isControlPlane(machine)) this.members.set(name, { machine, learner: false });
      machine.hasEtcdData = isControlPlane(machine);
    }
    this.react();
    this.mark(stack, () => true);
  }

  /** A machine keeps the image that it was created with, whatever the stack says by the time it joins. */
  create(name, { nodes, talos, schematic }) {
    const old = this.machines.get(name);
    if (old) old.on = false;
    const machine = { name, ...nodes[name], id: `m${++this.#serial}`, on: true, talos, schematic, hasEtcdData: false };
    this.machines.set(name, machine);
    return machine;
  }

  get voters() {
    return [...this.members.values()].filter(({ learner }) => !learner).map(({ machine }) => machine);
  }

  runsEtcd = (machine) => machine.on && this.members.get(machine.name)?.machine === machine && !breaks(machine, "etcd");
  votes = (machine) => this.runsEtcd(machine) && !this.members.get(machine.name).learner && this.hasQuorum();
  hasQuorum = (without) =>
    this.voters.filter((one) => one !== without && this.runsEtcd(one)).length * 2 > this.voters.length;
  apiAnswers = () => this.voters.some((machine) => this.votes(machine) && !breaks(machine, "api"));

  isReady(name) {
    const { machine } = this.nodes.get(name) ?? {};
    return Boolean(machine?.on) && !breaks(machine, "kubelet");
  }

  /** What Talos would report. */
  problems(machine) {
    const services = isControlPlane(machine) ? ["kubelet", "etcd", "api"] : ["kubelet"];
    const fails = (service) => breaks(machine, service) || (service === "etcd" && !this.votes(machine));
    return services.filter(fails).map((service) => `${service} is not healthy`);
  }

  /** What machines do unasked: kubelets register, and control planes join etcd, as learners first. */
  react() {
    const running = [...this.machines.values()].filter(({ on, config, stopped }) => on && config && !stopped);
    const promote = () => {
      for (const member of this.members.values())
        if (this.runsEtcd(member.machine) && this.hasQuorum()) member.learner = false;
    };
    promote();
    for (const machine of running.filter((one) => isControlPlane(one) && !one.hasEtcdData)) {
      if (this.members.has(machine.name) || ![...this.members.values()].every((one) => this.votes(one.machine)))
        continue;
      this.members.set(machine.name, { machine, learner: true });
      machine.hasEtcdData = true;
      promote();
    }
    if (!this.apiAnswers()) return;
    for (const machine of running.filter((one) => !breaks(one, "kubelet"))) {
      const node = this.nodes.get(machine.name) ?? { pool: machine.pool };
      this.nodes.set(machine.name, Object.assign(node, { machine, kubelet: machine.config.kubelet }));
    }
  }

  mark(stack, isUpToDate) {
    for (const [name, { role, pool }] of Object.entries(stack.nodes)) {
      const node = this.nodes.get(name);
      if (!node) continue;
      const machineId = this.machines.get(name).id;
      const record = { machineId, address: name, dial: name, maxUnavailable: stack.maxUnavailable[pool], fixed: {} };
      Object.assign(node, { pool, record }, isUpToDate(name) && { revision: revisionFor(stack, role) });
    }
  }

  #assertMayGoDown(machine) {
    if (!this.votes(machine)) return;
    const others = this.voters.filter((other) => other !== machine);
    assert.ok(others.every(this.runsEtcd), `${machine.name} goes down while another control plane is down`);
    assert.ok(others.length === 0 || this.hasQuorum(machine), `etcd loses its quorum without ${machine.name}`);
  }

  reboot(machine) {
    this.#assertMayGoDown(machine);
    machine.stopped = false;
  }

  configure(machine, config) {
    assert.ok(
      supports(machine.talos, config.kubelet),
      `${machine.name} gets ${config.kubelet} on Talos ${machine.talos}`,
    );
    for (const { name, config: held } of this.voters) {
      if (name === machine.name) continue;
      assert.ok(minor(config.kubelet) <= minor(held.api), `the kubelet of ${machine.name} leads the API of ${name}`);
    }
    if (config.api && machine.config && this.voters.includes(machine)) this.setApi(machine, config.api);
    machine.config = config;
  }

  setApi(machine, version) {
    assert.ok(supports(machine.talos, version), `${machine.name} gets API ${version} on Talos ${machine.talos}`);
    assert.ok(
      [0, 1].includes(minor(version) - minor(machine.config.api)),
      `API of ${machine.name} jumps to ${version}`,
    );
    machine.config = { ...machine.config, api: version };
  }

  install(machine, installer) {
    const [, schematic, talos] = /\/(.*):(.*)/.exec(installer);
    assert.ok([0, 1, 2].includes(minor(talos) - minor(machine.talos)), `${machine.name} jumps to Talos ${talos}`);
    for (const version of [machine.config.kubelet, machine.config.api].filter(Boolean))
      assert.ok(supports(talos, version), `${machine.name} gets Talos ${talos} under ${version}`);
    Object.assign(machine, { talos, schematic });
  }

  dropMember(name) {
    assert.ok(this.hasQuorum(), `${name} is taken out of an etcd that has no quorum`);
    this.members.delete(name);
    assert.ok(this.hasQuorum(), `etcd loses its quorum as ${name} leaves`);
  }

  /** The planner's view of the cluster. */
  observe(stack) {
    const apiAnswers = this.apiAnswers();
    const names = new Set([...Object.keys(stack.nodes), ...(apiAnswers ? this.nodes.keys() : [])]);
    const etcdAnswers = this.voters.some((machine) => names.has(machine.name) && this.votes(machine));
    if (etcdAnswers) for (const name of this.members.keys()) names.add(name);
    const nodes = [...names].sort().map((name) => {
      const machine = this.machines.get(name);
      const member = etcdAnswers ? this.members.get(name) : undefined;
      const wanted = stack.nodes[name] && this.#wanted(name, stack);
      return {
        ...{ name, address: name, dial: name, role: (machine ?? this.nodes.get(name).machine).role, wanted },
        leaving: !wanted && apiAnswers,
        contact: this.#contact(machine, stack, etcdAnswers),
        node: apiAnswers ? this.#kubeNode(name) : undefined,
        member: member && {
          id: member.machine.id,
          name,
          address: name,
          learner: member.learner,
          healthy: this.votes(member.machine),
        },
      };
    });
    return { apiAnswers, etcdAnswers, talosctlVersion: "v1.14.0", nodes };
  }

  #wanted(name, stack) {
    const { role, pool } = stack.nodes[name];
    return {
      ...{ name, address: name, dial: name, path: name, role, pool, arrival: "booted", fixed: {} },
      maxUnavailable: stack.maxUnavailable[pool],
      machineId: this.machines.get(name)?.id,
      installer: configFor(stack, role).installer,
      schematic: stack.schematic,
      revision: revisionFor(stack, role),
    };
  }

  #contact(machine, stack, etcdAnswers) {
    if (!machine?.on) return { kind: "silent", reason: "no route" };
    const { config, talos: version, schematic } = machine;
    if (!config) return { kind: "maintenance" };
    return {
      ...{ kind: "ours", stage: "running", problems: this.problems(machine), version, schematic },
      installer: config.installer,
      change: stack.nodes[machine.name] ? changeBetween(config, configFor(stack, machine.role)) : "none",
      kubelet: config.kubelet,
      components: config.api ? [config.api] : [],
      hasEtcdData: !etcdAnswers && machine.hasEtcdData,
    };
  }

  #kubeNode(name) {
    if (!this.nodes.has(name)) return undefined;
    const { machine, pool, kubelet, record, revision, cordoned = false } = this.nodes.get(name);
    const labels = { "talos-anywhere/pool": pool };
    return {
      name,
      role: machine.role,
      ready: this.isReady(name),
      kubelet,
      record,
      revision,
      labels,
      cordoned,
      cordonedByUs: cordoned,
    };
  }

  /** Machines that are off or skipped are not held to the stack. */
  assertConverged(stack) {
    const wanted = Object.keys(stack.nodes).sort();
    assert.deepEqual(
      [...this.members.keys()].sort(),
      wanted.filter((name) => isControlPlane(stack.nodes[name])),
    );
    assert.deepEqual(
      [...this.nodes.keys()].filter((name) => !stack.nodes[name]),
      [],
      "an unwanted Node is left",
    );
    for (const name of wanted.filter((one) => !stack.skipNodes.includes(one))) {
      const { talos, schematic, config, role, on } = this.machines.get(name);
      assert.deepEqual([name, talos, schematic, config], [name, stack.talos, stack.schematic, configFor(stack, role)]);
      assert.ok(this.nodes.has(name), `${name} has no Node`);
      const isWell = on && this.problems(this.machines.get(name)).length === 0;
      assert.ok(!isWell || !this.nodes.get(name).cordoned, `${name} stays cordoned`);
    }
  }
}

export const goalOf = ({ talos, kubernetes, skipNodes }) => ({
  talosVersion: talos,
  kubernetesVersion: kubernetes,
  skipNodes,
});

class Halt extends Error {
  constructor(outcome, ...reasons) {
    super(reasons.join("\n"));
    this.outcome = outcome;
  }
}

/** One `pulumi up`. */
class Run {
  steps = [];

  constructor(cluster, stack, fault) {
    Object.assign(this, { cluster, stack, fault, moments: 0 });
  }

  /** A point at which the run can be interrupted, or the machine being worked on can die. */
  #moment(machine) {
    if (this.moments++ !== this.fault?.at) return;
    if (this.fault.kills && machine) machine.on = false;
    throw new Halt("interrupted", "interrupted");
  }

  all() {
    const { cluster, stack } = this;
    const wanted = Object.keys(stack.nodes);
    for (const name of wanted) if (!cluster.machines.has(name)) cluster.create(name, stack);
    // With the API down and no wanted machine holding etcd's data, the planner's input equals that of a first `up`.
    const knowsOfEtcd = wanted.some((name) => cluster.machines.get(name).on && cluster.machines.get(name).hasEtcdData);
    if (!cluster.apiAnswers() && !knowsOfEtcd) throw new Halt("unreachable", "the cluster cannot be reached");
    this.#converge("rollout");
    this.#deliverFirstConfigs(wanted.map((name) => cluster.machines.get(name)));
    this.#settle(wanted.filter((name) => !stack.skipNodes.includes(name)).map((name) => cluster.machines.get(name)));
    for (const name of [...cluster.machines.keys()].filter((one) => !stack.nodes[one])) {
      assert.ok(!cluster.members.has(name), `${name} is deleted while it is a member of etcd`);
      cluster.machines.get(name).on = false;
      cluster.machines.delete(name);
      // A kubelet that was not stopped may have registered again, which the next run would clear.
      cluster.nodes.delete(name);
    }
    cluster.assertConverged(stack);
  }

  #deliverFirstConfigs(machines) {
    for (const machine of machines.filter(({ config }) => !config)) {
      this.#moment(machine);
      if (!machine.on || !supports(machine.talos, this.stack.kubernetes))
        throw new Halt("stuck", `${machine.name} takes no config`);
      this.cluster.configure(machine, configFor(this.stack, machine.role));
      this.cluster.react();
    }
  }

  #settle(machines) {
    const { cluster, stack } = this;
    if (!cluster.apiAnswers()) throw new Halt("failed", "the API does not answer");
    const newcomers = machines.filter((machine) => {
      const node = cluster.nodes.get(machine.name);
      return node?.record?.machineId !== machine.id || (isControlPlane(machine) && node.cordoned);
    });
    const oldOnesRemain = [...cluster.nodes].some(
      ([name, { machine }]) => isControlPlane(machine) && !stack.nodes[name],
    );
    if (newcomers.some(isControlPlane) && oldOnesRemain) this.#converge("admit");
    for (const machine of newcomers) if (machine.stopped && machine.on) cluster.reboot(machine);
    cluster.react();
    const outside = newcomers.find((machine) => !this.#isWell(machine, true));
    if (outside) throw new Halt("stuck", `${outside.name} does not join`);
    cluster.mark(stack, () => false);
    const reached = this.#converge("settle").nodes.filter(({ contact }) => contact.kind === "ours");
    this.#moment();
    cluster.mark(stack, (name) => reached.some((node) => node.name === name) && !stack.skipNodes.includes(name));
  }

  #isWell(machine, mustBeReady) {
    const { cluster } = this;
    if (!machine.on || cluster.problems(machine).length > 0 || !cluster.apiAnswers()) return false;
    return mustBeReady ? cluster.isReady(machine.name) : cluster.nodes.has(machine.name);
  }

  #converge(phase) {
    for (let round = 0; round <= Object.values(this.stack.nodes).filter(isControlPlane).length; round++) {
      const live = this.cluster.observe(this.stack);
      const { refusals, batches, partial } = plan(goalOf(this.stack), live, phase);
      if (refusals.length > 0) {
        assert.deepEqual(batches, [], "a refusal comes with steps");
        throw new Halt(this.steps.length === 0 ? "refused" : "refused midway", ...refusals);
      }
      for (const batch of batches) this.#runBatch(batch, phase);
      if (!partial) return live;
    }
    throw new Halt("failed", "the control plane does not stay healthy");
  }

  #runBatch(batch, phase) {
    const { cluster } = this;
    assert.ok(batch.length === 1 || !batch.some(({ node }) => isControlPlane(node)), "a control plane shares a batch");
    this.#assertWithinBudget(batch);
    const ailing = () =>
      cluster.voters.filter((one) => !one.on || ["etcd", "api", "kubelet"].some((part) => breaks(one, part)));
    // Without a quorum every member looks sick, so a revert cannot be told from a retry.
    const before = cluster.hasQuorum() ? ailing().filter(({ name }) => this.stack.nodes[name]) : [];
    const well = cluster.voters.filter((machine) => !ailing().includes(machine));
    const halts = batch.flatMap((step) => {
      this.steps.push({ phase, action: step.action, name: step.node.name, repair: step.repair });
      try {
        this.#perform(step, cluster.machines.get(step.node.name));
        return [];
      } catch (error) {
        if (error instanceof Halt) return [error];
        throw error;
      }
    });
    cluster.react();
    const broke = ailing().filter((machine) => machine.on && before.length > 0 && well.includes(machine));
    assert.ok(
      broke.every(({ name }) => batch.some((step) => step.unchecked && step.node.name === name)),
      "a second control plane is broken",
    );
    if (halts.length > 0) throw halts[0];
  }

  /** Workers that an earlier run broke count too, or each retry of a bad config would take down some more. */
  #assertWithinBudget(batch) {
    const { cluster, stack } = this;
    const poolOf = (name) => (stack.nodes[name] ?? cluster.nodes.get(name))?.pool;
    const taken = batch
      .filter(
        ({ node, action, change }) =>
          !isControlPlane(node) && change !== "record" && !["evict", "uncordon"].includes(action),
      )
      .filter(({ node }) => cluster.isReady(node.name));
    for (const { node, action } of taken) {
      const pool = poolOf(node.name);
      const limit = stack.nodes[node.name] ? stack.maxUnavailable[pool] : (node.node.record?.maxUnavailable ?? 1);
      const broken = [...cluster.nodes].filter(
        ([name, { machine, revision }]) =>
          action !== "remove" &&
          stack.nodes[name]?.pool === pool &&
          !stack.skipNodes.includes(name) &&
          machine.on &&
          !revision &&
          breaks(machine, "kubelet") &&
          changeBetween(machine.config, configFor(stack, "worker")) === "none",
      );
      const count = taken.filter((step) => poolOf(step.node.name) === pool).length + broken.length;
      assert.ok(count <= limit, `${count} workers of pool ${pool} are unavailable, of ${limit} allowed`);
    }
  }

  #perform(step, machine) {
    const { cluster, stack } = this;
    const { name } = step.node;
    this.#moment();
    if (step.action === "evict") return this.#evict(name);
    if (step.action === "uncordon") return void (cluster.nodes.get(name).cordoned = false);
    assert.ok(machine.on && machine.config, `${name} cannot be reached for ${step.action}`);
    assert.ok(!stack.skipNodes.includes(name), `${name} is in skipNodes`);
    if (step.action === "upgrade-k8s") return this.#upgradeKubernetes();
    if (step.action === "remove") return this.#remove(machine);
    if (step.change === "record") return cluster.configure(machine, configFor(stack, machine.role));
    this.#change(step, machine);
  }

  #change(step, machine) {
    const { cluster, stack } = this;
    const node = (cluster.apiAnswers() && cluster.nodes.get(machine.name)) || {};
    node.revision = undefined;
    if (step.change !== "live") {
      node.cordoned ||= cluster.isReady(machine.name);
      this.#moment(machine);
      cluster.reboot(machine);
    }
    if (step.action === "upgrade") cluster.install(machine, step.image.installer);
    else cluster.configure(machine, configFor(stack, machine.role));
    cluster.react();
    this.#moment(machine);
    if (step.unchecked) return;
    if (!this.#isWell(machine, true)) throw new Halt("failed", `${machine.name} is not healthy after ${step.action}`);
    if (step.node.node) cluster.nodes.get(machine.name).cordoned = false;
  }

  /** talosctl goes through the control planes that are in etcd, and needs each to answer. */
  #upgradeKubernetes() {
    const { cluster } = this;
    for (const { machine } of cluster.members.values()) {
      assert.ok(machine.on, `Kubernetes is upgraded while ${machine.name} is down`);
      cluster.setApi(machine, this.stack.kubernetes);
      this.#moment();
    }
  }

  #evict(name) {
    const { cluster, stack } = this;
    const { machine } = cluster.members.get(name) ?? cluster.nodes.get(name);
    assert.ok(!stack.nodes[name] || machine !== cluster.machines.get(name), `${name} is wanted, and evicted`);
    assert.ok(
      isControlPlane(machine) ? !cluster.votes(machine) : !cluster.isReady(name),
      `${name} works, and is not drained`,
    );
    if (cluster.members.has(name)) cluster.dropMember(name);
    this.#moment();
    cluster.nodes.delete(name);
    machine.stopped = machine.on;
  }

  #remove(machine) {
    const { cluster, stack } = this;
    assert.ok(!stack.nodes[machine.name], `${machine.name} is wanted, and removed`);
    const node = cluster.nodes.get(machine.name) ?? {};
    node.cordoned ||= cluster.isReady(machine.name);
    this.#moment(machine);
    if (cluster.members.has(machine.name)) {
      cluster.dropMember(machine.name);
      Object.assign(machine, { hasEtcdData: false, stopped: true });
      this.#moment();
    }
    machine.stopped = true;
    cluster.nodes.delete(machine.name);
  }
}

/**
 * Runs one `up`. Its outcome is `converged`, `refused` (before any step), `refused midway`, `interrupted` (by `fault`),
 * `failed` (a node is not healthy after its step), `stuck` (a new machine does not join) or `unreachable`.
 */
export function up(cluster, stack, fault) {
  const run = new Run(cluster, stack, fault);
  try {
    run.all();
    return { outcome: "converged", message: "", steps: run.steps };
  } catch (error) {
    if (!(error instanceof Halt)) throw error;
    return { outcome: error.outcome, message: error.message, steps: run.steps };
  } finally {
    cluster.react();
  }
}
