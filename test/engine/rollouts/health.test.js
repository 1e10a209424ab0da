import assert from "node:assert/strict";
import { test } from "node:test";
import { assertFailed, assertRefused, rehearse, story } from "../../support/engine.js";
import { host, needsReboot, proxmoxStack } from "../../support/stacks.js";

const badFlag = { cluster: { apiServer: { extraArgs: { "no-such-flag": "true" } } } };

test("a control plane is healthy only when its own API server is", async (t) => {
  const stack = proxmoxStack({ controlPlanes: 3, workers: 0, cni: "flannel" });
  const lab = await rehearse(t, stack);
  await lab.up();
  const serving = () => lab.cluster().apiServers.map(({ name }) => name);
  lab.world.troubles.breaks = (config) => config.get("cluster.apiServer.extraArgs.no-such-flag") && "apiserver";

  await t.test("a bad flag stops at the first node, though its old pod runs on for a while", async () => {
    const tryFlag = () => lab.tryUp((edited) => (edited.controlPlanePatches = [badFlag]));
    const failed = assertFailed(await tryFlag(), /cp-1: configure failed: the API server on cp-1 keeps crashing/);
    assert.deepEqual([story(failed), serving()], [["cp-1 configure"], ["cp-2", "cp-3"]]);
    // Between its crashes the pod counts as ready.
    assertRefused(await tryFlag(), /cp-1 is not healthy/);
  });

  await t.test("with a reboot too, after which Talos reports no problem for a while", async () => {
    const failed = await lab.tryUp((edited) => (edited.controlPlanePatches = [badFlag, needsReboot("info")]));
    assert.deepEqual([story(assertFailed(failed), "reboot"), serving()], [["cp-1 reboot"], ["cp-2", "cp-3"]]);
  });

  await t.test("etcd reads its flags at boot, so each node reboots in turn, the broken one first", async () => {
    stack.controlPlanePatches = [
      { cluster: { etcd: { extraArgs: { "listen-metrics-urls": "http://127.0.0.1:2381" } } } },
    ];
    assert.deepEqual(
      story(await lab.up(), "reboot", "ready"),
      ["cp-1", "cp-2", "cp-3"].flatMap((name) => [`${name} reboot`, `${name} ready`]),
    );
  });

  // The world fails a step in which a node leaves etcd with the VIP.
  await t.test("the VIP's holder is swapped once the new API server is ready, and hands the VIP over", async () => {
    const { nodes } = stack.proxmox.pools.control;
    const { name } = lab.cluster().vips.holderOf(stack.vip);
    delete nodes[name];
    nodes["cp-4"] = host(14);
    lab.world.troubles.pullSeconds = 240;
    let servingAtDrain;
    lab.world.onEvent = ({ action }) => action === "drain" && (servingAtDrain = serving());
    assert.deepEqual(story(await lab.up(), "leave-etcd"), [`${name} leave-etcd`]);
    assert.ok(servingAtDrain.includes("cp-4"));
  });
});

test("extensions whose services hold the boot", async (t) => {
  const stack = proxmoxStack({ workers: 2, cni: "flannel" });
  const pool = stack.proxmox.pools.general;
  const lab = await rehearse(t, stack);
  await lab.up();

  await t.test("a node that gains a GPU boots the new image with its config, and reboots no more", async () => {
    pool.gpu = true;
    assert.deepEqual(
      story(await lab.up(), "drain", "upgrade", "configure", "reboot"),
      ["worker-1", "worker-2"].flatMap((name) => [`${name} drain`, `${name} configure`, `${name} upgrade`]),
    );
  });

  await t.test("a service that gets no config is named", async () => {
    pool.extensions = ["siderolabs/tailscale"];
    const failed = assertFailed(await lab.tryUp(), /the service ext-tailscale holds the boot \(Waiting for extension/);
    assert.deepEqual(story(failed, "upgrade"), ["worker-1 upgrade"]);
  });
});
