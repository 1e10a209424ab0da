import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { parse } from "yaml";
import { reachKubernetes } from "../../sandbox/world/access.ts";
import { assertFailed, assertRefused, passed, rehearse, story, touched } from "../support/engine.js";
import { host, proxmoxStack, sysctl } from "../support/stacks.js";

test("a Proxmox cluster, from its first up to its destroy", async (t) => {
  const stack = proxmoxStack({ controlPlanes: 3, workers: 1 });
  const lab = await rehearse(t, stack);

  await t.test("one up succeeds though the API refuses connections at first and nodes need Cilium", async () => {
    lab.world.troubles.pullSeconds = 300;
    assert.deepEqual(story(await lab.up(), "bootstrap"), ["cp-1 bootstrap"]);
    assert.deepEqual(lab.members(), ["cp-1", "cp-2", "cp-3"]);
    assert.deepEqual(
      [...lab.cluster().nodes.values()].map((node) => lab.cluster().isReady(node)),
      [true, true, true, true],
    );
  });

  await t.test("the outputs open the cluster", async () => {
    const { kubeconfig, talosconfig, talosSecrets, endpoint, nodes } = await lab.outputs();
    assert.equal(reachKubernetes(lab.world, kubeconfig), lab.cluster());
    assert.equal(endpoint, "https://192.168.10.10:6443");
    assert.deepEqual(nodes.at(-1), {
      name: "worker-1",
      role: "worker",
      platform: "proxmox",
      pool: "general",
      address: "192.168.10.21",
    });
    assert.ok(!parse(talosconfig).contexts.lab.endpoints.includes(stack.vip), "the VIP is never a Talos endpoint");
    const file = join(lab.rehearsal.engine.folder, "secrets.yaml");
    writeFileSync(file, talosSecrets);
    const generated = execFileSync(
      "talosctl",
      ["gen", "config", "lab", endpoint, "--with-secrets", file, "-t", "worker", "-o", "-"],
      { stdio: "pipe" },
    );
    assert.ok(String(generated).includes(lab.config("worker-1").get("machine.ca.crt")));
  });

  await t.test("without its extension the guest agent is off, and nothing waits for it", async () => {
    // The simulated provider fails the creation of a VM that waits for an agent which never starts.
    assert.deepEqual(
      (await lab.inputsOf("VmLegacy")).map(({ agent }) => agent.enabled),
      [false, false, false, false],
    );
  });

  await t.test("an up with no change does nothing and calls no node", async () => {
    const { changes, calls } = await lab.up();
    assert.deepEqual([changes, calls], [[], []]);
  });

  await t.test("a refresh leaves nothing to change", async () => {
    passed(await lab.refresh());
    passed(await lab.preview("--expect-no-changes"));
  });

  await t.test("a sysctl reaches the nodes in order and stops none", async () => {
    stack.patches = [sysctl(262144)];
    const result = await lab.up();
    assert.deepEqual(story(result), ["cp-1 configure", "cp-2 configure", "cp-3 configure", "worker-1 configure"]);
    assert.deepEqual(touched(result), []);
  });

  await t.test("a preview of one more worker calls no node, and the worker gets the sysctl too", async () => {
    stack.proxmox.pools.general.nodes["worker-0"] = host(20);
    const preview = passed(await lab.preview());
    assert.deepEqual(preview.calls, []);
    assert.deepEqual(touched(preview), ["create cluster-worker-0", "create cluster-worker-0-config"]);
    assert.deepEqual(story(await lab.up()), ["worker-0 create", "worker-0 configure", "worker-0 join"]);
    assert.equal(lab.config("worker-0").get("machine.sysctls")["vm.max_map_count"], "262144");
  });

  await t.test("new hardware is recorded, names the VM to restart, and moves no disk", async () => {
    const worker = stack.proxmox.pools.general.nodes["worker-1"];
    Object.assign(worker, { cores: 8, dataDisks: { volumes: { sizeGb: 60 } } });
    const result = await lab.up();
    assert.deepEqual(story(result), []);
    assert.deepEqual(
      result.notes.filter((note) => note.includes("new hardware")).map((note) => note.split(" ")[0]),
      ["worker-1"],
    );
    worker.dataDisks = { backups: { sizeGb: 10 }, volumes: { sizeGb: 80 } };
    assert.deepEqual(touched(await lab.up()), ["update cluster-worker-1"]);
    delete worker.dataDisks.volumes;
    const swap = (edited) => (edited.proxmox.pools.general.nodes["worker-1"].dataDisks.logs = { sizeGb: 5 });
    assertFailed(await lab.tryUp(swap), /dataDisks: adds logs .* and removes volumes/);
    assert.deepEqual(touched(await lab.up()), ["update cluster-worker-1"]);
  });

  await t.test("the guest agent's extension waits until the VM has been restarted with its device", async () => {
    stack.proxmox.pools.general.nodes["worker-0"].extensions = ["siderolabs/qemu-guest-agent"];
    assertRefused(await lab.tryUp(), /worker-0 gets its new hardware .*guest agent.*qm shutdown/);
    lab.rehearsal.power("worker-0", false);
    lab.rehearsal.power("worker-0", true);
    assert.deepEqual(story(await lab.up(), "upgrade"), ["worker-0 upgrade"]);
  });

  await t.test("with every machine off, preview, refresh and destroy finish", async () => {
    lab.rehearsal.power("all", false);
    passed(await lab.preview("--expect-no-changes"));
    passed(await lab.refresh());
    assert.deepEqual(story(passed(await lab.destroy()), "drain"), []);
    assert.deepEqual([lab.world.machines.size, await lab.rehearsal.resources()], [0, []]);
  });
});
