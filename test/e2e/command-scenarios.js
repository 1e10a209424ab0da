// The scenarios of the `talos-anywhere` command. Each starts from a running cluster, and leaves it as it was.
import assert from "node:assert/strict";
import { join } from "node:path";
import { eventually } from "./cluster.js";

const SYSCTL = "vm.swappiness";

const setting = (value) => ({ machine: { sysctls: { [SYSCTL]: value } } });
const valueOn = async (cluster, name) => (await cluster.ask(["read", "/proc/sys/vm/swappiness"], [name]))[0];

async function report({ stack }, code, ...args) {
  const result = await stack.command(...args, "--json");
  assert.equal(result.code, code);
  return JSON.parse(result.output);
}

/** Someone sets a sysctl on the last node. Gives that node's name. */
async function drift(cluster) {
  const name = cluster.names.at(-1);
  await cluster.talosctl(cluster.machineOf(name), "patch", "machineconfig", "--patch", JSON.stringify(setting("17")));
  await eventually(async () => assert.equal(await valueOn(cluster, name), "17"));
  return name;
}

const actionsIn = ({ nodes }) => Object.entries(nodes).map(([name, { actions }]) => `${name} ${actions}`);

export const COMMAND_SCENARIOS = {
  async plan(cluster) {
    const { deployed, names, stack } = cluster;
    assert.equal((await report(cluster, 0, "plan", "--live")).summary, "No changes.");
    cluster.write({
      ...deployed,
      patches: [...deployed.patches, setting("18"), { machine: { env: { E2E: "plan" } } }],
    });
    try {
      const [offline, live] = [await report(cluster, 0, "plan"), await report(cluster, 0, "plan", "--live")];
      const expected = names.map((name) => `${name} drain,configure,reboot,ready`);
      // Without a CNI no Node is Ready, and the rollout drains none.
      const withoutDrains = (lines) => lines.map((line) => line.replace("drain,", ""));
      assert.deepEqual([actionsIn(offline), withoutDrains(actionsIn(live))], [expected, withoutDrains(expected)]);
      assert.deepEqual(live.differences, offline.differences);
      assert.match(
        await stack.succeed("preview", "--diff"),
        /drain and reboot, in this order[^]*\+ +vm.swappiness: "18"/,
      );
    } finally {
      cluster.write(deployed);
    }
  },

  async status(cluster) {
    const { nodes } = await report(cluster, 0, "status");
    assert.deepEqual(
      Object.entries(nodes).map(([name, { talos, etcd }]) => [name, talos, etcd]),
      cluster.names.map((name) => [name, cluster.deployed.talosVersion, name.startsWith("cp-") ? "member" : undefined]),
    );
    const name = cluster.names.at(-1);
    await cluster.kubectl("cordon", name);
    const { output } = await cluster.stack.command("status").finally(() => cluster.kubectl("uncordon", name));
    assert.match(output, new RegExp(`${name} .*healthy, cordoned`));
  },

  async sync(cluster) {
    const [bootIds, before] = [await cluster.bootIds(), await valueOn(cluster, cluster.names.at(-1))];
    const name = await drift(cluster);
    const { nodes } = await report(cluster, 2, "status");
    assert.deepEqual(
      Object.keys(nodes).filter((one) => nodes[one].differences.length > 0),
      [name],
    );

    // This edit makes the rollout run, and concerns no node.
    const { settings } = cluster.inventory;
    cluster.inventory.settings = { ...settings, timeouts: { ...settings.timeouts, drainMinutes: 9 } };
    assert.match(await cluster.deploy(), new RegExp(`warning: ${name} was changed by hand.*${SYSCTL}`));
    assert.equal(await valueOn(cluster, name), "17");

    assert.equal((await cluster.stack.command("sync", "--yes")).code, 0);
    assert.deepEqual([await valueOn(cluster, name), await cluster.bootIds()], [before, bootIds]);
    await report(cluster, 0, "status");
    await cluster.stack.succeed("preview", "--expect-no-changes");
    cluster.inventory.settings = settings;
    await cluster.deploy();
  },

  async credentials(cluster) {
    const machine = cluster.machineOf(cluster.controlPlanes[0]);
    const works = (call) =>
      call.then(
        () => true,
        () => false,
      );
    const allowed = {};
    for (const role of ["reader", "operator", "admin"]) {
      const folder = join(cluster.stack.folder, role);
      const { code, output } = await cluster.stack.command(
        "credentials",
        "--role",
        role,
        "--days",
        "1",
        "--out",
        folder,
      );
      assert.equal(code, 0);
      const [kubeconfig, talosconfig] = output.trim().split("\n").slice(-2);
      const kube = (...args) => works(cluster.kubectl("auth", "can-i", ...args, "--kubeconfig", kubeconfig));
      const talos = (...args) => works(cluster.talosctl(machine, ...args, "--talosconfig", talosconfig));
      const checks = {
        "list nodes": kube("list", "nodes"),
        "list pods": kube("list", "pods", "--all-namespaces"),
        "evict pods": kube("create", "pods", "--subresource=eviction"),
        "read Secrets": kube("get", "secrets"),
        "list services": talos("services"),
        "disarm alarms": talos("etcd", "alarm", "disarm"),
        "read the config": talos("get", "machineconfig"),
      };
      const answers = await Promise.all(Object.values(checks));
      allowed[role] = Object.keys(checks).filter((_, at) => answers[at]);
    }
    assert.deepEqual(allowed, {
      reader: ["list nodes", "list pods", "list services"],
      operator: ["list nodes", "list pods", "evict pods", "list services", "disarm alarms"],
      admin: [
        "list nodes",
        "list pods",
        "evict pods",
        "read Secrets",
        "list services",
        "disarm alarms",
        "read the config",
      ],
    });
  },
};
