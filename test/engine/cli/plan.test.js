import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { PROJECT_ROOT } from "../../../sandbox/rehearsal.ts";
import { assertForeseen, json, plan } from "../../support/commands.js";
import { passed, rehearse } from "../../support/engine.js";
import { hetznerStack, host, needsReboot, proxmoxStack, sysctl } from "../../support/stacks.js";

/** Runs the preview workflow's script. */
async function comment({ rehearsal: { engine } }, stack) {
  const script = "process.exitCode = child_process.spawnSync('bash', process.argv.slice(1)).status";
  const { code } = await engine.runOnStack("-e", [
    script,
    join(PROJECT_ROOT, ".github/scripts/preview.sh"),
    stack,
    ".",
  ]);
  return { code, text: readFileSync(join(engine.folder, `${stack}.md`), "utf8") };
}

test("the plan and the preview of a Proxmox cluster", async (t) => {
  const stack = proxmoxStack({ workers: 2, patches: [sysctl(1000)] });
  stack.ubuntu = { nodes: { "plain-1": host(101) } };
  const lab = await rehearse(t, stack);
  await lab.up();

  await t.test("a preview shows the changed lines and who restarts, and replaces nothing", async () => {
    stack.patches = [sysctl(2000)];
    stack.proxmox.pools.general.patches = [needsReboot("info"), { machine: { time: { servers: [{ secure: "x" }] } } }];
    const { output, changes, calls } = passed(await lab.preview("--diff"));
    assert.match(output, /2 nodes drain and reboot, in this order: worker-1, worker-2\./);
    assert.match(output, /- +vm.max_map_count: "1000"\s+\+ +vm.max_map_count: "2000"/);
    assert.doesNotMatch(output, /placeholder-for/);
    assert.deepEqual([calls, changes.filter(({ op }) => op !== "update")], [[], []]);
  });

  await t.test("the plan has one diff for each group of like nodes, without the patch's secret", async () => {
    const { stdout } = passed(await plan(lab, stack));
    assert.match(stdout, /^2 nodes drain and reboot, in this order: worker-1, worker-2\. 1 node gets a new config/);
    assert.deepEqual(stdout.match(/^Machine config.*/gm), [
      "Machine config of cp-1",
      "Machine config of worker-1, worker-2",
    ]);
    assert.match(stdout, /servers:\n\+ +- \[secret\]/);
    assert.doesNotMatch(stdout, /placeholder-for/);
  });

  await t.test("the up does what the plan has said, to Talos and Ubuntu nodes", async () => {
    stack.kubernetesVersion = "v1.35.1";
    delete stack.proxmox.pools.general.nodes["worker-2"];
    const happened = await assertForeseen(lab, stack);
    for (const line of ["cp-1 upgrade-k8s", "plain-1 drain", "worker-1 reboot", "worker-2 delete"])
      assert.ok(happened.includes(line), line);
  });

  await t.test("the workflow comments with a skipped minor, and fails", async () => {
    lab.rehearsal.use(JSON.stringify({ config: { ...stack, talosVersion: "v1.14.0" } }));
    const { code, text } = await comment(lab, "rehearsal");
    assert.equal(code, 1);
    assert.match(text, /will be refused[^]*\[talos-minor-skipped\]/);
  });

  await t.test("the workflow skips a stack that the backend does not have", async () => {
    const { code, text } = await comment(lab, "other");
    assert.deepEqual([code, text.includes("Skipped")], [0, true]);
  });

  await t.test("a fault in the settings is a refusal too", async () => {
    const { code, stdout } = await plan(lab, { ...stack, vipp: 1 }, "--json");
    assert.equal(code, 1);
    assert.match(JSON.parse(stdout).refusals[0].message, /Did you mean vip\?/);
  });

  await t.test("chart and machine changes show with every machine off", async () => {
    lab.rehearsal.power("all", false);
    stack.cilium = { values: { hubble: { relay: { enabled: true } } } };
    stack.proxmox.pools.general.cores = 6;
    const { stdout } = passed(await plan(lab, stack));
    assert.match(stdout, /^Chart cilium\n[^]*\+ +relay:/m);
    assert.match(stdout, /^Update .*cluster-worker-1\n[^]*\+ +cores: 6/m);
  });
});

test("the plan of a cloud cluster, whose addresses a preview does not know", async (t) => {
  const stack = hetznerStack({ talosVersion: "v1.13.2" });
  const lab = await rehearse(t, stack);
  const { nodes } = json(await plan(lab, stack, "--json"));
  assert.deepEqual(nodes["shop-control-1"].actions, ["create", "configure", "bootstrap", "join"]);
  await lab.up();
  // On Talos 1.13 this needs a talosctl of that minor, which a rehearsal simulates.
  stack.kubernetesVersion = "v1.35.1";
  stack.hetzner.pools.arm.count = 2;
  stack.hetzner.pools.arm.extensions = ["siderolabs/iscsi-tools"];
  assert.deepEqual(await assertForeseen(lab, stack), [
    "shop-arm-1 drain",
    "shop-arm-1 upgrade",
    "shop-control-1 upgrade-k8s",
  ]);
});
