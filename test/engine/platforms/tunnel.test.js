import assert from "node:assert/strict";
import { test } from "node:test";
import { assertFailed, assertRefused, passed, rehearse, story, touched } from "../../support/engine.js";
import { host, proxmoxStack } from "../../support/stacks.js";

const ssh = { privateKey: { secure: "x" } };
const tunnel = { cidr: "10.250.0.0/24" };
const rented = (number) => ({ address: `203.0.113.${number}`, tunnelAddress: `10.250.0.${number}` });

const linkOf = (lab, node) =>
  lab
    .config(node)
    .get("machine.network.interfaces")
    .find(({ wireguard }) => wireguard);
const dialledBy = (lab, node) => (linkOf(lab, node)?.wireguard.peers ?? []).flatMap(({ allowedIPs }) => allowedIPs);
const endOf = (lab, name) => lab.world.named(name).ubuntu?.tunnel;
const disturbances = (result) => story(result, "drain", "reboot").filter((line) => /^(cp|worker)-/.test(line));

test("machines that are rented elsewhere", async (t) => {
  const nodes = { "rented-1": { address: "203.0.113.1" } };
  const stack = proxmoxStack({ ubuntu: { ssh, nodes } });
  const lab = await rehearse(t, stack);

  await t.test("without the tunnel, one is left untouched, and the error names both remedies", async () => {
    const result = assertFailed(await lab.tryUp(), /rented-1: .*cannot connect[^]*ubuntu\.tunnel[^]*ubuntu\.routed/);
    assert.match(result.output, /ubuntu\.nodes\.rented-1 has a public address/);
    assert.equal(lab.world.named("rented-1").ubuntu, undefined);
  });

  await t.test("the tunnel is added to running nodes with no reboot, and each end has one private key", async () => {
    stack.ubuntu.tunnel = tunnel;
    Object.assign(nodes, { "rented-1": { ...rented(1), gpu: true }, "rented-2": rented(2), "home-1": host(31) });
    const result = await lab.up();
    assert.deepEqual(story(result, "join").sort(), ["home-1 join", "rented-1 join", "rented-2 join"]);
    assert.deepEqual(disturbances(result), []);
    assert.equal(lab.cluster().nodes.get("rented-1").address, "10.250.0.1");
    assert.equal(lab.cluster().nodes.get("worker-1").address, "192.168.10.21");

    const ofUbuntu = Object.keys(nodes).flatMap((name) => endOf(lab, name).WIREGUARD.match(/(?<=PrivateKey = ).*/g));
    const keys = [...ofUbuntu, ...["cp-1", "worker-1"].map((node) => linkOf(lab, node).wireguard.privateKey)];
    assert.deepEqual([keys.length, new Set(keys).size], [5, 5]);
    const readable = result.output + (await lab.rehearsal.exportState());
    assert.deepEqual(
      keys.filter((key) => readable.includes(key)),
      [],
    );
    assert.equal(endOf(lab, "home-1").ROUTES, "10.250.0.1/32 10.250.0.2/32");
    passed(await lab.preview("--expect-no-changes"));
  });

  await t.test("status shows the GPUs and the last handshake", async () => {
    const { stdout } = passed(await lab.rehearsal.cli("status"));
    assert.match(stdout, /^rented-1 +1 +\d+ s ago$/m);
    assert.match(stdout, /^rented-2 +0 +\d+ s ago$/m);
  });

  await t.test("a node that has joined cannot move in or out of the tunnel", async () => {
    const result = await lab.tryUp(({ ubuntu }) => {
      delete ubuntu.nodes["rented-1"].tunnelAddress;
      ubuntu.nodes["rented-2"].tunnelAddress = "10.250.0.9";
    });
    assertRefused(result, /rented-1 has joined at 10\.250\.0\.1 .* outside/, /rented-2 .* puts it at 10\.250\.0\.9/);
  });

  await t.test("a port that is blocked fails the up, and its revert brings the machines back", async () => {
    lab.world.named("rented-2").admitsUdp = (port) => port === 51821;
    assertFailed(await lab.tryUp(({ ubuntu }) => (ubuntu.tunnel.port = 4500)), /rented-2: .*UDP port 4500/);
    await lab.up();
    assert.ok(["rented-1", "rented-2"].every((name) => lab.cluster().nodes.get(name).alive()));
  });

  await t.test("the machines follow a node that is exchanged at home", async () => {
    stack.proxmox.pools.general.nodes = { "worker-2": host(22) };
    await lab.up();
    assert.equal(endOf(lab, "rented-1").ROUTES, "192.168.10.11/32 192.168.10.22/32 192.168.10.31/32 10.250.0.2/32");
    assert.deepEqual(dialledBy(lab, "worker-2"), ["10.250.0.1/32", "10.250.0.2/32"]);
  });

  await t.test("a departing machine is drained before any node drops it, and keeps no key", async () => {
    delete nodes["rented-2"];
    assert.deepEqual(story(await lab.up()), [
      "rented-2 drain",
      "cp-1 configure",
      "worker-2 configure",
      "rented-2 leave",
    ]);
    assert.deepEqual(dialledBy(lab, "cp-1"), ["10.250.0.1/32"]);
    assert.doesNotMatch(endOf(lab, "rented-1").WIREGUARD, /rented-2/);
    assert.equal(endOf(lab, "rented-2"), undefined);
  });

  await t.test("one that is down can be skipped, and one that has vanished can be removed", async () => {
    lab.rehearsal.power("rented-1", false);
    stack.proxmox.pools.general.nodes["worker-3"] = host(23);
    stack.skipNodes = ["rented-1"];
    assert.ok(story(await lab.up()).includes("worker-3 join"));
    delete stack.skipNodes;
    delete nodes["rented-1"];
    await lab.up();
    assert.equal(lab.node("rented-1"), undefined);
    assert.equal(linkOf(lab, "cp-1"), undefined);
  });

  await t.test("a destroy passes", async () => void passed(await lab.destroy()));
});

test("a burst on AWS", async (t) => {
  const gpu = { os: "ubuntu", gpu: true, instanceType: "g6.xlarge", count: 0 };
  const aws = { zones: ["us-east-1a"], pools: { gpu } };
  const stack = proxmoxStack({ "aws:region": "us-east-1", adminCidrs: ["198.51.100.7"], aws, ubuntu: { tunnel } });
  const lab = await rehearse(t, stack);
  const addressOf = (name) => lab.cluster().nodes.get(name).address;
  const releases = async () => (await lab.inputsOf(":Release")).map((inputs) => JSON.stringify(inputs)).sort();
  await lab.up();
  const atRest = await releases();

  async function scaleTo(count) {
    gpu.count = count;
    const result = await lab.up();
    assert.deepEqual(disturbances(result), []);
    assert.deepEqual(await releases(), atRest);
    assert.equal(dialledBy(lab, "worker-1").length, count);
    return result;
  }

  await t.test("machines join without waiting for each other, and disturb nothing at home", async () => {
    const order = story(await scaleTo(3), "reboot", "join").map((line) => line.split(" ")[1]);
    assert.deepEqual(order, ["reboot", "reboot", "reboot", "join", "join", "join"]);
  });

  await t.test("machines keep their addresses while others go", async () => {
    const before = addressOf("lab-gpu-2");
    Object.assign(gpu, { count: undefined, nodes: { "lab-gpu-2": {} } });
    const result = await lab.up();
    assert.equal(story(result, "delete").length, 2);
    assert.equal(addressOf("lab-gpu-2"), before);
    assert.ok(!touched(result).includes("replace lab-lab-gpu-2"));
    Object.assign(gpu, { count: 0, nodes: undefined });
  });

  await t.test("the range cannot move away from a machine", async () => {
    const edit = (edited) => {
      Object.assign(edited.aws.pools.gpu, { count: undefined, nodes: { "lab-gpu-2": {} } });
      edited.ubuntu.tunnel = { cidr: "10.251.0.0/24" };
    };
    assertRefused(await lab.tryUp(edit), /ubuntu\.tunnel\.cidr: is 10\.251\.0\.0\/24, but lab-gpu-2 has/);
  });

  await t.test("back at 0, no peer is left", async () => void (await scaleTo(0)));
});
