import assert from "node:assert/strict";
import { test } from "node:test";
import { assertRefused, passed, rehearse, story } from "../../support/engine.js";
import { backupBlock, proxmoxStack } from "../../support/stacks.js";

/** The uploads among the calls that change the cluster, in order. */
const uploadsAmongChanges = ({ calls }) =>
  calls.flatMap((call) => /^s3 PUT|^talosctl (upgrade on|upgrade-k8s on|etcd leave)/.exec(call)?.[0] ?? []);

test("backups are added to a running cluster, and come before upgrades and removals", async (t) => {
  const stack = proxmoxStack({ controlPlanes: 4, workers: 0 });
  const { rehearsal, world, up, tryUp, cluster } = await rehearse(t, stack);
  await up();
  stack.backup = backupBlock();
  assert.deepEqual(story(await up(), "reboot"), []);
  assert.equal(world.storage.size, 1, "the CronJob has run");
  assert.deepEqual((await up()).changes, []);
  assert.doesNotMatch(await rehearsal.exportState(), /the-secret-access-key|the-access-key-id/);

  world.daysPassed += 3;
  assert.match(passed(await rehearsal.cli("status")).stdout, /newest backup was taken 3 days ago: lab\/lab-/);
  assert.match(passed(await rehearsal.cli("backup", "list")).stdout, /^KEY +SIZE +TAKEN\n(lab\/lab-.* ago\n){3}$/);

  world.troubles.storageDenies = true;
  assertRefused(
    await tryUp((edit) => (edit.talosVersion = "v1.12.7")),
    /backup before the Talos upgrade failed.*403 AccessDenied/,
  );
  world.troubles.storageDenies = false;

  Object.assign(stack, { talosVersion: "v1.12.7", kubernetesVersion: "v1.34.4" });
  delete stack.proxmox.pools.control.nodes["cp-4"];
  const upgrades = Array(3).fill("talosctl upgrade on");
  const expected = ["s3 PUT", ...upgrades, "s3 PUT", "talosctl upgrade-k8s on", "s3 PUT", "talosctl etcd leave"];
  assert.deepEqual(uploadsAmongChanges(await up()), expected);
  assert.deepEqual(uploadsAmongChanges(passed(await rehearsal.replace("cp-3", "--skip-preview"))), [
    "s3 PUT",
    "talosctl etcd leave",
  ]);

  delete stack.backup;
  await up();
  assert.deepEqual(
    [...cluster().objects.keys()].filter((key) => key.includes("/talos-backup/")),
    [],
  );
});
