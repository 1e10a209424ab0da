import assert from "node:assert/strict";
import { test } from "node:test";
import { assertFailed, passed, rehearse, story, touched } from "../../support/engine.js";
import { host, proxmoxStack, sysctl } from "../../support/stacks.js";

test("a VM with data disks, made with the README's token", async (t) => {
  const stack = proxmoxStack({ workers: 0 });
  const node = stack.proxmox.pools.control.nodes["cp-1"];
  node.dataDisks = { volumes: { sizeGb: 60 } };
  const lab = await rehearse(t, stack);

  await t.test("whose start has failed is started by the next up, and not made again", async () => {
    lab.world.troubles.failsToStart = () => true;
    assert.deepEqual(story(assertFailed(await lab.tryUp(), /start failed/)), ["cp-1 create"]);
    lab.world.troubles.failsToStart = undefined;
    assert.deepEqual(story(await lab.up(), "create", "join"), ["cp-1 join"]);
  });

  await t.test("has nothing left to change", async () => {
    passed(await lab.preview("--expect-no-changes"));
  });

  await t.test("previews one more disk as just that, and then has nothing left to change", async () => {
    node.dataDisks.backups = { sizeGb: 10 };
    const preview = passed(await lab.preview("--diff"));
    assert.deepEqual(touched(preview), ["update cluster-cp-1"]);
    assert.match(preview.output, /\+ +serial *: "backups"/);
    assert.doesNotMatch(preview.output, /[-~] +serial *: "volumes"/);
    assert.deepEqual(touched(await lab.up()), ["update cluster-cp-1"]);
    passed(await lab.refresh());
    passed(await lab.preview("--expect-no-changes"));
  });

  await t.test("is left alone when the image is downloaded again, after a refresh without Proxmox", async () => {
    lab.world.troubles.proxmoxUnreachable = true;
    assertFailed(await lab.refresh(), /no route to host/);
    lab.world.troubles.proxmoxUnreachable = false;
    const result = await lab.up();
    assert.match(touched(result).join(), /^create cluster-image-pve-\w+$/);
    assert.deepEqual(story(result), []);
  });
});

test("with snippets a VM boots configured, and no later edit replaces it", async (t) => {
  const stack = proxmoxStack({ cni: "none", kubernetesVersion: "v1.33.4" });
  stack.proxmox.snippets = {};
  const lab = await rehearse(t, stack);
  assert.deepEqual(
    (await lab.up()).calls.filter((call) => call.includes("provider")),
    [],
  );
  assert.equal(lab.cluster().objects.size, 0);

  Object.assign(stack, { patches: [sysctl(1)], kubernetesVersion: "v1.34.3" });
  stack.proxmox.pools.general.nodes["worker-2"] = host(22);
  assert.deepEqual(touched(await lab.up()), ["create cluster-worker-2-snippet", "create cluster-worker-2"]);
  assert.equal(lab.config("worker-1").get("machine.sysctls")["vm.max_map_count"], "1");

  const result = assertFailed(
    await lab.tryUp((edited) => delete edited.proxmox.snippets),
    /proxmox.snippets: is false, but was true/,
  );
  assert.deepEqual(
    touched(result).filter((step) => step.startsWith("delete")),
    [],
  );
});
