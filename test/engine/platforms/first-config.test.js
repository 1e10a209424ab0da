import assert from "node:assert/strict";
import { test } from "node:test";
import { parse } from "yaml";
import { Machine } from "../../../sandbox/world/machine.ts";
import { assertFailed, assertRefused, passed, rehearse, story } from "../../support/engine.js";
import { host, LAN, sysctl, VERSIONS } from "../../support/stacks.js";

const moving = (number) => ({ ...host(number), maintenanceAddress: host(100 + number).address, interface: "eno1" });

function metalStack(settings, controlPlane = moving(11), workers = {}) {
  const pools = {
    control: { role: "controlplane", installDisk: "/dev/sda", nodes: { "cp-1": controlPlane } },
    general: { installDisk: "/dev/sda", nodes: workers },
  };
  return { clusterName: "lab", ...VERSIONS, cni: "flannel", metal: { network: { ...LAN }, pools }, ...settings };
}

test("machines that move from a maintenance address to their own", async (t) => {
  const worker = { ...moving(21), installDiskSelector: { serial: "S1" } };
  const stack = metalStack({ vip: host(10).address }, moving(11), { "worker-1": worker });
  const lab = await rehearse(t, stack);
  const { world } = lab;
  const { engine } = lab.rehearsal;
  Object.assign(world.troubles, { discoveryIsDown: true, losesReply: new Set(["cp-1", "worker-1"]) });

  await t.test("an old ISO, and a selector that matches no disk, are refused before any config is sent", async () => {
    await lab.preview();
    world.named("cp-1").isoVersion = "v1.11.5";
    world.named("worker-1").disks = [{ name: "sda", serial: "S2" }];
    assertRefused(
      await lab.tryUp(),
      /cp-1 has booted Talos v1.11.5, which rejects its config .*HostnameConfig.* image of Talos v1.12.6/,
      /worker-1 .*no disks matched.*Correct metal.pools.general.nodes.worker-1/,
    );
    world.named("cp-1").isoVersion = "v1.12.6";
    worker.installDiskSelector.serial = "S2";
  });

  await t.test(
    "a first up that lost its replies and was killed resumes after an edit, with a silent worker",
    async () => {
      delete engine.processes.env.PULUMI_SKIP_CHECKPOINTS;
      // The control plane cannot be bootstrapped before the worker has its config too.
      world.onEvent = () => world.events.length === 2 && engine.processes.killAll();
      assert.deepEqual(story(await lab.tryUp()).sort(), ["cp-1 configure", "worker-1 configure"]);
      world.onEvent = undefined;
      await engine.pulumi("cancel", "--yes");
      assert.equal(world.named("worker-1").port(), "refused");
      stack.patches = [sysctl(7)];
      assert.deepEqual(story(await lab.up(), "bootstrap"), ["cp-1 bootstrap"]);
      assert.deepEqual(lab.config("worker-1").get("machine.sysctls"), { "vm.max_map_count": "7" });
    },
  );

  await t.test("a machine at the old maintenance address of a node that is down gets no config", async () => {
    const other = new Machine("other", "metal", worker.maintenanceAddress);
    world.add(other);
    lab.rehearsal.power("worker-1", false);
    assertRefused(
      await lab.tryUp((edited) => (edited.patches = [sysctl(8)])),
      /worker-1 is down: 192.168.10.21 does not/,
    );
    world.machines.delete(other);
    lab.rehearsal.power("worker-1", true);
  });

  await t.test("a reinstalled control plane is configured again, and then waits for a snapshot", async () => {
    const failed = assertFailed(await lab.replace("cp-1"), /set restore\.from to a snapshot/);
    assert.deepEqual([story(failed, "bootstrap"), world.named("cp-1").addresses], [[], [host(11).address]]);
  });

  await t.test("a destroy ends only when the disks are wiped", async () => {
    let runsAtWipe;
    let running = true;
    world.onEvent = ({ node }) => node === "cp-1" && (runsAtWipe = running);
    const rest = world.rest.bind(world);
    world.rest = () => ((running = false), rest());
    assert.match(passed(await lab.destroy()).notes.join("\n"), /cp-1: reset to maintenance mode/);
    assert.equal(runsAtWipe, true);
  });
});

test("kernel arguments on a machine that boots with GRUB, in a cluster created on Talos 1.11", async (t) => {
  const stack = metalStack({ talosVersion: "v1.11.5" }, host(11));
  const lab = await rehearse(t, stack);
  await lab.up();
  stack.kernelArgs = ["intel_iommu=on"];

  await t.test("below 1.12 a warning says that they do not arrive", async () => {
    assert.match(passed(await lab.preview()).warnings.join("\n"), /kernelArgs does not reach .* Raise talosVersion/);
  });

  await t.test("with 1.12 they do, through a second upgrade", async () => {
    stack.talosVersion = "v1.12.6";
    const result = await lab.up();
    assert.deepEqual(story(result, "upgrade", "configure").slice(0, 3), [
      "cp-1 upgrade",
      "cp-1 configure",
      "cp-1 upgrade",
    ]);
    const schematic = parse(lab.world.schematics.get(lab.world.named("cp-1").kernelArgsFrom));
    assert.deepEqual(schematic.customization.extraKernelArgs, ["intel_iommu=on"]);
    assert.equal(lab.config("cp-1").get("machine.install.grubUseUKICmdline"), true);
  });
});
