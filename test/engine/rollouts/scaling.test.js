import assert from "node:assert/strict";
import { test } from "node:test";
import { assertFailed, assertRefused, passed, rehearse, story, touched } from "../../support/engine.js";
import { host, proxmoxStack } from "../../support/stacks.js";

test("control planes come and go", async (t) => {
  const stack = proxmoxStack({ controlPlanes: 5, workers: 1 });
  const { pools } = stack.proxmox;
  const lab = await rehearse(t, stack);
  await lab.up();

  await t.test("from five to three, one at a time, the first one included", async () => {
    delete pools.control.nodes["cp-1"];
    delete pools.control.nodes["cp-5"];
    const order = story(await lab.up());
    // The config takes the VIP off the node.
    const removal = (node) => ["drain", "configure", "leave-etcd", "leave"].map((action) => `${node} ${action}`);
    assert.deepEqual(order.slice(0, 8), [...removal("cp-1"), ...removal("cp-5")]);
    assert.deepEqual(order.slice(8).sort(), ["cp-1 delete", "cp-5 delete"]);
  });

  await t.test("a removal is refused without a quorum", async () => {
    lab.rehearsal.power("cp-2", false);
    lab.rehearsal.power("cp-3", false);
    assertRefused(await lab.tryUp((edited) => delete edited.proxmox.pools.control.nodes["cp-2"]), /quorum/);
    lab.rehearsal.power("cp-3", true);
  });

  await t.test("so is that of a live one, which would cost the quorum", async () => {
    assertRefused(
      await lab.tryUp((edited) => delete edited.proxmox.pools.control.nodes["cp-4"]),
      /cp-2 is not healthy/,
    );
  });

  await t.test("a dead one and a dead worker go through the healthy, and make way for a new one", async () => {
    lab.rehearsal.power("worker-1", false);
    pools.general.nodes = { "worker-2": host(22) };
    delete pools.control.nodes["cp-2"];
    pools.control.nodes["cp-6"] = host(16);
    const order = story(await lab.up(), "drain", "leave-etcd", "configure");
    assert.deepEqual([order[0], order.slice(1).sort()], ["cp-2 leave-etcd", ["cp-6 configure", "worker-2 configure"]]);
    assert.deepEqual([...lab.cluster().nodes.keys()].sort(), ["cp-3", "cp-4", "cp-6", "worker-2"]);
  });

  await t.test("renaming a pool takes no node out", async () => {
    stack.proxmox.pools = { masters: pools.control, apps: pools.general };
    const result = await lab.up();
    assert.deepEqual([touched(result), story(result, "drain", "reboot", "leave")], [[], []]);
    assert.equal(lab.node("worker-2").metadata.labels["talos-anywhere/pool"], "apps");
  });

  pools.control.nodes = { "new-1": host(31), "new-2": host(32), "new-3": host(33) };
  await t.test("no old one leaves while a new one cannot join", async () => {
    lab.world.troubles.breaks = (config) => (config.hostname === "new-2" ? "etcd" : undefined);
    assert.deepEqual(
      story(assertFailed(await lab.tryUp(), /new-2: it does not vote in etcd/), "drain", "leave-etcd", "delete"),
      [],
    );
    lab.world.troubles.breaks = undefined;
    lab.world.named("new-2").broken = undefined;
  });

  await t.test("the whole pool is swapped", async () => {
    assert.deepEqual(story(await lab.up(), "leave-etcd"), ["cp-3 leave-etcd", "cp-4 leave-etcd", "cp-6 leave-etcd"]);
    assert.deepEqual(lab.members(), ["new-1", "new-2", "new-3"]);
  });

  await t.test("a destroy drains nothing", async () => {
    assert.deepEqual(story(passed(await lab.destroy())).sort(), [
      "new-1 delete",
      "new-2 delete",
      "new-3 delete",
      "worker-2 delete",
    ]);
  });
});

test("one up swaps the only control plane behind a VIP", async (t) => {
  const stack = proxmoxStack({ workers: 0 });
  const lab = await rehearse(t, stack);
  await lab.up();
  stack.proxmox.pools.control.nodes = { "cp-2": host(12) };
  const expected = [
    "cp-2 create",
    "cp-2 configure",
    "cp-2 join",
    "cp-1 drain",
    "cp-1 configure",
    "cp-1 leave-etcd",
    "cp-1 leave",
    "cp-1 delete",
  ];
  assert.deepEqual(story(await lab.up()), expected);
});
