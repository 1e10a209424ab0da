import assert from "node:assert/strict";
import { test } from "node:test";
import { plan } from "../../src/reconcile/plan/planner.ts";
import { Cluster, goalOf, newStack, up } from "../support/planner-model.js";

const CONTROL_PLANE = { role: "controlplane", pool: "control" };

function running(shape) {
  const stack = newStack(shape);
  const cluster = new Cluster(stack);
  const planned = (phase = "rollout") => plan(goalOf(stack), cluster.observe(stack), phase);
  return {
    stack,
    cluster,
    up: (fault) => up(cluster, stack, fault),
    kill: (name) => (cluster.machines.get(name).on = false),
    batches: (phase) =>
      planned(phase).batches.map((batch) => `${batch[0].action} ${batch.map(({ node }) => node.name)}`),
    refusals: (phase) => planned(phase).refusals.join("\n"),
  };
}

const story = ({ steps }) => steps.map(({ action, name }) => `${action} ${name}`);

test("a cluster that is as wanted needs nothing", () => {
  const { batches, refusals } = running();
  for (const phase of ["rollout", "admit", "settle"]) assert.deepEqual([batches(phase), refusals(phase)], [[], ""]);
});

test("Talos goes first, then the API, then the kubelets; control planes singly and workers by maxUnavailable", () => {
  const { stack, batches } = running({ workers: 3 });
  Object.assign(stack, { talos: "v1.12.0", kubernetes: "v1.33.0" });
  stack.maxUnavailable.a = 2;
  const each = (action) =>
    ["cp-1", "cp-2", "cp-3", "worker-1,worker-2", "worker-3"].map((names) => `${action} ${names}`);
  assert.deepEqual(batches(), [...each("upgrade"), "upgrade-k8s cp-1", ...each("configure")]);
});

for (const [edit, message] of [
  [{ talos: "v1.13.0" }, /one minor at a time.*v1\.12 first/],
  [{ talos: "v1.10.0" }, /Talos cannot go back a minor/],
  [{ kubernetes: "v1.31.0" }, /one minor at a time.*v1\.30 first/],
  [{ kubernetes: "v1.28.0" }, /Kubernetes cannot go back a minor/],
  [{ talos: "v1.12.0", kubernetes: "v1.30.0" }, /Raise kubernetesVersion in an `up` of its own/],
]) {
  test(`from Talos 1.11 with Kubernetes 1.29, ${Object.values(edit).join(" with ")} is refused`, () => {
    const { stack, batches, refusals } = running({ kubernetes: "v1.29.0" });
    Object.assign(stack, edit);
    assert.match(refusals(), message);
    assert.deepEqual(batches(), []);
  });
}

test("a dead node is evicted in the rollout, and a live one removed only in settle", () => {
  const { stack, kill, batches } = running();
  kill("cp-1");
  delete stack.nodes["cp-1"];
  delete stack.nodes["worker-1"];
  assert.deepEqual(batches(), ["evict cp-1"]);
  assert.deepEqual(batches("settle"), ["evict cp-1", "remove worker-1"]);
});

test("two members reboot only once a third has joined", () => {
  const { stack, refusals, up } = running({ controlPlanes: 2, workers: 0 });
  stack.schematic = "s1";
  assert.match(refusals(), /Add a third control plane/);
  stack.nodes["cp-3"] = CONTROL_PLANE;
  const upgrades = up().steps.filter(({ action }) => action === "upgrade");
  assert.deepEqual(
    upgrades.map(({ phase, name }) => `${phase} ${name}`),
    ["settle cp-1", "settle cp-2"],
  );
});

test("a retry of a config that broke one worker spares the next, and its revert mends the first", () => {
  const { stack, refusals, up } = running();
  stack.configs.worker.live = "breaks kubelet";
  assert.deepEqual(story(up()), ["configure worker-1"]);
  assert.match(refusals(), /worker-1 is not healthy since its last change/);
  stack.configs.worker.live = 0;
  assert.deepEqual(story(up()), ["configure worker-1"]);
});

test("a control plane that left etcd in an interrupted removal comes back with the revert", () => {
  const { stack, cluster, up } = running();
  delete stack.nodes["cp-1"];
  up({ at: 2 });
  assert.equal(cluster.members.has("cp-1"), false);
  stack.nodes["cp-1"] = CONTROL_PLANE;
  assert.equal(up().outcome, "converged");
});

test("several sick control planes are mended in turn, also by a reboot, and a sick old one does not hold them up", () => {
  const { stack, up } = running();
  stack.configs.controlplane.live = "breaks kubelet";
  assert.equal(up().outcome, "failed");
  delete stack.nodes["cp-1"];
  stack.configs.controlplane = { live: "breaks api", boot: 0 };
  Object.assign(stack.nodes, { "cp-4": CONTROL_PLANE, "cp-5": CONTROL_PLANE });
  assert.equal(up().outcome, "failed");
  stack.configs.controlplane = { live: 0, boot: 1 };
  assert.equal(up().outcome, "converged");
});

test("a node made from the image of a refused version is named, not followed", () => {
  const { stack, up } = running({ talos: "v1.10.0" });
  stack.talos = "v1.12.0";
  stack.nodes["worker-3"] = { role: "worker", pool: "a" };
  assert.equal(up().outcome, "refused");
  stack.talos = "v1.10.0";
  assert.match(up().message, /worker-3 runs v1\.12\.0, too far ahead.*Remove the node/);
});

test("swapping the control planes is no way to skip Talos minors", () => {
  const { stack, up } = running({ controlPlanes: 1, workers: 0, talos: "v1.10.0", kubernetes: "v1.33.0" });
  Object.assign(stack, { talos: "v1.13.0", kubernetes: "v1.34.0", nodes: { "cp-2": CONTROL_PLANE } });
  assert.match(up().message, /cp-1 runs v1\.10\.0\. Go one minor at a time/);
});

test("the repair of an API server does not cost two members their quorum", () => {
  const { stack, cluster, refusals } = running({ controlPlanes: 2 });
  for (const machine of cluster.voters) machine.config.live = "breaks api";
  stack.configs.controlplane.boot = 1;
  assert.match(refusals(), /revert it and change nothing else/);
});
