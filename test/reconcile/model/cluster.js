// A cluster in memory. It knows how etcd, Talos and Kubernetes behave, and asserts what must never happen to them.
// It borrows no rule from the planner.
import assert from "node:assert/strict";
import { breaks, configFor, isControlPlane, minor, supports } from "./stack.js";

const REBOOT_SECONDS = 20;

export class Cluster {
  /** By name. A machine without a config is in maintenance mode. */
  machines = new Map();
  /** etcd's members by name, each with the machine that holds its data. */
  members = new Map();
  /** Kubernetes' Node objects by name. */
  nodes = new Map();
  seconds = 0;
  /** What the check has printed last, as the state holds it. */
  memory = { bootstrapped: false, dataDisks: {}, drains: 0 };
  #serial = 0;

  constructor(stack) {
    for (const [name, { role }] of Object.entries(stack.nodes)) {
      const config = configFor(stack, role);
      const machine = Object.assign(this.create(name, stack), { config, stored: config, encrypted: false });
      if (isControlPlane(machine)) this.members.set(name, { machine, learner: false });
      machine.hasEtcdData = isControlPlane(machine);
    }
    this.react();
  }

  /** A machine keeps the image that it was created with, whatever the stack says by the time it joins. */
  create(name, { nodes, talos, schematic }) {
    const old = this.machines.get(name);
    if (old) old.on = false;
    const id = `m${++this.#serial}`;
    const machine = { name, ...nodes[name], id, on: true, boots: 0, upAt: 0, talos, schematic, hasEtcdData: false };
    this.machines.set(name, machine);
    return machine;
  }

  get voters() {
    return [...this.members.values()].filter(({ learner }) => !learner).map(({ machine }) => machine);
  }

  isUp = (machine) =>
    machine.on && this.seconds >= machine.upAt && !(machine.config && breaks(machine.config, "network"));
  runs = (machine, service) => this.isUp(machine) && !breaks(machine.config, service);
  runsEtcd = (machine) => this.members.get(machine.name)?.machine === machine && this.runs(machine, "etcd");
  votes = (machine) => this.runsEtcd(machine) && !this.members.get(machine.name).learner && this.hasQuorum();
  servesApi = (machine) => this.votes(machine) && this.runs(machine, "api");
  apiAnswers = () => this.voters.some(this.servesApi);
  isReady = (name) => this.nodes.has(name) && this.runs(this.nodes.get(name).machine, "kubelet");
  /** A Node that its kubelet has stopped reporting for stays Ready at first. */
  reports(name) {
    const { machine } = this.nodes.get(name) ?? {};
    return this.isReady(name) && this.runs(machine, "route") && !(this.seconds < machine.kubeletUpAt);
  }

  isWell = (machine) => this.runs(machine, "kubelet") && (!isControlPlane(machine) || this.servesApi(machine));

  hasQuorum(without) {
    const { voters } = this;
    return voters.filter((one) => one !== without && this.runsEtcd(one)).length * 2 > voters.length;
  }

  /** What machines do unasked: kubelets register, and control planes join etcd, as learners first. */
  react() {
    for (const machine of this.machines.values())
      if (this.seconds >= machine.rollback?.at)
        Object.assign(machine, { config: machine.rollback.config, rollback: undefined });
    const running = [...this.machines.values()].filter((one) => this.isUp(one) && one.config && !one.stopped);
    const promote = () => {
      for (const member of this.members.values())
        if (member.learner && this.runsEtcd(member.machine) && this.hasQuorum()) member.learner = false;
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
    for (const machine of running.filter((one) => this.runs(one, "kubelet"))) {
      const labels = { "talos-anywhere/cluster": "lab", "talos-anywhere/pool": machine.pool };
      const node = this.nodes.get(machine.name) ?? { labels, annotations: {} };
      machine.hasJoined = true;
      this.nodes.set(machine.name, Object.assign(node, { machine, kubelet: machine.config.kubelet }));
    }
  }

  power(machine, on) {
    if (on && !machine.on) this.#boot(machine);
    machine.on = on;
    this.react();
  }

  #boot(machine) {
    Object.assign(machine, { config: machine.stored, rollback: undefined, stopped: false, boots: machine.boots + 1 });
  }

  reboot(machine) {
    if (this.votes(machine)) {
      const others = this.voters.filter((other) => other !== machine);
      assert.ok(others.every(this.runsEtcd), `${machine.name} goes down while another control plane is down`);
      assert.ok(others.length === 0 || this.hasQuorum(machine), `etcd loses its quorum without ${machine.name}`);
    }
    machine.upAt = this.seconds + REBOOT_SECONDS;
    this.#boot(machine);
  }

  /** `apiServers` are those that the machine's kubelet may come to use. */
  configure(machine, config, mode, apiServers = this.voters) {
    const { name, talos } = machine;
    assert.ok(supports(talos, config.kubelet), `${name} gets ${config.kubelet} on Talos ${talos}`);
    for (const other of apiServers.filter((other) => other.name !== name))
      assert.ok(
        minor(config.kubelet) <= minor(other.config.api),
        `the kubelet of ${name} leads the API of ${other.name}`,
      );
    if (this.voters.includes(machine)) this.#assertMayRunApi(machine, config.api);
    assert.ok(mode !== "no-reboot" || config.boot === machine.config.boot, `${name} cannot take that config live`);
    machine.encrypted ??= config.encrypted;
    assert.equal(config.encrypted, machine.encrypted, `${name} could not open its volume at its next boot`);
    assert.ok(!machine.config || !breaks(config, "network"), `${name} is cut off for good`);
    Object.assign(machine, { stored: config, rollback: undefined });
    if (mode !== "staged") machine.config = config;
  }

  tryNetwork(machine, network, seconds) {
    machine.rollback = { at: this.seconds + seconds, config: machine.config };
    machine.config = { ...machine.config, network };
  }

  /** The platform deletes a machine. */
  delete(name) {
    const machine = this.machines.get(name);
    const hadQuorum = this.hasQuorum();
    const isLastCopy =
      machine.hasEtcdData && this.voters.every((one) => one === machine || this.machines.get(one.name) !== one);
    assert.ok(!isLastCopy, `${name} is deleted with the last copy of etcd`);
    machine.on = false;
    this.machines.delete(name);
    assert.ok(!hadQuorum || this.hasQuorum(), `etcd loses its quorum as ${name} is deleted`);
  }

  #assertMayRunApi({ name, talos, config }, version) {
    assert.ok(supports(talos, version), `${name} gets API ${version} on Talos ${talos}`);
    assert.ok([0, 1].includes(minor(version) - minor(config.api)), `the API of ${name} jumps to ${version}`);
  }

  setApi(machine, api) {
    this.#assertMayRunApi(machine, api);
    machine.stored = machine.config = { ...machine.config, api };
  }

  install(machine, installer) {
    const [, schematic, talos] = /\/(.*):(.*)/.exec(installer);
    assert.ok([0, 1, 2].includes(minor(talos) - minor(machine.talos)), `${machine.name} jumps to Talos ${talos}`);
    for (const version of [machine.stored.kubelet, machine.stored.api].filter(Boolean))
      assert.ok(supports(talos, version), `${machine.name} gets Talos ${talos} under ${version}`);
    this.reboot(machine);
    Object.assign(machine, { talos, schematic });
  }

  dropMember(name) {
    assert.ok(this.hasQuorum(), `${name} is taken out of an etcd that has no quorum`);
    this.members.delete(name);
    assert.ok(this.hasQuorum(), `etcd loses its quorum as ${name} leaves`);
  }

  /** Machines that are skipped, or that a test has changed by hand, are not held to the stack. */
  assertConverged(stack) {
    const desired = Object.keys(stack.nodes).sort();
    assert.deepEqual(
      [...this.members.keys()].sort(),
      desired.filter((name) => isControlPlane(stack.nodes[name])),
    );
    assert.deepEqual(
      [...this.nodes.keys()].filter((name) => !stack.nodes[name]),
      [],
      "a removed Node is left",
    );
    for (const name of desired.filter((one) => !stack.skipNodes.includes(one))) {
      const machine = this.machines.get(name);
      const { talos, schematic, config, role } = machine;
      const isDrifted = JSON.stringify(config).includes("hand") && !stack.sync?.includes(name);
      const actual = [name, talos, schematic, config];
      if (!isDrifted) assert.deepEqual(actual, [name, stack.talos, stack.schematic, configFor(stack, role)]);
      assert.ok(this.nodes.has(name), `${name} has no Node`);
      assert.ok(!this.isWell(machine) || !this.nodes.get(name).cordoned, `${name} stays cordoned`);
    }
  }
}
