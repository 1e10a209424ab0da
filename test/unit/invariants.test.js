// An invariant that cannot fail proves nothing, so each is broken here on purpose.
import assert from "node:assert/strict";
import { test } from "node:test";
import { talosProvider } from "../../sandbox/providers/talos.ts";
import { checkFlags } from "../../sandbox/real-tools.ts";
import { Config } from "../../sandbox/world/config.ts";
import { Machine } from "../../sandbox/world/machine.ts";
import { World } from "../../sandbox/world/world.ts";
import { render } from "../support/render.js";
import { proxmoxStack } from "../support/stacks.js";

function running(controlPlanes) {
  const world = new World();
  const join = (name, type, kubelet = "v1.34.3") => {
    const machine = new Machine(name, "proxmox", `192.0.2.${world.machines.size + 1}`, { version: "v1.12.6" });
    world.add(machine);
    world.configure(
      machine,
      new Config(
        JSON.stringify({
          machine: { type, kubelet: { image: `k:${kubelet}` } },
          cluster: { id: "a", apiServer: { image: "a:v1.34.3" } },
        }),
      ),
    );
    world.rest();
    return machine;
  };
  const machines = Array.from({ length: controlPlanes }, (_, at) => join(`cp-${at + 1}`, "controlplane"));
  world.bootstrap(machines[0], machines[0].cluster);
  world.rest();
  return { world, machines, join };
}

test("one control plane may reboot, and two may not", () => {
  const { world, machines } = running(5);
  world.startReboot(machines[0]);
  assert.deepEqual(world.violations, []);
  world.startReboot(machines[1]);
  assert.deepEqual(world.violations, ["two control planes were down at once: cp-1 and cp-2"]);
});

test("deleting one of two members loses the quorum", () => {
  const { world, machines } = running(2);
  world.remove(machines[1]);
  assert.deepEqual(world.violations, ["etcd lost its quorum when cp-2 went down"]);
});

test("a second bootstrap fails", () => {
  const { world, machines } = running(3);
  assert.throws(() => world.bootstrap(machines[1], machines[1].cluster), /second bootstrap/);
});

test("a kubelet may not lead the API", () => {
  const { world, join } = running(1);
  join("worker-1", "worker", "v1.35.2");
  assert.match(world.violations[0], /worker-1 .* is ahead of the API/);
});

test("two machines cannot share an address", () => {
  assert.throws(() => running(1).world.add(new Machine("twin", "proxmox", "192.0.2.1")), /address of cp-1/);
});

test("a config for a machine that is not there, or with a pair that Talos refuses, fails", async () => {
  const world = new World();
  const { text } = await render(proxmoxStack(), "worker-1");
  const apply = talosProvider(world).resources["talos:machine/configurationApply:ConfigurationApply"];
  const inputs = { node: "192.0.2.9", machineConfigurationInput: text, configPatches: ["machine: {}\n"] };
  await assert.rejects(apply.create(inputs), /there is no machine/);
  world.add(new Machine("old", "proxmox", "192.0.2.9", { version: "v1.10.9" }));
  await assert.rejects(apply.create(inputs), /not compatible with Talos v1.10.9/);
  assert.equal(world.violations.length, 2);
});

test("a flag that the real tool lacks fails", async () => {
  await assert.rejects(checkFlags("talosctl", ["upgrade", "--imgae", "x"]), /unknown flag/);
  await assert.rejects(checkFlags("kubectl", ["drain", "x", "--ignore-daemonset"]), /unknown flag/);
});
