// What the end-to-end test does to a cluster. Each scenario makes the state that it starts from, so it can run alone.
import assert from "node:assert/strict";
import { join } from "node:path";
import { mapValues } from "es-toolkit/object";
import { eventually, UP } from "./cluster.js";
import { COMMAND_SCENARIOS } from "./command-scenarios.js";
import { longestOutage } from "./endpoint.js";
import { buildWithTalosctl } from "./plain-talosctl.js";
import { adoptPlainCluster, restoreAfterLostQuorum } from "./recovery-scenarios.js";

const BAD_FLAG = "no-such-flag";

const sysctl = (value) => ({ machine: { sysctls: { "vm.max_map_count": String(value) } } });
const mapCounts = (cluster) => cluster.ask(["read", "/proc/sys/vm/max_map_count"]);

async function secondsOf(work) {
  const start = Date.now();
  await work();
  return Math.round((Date.now() - start) / 1000);
}

async function withoutCluster(cluster) {
  // A first up that failed has left resources too.
  await cluster.destroy();
  await Promise.all(cluster.inventory.machines.map((machine) => cluster.awaitMaintenance(machine)));
}

async function withCluster(cluster) {
  if (cluster.deployed) return;
  await withoutCluster(cluster);
  await cluster.deploy();
}

/** Three control planes, and the fourth machine in maintenance mode. */
async function withSpareMachine(cluster) {
  await withCluster(cluster);
  const nodes = Object.fromEntries(cluster.controlPlanes.map((name) => [name, cluster.deployed.nodes[name]]));
  if (cluster.names.length > 3) await cluster.deploy({ nodes });
  await cluster.awaitMaintenance(cluster.inventory.machines[spareOf(nodes)]);
}

const spareOf = (nodes) => [0, 1, 2, 3].find((at) => !Object.values(nodes).includes(at));

/** The nodes, with a new control plane on the spare machine in place of `old`. */
function replacing({ deployed, controlPlanes }, old) {
  const newest = Math.max(...controlPlanes.map((name) => Number(name.slice(3))));
  const nodes = { ...deployed.nodes, [`cp-${newest + 1}`]: spareOf(deployed.nodes) };
  delete nodes[old];
  return nodes;
}

const badFlag = (machine) => async (cluster) => {
  const patch = { ...machine, cluster: { apiServer: { extraArgs: { [BAD_FLAG]: "true" } } } };
  const [first, ...others] = cluster.controlPlanes;
  cluster.write({ ...cluster.deployed, controlPlanePatches: [patch] });
  const { ok, output } = await cluster.stack.run(UP);
  assert.equal(ok, false, "the up should have failed");
  assert.match(output, new RegExp(`${first}: configure failed`));
  const configs = await cluster.ask(["get", "machineconfig", "--output", "yaml"], cluster.controlPlanes);
  assert.deepEqual(
    configs.map((config) => config.includes(BAD_FLAG)),
    [true, false, false],
  );
  await Promise.all(others.map(cluster.apiIsReady));
  await cluster.deploy();
};

/** Each has `given`, which prepares the machines, and `run`, which is timed and may return a note. */
export const SCENARIOS = {
  "first-up": { given: withoutCluster, run: async (cluster) => void (await cluster.deploy()) },

  "first-up-against-talosctl": {
    given: withoutCluster,
    async run(cluster) {
      const { machines } = cluster.inventory;
      const bare = await secondsOf(() => buildWithTalosctl(cluster, machines));
      await Promise.all(machines.map((machine) => cluster.wipe(machine)));
      const ours = await secondsOf(() => cluster.deploy());
      return `${ours} s against ${bare} s with talosctl alone, ${(ours / bare).toFixed(2)} times`;
    },
  },

  "second-up": {
    given: withCluster,
    run: async ({ stack }) => void (await stack.succeed(...UP, "--expect-no-changes")),
  },

  "live-patch": {
    given: withCluster,
    async run(cluster) {
      const [bootIds, [before]] = [await cluster.bootIds(), await mapCounts(cluster)];
      const value = String(Number(before) + 1);
      await cluster.deploy({ patches: [...cluster.deployed.patches, sysctl(value)] });
      assert.deepEqual(new Set(await mapCounts(cluster)), new Set([value]));
      assert.deepEqual(await cluster.bootIds(), bootIds);
    },
  },

  ...mapValues(COMMAND_SCENARIOS, (run) => ({ given: withCluster, run })),

  "bad-flag": { given: withCluster, run: badFlag({}) },

  // Talos applies a changed environment only at boot.
  "bad-flag-with-reboot": { given: withCluster, run: badFlag({ machine: { env: { E2E: "reboot" } } }) },

  "wrong-interface": {
    given: withCluster,
    async run(cluster) {
      const [name] = cluster.controlPlanes;
      const machine = cluster.machineOf(name);
      const { interface: link, mac } = machine;
      Object.assign(machine, { interface: "nosuchlink0", mac: undefined });
      cluster.write(cluster.deployed);
      Object.assign(machine, { interface: link, mac });
      const { ok, output } = await cluster.stack.run(UP);
      assert.equal(ok, false, "the up should have been refused");
      assert.match(output, /No machine was changed[^]*nosuchlink0, but the machine has only/);
      await cluster.deploy();
    },
  },

  // Talos takes its addresses off a link that it is told to ignore.
  "cut-off-network": {
    given: withCluster,
    async run(cluster) {
      const { interface: link, mac } = cluster.machineOf(cluster.controlPlanes[0]);
      const device = mac ? { deviceSelector: { hardwareAddr: mac } } : { interface: link };
      const patch = { machine: { network: { interfaces: [{ ...device, ignore: true }] } } };
      cluster.write({ ...cluster.deployed, controlPlanePatches: [patch] });
      assert.match((await cluster.stack.run(UP)).output, /Talos has put the old one back/);
      await cluster.deploy();
    },
  },

  // The patch takes effect at boot, so the upgrade's reboot has to bring it.
  "talos-upgrade": {
    given: withCluster,
    async run(cluster) {
      const talosVersion = cluster.inventory.talosVersions.find((other) => other !== cluster.deployed.talosVersion);
      const file = { path: "/var/e2e", op: "create", permissions: 0o644, content: talosVersion };
      assert.doesNotMatch(
        await cluster.deploy({ talosVersion, patches: [{ machine: { files: [file] } }] }),
        /: rebooting/,
      );
      assert.deepEqual(new Set(await cluster.ask(["read", file.path])), new Set([talosVersion]));
      const versions = await cluster.ask(["get", "version", "--output", "json"]);
      assert.deepEqual(new Set(versions.map((text) => JSON.parse(text).spec.version)), new Set([talosVersion]));
    },
  },

  "kubernetes-upgrade": {
    async given(cluster) {
      if (cluster.deployed?.kubernetesVersion !== cluster.initial.kubernetesVersion) await withoutCluster(cluster);
      await withCluster(cluster);
    },
    async run(cluster) {
      const [, kubernetesVersion] = cluster.inventory.kubernetesVersions;
      const bootIds = await cluster.bootIds();
      await cluster.deploy({ kubernetesVersion });
      for (const name of cluster.controlPlanes) {
        const server = `https://${cluster.machineOf(name).address}:6443`;
        const { gitVersion } = JSON.parse(await cluster.kubectl("get", "--raw", "/version", "--server", server));
        assert.equal(gitVersion, kubernetesVersion);
      }
      assert.deepEqual(await cluster.bootIds(), bootIds);
    },
  },

  "swap-vip-holder": {
    given: withSpareMachine,
    async run(cluster) {
      const addresses = await cluster.ask(["get", "addresses"], cluster.controlPlanes);
      const holder = cluster.controlPlanes.find((_, at) => addresses[at].includes(`/${cluster.inventory.vip}/32`));
      const [machine, nodes] = [cluster.machineOf(holder), replacing(cluster, holder)];
      const seconds = await longestOutage(join(cluster.stack.folder, "kubeconfig"), () => cluster.deploy({ nodes }));
      assert.ok(seconds < 10, `the endpoint was away for ${seconds} s`);
      await cluster.awaitMaintenance(machine);
      return `the endpoint was away for at most ${seconds.toFixed(1)} s`;
    },
  },

  "replace-dead-control-plane": {
    given: withSpareMachine,
    async run(cluster) {
      const [dead] = cluster.controlPlanes;
      const machine = cluster.machineOf(dead);
      await cluster.power(machine, false);
      const output = await cluster.deploy({ nodes: replacing(cluster, dead) });
      assert.match(output, new RegExp(`${dead}: could not be reset`));
      // The test wipes it, as that message asks.
      await cluster.power(machine, true);
      await cluster.wipe(machine);
    },
  },

  restore: { given: withSpareMachine, run: restoreAfterLostQuorum },

  adopt: { given: withoutCluster, run: adoptPlainCluster },

  destroy: {
    given: withCluster,
    async run(cluster) {
      const machines = cluster.names.map((name) => cluster.machineOf(name));
      await cluster.destroy();
      // A machine that is switched off as soon as the destroy has ended must have lost the cluster's keys.
      await cluster.power(machines[0], false);
      await cluster.power(machines[0], true);
      await Promise.all(machines.map((machine) => cluster.awaitMaintenance(machine)));
    },
  },

  "killed-first-up": {
    given: withoutCluster,
    async run(cluster) {
      const { stack, inventory, initial } = cluster;
      const hasLeftMaintenance = (machine) =>
        cluster.inMaintenance(machine).then(
          () => assert.fail("it has no config yet"),
          () => {},
        );
      cluster.write(initial);
      const killed = await stack.run(
        UP,
        eventually(() => hasLeftMaintenance(inventory.machines.at(-1))),
      );
      assert.equal(killed.ok, false, "the up should have been killed");
      await stack.succeed("cancel", "--yes");
      // With an edit, the next up has to deal with nodes that hold an outdated config.
      await cluster.deploy({ patches: [sysctl(262_145)] });
      assert.deepEqual(new Set(await mapCounts(cluster)), new Set(["262145"]));
    },
  },
};
