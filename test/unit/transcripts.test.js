// The product's parsers, on what real nodes have answered.
import assert from "node:assert/strict";
import { test } from "node:test";
import { parse } from "yaml";
import { kubectl } from "../../src/clients/kubectl.ts";
import { talosctl } from "../../src/clients/talosctl.ts";
import { withoutVips } from "../../src/reconcile/execute/vip.ts";
import { healthOf } from "../../src/reconcile/observe/health.ts";
import { identify } from "../../src/reconcile/observe/identify.ts";
import { isWithoutApi } from "../../src/reconcile/state.ts";
import { configChange, parseConfig } from "../../src/talos/config-change.ts";
import { PrivateFolder } from "../../src/util/private-folder.ts";
import { secrets } from "../support/render.js";
import { recorded, replayingTools, transcript } from "../support/transcripts.js";

const { certs } = parse(secrets);
const keyPair = ({ crt, key }) => ({ cert: crt, key });
const access = {
  cluster: "lab",
  authorities: { os: keyPair(certs.os), k8s: keyPair(certs.k8s) },
  apiUrls: ["https://10.5.0.10:6443", "https://10.5.0.11:6443"],
  timeouts: { nodeMinutes: 1 },
};
const node = { name: "cp-1", address: "10.5.0.11", dial: "10.5.0.11", role: "controlplane" };

const replayed = (name, check) =>
  test(name, (t) =>
    PrivateFolder.during((folder) =>
      check(replayingTools(t), { talos: talosctl(access, folder), kube: kubectl(access, folder) }),
    ),
  );

replayed("who answers at an address", async (replay, { talos }) => {
  const nodename = (pattern) => recorded("talosctl-get-nodename", pattern);
  const insecure = (pattern) => recorded("talosctl-get-version-insecure", pattern);
  const found = (...answers) => (replay(...answers), identify(talos, node));
  assert.deepEqual(await found(nodename(/"nodename"/)), { kind: "reachable" });
  assert.deepEqual(await found(nodename(/unknown authority"/), insecure(/"version"/)), { kind: "maintenance" });
  const stranger = nodename(/Ed25519 verification failure/);
  assert.deepEqual(await found(stranger, insecure(/certificate required/), stranger), { kind: "foreign" });
  assert.equal(isWithoutApi(await found(nodename(/connection refused/))), true);
  assert.equal(isWithoutApi(await found(nodename(/no route to host/))), false);
});

replayed("etcd's members, their health and their data", async (replay, { talos }) => {
  replay(recorded("talosctl-etcd-members", /cp-4/));
  assert.deepEqual((await talos.members(node))[2], {
    id: "bb28afc87972da81",
    name: "cp-4",
    address: "10.5.0.15",
    learner: false,
  });
  const health = [];
  for (const answer of transcript("talosctl-etcd-status"))
    health.push((replay(answer), await talos.memberIsHealthy(node)));
  // A voter, a worker, a learner, and a member without a leader.
  assert.deepEqual(health, [true, false, false, false]);
  replay(recorded("talosctl-list", /10.5.0.11/));
  assert.equal(await talos.hasEtcdData(node), false);
});

replayed("a node's image and config", async (replay, { talos }) => {
  replay(recorded("talosctl-get-extensions", /schematic/), recorded("talosctl-get-machineconfig", /hostname: cp-1/));
  assert.equal(await talos.schematic(node), "376567988ad370138ad8b2698212367b8edcb69b5fd68c80be1f2ec7d603b4ba");
  const { active } = await talos.configs(node);
  const { config, vips } = withoutVips(active.text);
  const [before, after] = [active, parseConfig(config)];
  assert.deepEqual([vips, configChange(before, before, after, "v1.12.6")], [["10.5.0.10"], "live"]);
  delete before.main.machine.network.interfaces[0].vip;
  assert.deepEqual([after.main, after.documents], [before.main, before.documents]);
});

replayed(
  "a control plane that Talos calls ready is not healthy before its API server runs",
  async (replay, session) => {
    const ready = recorded("talosctl-get-machinestatus", /"ready": true/);
    const metadata = { id: "kube-apiserver", updated: "2026-12-25T17:09:40Z" };
    const defined = { exit: 0, stderr: "", stdout: JSON.stringify({ metadata }, null, 4) };
    const problems = async (statuses) => (replay(ready, defined, statuses), (await healthOf(session, node)).problems);
    assert.deepEqual(await problems(recorded("talosctl-get-staticpodstatus", /^$/)), [
      "kube-apiserver has not started",
    ]);
    assert.deepEqual(await problems(recorded("talosctl-get-staticpodstatus", /ContainerCreating/)), [
      "kube-apiserver is not ready",
    ]);
  },
);

replayed("an API server that is not ready names the checks that fail", async (replay, { kube }) => {
  replay(recorded("kubectl-get-raw-readyz", /\[-\]informer-sync/));
  await assert.rejects(
    kube.checkReadyAt(node.dial),
    /these checks of \/readyz fail: informer-sync, .*autoregister-completion$/,
  );
});

replayed("kubectl goes on to the next URL after each kind of outage", async (replay, { kube }) => {
  const outages = ["kubectl-get-node", "kubectl-get-nodes"].flatMap(transcript).filter(({ exit }) => exit === 1);
  for (const outage of outages) {
    replay(outage, recorded("kubectl-get-node", /"kind": "Node"/));
    const { role, address, isTalos } = await kube.node("cp-1");
    assert.deepEqual([role, address, isTalos], ["controlplane", "10.5.0.11", true]);
  }
});

replayed("a Kubernetes upgrade shows its progress, without repeats or manifests", async (replay, { talos }) => {
  const lines = [];
  replay(...transcript("talosctl-upgrade-k8s"));
  await talos.upgradeKubernetes(node, { version: "v1.34.3", apiUrl: access.apiUrls[0], minutes: 3 }, (line) =>
    lines.push(line),
  );
  assert.equal(lines.filter((line) => line.includes("successfully updated")).length, 9);
  assert.doesNotMatch(lines.join("\n"), /mismatch|Secret/);
});
