import assert from "node:assert/strict";
import { mkdtempSync, readdirSync, rmSync, truncateSync, copyFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { stringify } from "yaml";
import { assertFailed, assertRefused, passed, rehearse, story } from "../../support/engine.js";
import { awsStack, backupBlock, hetznerStack, host, metalBlock, proxmoxStack, VERSIONS } from "../../support/stacks.js";

const write = (cluster, name) => cluster.objects.set(`ConfigMap/default/${name}`, { kind: "ConfigMap" });
const written = ({ objects }) =>
  [...objects.keys()].filter((key) => key.startsWith("ConfigMap/default/")).map((key) => key.split("/")[2]);
const backUp = async (rehearsal, ...flags) => passed(await rehearsal.cli("backup", ...flags)).stdout.trim();

test("two of three control planes are lost, and one up restores the cluster onto new ones", async (t) => {
  const ubuntu = { ssh: { privateKey: "key" }, nodes: {} };
  const stack = proxmoxStack({ controlPlanes: 3, backup: backupBlock(), ubuntu });
  const { rehearsal, world, up, tryUp, cluster, members, node } = await rehearse(t, stack);
  await up();
  write(cluster(), "before");
  const from = await backUp(rehearsal);
  assert.match(from, /^lab\/lab-[\d-]+T[\d:]+Z\.snap\.zst\.age$/);
  write(cluster(), "after");
  stack.proxmox.pools.general.nodes["worker-2"] = host(22);
  ubuntu.nodes["gpu-1"] = host(31);
  await up();
  assertRefused(await tryUp((edit) => (edit.restore = { from })), /etcd has its quorum.*set restore\.overwrite to lab/);

  for (const name of ["cp-2", "cp-3"]) rehearsal.power(name, false);
  stack.restore = { from };
  assertRefused(await tryUp(), /nothing was wiped/, /cp-2: .* remove it from the stack/);
  stack.proxmox.pools.control.nodes = { "cp-1": host(11), "cp-4": host(14), "cp-5": host(15) };
  const plan = JSON.parse(
    passed(await rehearsal.cli("plan", "--live", "--json", rehearsal.copyOf(stringify({ config: stack })))).stdout,
  );
  assert.deepEqual(
    [plan.nodes["cp-1"].actions, plan.nodes["cp-2"].actions],
    [
      ["reboot", "restore"],
      ["leave", "delete"],
    ],
  );
  const restored = await up();
  assert.deepEqual(story(restored, "reboot", "restore"), ["cp-1 reboot", "cp-1 restore"]);
  assert.deepEqual(members(), ["cp-1", "cp-4", "cp-5"]);
  assert.deepEqual(written(cluster()), ["before"]);
  assert.deepEqual([...cluster().nodes.keys()].sort(), ["cp-1", "cp-4", "cp-5", "gpu-1", "worker-1", "worker-2"]);
  assert.equal(node("gpu-1").metadata.labels["talos-anywhere/platform"], "ubuntu");
  assert.match(restored.warnings.join("\n"), /pulumi up --refresh/);
  const saved = restored.calls.findIndex((call) => /^s3 PUT .*before-restore-lab-cp-1/.test(call));
  assert.ok(saved >= 0 && saved < restored.calls.findIndex((call) => call.startsWith("talosctl reset")));
  assert.deepEqual((await up()).changes, []);

  await t.test("the setting that is left in place restores nothing in a later outage", async () => {
    for (const name of ["cp-4", "cp-5"]) rehearsal.power(name, false);
    assertRefused(await tryUp((edit) => (edit.certSans = ["api.example.com"])), /Bring back a majority/);
    for (const name of ["cp-4", "cp-5"]) rehearsal.power(name, true);
  });

  await t.test(
    "the survivor's saved database can be restored, over a healthy cluster, across an interruption",
    async () => {
      const key = [...world.storage.keys()].find((path) => path.includes("before-restore"));
      stack.restore = { from: key.replace("etcd-backups/", ""), overwrite: "lab" };
      delete rehearsal.engine.processes.env.PULUMI_SKIP_CHECKPOINTS;
      world.onEvent = ({ action }) => action === "restore" && rehearsal.engine.processes.killAll();
      assert.deepEqual(story(await tryUp(), "restore"), ["cp-1 restore"]);
      world.onEvent = undefined;
      await rehearsal.engine.pulumi("cancel", "--yes");
      assert.deepEqual(story(await up(), "reboot", "restore"), []);
      assert.deepEqual(written(cluster()), ["before", "after"]);
      assert.deepEqual(members(), ["cp-1", "cp-4", "cp-5"]);
    },
  );

  await t.test("a revert to the earlier restore wipes nothing", async () => {
    stack.restore = { from, overwrite: "lab" };
    const reverted = await up();
    assert.deepEqual(story(reverted), []);
    assert.match(reverted.warnings.join("\n"), /Nothing is restored/);
  });
});

test("at Hetzner, a new pool takes over from one that has a single survivor", async (t) => {
  const stack = hetznerStack({ controlPlanes: 3, backup: backupBlock() });
  const { rehearsal, world, up, cluster, members } = await rehearse(t, stack);
  await up();
  const [survivor, ...lost] = members();
  write(cluster(), "before");
  for (const name of lost) rehearsal.power(name, false);
  const { backups } = JSON.parse(await backUp(rehearsal, "list", "--json"));
  const { control, ...others } = stack.hetzner.pools;
  Object.assign(stack, { restore: { from: backups.at(-1).key } }).hetzner.pools = { ...others, second: control };
  // One of the lost machines comes back, with its old data, while the survivor is being wiped.
  world.onEvent = ({ action }) => action === "reboot" && world.setPower(world.named(lost[0]), true);
  const restored = await up();
  assert.deepEqual(story(restored, "reboot", "restore").slice(0, 2), [`${survivor} reboot`, `${lost[0]} reboot`]);
  assert.deepEqual(
    members().map((name) => name.replace("shop-", "")),
    ["second-1", "second-2", "second-3"],
  );
  assert.deepEqual(written(cluster()), ["before"]);
  assert.equal(world.named(survivor), undefined);
});

test("on AWS, all control planes are lost", async (t) => {
  const stack = { ...awsStack(), backup: backupBlock() };
  stack.aws.pools.general = { instanceType: "t3.medium", autoScaling: { min: 1, max: 2 } };
  const { rehearsal, up, cluster, members } = await rehearse(t, stack);
  await up();
  write(cluster(), "before");
  const from = await backUp(rehearsal);
  rehearsal.power(cluster().members[0].machine.name, false);
  const { control, ...others } = stack.aws.pools;
  Object.assign(stack, { restore: { from } }).aws.pools = { ...others, second: control };
  assert.equal(story(await up(), "restore").length, 1);
  assert.deepEqual([members().length, cluster().nodes.size, written(cluster())], [1, 2, ["before"]]);
});

test("the only control plane is reinstalled by hand, and is restored from a file", async (t) => {
  const folder = mkdtempSync(join(tmpdir(), "restore-"));
  t.after(() => rmSync(folder, { recursive: true }));
  const stack = { ...VERSIONS, cni: "flannel", metal: metalBlock({ "cp-1": host(11) }, { role: "controlplane" }) };
  const { rehearsal, world, up, tryUp, cluster } = await rehearse(t, stack);
  await up();
  write(cluster(), "before");
  assert.match((await rehearsal.cli("backup")).output, /no bucket for backups.*--out FILE/);
  const from = await backUp(rehearsal, "--out", join(folder, "etcd.age"));
  copyFileSync(from, `${from}.cut`);
  truncateSync(`${from}.cut`, 300);
  assertRefused(
    await tryUp((edit) => (edit.restore = { from: `${from}.cut`, overwrite: "rehearsal" })),
    /cut short or damaged/,
  );
  assertFailed(await tryUp((edit) => (edit.restore = { from, overwrite: "other" })), /restore\.overwrite: is other/);

  world.reset(world.named("cp-1"));
  stack.restore = { from };
  assert.deepEqual(story(await up(), "configure", "restore"), ["cp-1 configure", "cp-1 restore"]);
  assert.deepEqual(written(cluster()), ["before"]);
  assert.deepEqual(readdirSync(folder), ["etcd.age", "etcd.age.cut"]);
});
