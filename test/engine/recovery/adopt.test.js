import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { globSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { parseDocument } from "yaml";
import { parseConfig } from "../../../src/talos/config-change.ts";
import { leavesOf } from "../../../src/util/diff.ts";
import { assertRefused, passed, rehearse, story } from "../../support/engine.js";
import { homelab, readAll, runningConfigs, SCHEMATIC } from "../../support/running.js";
import { awsStack, hetznerStack, host, LAN, metalBlock, proxmoxStack, VERSIONS } from "../../support/stacks.js";

const UP = ["--yes", "--skip-preview"];

const adopt = async (rehearsal, address) =>
  rehearsal.cli("adopt", "--talosconfig", await rehearsal.talosconfig(), "--nodes", address);

/** Each machine's boot id, and every value of its config that is not one of our labels or annotations. */
const snapshot = ({ machines }) =>
  [...machines].map(({ bootId, config }) => {
    const { main, documents } = parseConfig(config.text);
    return [
      bootId,
      new Map([...leavesOf({ main, documents })].filter(([path]) => !/talos-anywhere\/|nodeLabels$/.test(path))),
    ];
  });

/** Edits the stack file that `adopt` has written, and returns what puts it back. */
function edit({ stackFile }, values) {
  const before = readFileSync(stackFile, "utf8");
  const document = parseDocument(before);
  for (const [path, value] of Object.entries(values))
    document.setIn(["config", ...`talos-anywhere:${path}`.split(".")], value);
  writeFileSync(stackFile, String(document));
  return () => writeFileSync(stackFile, before);
}

test("a homelab is adopted without a reboot, and is then changed like any other", async (t) => {
  const { rehearsal, world, members, config } = await rehearse(t, {});
  rehearsal.startRunning(
    new Map([...homelab(createHash("sha256").update(SCHEMATIC).digest("hex")), ["schematic", SCHEMATIC]]),
  );
  const before = snapshot(world);
  assert.match((await adopt(rehearsal, "192.168.10.21")).output, /is a worker/);
  const adopted = passed(await adopt(rehearsal, "192.168.10.12"));
  assert.deepEqual([adopted.code, adopted.events], [0, []], adopted.output);
  const written = readAll([rehearsal.stackFile, ...globSync(join(rehearsal.engine.folder, "patches/home/*"))]);
  assert.doesNotMatch(written + adopted.output, /hunter2|LS0tLS1CRUdJTi/);
  assert.equal(written.match(/time\.example\.com/g).length, 1, "what all nodes have is written once");
  assert.match(written, /vip: 192\.168\.10\.10\n/);

  const revert = edit(rehearsal, { kubernetesVersion: "v1.34.4" });
  assertRefused(await rehearsal.again(...UP), /cp-1 is adopted, but this `up` would change .*machine\.kubelet\.image/);
  revert();
  const first = passed(await rehearsal.again(...UP));
  assert.deepEqual(new Set(first.events.map(({ action }) => action)), new Set(["configure"]));
  assert.deepEqual(snapshot(world), before);
  assert.deepEqual(passed(await rehearsal.again(...UP)).changes, []);
  assert.equal((await rehearsal.cli("status")).code, 0);

  const { proxmox } = proxmoxStack({ controlPlanes: 0, workers: 0 });
  proxmox.pools.general.nodes["worker-3"] = host(23);
  edit(rehearsal, {
    talosVersion: "v1.12.7",
    proxmox,
    "metal.pools.workers.nodes": { "worker-1": { ...host(21), adopted: true, installDisk: "/dev/sda" } },
  });
  const changed = passed(await rehearsal.again(...UP));
  assert.deepEqual(story(changed, "upgrade", "join", "delete"), [
    ...["cp-1", "cp-2", "cp-3", "worker-1"].map((name) => `${name} upgrade`),
    "worker-3 join",
    "worker-2 delete",
  ]);
  assert.match(world.schematics.get(world.named("cp-1").image.schematic), /iscsi-tools[^]*util-linux-tools/);
  assert.deepEqual(config("worker-3").get("machine.time.servers"), ["time.example.com"]);

  assert.deepEqual(story(passed(await rehearsal.run("destroy", ...UP))), ["worker-3 delete"]);
  assert.deepEqual(members(), ["cp-1", "cp-2", "cp-3"]);
});

test("the cluster of Talos' quick start keeps its made-up host names and its image", async (t) => {
  const { rehearsal, world } = await rehearse(t, {});
  const nodes = { "192.168.10.11": ["controlplane"], "192.168.10.21": ["worker"] };
  rehearsal.startRunning(runningConfigs({ endpoint: "https://192.168.10.11:6443", nodes }));
  const before = snapshot(world);
  const { stdout } = passed(await adopt(rehearsal, "192.168.10.11"));
  assert.doesNotMatch(stdout, /patches|Not carried over/);
  assert.deepEqual(story(passed(await rehearsal.again(...UP)), "reboot", "upgrade", "drain"), []);
  assert.deepEqual(snapshot(world), before);
  edit(rehearsal, { "metal.pools.workers.nodes.talos-192-168-10-21.adopted": false });
  assertRefused(await rehearsal.again(...UP), /adopted is no longer true/);
});

const metalStack = () => ({
  ...VERSIONS,
  metal: { ...metalBlock({ "cp-1": host(11) }, { role: "controlplane" }), network: LAN },
});

for (const [platform, stack, reason] of [
  ["Proxmox", proxmoxStack(), /proxmox already has machines of this cluster named cp-1, worker-1/],
  ["Hetzner", hetznerStack(), /hetzner already has machines of this cluster named .*control-1/],
  ["AWS", awsStack(), /aws already has machines of this cluster named .*control-1/],
  ["metal", metalStack(), /belongs to another cluster/],
]) {
  test(`after a lost state, an up creates nothing on ${platform}`, async (t) => {
    const { rehearsal, up, tryUp, members } = await rehearse(t, stack);
    await up();
    await rehearsal.loseState();
    assert.deepEqual(story(assertRefused(await tryUp(), reason)), []);
    if (platform !== "Proxmox") return;

    passed(await rehearsal.run("destroy", ...UP));
    const renamed = await tryUp((edit) => (edit.clusterName = "other"));
    assert.deepEqual(story(assertRefused(renamed, /cp-1 is new to this stack, but a Talos node already answers/)), []);

    passed(await rehearsal.run("destroy", ...UP));
    passed(await adopt(rehearsal, "192.168.10.11"));
    const adopted = passed(await rehearsal.again(...UP));
    assert.deepEqual(story(adopted), ["cp-1 configure", "worker-1 configure"]);
    assert.doesNotMatch(adopted.output, /changed by hand/);
    assert.deepEqual(members(), ["cp-1"]);
  });
}
