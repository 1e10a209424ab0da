import assert from "node:assert/strict";
import { test } from "node:test";
import { Config } from "../../../sandbox/world/config.ts";
import { assertRefused, passed, rehearse, story } from "../../support/engine.js";
import { host, metalBlock, proxmoxStack } from "../../support/stacks.js";

test("machines that were booted by hand", async (t) => {
  const nodes = {
    "nuc-1": { ...host(41), maintenanceAddress: "192.168.10.187", interface: "eno1" },
    "nuc-2": host(42),
    "nuc-3": host(43),
  };
  const stack = proxmoxStack({ workers: 0, cni: "flannel", metal: metalBlock(nodes) });
  const lab = await rehearse(t, stack);

  await t.test("one of another cluster is refused before any config is sent", async () => {
    await lab.preview();
    const stranger = lab.world.named("nuc-2");
    Object.assign(stranger, { config: new Config("machine: {ca: {crt: other}}"), hasCertificate: true });
    assertRefused(await lab.tryUp(), /nuc-2: the machine at 192.168.10.42 belongs to another cluster/);
    stranger.config = undefined;
  });

  await t.test("they install the wanted Talos and move to their static address", async () => {
    await lab.up();
    const { addresses, image } = lab.world.named("nuc-1");
    assert.deepEqual([addresses, image.platform, image.version], [["192.168.10.41"], "metal", "v1.12.6"]);
  });

  await t.test("another install disk is refused", async () => {
    assertRefused(
      await lab.tryUp((edited) => (edited.metal.pools.physical.installDisk = "/dev/sdb")),
      /nuc-1.installDisk is "\/dev\/sdb"/,
    );
  });

  await t.test("so is an interface that the machine does not have", async () => {
    const result = await lab.tryUp((edited) => (edited.metal.pools.physical.nodes["nuc-1"].interface = "en01"));
    assertRefused(result, /nuc-1: .* on the interface en01, but the machine has only eno1/);
  });

  await t.test("a reinstalled one is configured again", async () => {
    assert.deepEqual(story(passed(await lab.replace("nuc-1")), "leave", "join"), ["nuc-1 leave", "nuc-1 join"]);
  });

  // The world fails any reset that wipes more than STATE and EPHEMERAL.
  await t.test("a removed one is drained and reset, and no other", async () => {
    delete nodes["nuc-2"];
    stack.metal.pools = { renamed: stack.metal.pools.physical };
    assert.deepEqual(story(await lab.up(), "drain", "delete"), ["nuc-2 drain", "nuc-2 delete"]);
    assert.equal(lab.world.named("nuc-2").config, undefined);
  });

  await t.test("a destroy resets those that answer, and names the rest", async () => {
    lab.rehearsal.power("nuc-3", false);
    const result = passed(await lab.destroy());
    assert.deepEqual(story(result), ["nuc-1 delete", "cp-1 delete"]);
    assert.match(result.notes.join("\n"), /nuc-3: could not be reset/);
  });
});
