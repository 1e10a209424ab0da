import assert from "node:assert/strict";
import { test } from "node:test";
import { observe } from "../../src/reconcile/observe/observe.ts";
import { formatPlan } from "../../src/reconcile/plan/plan.ts";
import { plan } from "../../src/reconcile/plan/planner.ts";
import { rollout } from "../../src/reconcile/reconcile.ts";
import { newStack, SECRET } from "./model/stack.js";
import { deployed, Run, up } from "./model/up.js";

const CONTROL_PLANE = { role: "controlplane", pool: "control" };

async function running(shape, edit) {
  const stack = { ...newStack(shape), ...edit };
  const cluster = await deployed(stack);
  /** `adjust` adds to the observed state what the cluster in memory does not model. */
  const planned = async (phase = "rollout", adjust = () => {}) => {
    const run = new Run(cluster, stack);
    const { context } = run;
    const observed = await observe(context);
    assert.equal(run.writes, 0);
    adjust(observed);
    return plan(context.input, observed, phase);
  };
  return {
    stack,
    cluster,
    planned,
    up: (fault) => up(cluster, stack, fault),
    kill: (name) => cluster.power(cluster.machines.get(name), false),
    batches: async (phase) =>
      (await planned(phase)).batches.map((batch) => `${batch[0].action} ${batch.map(({ node }) => node)}`),
    refusals: async (...args) =>
      (await planned(...args)).refusals.map(({ code, message }) => `${code}: ${message}`).join("\n"),
  };
}

const story = ({ steps }) => steps.map(({ action, name }) => `${action} ${name}`);

test("a cluster that is as desired needs nothing", async () => {
  const { batches, refusals } = await running();
  for (const phase of ["rollout", "admit", "settle"])
    assert.deepEqual([await batches(phase), await refusals(phase)], [[], ""]);
});

test("Talos goes first, then the API, then the kubelets; control planes singly and workers by maxUnavailable", async () => {
  const { stack, batches } = await running({ workers: 3 });
  Object.assign(stack, { talos: "v1.12.0", kubernetes: "v1.33.0" });
  stack.maxUnavailable.a = 2;
  const each = (action) =>
    ["cp-1", "cp-2", "cp-3", "worker-1,worker-2", "worker-3"].map((names) => `${action} ${names}`);
  assert.deepEqual(await batches(), [...each("upgrade"), "upgrade-k8s cp-1", ...each("configure")]);
});

for (const [edit, message] of [
  [{ talos: "v1.13.0" }, /one minor at a time.*v1\.12 first/],
  [{ talos: "v1.10.0" }, /Talos cannot go back a minor/],
  [{ kubernetes: "v1.31.0" }, /one minor at a time.*v1\.30 first/],
  [{ kubernetes: "v1.28.0" }, /Kubernetes cannot go back a minor/],
  [{ talos: "v1.12.0", kubernetes: "v1.30.0" }, /Raise kubernetesVersion in an `up` of its own/],
]) {
  test(`from Talos 1.11 with Kubernetes 1.29, ${Object.values(edit).join(" with ")} is refused`, async () => {
    const { stack, batches, refusals } = await running({ kubernetes: "v1.29.0" });
    Object.assign(stack, edit);
    assert.match(await refusals(), message);
    assert.deepEqual(await batches(), []);
  });
}

test("a dead node is force-removed in the rollout, and a live one removed only in settle", async () => {
  const { stack, kill, batches } = await running();
  kill("cp-1");
  delete stack.nodes["cp-1"];
  delete stack.nodes["worker-1"];
  assert.deepEqual(await batches(), ["force-remove cp-1"]);
  assert.deepEqual(await batches("settle"), ["force-remove cp-1", "remove worker-1"]);
});

test("two members reboot only once a third has joined", async () => {
  const { stack, refusals, up } = await running({ controlPlanes: 2, workers: 0 });
  stack.schematic = "s1";
  assert.match(await refusals(), /Add a third control plane/);
  stack.nodes["cp-3"] = CONTROL_PLANE;
  const upgrades = (await up()).steps.filter(({ action }) => action === "upgrade");
  assert.deepEqual(
    upgrades.map(({ phase, name }) => `${phase} ${name}`),
    ["settle cp-1", "settle cp-2"],
  );
});

test("a retry of a config that broke one worker spares the next, and its revert repairs the first", async () => {
  const { stack, refusals, up } = await running();
  stack.configs.worker.live = "breaks kubelet";
  assert.deepEqual(story(await up()), ["configure worker-1"]);
  assert.match(await refusals(), /worker-1 is not healthy since its last change/);
  stack.configs.worker.live = 0;
  assert.deepEqual(story(await up()), ["configure worker-1"]);
});

test("a control plane that left etcd in an interrupted removal comes back with the revert", async () => {
  const { stack, cluster, up } = await running();
  delete stack.nodes["cp-1"];
  await up({ after: "remove" });
  assert.equal(cluster.members.has("cp-1"), false);
  stack.nodes["cp-1"] = CONTROL_PLANE;
  assert.equal((await up()).outcome, "converged");
});

test("several unhealthy control planes are repaired in turn, also by a reboot, and an unhealthy old one does not hold them up", async () => {
  const { stack, up } = await running();
  stack.configs.controlplane.live = "breaks kubelet";
  assert.equal((await up()).outcome, "failed");
  delete stack.nodes["cp-1"];
  stack.configs.controlplane.live = "breaks api";
  Object.assign(stack.nodes, { "cp-4": CONTROL_PLANE, "cp-5": CONTROL_PLANE });
  assert.equal((await up()).outcome, "failed");
  Object.assign(stack.configs.controlplane, { live: 0, boot: 1 });
  assert.equal((await up()).outcome, "converged");
});

test("a refused version creates no machine, and a node that has it anyway is named, not followed", async () => {
  const { stack, cluster, up } = await running({ talos: "v1.10.0" });
  stack.talos = "v1.12.0";
  stack.nodes["worker-3"] = { role: "worker", pool: "a" };
  assert.deepEqual([(await up()).outcome, cluster.machines.has("worker-3")], ["refused", false]);
  stack.talos = "v1.10.0";
  await up();
  cluster.machines.get("worker-3").talos = "v1.12.0";
  stack.configs.worker.live = 1;
  assert.match((await up()).message, /worker-3 runs v1\.12\.0, too far ahead.*Remove the node/);
});

test("swapping the control planes is no way to skip Talos minors", async () => {
  const { stack, up } = await running({ controlPlanes: 1, workers: 0, talos: "v1.10.0", kubernetes: "v1.33.0" });
  Object.assign(stack, { talos: "v1.13.0", kubernetes: "v1.34.0", nodes: { "cp-2": CONTROL_PLANE } });
  assert.match((await up()).message, /cp-1 runs v1\.10\.0\. Go one minor at a time/);
});

test("the repair of an API server does not cost two members their quorum", async () => {
  const { stack, cluster, refusals } = await running({ controlPlanes: 2 });
  for (const machine of cluster.voters) machine.stored = machine.config = { ...machine.config, live: "breaks api" };
  stack.configs.controlplane.boot = 1;
  assert.match(await refusals(), /revert it and change nothing else/);
});

const eventsOf = ({ events }, node) => events.filter(([name]) => name === node).map(([, action]) => action);

test("an extension that needs config gets it with its upgrade, also before a new Kubernetes minor", async () => {
  const { stack, planned } = await running({ controlPlanes: 1 });
  Object.assign(stack, { schematic: "s1", kubernetes: "v1.33.0" });
  const next = await planned("rollout", ({ nodes }) => (nodes.at(-1).probe.lacksExtensionConfig = true));
  assert.deepEqual(formatPlan(next), [
    "plan: upgrade: cp-1, then worker-1",
    "plan: upgrade with the new config: worker-2",
    "plan: upgrade-k8s: cp-1",
    "plan: configure live: cp-1, then worker-1, then worker-2",
  ]);
});

test("an extension that needs config is refused while that config would cut leaving nodes off KubeSpan", async () => {
  const { stack, refusals } = await running({ controlPlanes: 1 });
  stack.schematic = "s1";
  delete stack.nodes["worker-2"];
  const withKubeSpan = (lacksExtensionConfig) => (observed) => {
    for (const { probe } of observed.nodes) probe.kubeSpan = true;
    Object.assign(observed.nodes.find(({ name }) => name === "worker-1").probe, { lacksExtensionConfig });
  };
  assert.equal(await refusals("rollout", withKubeSpan(false)), "");
  for (const phase of ["check", "rollout"])
    assert.match(
      await refusals(phase, withKubeSpan(true)),
      /^kubespan-needed: The new extensions of worker-1 .* worker-2 may need\. Set `kubeSpan: true`/,
    );
});

for (const [what, edit, boot, expected] of [
  ["a Talos upgrade", {}, 1, ["drain", "configure", "upgrade"]],
  ["both upgrades", { kubernetes: "v1.33.0" }, 1, ["drain", "configure", "upgrade", "configure"]],
  ["a Talos upgrade that it needs", {}, "since v1.12.0", ["drain", "upgrade", "configure", "reboot"]],
]) {
  test(`a patch that takes effect at boot, with ${what}: ${expected.join(", ")}`, async () => {
    const { stack, up } = await running();
    Object.assign(stack, { talos: "v1.12.0" }, edit);
    for (const config of Object.values(stack.configs)) config.boot = boot;
    const result = await up();
    assert.deepEqual([result.outcome, eventsOf(result, "worker-1")], ["converged", expected]);
    assert.deepEqual(
      eventsOf(result, "cp-2").filter((action) => action !== "upgrade-k8s"),
      expected,
    );
  });
}

for (const [role, node, service] of [
  ["worker", "worker-1", "kubelet"],
  ["controlplane", "cp-1", "etcd"],
]) {
  test(`a patch that breaks ${node} in its upgrade spares the others, and can be corrected before the API's upgrade`, async () => {
    const { stack, up } = await running();
    Object.assign(stack, { talos: "v1.12.0", kubernetes: "v1.33.0" });
    stack.configs[role].boot = `breaks ${service}`;
    assert.deepEqual(story(await up()).at(-1), `upgrade ${node}`);
    assert.equal((await up()).outcome, "refused");
    stack.configs[role].boot = 1;
    const result = await up();
    assert.deepEqual([result.outcome, story(result)[0]], ["converged", `configure ${node}`]);
  });
}

test("an outage does not make the only control plane look like a straggler that should be installed again", async () => {
  const { stack, up } = await running({ controlPlanes: 1, workers: 0, kubernetes: "v1.29.0" });
  stack.configs.controlplane.boot = "breaks etcd";
  await up();
  stack.talos = "v1.13.0";
  assert.match((await up()).message, /Go one minor at a time/);
});

test("a config is staged for a new Talos minor only if talosctl knows that minor, and accepts the config", async () => {
  const { stack, planned, up } = await running({ controlPlanes: 1, workers: 0 });
  stack.talos = "v1.12.0";
  stack.configs.controlplane.boot = "invalid from the next minor";
  const comesAfter = async (talosctlVersion) =>
    (await planned("rollout", (observed) => Object.assign(observed, { talosctlVersion }))).batches[0][0].config
      .comesAfter;
  assert.deepEqual([await comesAfter("v1.11.6"), await comesAfter("v1.12.0")], [true, false]);
  assert.deepEqual(eventsOf(await up(), "cp-1"), ["drain", "upgrade", "configure", "reboot"]);
});

test("the control planes get their half of an edit before a worker's upgrade brings the other", async () => {
  const { stack, batches, up } = await running({ controlPlanes: 1, workers: 1 });
  Object.assign(stack, { talos: "v1.12.0", kubernetes: "v1.33.0" });
  stack.configs.controlplane.network = stack.configs.worker.network = stack.configs.worker.boot = 1;
  assert.deepEqual((await batches()).slice(0, 4), [
    "upgrade cp-1",
    "configure cp-1",
    "upgrade worker-1",
    "upgrade-k8s cp-1",
  ]);
  assert.equal((await up()).outcome, "converged");
});

async function twoPools(workers) {
  const { nodes } = newStack({ controlPlanes: 1, workers });
  for (let n = 1; n <= 6; n++) nodes[`db-${n}`] = { role: "worker", pool: "b" };
  return running({}, { nodes });
}

const sizes = ({ batches }, prefix) =>
  batches.map((batch) => batch.filter(({ node }) => node.startsWith(prefix)).length);

test("a change that restarts nothing goes to one worker of each pool, then in waves that a set limit caps", async () => {
  const { stack, planned, up } = await twoPools(70);
  stack.configs.worker.live = 1;
  const next = await planned();
  assert.deepEqual(sizes(next, "db"), [1, 0, 2, 2, 1, 0, 0, 0]);
  assert.deepEqual(sizes(next, "worker"), [0, 1, 0, 2, 7, 16, 24, 20]);
  assert.equal((await up()).outcome, "converged");
});

test("a change of the network or of the kubelet goes by maxUnavailable, not in waves", async () => {
  for (const edit of [(stack) => (stack.configs.worker.network = 1), (stack) => (stack.kubernetes = "v1.32.1")]) {
    const { stack, planned } = await twoPools(8);
    edit(stack);
    assert.equal(Math.max(...sizes(await planned(), "worker")), 1);
  }
});

test("a worker whose Node is still Ready, but whose kubelet has fallen silent, stops the waves", async () => {
  const { stack, up } = await twoPools(8);
  stack.configs.worker.live = "breaks route";
  const result = await up();
  assert.deepEqual(story(result), ["configure db-1"]);
  assert.match(result.message, /db-1 to be healthy: its kubelet has not reported to the API/);
});

test("new hardware shares the reboot of an upgrade where Talos and talosctl can, and else its drain", async () => {
  const stepsOn = async (talos, talosctlVersion, summary) => {
    const hardware = { summary: "2 cores, 4 GB, a GPU" };
    const { stack, planned } = await running({ controlPlanes: 1, workers: 0, talos }, { hardware });
    Object.assign(stack, { schematic: "s1", hardware: { summary, restart: "", proxmox: {} } });
    stack.configs.controlplane.boot = 1;
    const { batches } = await planned("rollout", (observed) => Object.assign(observed, { talosctlVersion }));
    return batches.flat().map(({ action, isDrained }) => `${isDrained ? "" : "drain, "}${action}`);
  };
  assert.deepEqual(await stepsOn("v1.13.0", "v1.13.7", "4 cores, 4 GB, a GPU"), ["drain, upgrade"]);
  assert.deepEqual(await stepsOn("v1.13.0", "v1.13.6", "4 cores, 4 GB, a GPU"), ["drain, restart", "upgrade"]);
  assert.deepEqual(await stepsOn("v1.12.0", "v1.13.7", "2 cores, 4 GB"), ["drain, upgrade", "restart"]);
});

test("a plan is plain data without a secret, and prints in the order of its batches", async () => {
  const { stack, planned } = await running({ workers: 3 });
  Object.assign(stack, { schematic: "s1", skipNodes: ["worker-3"] });
  stack.maxUnavailable.a = 2;
  stack.configs.worker.boot = 1;
  const next = await planned();
  assert.equal(JSON.stringify(next).includes(SECRET), false);
  assert.deepEqual(formatPlan(JSON.parse(JSON.stringify(next))), [
    "worker-3 is in skipNodes and stays as it is",
    "plan: upgrade: cp-1, then cp-2, then cp-3",
    "plan: upgrade with the new config: worker-1 and worker-2",
    "plan: configure install-only: cp-1, then cp-2, then cp-3",
  ]);
});

test("new extensions wait for new hardware, and the refusal does not claim that nothing was written", async () => {
  const { stack, cluster, up } = await running({ controlPlanes: 1, workers: 0 }, { hardware: { summary: "old" } });
  Object.assign(stack, { schematic: "s1", hardware: { summary: "new", restart: "qm reboot" } });
  const codes = ({ outcome, refusals, steps }) => [outcome, refusals.map(({ code }) => code), steps];
  assert.deepEqual(codes(await up()), ["refused midway", ["machine-needs-restart"], []]);
  assert.match((await up()).message, /^The rest .*\n.*qm reboot.*\n.*\n {2}- given new hardware: cp-1$/);
  for (const on of [false, true]) cluster.power(cluster.machines.get("cp-1"), on);
  assert.deepEqual(story(await up()), ["upgrade cp-1", "configure cp-1"]);
});

test("a worker that one step has repaired is drained before the next step reboots it", async () => {
  const { stack, up } = await running({ controlPlanes: 1, workers: 1 });
  stack.configs.worker.live = "breaks kubelet";
  assert.equal((await up()).outcome, "failed");
  Object.assign(stack, { schematic: "s1", configs: newStack().configs });
  // The cluster asserts that no Ready node reboots without a drain.
  assert.deepEqual(story(await up()).slice(0, 3), ["configure worker-1", "upgrade cp-1", "upgrade worker-1"]);
});

/** Someone changes a node's config by hand. */
function byHand({ machines }, name, change) {
  const machine = machines.get(name);
  machine.stored = machine.config = { ...machine.config, ...change };
}

test("an edit leaves alone, and names, the drift of nodes that it does not concern", async () => {
  const { stack, cluster, up } = await running();
  byHand(cluster, "worker-1", { live: "hand" });
  // A hotfix: a newer Talos, whose minor could never be taken back.
  byHand(cluster, "worker-2", { boot: "hand" });
  cluster.machines.get("worker-2").talos = "v1.12.3";
  stack.configs.controlplane.live = 1;
  const { outcome, events, warnings } = await up();
  assert.deepEqual([outcome, events.map(([name]) => name)], ["converged", ["cp-1", "cp-2", "cp-3"]]);
  assert.match(warnings[0], /^worker-1 was changed by hand, and this `up` leaves .*: machine.sysctls.live\. /);
  assert.match(warnings[1], /^worker-2 .*: its Talos version, machine.env.boot\. .*sync worker-2/);
});

test("an edit that concerns a drifted node names what it overwrites, and not its own change", async () => {
  const { stack, cluster, up } = await running();
  byHand(cluster, "worker-1", { boot: "hand" });
  stack.configs.worker.live = 1;
  const { warnings } = await up();
  assert.equal(cluster.machines.get("worker-1").config.boot, 0);
  assert.deepEqual(warnings, [
    "worker-1 was changed by hand, and this `up` overwrites that: machine.env.boot. To keep such a change, put it in the stack file.",
  ]);
});

test("a sync puts back only the nodes that it names, labels included", async () => {
  const { stack, cluster, up } = await running();
  const poolOf = (name) => cluster.nodes.get(name).labels["talos-anywhere/pool"];
  for (const name of ["worker-1", "worker-2"]) {
    byHand(cluster, name, { boot: "hand" });
    cluster.nodes.get(name).labels["talos-anywhere/pool"] = "other";
  }
  stack.sync = ["worker-2"];
  const { events, warnings } = await up();
  assert.deepEqual(
    events.map((event) => event.join(" ")),
    ["worker-2 drain", "worker-2 configure", "worker-2 reboot"],
  );
  assert.deepEqual([poolOf("worker-1"), poolOf("worker-2")], ["other", "a"]);
  assert.match(warnings[0], /^worker-1 .*machine.env.boot, the label talos-anywhere.pool/);
});

test("a Kubernetes upgrade that was interrupted is not taken for drift when it is reverted", async () => {
  const { stack, cluster, up } = await running({ kubernetes: "v1.32.1" });
  stack.kubernetes = "v1.32.2";
  await up({ at: 5 });
  assert.deepEqual(
    cluster.voters.map(({ config }) => config.api),
    ["v1.32.2", "v1.32.2", "v1.32.1"],
  );
  stack.kubernetes = "v1.32.1";
  assert.equal((await up()).outcome, "converged");
});

test("a wait reports at least every 30 seconds, with the step's place in the plan", async () => {
  const { stack, cluster } = await running({ controlPlanes: 1, workers: 3 });
  stack.configs.worker.live = "breaks kubelet";
  const lines = [];
  const report = (line) => lines.push([cluster.seconds, line]);
  await assert.rejects(rollout({ ...new Run(cluster, stack).context, report }), /gave up after 5 min/);
  const times = [...lines.map(([seconds]) => seconds), cluster.seconds];
  assert.ok(Math.max(...times.slice(1).map((seconds, at) => seconds - times[at])) <= 30);
  assert.match(lines.at(-1)[1], /^\[configure live, node 1 of 3\] waiting for worker-1 to be healthy \(2\d\d s\)/);
});

test("new hardware may repair an unhealthy control plane, which then restarts first", async () => {
  const { stack, planned } = await running({ controlPlanes: 3, workers: 0 }, { hardware: { summary: "small" } });
  stack.hardware = { summary: "large", restart: "", proxmox: {} };
  const { refusals, batches } = await planned("rollout", ({ nodes }) => (nodes[2].kubeNode.ready = false));
  assert.deepEqual(refusals, []);
  assert.deepEqual(
    batches.flat().map(({ action, node }) => `${action} ${node}`),
    ["restart cp-3", "restart cp-1", "restart cp-2"],
  );
});
