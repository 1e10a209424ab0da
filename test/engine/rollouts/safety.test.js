// Edits and flags that would lose a cluster or its data.
import assert from "node:assert/strict";
import { test } from "node:test";
import { assertFailed, assertRefused, nameOf, rehearse, story, touched } from "../../support/engine.js";
import { host, needsReboot, proxmoxStack } from "../../support/stacks.js";

const keepOneControlPlane = (stack) => (stack.proxmox.pools.control.nodes = { "cp-1": host(11) });

test("a cluster of three keeps its machines and its data", async (t) => {
  const stack = proxmoxStack({ controlPlanes: 3, workers: 1, cni: "flannel" });
  const { general } = stack.proxmox.pools;
  general.dataDisks = { data: { sizeGb: 100 } };
  const lab = await rehearse(t, stack);
  const { world, rehearsal } = lab;
  await lab.up();
  const machines = () => [...world.machines].map(({ name }) => name).sort();
  const everyMachine = machines();

  await t.test(
    "a refused up detaches no disk and creates or deletes no machine, even with --continue-on-error",
    async () => {
      rehearsal.addFlag("--continue-on-error");
      const result = await lab.tryUp((edited) => {
        edited.talosVersion = "v1.14.1";
        edited.proxmox.pools.general = { host: "pve", nodes: { "worker-1": host(21), "worker-2": host(22) } };
        keepOneControlPlane(edited);
      });
      assertFailed(result, /No machine was changed, and no node was touched[^]*one minor at a time/);
      assert.deepEqual(
        [story(result), touched(result).filter((step) => /worker-\d$/.test(step)), machines()],
        [[], [], everyMachine],
      );
    },
  );

  await t.test("nor is a machine deleted after a change that fails halfway", async () => {
    world.troubles.undrainable.add("cp-2");
    rehearsal.addFlag("--continue-on-error");
    const result = await lab.tryUp((edited) => {
      keepOneControlPlane(edited);
      edited.proxmox.pools.general.nodes = {};
    });
    assertFailed(result, /cp-2: remove failed/);
    assert.deepEqual([machines(), lab.members()], [everyMachine, ["cp-1", "cp-2", "cp-3"]]);
    world.troubles.undrainable.clear();
  });

  await t.test("a data disk is removed from a drained node, which then takes pods again", async () => {
    delete general.dataDisks;
    const result = await lab.up();
    const steps = result.changes.map(nameOf);
    assert.ok(steps.indexOf("cluster-check") < steps.indexOf("cluster-worker-1"));
    assert.match(result.output, /cluster-check .*worker-1: draining/);
    assert.deepEqual(
      [story(result, "drain", "reboot"), touched(result)],
      [["worker-1 drain"], ["update cluster-worker-1"]],
    );
    assert.equal(lab.node("worker-1").spec.unschedulable, undefined);
  });

  await t.test("a control plane is not replaced while another is down", async () => {
    rehearsal.power("cp-3", false);
    const result = assertFailed(await lab.replace("cp-1"), /cp-1 was not deleted: etcd cannot spare it while cp-3/);
    assert.deepEqual(story(result), []);
    rehearsal.power("cp-3", true);
  });

  await t.test("a volume that is formatted is not encrypted", async () => {
    const encryption = { provider: "luks2", keys: [{ nodeID: {}, slot: 0 }] };
    const patch = { apiVersion: "v1alpha1", kind: "VolumeConfig", name: "EPHEMERAL", encryption };
    assertRefused(
      await lab.tryUp((edited) => (edited.patches = [patch])),
      /cp-1: its config encrypts the volume EPHEMERAL/,
    );
  });

  await t.test("a network change that cuts a node off is rolled back by that node", async () => {
    world.troubles.breaks = (config) => (config.text.includes("mtu: 600") ? "network" : undefined);
    const patch = { machine: { network: { interfaces: [{ interface: "eth0", mtu: 600 }] } } };
    const result = await lab.tryUp((edited) => (edited.workerPatches = [patch]));
    assert.deepEqual(story(assertFailed(result, /worker-1: .*Talos has put the old one back/)), []);
    assert.equal(world.named("worker-1").running, true);
  });

  await t.test("no node is drained while a health check fails, and the object is named", async () => {
    const volume = {
      kind: "Volume",
      metadata: { namespace: "longhorn", name: "pvc-1" },
      status: { robustness: "degraded" },
    };
    lab.cluster().objects.set("Volume/longhorn/pvc-1", volume);
    stack.healthChecks = {
      absent: { resource: "cephclusters.ceph.rook.io", jsonPath: ".status.ceph.health", in: ["HEALTH_OK"] },
      volumes: { resource: "volumes.longhorn.io", jsonPath: ".status.robustness", notIn: ["degraded"], minutes: 1 },
    };
    stack.workerPatches = [needsReboot("info")];
    const failed = assertFailed(
      await lab.tryUp(),
      /healthChecks.volumes: .*longhorn\/pvc-1 has .status.robustness "degraded"/,
    );
    assert.deepEqual(story(failed), []);
    volume.status.robustness = "healthy";
    assert.deepEqual(story(await lab.up(), "drain", "reboot"), ["worker-1 drain", "worker-1 reboot"]);
  });
});

test("an outage of machines that boot with their config is not taken for a new cluster", async (t) => {
  const stack = proxmoxStack({ cni: "flannel" });
  stack.proxmox.snippets = {};
  const lab = await rehearse(t, stack);
  await lab.up();
  lab.rehearsal.power("cp-1", false);
  const result = await lab.tryUp((edited) => (edited.talosVersion = "v1.12.7"));
  assert.deepEqual(touched(assertRefused(result, /Bring back a majority/)), []);
});

test("nor is an outage in which the first edit swaps every control plane", async (t) => {
  const lab = await rehearse(t, proxmoxStack({ workers: 0, cni: "flannel" }));
  await lab.up();
  lab.rehearsal.power("cp-1", false);
  const result = await lab.tryUp((edited) => (edited.proxmox.pools.control.nodes = { "cp-2": host(12) }));
  assert.deepEqual(story(assertRefused(result, /Bring back a majority/)), []);
});

test("a cluster of one node", async (t) => {
  const stack = proxmoxStack({ workers: 0, cni: "flannel" });
  const lab = await rehearse(t, stack);
  await lab.up();

  await t.test("is upgraded whatever its disruption budgets", async () => {
    lab.world.troubles.undrainable.add("cp-1");
    stack.talosVersion = "v1.12.7";
    assert.deepEqual(story(await lab.up(), "drain", "upgrade"), ["cp-1 drain", "cp-1 upgrade"]);
  });

  await t.test("keeps its only copy of etcd, unless the operator names the node", async () => {
    assert.deepEqual(
      story(assertFailed(await lab.replace("cp-1"), /only copy of etcd[^]*TALOS_ANYWHERE_FORCE_DELETE/)),
      [],
    );
    lab.rehearsal.engine.processes.env.TALOS_ANYWHERE_FORCE_DELETE = "cp-1";
    const result = assertFailed(await lab.replace("cp-1"), /set restore\.from to a snapshot/);
    assert.deepEqual(story(result), ["cp-1 delete", "cp-1 create", "cp-1 configure"]);
  });
});
