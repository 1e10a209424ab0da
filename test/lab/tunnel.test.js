/** A rented machine's life, with the control plane behind NAT. Each case builds on the one before. */
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { privateKeyOf, publicKeyOf, tunnelPatch } from "../../src/talos/tunnel.ts";
import { apply, get, kubectl, startControlPlane } from "./support/control-plane.js";
import { bootId, configuration, onGuest, serviceProcesses, startGuest, writeOnGuest } from "./support/guest.js";
import { API_ADDRESSES, batch, mirrorRequests, PUBLIC, startMirror, startNetworkBehindNat } from "./support/network.js";
import { names, provideImageAndNetwork, runPod } from "./support/pods.js";
import { eventually, ROOT, run, scratch } from "./support/processes.js";
import { closeStack, NODE, startStack, tryUp, up } from "./support/stack.js";
import { applyTunnelPatch } from "./support/talos-link.js";

const tunnel = { cidr: "10.250.0.0/24", port: 51821, mtu: 1420, secret: randomBytes(32).toString("base64") };
const controlPlane = { name: "cp-1", address: API_ADDRESSES[2] };
const rented = { name: NODE, address: "10.250.0.1", endpoint: PUBLIC.guest };
const mirror = `http://${PUBLIC.router}`;

const registryMirrors = {
  "docker.io": { endpoints: [`${mirror}/first`, `${mirror}/last`], overridePath: true, skipFallback: true },
};

const settings = (talosNodes = [controlPlane]) => ({
  mirror,
  node: { tunnelAddress: rented.address },
  also: { home: { tunnel, talosNodes, apiServers: [`${controlPlane.address}:6443`], registryMirrors } },
});

const outside = (script) => run("ip", ["netns", "exec", "router", "bash", "-c", script]);
const connects = (port) =>
  outside(`timeout 2 bash -c '</dev/tcp/${PUBLIC.guest}/${port}'`).then(
    () => true,
    () => false,
  );

/** As Cilium's: UDP port 8472, and 50 bytes less than the link. */
const vxlan = (id, local, remote, inner) => [
  `link add vxlan${id} mtu ${tunnel.mtu - 50} type vxlan id ${id} dstport 8472 local ${local} remote ${remote}`,
  `address add ${inner}/24 dev vxlan${id}`,
  `link set vxlan${id} up`,
];
const received = async (link) => JSON.parse(await onGuest(`ip -json -stats link show ${link}`))[0].stats64.rx.packets;

describe("a rented machine", () => {
  before(async () => {
    await startNetworkBehindNat();
    const project = join(ROOT, "test/fixtures/lab-tunnel");
    await Promise.all([startControlPlane([]), startMirror(), startGuest(PUBLIC.guest), startStack(project)]);
    writeOnGuest("/etc/apt/lab.asc", readFileSync(scratch("www/key.asc")));
    // The lab's kernel may have no WireGuard, which Ubuntu's has.
    await run("sh", [
      "-c",
      'dpkg-deb --extract "$1"/wireguard-go_*.deb "$2" && cp "$2/usr/bin/wireguard-go" "$3"',
      "-",
      scratch("www/ubuntu"),
      scratch("wireguard-go"),
      scratch("root/usr/bin"),
    ]);
  });
  after(closeStack);

  it("is left as it was without the tunnel", async () => {
    const before = await configuration();
    const { ok, output } = await tryUp({ ...settings(), node: {} });
    assert.equal(ok, false);
    assert.match(output, /cannot connect to 10\.77\.0\.13:6443[^]*ubuntu\.tunnel[^]*ubuntu\.routed/);
    assert.equal(await configuration(), before);
  });

  it("joins through the tunnel, and kubectl reads the log of its pod", async () => {
    await applyTunnelPatch(tunnelPatch(tunnel, controlPlane, [rented]));
    await up(settings());
    const { status } = await get("node", NODE);
    assert.equal(status.addresses.find(({ type }) => type === "InternalIP").address, rented.address);
    await provideImageAndNetwork();
    await runPod("first");
    assert.ok(!(await onGuest("cat /etc/wireguard/*")).includes(privateKeyOf(tunnel, controlPlane.name)));
  });

  it("asks the registry's mirrors for an image, in their order", async () => {
    const containers = [{ name: "a", image: "busybox:mirrored" }];
    await apply({
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name: "mirrored" },
      spec: { containers, nodeName: NODE },
    });
    const expected = ["first", "last"].map((path) => `/${path}/library/busybox/manifests/mirrored?ns=docker.io`);
    await eventually(
      () => assert.deepEqual(mirrorRequests.filter((url) => url.includes("mirrored")).slice(0, 2), expected),
      20,
    );
    await kubectl("delete", "pod/mirrored", "--wait=false");
  });

  it("passes full-size packets over VXLAN, and none from outside the tunnel", async () => {
    await batch([], vxlan(1, controlPlane.address, rented.address, "10.99.1.1"));
    await batch(["-netns", "guest"], vxlan(1, rented.address, controlPlane.address, "10.99.1.2"));
    await run("ping", ["-c", "2", "-w", "10", "-M", "do", "-s", String(tunnel.mtu - 50 - 28), "10.99.1.2"]);

    await batch(["-netns", "router"], vxlan(2, PUBLIC.router, PUBLIC.guest, "10.99.2.1"));
    await batch(["-netns", "guest"], vxlan(2, PUBLIC.guest, PUBLIC.router, "10.99.2.2"));
    await assert.rejects(outside("ping -c 2 -w 3 10.99.2.2"));
    assert.equal(await received("vxlan2"), 0);
  });

  it("answers SSH from outside, but not on the kubelet's port", async () => {
    assert.deepEqual([await connects(2222), await connects(10250)], [true, false]);
  });

  it("follows nodes that come and go, and restarts no service", async () => {
    const worker = { name: "worker-1", address: "10.77.0.21" };
    const state = () => onGuest("wg show talos-tunnel peers; ip route show dev talos-tunnel");
    const [services, alone] = [await serviceProcesses(), await state()];
    await up(settings([controlPlane, worker]));
    const both = await state();
    assert.ok(both.includes(publicKeyOf(tunnel, worker.name)) && both.includes(worker.address), both);
    await up(settings());
    assert.deepEqual([await serviceProcesses(), await state()], [services, alone]);
  });

  it("comes back after a reboot, still closed", async () => {
    const before = await bootId();
    // The guest's network namespace outlives a reboot, which a real machine's rules do not.
    await onGuest("nft flush ruleset; systemctl reboot").catch(() => {});
    await eventually(async () => assert.notEqual(await bootId(), before));
    await runPod("second");
    assert.equal(await kubectl("logs", "second"), "hello from second");
    assert.equal(await connects(10250), false);
  });

  it("keeps no peer, key or rule after its removal", async () => {
    await up({ ...settings(), nodes: {} });
    assert.deepEqual(await names("nodes"), []);
    const remains = await onGuest(`
      ip -o link | grep talos-tunnel || true
      nft list tables | grep talos || true
      systemctl list-unit-files --no-legend 'talos-*' || true
      grep -rlsF '${privateKeyOf(tunnel, NODE)}' /etc /run /var /home /root /tmp || true`);
    assert.equal(remains, "");
  });
});
