// A person who edits a stack file at random, and follows what the refusals say.
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { isHarmful, minor, SUPPORT, supports } from "./stack.js";
import { replace, up } from "./up.js";

const release = (minor, patch = 0) => `v1.${minor}.${patch}`;
const pick = (list, n) => list[n % list.length];
const newest = (versions) => versions.toSorted().at(-1);

/** A person with a stack file and a cluster. */
export class Operator {
  story = [];
  #serial = 10;

  constructor(stack, cluster, count) {
    this.stack = stack;
    this.good = structuredClone(this.stack);
    this.cluster = cluster;
    this.count = count;
  }

  names(role) {
    return Object.keys(this.stack.nodes).filter((name) => !role || this.stack.nodes[name].role === role);
  }

  add(role, pool = "control") {
    this.stack.nodes[`${role === "worker" ? role : "cp"}-${++this.#serial}`] = { role, pool };
  }

  /** The settings allow neither a stack without control planes nor an unknown name in skipNodes. */
  remove(name) {
    delete this.stack.nodes[name];
    this.stack.skipNodes = this.stack.skipNodes.filter((other) => other !== name);
    if (this.names("controlplane").length === 0) this.add("controlplane");
  }

  /** Nor do they allow an unsupported pair. */
  setVersions(talos, kubernetes) {
    if (supports(talos, kubernetes)) Object.assign(this.stack, { talos, kubernetes });
  }

  async rebuild(name) {
    if (this.cluster.machines.has(name))
      this.count((await replace(this.cluster, this.stack, name)) ? "replace refused" : "replace");
  }

  get machines() {
    return [...this.cluster.machines.values()];
  }

  get holdsHarm() {
    const configs = [
      ...Object.values(this.stack.configs),
      ...this.machines.flatMap(({ config, stored }) => (config ? [config, stored] : [])),
    ];
    return configs.flatMap(Object.values).some(isHarmful);
  }

  async up(fault) {
    const mayFail = this.holdsHarm || !this.cluster.hasQuorum() || fault?.kills;
    const entry = [
      `up ${this.stack.talos} ${this.stack.kubernetes} ${Object.values(this.stack.configs).map(Object.values).join(" / ")} ${this.names()}`,
    ];
    this.story.push(entry);
    const result = await up(this.cluster, this.stack, fault);
    const { outcome, message, steps } = result;
    entry.push(
      steps.map(({ action, name }) => `${action} ${name}`).join(", "),
      outcome,
      message.split("\n", 2).join(" "),
    );
    assert.ok(outcome !== "failed" || mayFail, "an up fails for no reason but the plan");
    this.count(outcome);
    for (const { code } of result.refusals) this.count(code);
    for (const { action, repair } of steps) this.count(repair ? "repair" : action);
    if (outcome === "converged") {
      if (!this.holdsHarm) this.good = structuredClone(this.stack);
      if (!fault?.kills)
        assert.deepEqual((await up(this.cluster, this.stack)).steps, [], "a second up still has work to do");
    }
    return result;
  }
}

const JUMPS = [1, 1, 1, 0, 2, -1];
const moved = (version, n) => release(minor(version) + pick(JUMPS, n), n % 4);
const role = (n) => pick(["controlplane", "worker"], n);

/** Each takes the operator and a random number. */
export const EVENTS = {
  talos: (it, n) => it.setVersions(moved(it.stack.talos, n), it.stack.kubernetes),
  kubernetes: (it, n) => it.setVersions(it.stack.talos, moved(it.stack.kubernetes, n)),
  bothVersions: (it, n) => it.setVersions(moved(it.stack.talos, n), moved(it.stack.kubernetes, n >> 3)),
  schematic: (it, n) => (it.stack.schematic = `s${n % 3}`),
  liveConfig: (it, n) => (it.stack.configs[role(n)].live = n),
  bootConfig: (it, n) => (it.stack.configs[role(n)].boot = n),
  network: (it, n) => (it.stack.configs[role(n)].network = n),
  encrypt: (it, n) => (it.stack.configs[role(n)].encrypted = true),
  dataDisks(it, n) {
    for (const [at, node] of Object.values(it.stack.nodes).entries())
      if ((n >> at) & 1) node.dataDisks = node.dataDisks ? undefined : ["data"];
  },
  badConfig(it, n) {
    const [role, key, service] = pick(
      [
        ["controlplane", "boot", "etcd"],
        ["controlplane", "live", "api"],
        ["controlplane", "live", "kubelet"],
        ["worker", "live", "kubelet"],
        ["worker", "boot", "kubelet"],
        ["controlplane", "network", "network"],
        ["worker", "network", "network"],
      ],
      n,
    );
    it.stack.configs[role][key] = `breaks ${service}`;
  },
  upgradeWithPatch(it, n) {
    EVENTS[pick(["talos", "bothVersions", "schematic"], n)](it, n >> 2);
    EVENTS.bootConfig(it, n >> 3);
  },
  upgradeWithBadPatch(it, n) {
    EVENTS[pick(["talos", "bothVersions"], n)](it, n >> 1);
    EVENTS.badConfig(it, n >> 2);
  },
  addWorker: (it, n) => it.add("worker", pick(["a", "b"], n)),
  addControlPlane: (it) => it.add("controlplane"),
  remove: (it, n) => it.remove(pick(it.names(), n)),
  removeDead: (it) => it.machines.filter(({ on }) => !on).forEach(({ name }) => it.remove(name)),
  swapControlPlanes(it) {
    for (const name of it.names("controlplane")) {
      it.add("controlplane");
      it.remove(name);
    }
  },
  movePool(it, n) {
    const node = it.stack.nodes[pick(it.names("worker"), n)];
    if (node) node.pool = node.pool === "a" ? "b" : "a";
  },
  maxUnavailable: (it, n) => (it.stack.maxUnavailable[pick(["a", "b"], n)] = 1 + (n % 3)),
  skipNodes: (it, n) => (it.stack.skipNodes = it.names("worker").filter((_, at) => (n >> at) & 1)),
  rebuild: (it, n) => it.rebuild(pick(it.names(), n)),
  revert: (it) => (it.stack = structuredClone(it.good)),
  die: (it, n) => it.cluster.power(pick(it.machines, n), false),
  comeBack: (it) => it.machines.filter(({ on }) => !on).forEach((machine) => it.cluster.power(machine, true)),
};

function revertConfigs({ stack, good }) {
  for (const [role, config] of Object.entries(stack.configs))
    for (const key of ["live", "boot", "network"]) if (isHarmful(config[key])) config[key] = good.configs[role][key];
}

const runningKubernetes = ({ cluster }) => newest(cluster.voters.map(({ config }) => config.api));

function useTalos(it, minorText) {
  const talos = release(minorText, 9);
  it.setVersions(talos, it.stack.kubernetes);
  if (it.stack.talos !== talos) it.setVersions(talos, runningKubernetes(it));
}

/** Goes back to the Talos that runs, too, where the wanted one is too new for that Kubernetes. */
function useKubernetes(it, kubernetes) {
  it.setVersions(it.stack.talos, kubernetes);
  if (it.stack.kubernetes !== kubernetes)
    it.setVersions(newest(it.cluster.voters.map(({ talos }) => talos)), kubernetes);
}

/** Power comes first, then the config. A node that neither helps is removed. */
function repair(it, name, prefersRemoval) {
  const off = it.machines.filter(({ on }) => !on);
  const stackIsHarmful = Object.values(it.stack.configs).flatMap(Object.values).some(isHarmful);
  if (prefersRemoval && it.stack.nodes[name] && off.some((machine) => machine.name === name)) it.remove(name);
  else if (off.length > 0) off.forEach((machine) => it.cluster.power(machine, true));
  else if (stackIsHarmful) revertConfigs(it);
  else if (it.stack.nodes[name] && it.cluster.apiAnswers()) it.remove(name);
  else revertEdit(it);
}

/** Back to the nodes, versions and boot settings that run. */
function revertEdit(it) {
  const voters = it.cluster.voters;
  if (!it.cluster.apiAnswers() && !isHarmful(voters[0].config.boot))
    it.stack.configs.controlplane.boot = voters[0].config.boot;
  if (!it.cluster.apiAnswers())
    for (const name of it.names("controlplane")) if (!it.cluster.machines.has(name)) delete it.stack.nodes[name];
  for (const { name, role, pool } of voters) it.stack.nodes[name] ??= { role, pool };
  it.setVersions(newest(voters.map(({ talos }) => talos)), runningKubernetes(it));
}

const advisedMinor = ({ message }) => /(?:Use|newest|with) v1\.(\d+)/.exec(message)[1];
const repairNode = (it, { node }, prefersRemoval) => repair(it, node, prefersRemoval);

/** What a person does about each refusal. */
const REMEDIES = {
  "talos-node-skew": (it, { node }) => it.remove(node),
  "talos-downgrade": (it, refusal) => useTalos(it, advisedMinor(refusal)),
  "talos-minor-skipped": (it, refusal) => useTalos(it, advisedMinor(refusal)),
  "kubernetes-downgrade": (it, refusal) => useKubernetes(it, release(advisedMinor(refusal), 9)),
  "kubernetes-minor-skipped": (it, refusal) => useKubernetes(it, release(advisedMinor(refusal), 9)),
  "kubernetes-too-old": revertEdit,
  "kubernetes-kubelet-skew": (it) => (it.stack.skipNodes = []),
  "api-upgrade-first": revertEdit,
  "api-down": repairNode,
  "etcd-no-quorum": repairNode,
  "etcd-two-members": (it) => it.add("controlplane"),
  "control-plane-unhealthy": (it, refusal, prefersRemoval) =>
    it.stack.nodes[refusal.node] ? repairNode(it, refusal, prefersRemoval) : revertEdit(it),
  "control-plane-not-replaced": repairNode,
  "control-plane-not-in-etcd": repairNode,
  "machine-misfit"(it, { node }) {
    // The node is replaced if it is the odd one out, which it is after a revert.
    const config = it.stack.configs[it.stack.nodes[node].role];
    if (config.encrypted) config.encrypted = false;
    else it.remove(node);
  },
  "disk-in-use"({ stack, cluster }) {
    for (const [name, node] of Object.entries(stack.nodes)) node.dataDisks = cluster.memory.dataDisks[name];
  },
  "machine-too-new": (it, { node }) => it.rebuild(node),
  "node-down": repairNode,
  "worker-unhealthy": repairNode,
};

/** Follows the messages until the cluster is as the stack says, with every node well. */
export async function recover(it, prefersRemoval) {
  for (let attempt = 0; attempt < 25; attempt++) {
    const { outcome, message, refusals } = await it.up();
    const isWell = it.machines.every(({ on }) => on) && !it.holdsHarm;
    if (outcome === "converged" && isWell && it.stack.skipNodes.length === 0) return;
    if (outcome === "converged") {
      it.stack.skipNodes = [];
      EVENTS.comeBack(it);
      revertConfigs(it);
      continue;
    }
    const [refusal] = refusals;
    const remedy = refusal ? (REMEDIES[refusal.code] ?? assert.fail(`no remedy for: ${message}`)) : repairNode;
    // A failure names the node that it has stopped at.
    await remedy(it, refusal ?? { node: /(cp|worker)-\d+/.exec(message)?.[0] }, prefersRemoval);
  }
  assert.fail("the remedies lead nowhere");
}

export const number = fc.noBias(fc.nat(255));

export const start = fc
  .record({
    controlPlanes: fc.constantFrom(3, 3, 3, 1, 2, 4, 5),
    workers: fc.nat(5),
    talos: fc.integer({ min: 10, max: 12 }),
    lead: fc.nat(5),
  })
  .map(({ talos, lead, ...rest }) => ({
    ...rest,
    talos: release(talos),
    kubernetes: release(SUPPORT[talos][0] + lead),
  }));
