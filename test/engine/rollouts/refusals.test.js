import assert from "node:assert/strict";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { find } from "../../../sandbox/real-tools.ts";
import { assertRefused, rehearse, story } from "../../support/engine.js";
import { host, proxmoxStack } from "../../support/stacks.js";

test("what cannot work is refused before anything exists", async (t) => {
  const lab = await rehearse(t, proxmoxStack());
  const refusedOutright = (result, ...patterns) => {
    assertRefused(result, ...patterns);
    assert.deepEqual(
      result.changes.filter(({ urn }) => !urn.includes("pulumi:pulumi:Stack")),
      [],
    );
  };

  await t.test("a patch that talosctl rejects", async () => {
    const result = await lab.tryUp((stack) => (stack.workerPatches = [{ machine: { kubelet: { extraArg: {} } } }]));
    refusedOutright(result, /workerPatches\[0\].*machine.kubelet.extraArg/);
  });

  await t.test("a secret under a key that every object inherits", async () => {
    const result = await lab.tryUp((stack) => Object.assign(stack, { constructor: { secure: "x" } }));
    refusedOutright(result, /constructor: is not a setting/);
  });

  await t.test("a missing tool", async () => {
    const { processes, folder } = lab.rehearsal.engine;
    const { PATH } = processes.env;
    const bare = join(folder, "bare");
    mkdirSync(bare);
    const host = find("pulumi-language-nodejs") ?? join(folder, "bin/pulumi-language-nodejs");
    for (const tool of [...["node", "pulumi", "cat"].map(find), host])
      symlinkSync(tool, join(bare, tool.split("/").at(-1)));
    symlinkSync(join(folder, "bin/engine-address"), join(bare, "engine-address"));
    processes.env.PATH = bare;
    const result = await lab.tryUp();
    processes.env.PATH = PATH;
    refusedOutright(result, /needs talosctl and kubectl on the PATH/);
  });
});

test("an edit that would lose a live cluster or a node fails and deletes nothing", async (t) => {
  const stack = proxmoxStack({ talosVersion: "v1.11.6", kubernetesVersion: "v1.30.9" });
  const lab = await rehearse(t, stack);
  await lab.up();
  const general = (edited) => edited.proxmox.pools.general;
  const edits = {
    "faulty settings": [
      (s) => Object.assign(s, { extentions: [], "proxmox:apiToken": "x" }),
      /Found 2 issues/,
      /--path proxmox.apiToken/,
    ],
    "no control plane": [(s) => delete s.proxmox.pools.control, /no control plane/],
    "the cluster's fixed values": [
      (s) => Object.assign(s, { clusterName: "other", cni: "flannel" }),
      /clusterName: is "other", but was "lab"/,
      /cni:/,
    ],
    "the endpoint": [(s) => (s.vip = "192.168.10.9"), /endpoint: is "https:..192.168.10.9:6443"/],
    "the VIP under the endpoint": [
      (s) => Object.assign(s, { endpoint: s.vip, vip: undefined }),
      /the address of the vip/,
    ],
    "a node's host and address": [
      (s) => (general(s).nodes["worker-1"] = { ...host(22), host: "pve2" }),
      /worker-1.host: is "pve2"/,
      /worker-1.address/,
    ],
    "a node's role": [(s) => (general(s).role = "controlplane"), /worker-1.role: is "controlplane", but was "worker"/],
    "a reused address": [(s) => (general(s).nodes = { "worker-2": host(21) }), /remove worker-1 in one `up`/],
    "a skipped Talos minor": [
      (s) => Object.assign(s, { talosVersion: "v1.13.9", kubernetesVersion: "v1.31.4" }),
      /one minor at a time/,
    ],
    "a Talos downgrade": [(s) => (s.talosVersion = "v1.10.9"), /cannot go back a minor/],
    "a skipped Kubernetes minor": [(s) => (s.kubernetesVersion = "v1.32.4"), /with v1.31 first/],
  };
  for (const [name, [edit, ...patterns]] of Object.entries(edits)) {
    await t.test(name, async () => assert.deepEqual(story(assertRefused(await lab.tryUp(edit), ...patterns)), []));
  }
  await t.test("and the old settings still work", async () => assert.deepEqual(story(await lab.up()), []));

  await t.test("protect stops a destroy before its first delete, and not a scale-down", async () => {
    stack.protect = true;
    general(stack).nodes = {};
    assert.deepEqual(story(await lab.up(), "delete"), ["worker-1 delete"]);
    // A current CLI drops a default provider that no resource uses, which is no loss.
    const urns = async () =>
      (await lab.rehearsal.resources()).map(({ urn }) => urn).filter((urn) => !urn.endsWith(":pulumi::default"));
    const before = await urns();
    const result = await lab.destroy();
    assert.match(result.output, /protected/);
    assert.deepEqual([result.ok, story(result), (await urns()).sort()], [false, [], before.sort()]);
  });
});
