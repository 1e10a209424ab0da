// The simulated nodes answer as real ones did, at each moment of a cluster's life.
import assert from "node:assert/strict";
import { test } from "node:test";
import { reachTalos, routeToApi } from "../../sandbox/world/access.ts";
import { Config } from "../../sandbox/world/config.ts";
import { Machine } from "../../sandbox/world/machine.ts";
import { etcd } from "../../sandbox/world/talos-etcd.ts";
import { getResources } from "../../sandbox/world/talos-resources.ts";
import { listEtcd } from "../../sandbox/world/talosctl.ts";
import { World } from "../../sandbox/world/world.ts";
import { parseTable } from "../../src/clients/talosctl.ts";
import { recorded, transcript } from "../support/transcripts.js";

const VIP = "10.5.0.10";
const specOf = (output) => JSON.parse(output.split(/^(?=\{)/m)[0]).spec;
const headings = (table) => Object.keys(parseTable(table)[0]);

/** The path of every value in an object, with `*` for an index. */
const pathsOf = (value, path = "") =>
  typeof value === "object" && value !== null
    ? Object.entries(value).flatMap(([key, inner]) => pathsOf(inner, `${path}.${Array.isArray(value) ? "*" : key}`))
    : [path];

function refusedAsRecorded(call, name, pattern) {
  assert.throws(call, ({ message }) => {
    assert.ok(recorded(name, pattern).stderr.includes(message), message);
    return true;
  });
}

test("from a first config to a lost quorum", async (t) => {
  const world = new World();
  world.troubles.discoveryIsDown = true;
  const configured = (name, address, type) => {
    const machine = new Machine(name, "metal", address, { version: "v1.12.6", schematic: "0" });
    const network = { interfaces: type === "worker" ? [] : [{ vip: { ip: VIP } }] };
    const cluster = { id: "a", controlPlane: { endpoint: `https://${VIP}:6443` } };
    world.add(machine);
    world.configure(machine, new Config(JSON.stringify({ machine: { type, network }, cluster })));
    return machine;
  };
  const [first, worker] = [
    configured("cp-1", "10.5.0.11", "controlplane"),
    configured("worker-1", "10.5.0.14", "worker"),
  ];
  const { cluster } = first;
  const status = (machine) => specOf(getResources(world, machine, "machinestatus", ""));
  const api = () => routeToApi(world, `https://${VIP}:6443`);

  await t.test("a worker refuses connections until it reaches a control plane", () => {
    assert.equal(first.port(), "refused");
    world.rest();
    assert.equal(first.port(), "open");
    refusedAsRecorded(() => reachTalos(world, "10.5.0.14", "10.5.0.14"), "talosctl-get-nodename", /connection refused/);
    refusedAsRecorded(() => reachTalos(world, "10.5.0.12", "10.5.0.12"), "talosctl-get-nodename", /no route/);
    refusedAsRecorded(() => reachTalos(world, "10.5.0.11", "10.5.0.11"), "talosctl-get-version-insecure", /required/);
    refusedAsRecorded(api, "kubectl-get-nodes", /10.5.0.10:6443: connect: no route/);
  });

  await t.test("static pods have no status, are pending, and then serve", () => {
    world.bootstrap(first, cluster);
    world.wait(10);
    assert.equal(getResources(world, first, "staticpodstatus", ""), "");
    assert.deepEqual(
      status(first).status.unmetConditions.map(({ name }) => name),
      ["nodeReady"],
    );
    refusedAsRecorded(api, "kubectl-get-raw-readyz", /was refused/);
    while (first.staticPods.statuses.length === 0) world.wait(1);
    const real = specOf(recorded("talosctl-get-staticpodstatus", /ContainerCreating/).stdout);
    const simulated = specOf(getResources(world, first, "staticpodstatus", ""));
    assert.deepEqual(
      pathsOf(simulated).filter((path) => !pathsOf(real).includes(path)),
      [],
    );
    assert.ok(
      recorded("talosctl-get-machinestatus", /cp-1 pending/).stdout.includes(
        status(first).status.unmetConditions[0].reason,
      ),
    );
    while (first.staticPods.apiServer === "refused") world.wait(1);
    refusedAsRecorded(api, "kubectl-get-raw-readyz", /TLS handshake/);
    world.wait(7);
    assert.throws(api, /InternalError.*\[-\]informer-sync failed: reason withheld/);
    world.rest();
    assert.deepEqual(status(first), specOf(recorded("talosctl-get-machinestatus", /"ready": true/).stdout));
  });

  await t.test("resources and tables have no field that real ones lack", () => {
    for (const type of ["nodename", "extensions"]) {
      const real = pathsOf(specOf(recorded(`talosctl-get-${type}`, /"spec"/).stdout));
      assert.deepEqual(
        pathsOf(specOf(getResources(world, first, type, ""))).filter((path) => !real.includes(path)),
        [],
      );
    }
    for (const verb of ["members", "status"])
      assert.deepEqual(
        headings(etcd(world, first, cluster, [verb], "x")),
        headings(recorded(`talosctl-etcd-${verb}`, /^NODE/).stdout),
      );
    refusedAsRecorded(() => etcd(world, worker, cluster, ["status"], "x"), "talosctl-etcd-status", /Unimplemented/);
    refusedAsRecorded(() => listEtcd(worker, "x"), "talosctl-list", /lstat/);
  });

  const second = configured("cp-2", "10.5.0.12", "controlplane");
  await t.test("a learner is still booting", () => {
    while (!cluster.memberOf(second)) world.wait(1);
    const {
      stage,
      status: { unmetConditions },
    } = status(second);
    const real = transcript("talosctl-get-machinestatus")
      .map(({ stdout }) => specOf(stdout))
      .find((spec) => spec.status.unmetConditions[0]?.reason === "etcd not healthy");
    assert.deepEqual([stage, unmetConditions[0]], [real.stage, real.status.unmetConditions[0]]);
  });

  await t.test("the VIP waits for a dead holder's lease, and a lost quorum shows late", () => {
    const third = configured("cp-3", "10.5.0.13", "controlplane");
    world.rest();
    world.setPower(first, false);
    world.wait(50);
    assert.equal(cluster.vips.holderOf(VIP), undefined);
    world.wait(15);
    assert.equal(cluster.vips.holderOf(VIP), second);
    world.setPower(third, false);
    world.tick();
    assert.equal(status(second).status.ready, true);
    world.wait(15);
    assert.equal(status(second).status.ready, false);
    refusedAsRecorded(() => etcd(world, second, cluster, ["members"], "x"), "talosctl-etcd-members", /no leader/);
  });
});
