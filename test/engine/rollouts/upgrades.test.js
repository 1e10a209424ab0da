import assert from "node:assert/strict";
import { test } from "node:test";
import { reachKubernetes } from "../../../sandbox/world/access.ts";
import { assertFailed, assertRefused, passed, rehearse, story, touched, typeOf } from "../../support/engine.js";
import { host, needsReboot, proxmoxStack } from "../../support/stacks.js";

const inTurn = (nodes, ...actions) => nodes.flatMap((node) => actions.map((action) => `${node} ${action}`));
const cordoned = (lab) => [...lab.cluster().nodes.keys()].filter((name) => lab.node(name).spec.unschedulable);

test("upgrades of a cluster with three control planes", async (t) => {
  const stack = proxmoxStack({ controlPlanes: 3, workers: 1, talosVersion: "v1.11.6", kubernetesVersion: "v1.33.4" });
  const lab = await rehearse(t, stack);
  await lab.up();
  const everyNode = ["cp-1", "cp-2", "cp-3", "worker-1"];

  await t.test("a new Talos minor changes the installer image and nothing else, on the same VMs", async () => {
    const before = lab.config("cp-1").text;
    stack.talosVersion = "v1.12.5";
    const result = await lab.up();
    assert.deepEqual(story(result, "drain", "upgrade", "ready"), inTurn(everyNode, "drain", "upgrade", "ready"));
    assert.equal(lab.config("cp-1").text, before.replace(":v1.11.6", ":v1.12.5"));
    assert.deepEqual(
      new Set(result.changes.map(typeOf)),
      new Set(["command:local:Command", "proxmoxve:download/file:File"]),
    );
    assert.deepEqual(cordoned(lab), []);
  });

  await t.test(
    "a rebuilt first control plane boots the current image and joins without a second bootstrap",
    async () => {
      assert.deepEqual(
        story(passed(await lab.replace("cp-1")), "leave-etcd", "delete", "create", "bootstrap", "upgrade"),
        ["cp-1 leave-etcd", "cp-1 delete", "cp-1 create"],
      );
      assert.deepEqual([lab.members(), lab.world.named("cp-1").version], [["cp-1", "cp-2", "cp-3"], "v1.12.5"]);
    },
  );

  await t.test("nothing is disrupted while etcd is unhealthy", async () => {
    lab.rehearsal.power("cp-3", false);
    assertRefused(await lab.tryUp((edited) => (edited.talosVersion = "v1.12.6")), /cp-3 is not healthy.*2 of 3/);
    lab.rehearsal.power("cp-3", true);
  });

  await t.test("one up adds a node, removes another and raises both versions, in order", async () => {
    Object.assign(stack, { talosVersion: "v1.12.6", kubernetesVersion: "v1.34.3" });
    stack.proxmox.pools.general.nodes = { "worker-2": host(22) };
    const controlPlanes = everyNode.slice(0, 3);
    assert.deepEqual(story(await lab.up()), [
      "worker-2 create",
      ...inTurn(controlPlanes, "drain", "upgrade", "ready"),
      ...inTurn(["cp-2", "cp-3", "cp-1"], "upgrade-k8s"),
      ...inTurn(controlPlanes, "configure"),
      ...inTurn(["worker-2"], "configure", "join"),
      ...inTurn(["worker-1"], "drain", "leave", "delete"),
    ]);
  });

  await t.test("after 400 days changes and removal work, with the same CA and renewed credentials", async () => {
    const before = await lab.outputs();
    lab.world.daysPassed = 400;
    assert.throws(() => reachKubernetes(lab.world, before.kubeconfig), /Unauthorized/);
    stack.proxmox.pools.general.nodes = {};
    stack.cilium = { values: { debug: { enabled: true } } };
    const replaced = (result) => touched(result).filter((step) => step.includes("replace"));
    assert.deepEqual(replaced(passed(await lab.preview())), []);
    const result = await lab.up();
    assert.deepEqual([replaced(result), story(result, "delete")], [[], ["worker-2 delete"]]);
    assert.ok(touched(result).includes("update cluster-cilium"));
    const after = await lab.outputs();
    assert.equal(after.talosSecrets, before.talosSecrets);
    assert.notEqual(after.talosconfig, before.talosconfig);
    assert.equal(reachKubernetes(lab.world, after.kubeconfig), lab.cluster());
  });
});

test("both upgrades and a patch that takes effect at boot restart each node once", async (t) => {
  const stack = proxmoxStack({ workers: 1, talosVersion: "v1.11.6", kubernetesVersion: "v1.33.4" });
  const lab = await rehearse(t, stack);
  await lab.up();
  Object.assign(stack, { talosVersion: "v1.12.6", kubernetesVersion: "v1.34.3", patches: [needsReboot("info")] });
  // Talos 1.11 would reject this kind, so the worker would need a second reboot.
  stack.workerPatches = [{ apiVersion: "v1alpha1", kind: "StaticHostConfig", name: "10.0.0.9", hostnames: ["nas"] }];
  assert.match(passed(await lab.preview()).output, /in this order: cp-1, worker-1, worker-1\./);
  delete stack.workerPatches;
  assert.match(passed(await lab.preview()).output, /2 nodes drain and reboot, in this order: cp-1, worker-1\./);
  assert.deepEqual(story(await lab.up()), [
    ...inTurn(["cp-1", "worker-1"], "drain", "configure", "upgrade", "ready"),
    "cp-1 upgrade-k8s",
    ...inTurn(["cp-1", "worker-1"], "configure"),
  ]);
  assert.equal(lab.config("worker-1").versionOf("machine.kubelet"), "v1.34.3");
  passed(await lab.preview("--expect-no-changes"));
});

test("changes to a pool of workers, on Talos 1.13 under a name that does not resolve", async (t) => {
  const stack = proxmoxStack({ workers: 3, talosVersion: "v1.13.9", endpoint: "k8s.example.com" });
  const pool = Object.assign(stack.proxmox.pools.general, { maxUnavailable: 2 });
  const lab = await rehearse(t, stack);
  await lab.up();
  const { troubles } = lab.world;

  await t.test("an older talosctl may not start a Kubernetes upgrade", async () => {
    troubles.talosctlVersion = "v1.12.6";
    assertRefused(
      await lab.tryUp((edited) => (edited.kubernetesVersion = "v1.35.2")),
      /Put talosctl v1.13 on the PATH/,
    );
    troubles.talosctlVersion = "v1.13.9";
  });

  await t.test("a change that needs a reboot goes by maxUnavailable, and leaves an operator's cordon", async () => {
    lab.node("worker-3").spec.unschedulable = true;
    pool.patches = [needsReboot("info")];
    const order = story(await lab.up(), "drain", "reboot", "ready");
    assert.deepEqual(order.slice(0, 6).sort(), inTurn(["worker-1", "worker-2"], "drain", "ready", "reboot"));
    assert.deepEqual(order.slice(6), inTurn(["worker-3"], "drain", "reboot", "ready"));
    assert.deepEqual(cordoned(lab), ["worker-3"]);
    delete lab.node("worker-3").spec.unschedulable;
  });

  await t.test("a failure stops the rollout, and the next up resumes it", async () => {
    pool.extensions = ["siderolabs/iscsi-tools"];
    troubles.undrainable.add("worker-1");
    troubles.rollsBack.add("worker-2");
    const failed = assertFailed(
      await lab.tryUp(),
      /worker-1: upgrade failed: .*PodDisruptionBudgets/,
      /worker-2: upgrade failed: .*old extensions/,
    );
    assert.deepEqual([story(failed, "upgrade"), cordoned(lab)], [["worker-2 upgrade"], ["worker-2"]]);
    troubles.undrainable.clear();
    troubles.rollsBack.clear();
  });

  await t.test("a dead worker is named, can be skipped, and is caught up later", async () => {
    lab.rehearsal.power("worker-3", false);
    assertRefused(await lab.tryUp(), /worker-3 is down.*skipNodes/);
    stack.skipNodes = ["worker-3"];
    assert.deepEqual(story(await lab.up(), "upgrade").sort(), ["worker-1 upgrade", "worker-2 upgrade"]);
    lab.rehearsal.power("worker-3", true);
    delete stack.skipNodes;
    assert.deepEqual([story(await lab.up(), "upgrade"), cordoned(lab)], [["worker-3 upgrade"], []]);
  });

  await t.test("labels and taints that a kubelet may not set follow edits, and leave those of others", async () => {
    const foreign = { key: "example.com/other", effect: "NoSchedule" };
    lab.node("worker-1").spec.taints.push(foreign);
    Object.assign(pool, { labels: { "node-role.kubernetes.io/db": "", tier: "a" }, taints: ["db=yes:NoSchedule"] });
    await lab.up();
    const marks = ({ metadata: { labels }, spec }) => [labels["node-role.kubernetes.io/db"], labels.tier, spec.taints];
    assert.deepEqual(marks(lab.node("worker-1")), [
      "",
      "a",
      [foreign, { key: "db", value: "yes", effect: "NoSchedule" }],
    ]);
    Object.assign(pool, { labels: { tier: "b" }, taints: ["cache:NoExecute"] });
    assert.deepEqual(story(await lab.up(), "drain", "reboot"), []);
    assert.deepEqual(marks(lab.node("worker-1")), [undefined, "b", [foreign, { key: "cache", effect: "NoExecute" }]]);
  });
});
