// The configs that talosctl validates before any machine exists.
import assert from "node:assert/strict";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import * as pulumi from "@pulumi/pulumi";
import { IMAGE_KERNEL_ARGS } from "../../src/talos/grub.ts";
import { samplesOf, shapeOf } from "../../src/talos/patches/samples.ts";
import { validateConfig } from "../../src/talos/patches/validate.ts";
import { pack } from "../../src/talos/user-data.ts";
import { planned } from "../support/settings.js";
import { host, metalBlock, proxmoxStack, sysctl } from "../support/stacks.js";

function samples(stack, contract = "v1.12") {
  const { talos, nodes } = planned(stack);
  return samplesOf(talos, nodes, contract);
}

test("a sample has the GRUB patch, the public address and the late patches, before the user's", async () => {
  const stack = proxmoxStack({ kernelArgs: ["a=b"], patches: [sysctl(2)], metal: metalBlock({ nuc: host(50) }) });
  const { talos, nodes } = planned(stack);
  const publicAddress = pulumi.output("198.51.100.1");
  const nuc = { ...nodes.find(({ name }) => name === "nuc"), publicAddress, latePatches: [sysctl(1)] };
  const [sample] = samplesOf(talos, [nuc], "v1.11");
  assert.deepEqual(
    sample.patches.slice(-4).map((patch) => JSON.parse(patch)),
    [JSON.parse(IMAGE_KERNEL_ARGS), { machine: { certSANs: ["192.0.2.1"] } }, sysctl(1), sysctl(2)],
  );
  assert.deepEqual((await validateConfig(sample)).issues, []);
});

test("nodes share a shape unless their patches differ in more than generated text", () => {
  const shapes = (settings) => {
    const stack = proxmoxStack({ workers: 3 });
    Object.assign(stack.proxmox.pools.general.nodes["worker-1"], settings);
    return new Set(samples(stack).map(shapeOf)).size;
  };
  assert.equal(shapes({}), 2);
  for (const settings of [
    { gpu: true },
    { taints: ["a:NoSchedule"] },
    { labels: { a: "b" } },
    { patches: [sysctl(1)] },
  ])
    assert.equal(shapes(settings), 3, JSON.stringify(settings));
});

test("an invalid config is blamed on the patch that makes it so", async () => {
  const patches = [sysctl(1), { machine: { sysctl: { a: "b" } } }, sysctl(2)];
  const [{ path, message }] = (await validateConfig(samples(proxmoxStack({ patches, workers: 0 }))[0])).issues;
  assert.equal(path, "patches[1]");
  assert.match(message, /does not know machine.sysctl.a\./);
});

test("user data is gzip, with the same bytes on every machine and at any time", () => {
  const config = "machine:\n  type: worker\n".repeat(20);
  assert.equal(gunzipSync(pack(config)).toString(), config);
  assert.equal(pack(config).toString("base64"), "H4sIAAAAAAACA8tNTM7IzEu14lJQKKksSLVSKM8vyk4t4hoVHx7iAGC8zyjgAQAA");
});
