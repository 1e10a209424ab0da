// The scenarios in which a cluster is brought back, or taken over.
import assert from "node:assert/strict";
import { join } from "node:path";
import { omit } from "es-toolkit/object";
import { UP } from "./cluster.js";
import { buildWithTalosctl } from "./plain-talosctl.js";

/** Two control planes are switched off. The edit has the survivor and one new machine. */
export async function restoreAfterLostQuorum(cluster) {
  const { stack, deployed } = cluster;
  const from = join(stack.folder, `etcd-${Date.now()}.age`);
  await cluster.kubectl("create", "secret", "generic", "kept", "--from-literal=value=before");
  assert.equal((await stack.command("backup", "--out", from)).code, 0);
  await cluster.kubectl("delete", "secret", "kept");

  const lost = cluster.controlPlanes.slice(1);
  const machines = lost.map((name) => cluster.machineOf(name));
  await Promise.all(machines.map((machine) => cluster.power(machine, false)));
  const spare = [0, 1, 2, 3].find((at) => !Object.values(deployed.nodes).includes(at));
  await cluster.deploy({ nodes: { ...omit(deployed.nodes, lost), "cp-90": spare }, restore: { from } });
  assert.equal(atob(await cluster.kubectl("get", "secret", "kept", "--output=jsonpath={.data.value}")), "before");
  await stack.succeed(...UP, "--expect-no-changes");

  // One at a time, because the two together would have the old etcd's quorum.
  for (const machine of machines) await cluster.power(machine, true).then(() => cluster.wipe(machine));
  const nodes = { ...cluster.deployed.nodes, "cp-91": deployed.nodes[lost[0]] };
  await cluster.deploy({ nodes, restore: undefined });
}

export async function adoptPlainCluster(cluster) {
  const { stack, inventory } = cluster;
  const machines = inventory.machines.slice(0, 2);
  const ask = (...args) => Promise.all(machines.map((machine) => cluster.talosctl(machine, ...args)));
  const talosconfig = await buildWithTalosctl(cluster, machines);
  const bootIds = await ask("read", "/proc/sys/kernel/random/boot_id");
  assert.equal((await stack.command("adopt", "--talosconfig", talosconfig, "--nodes", machines[0].address)).code, 0);
  await stack.succeed(...UP);
  assert.deepEqual(await ask("read", "/proc/sys/kernel/random/boot_id"), bootIds);

  const version = inventory.talosVersions.at(-1);
  stack.write({ ...stack.config, "talos-anywhere:talosVersion": version });
  await stack.succeed(...UP);
  for (const answer of await ask("get", "version", "--output", "jsonpath={.spec.version}"))
    assert.equal(answer.trim(), version);
  for (const answer of await ask("read", "/proc/sys/vm/swappiness")) assert.equal(answer.trim(), "17");

  await cluster.destroy();
  assert.equal((await cluster.nodes()).length, machines.length);
  for (const machine of machines.toReversed()) await cluster.wipe(machine);
}
