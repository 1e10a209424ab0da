import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { assertFailed, rehearse, story } from "../../support/engine.js";
import { host, needsReboot, proxmoxStack, sysctl } from "../../support/stacks.js";

const isBad = (config) => /666|fatal/.test(JSON.stringify([config.get("machine.sysctls"), config.get("machine.env")]));

test("a cluster of three recovers from interruptions and bad patches", async (t) => {
  const stack = proxmoxStack({ controlPlanes: 3, workers: 0 });
  const lab = await rehearse(t, stack);
  const { engine } = lab.rehearsal;

  async function killedAt(action) {
    delete engine.processes.env.PULUMI_SKIP_CHECKPOINTS;
    lab.world.onEvent = (event) => event.action === action && engine.processes.killAll();
    assert.equal((await lab.tryUp()).ok, false);
    lab.world.onEvent = undefined;
    // A killed engine leaves its lock behind, and says so.
    assert.equal((await engine.pulumi("cancel", "--yes")).code, 0);
  }

  await t.test("a first up that is killed at the bootstrap finishes, though another node now sorts first", async () => {
    await killedAt("bootstrap");
    const { nodes } = stack.proxmox.pools.control;
    Object.assign(nodes, { "cp-0": host(9) });
    delete nodes["cp-3"];
    assert.deepEqual(story(await lab.up(), "bootstrap"), []);
    assert.deepEqual(lab.members(), ["cp-0", "cp-1", "cp-2"]);
    assert.deepEqual(
      readdirSync(join(engine.folder, "tmp")).filter((name) => name.startsWith("talos-anywhere")),
      [],
      "no key file outlives a kill",
    );
  });

  await t.test("a removal that is killed and then reverted brings the node back", async () => {
    const { nodes } = stack.proxmox.pools.control;
    delete nodes["cp-2"];
    await killedAt("leave-etcd");
    nodes["cp-2"] = host(12);
    await lab.up();
    assert.deepEqual([lab.members(), lab.node("cp-2").spec.unschedulable], [["cp-0", "cp-1", "cp-2"], undefined]);
  });

  await t.test("a patch that breaks etcd stops at the first node, and its revert repairs that node", async () => {
    lab.world.troubles.breaks = (config) => (isBad(config) ? "etcd" : undefined);
    const failed = assertFailed(
      await lab.tryUp((edited) => (edited.patches = [needsReboot("fatal")])),
      /cp-0: configure failed.*etcd not healthy/,
      /revert/,
    );
    assert.deepEqual(story(failed), ["cp-0 drain", "cp-0 configure", "cp-0 reboot"]);
    assert.deepEqual(story(await lab.up()), ["cp-0 configure", "cp-0 reboot", "cp-0 ready"]);
    assert.equal(lab.node("cp-0").spec.unschedulable, undefined);
  });
});

test("a revert repairs the only control plane, with the API down", async (t) => {
  const lab = await rehearse(t, proxmoxStack());
  await lab.up();
  lab.world.troubles.breaks = (config) => (isBad(config) ? "apiserver" : undefined);
  assert.deepEqual(
    story(assertFailed(await lab.tryUp((edited) => (edited.patches = [sysctl(666)])), /cp-1: configure failed/)),
    ["cp-1 configure"],
  );
  assert.deepEqual(story(await lab.up()), ["cp-1 configure"]);
  assert.equal(lab.cluster().apiServers.length, 1);
});
