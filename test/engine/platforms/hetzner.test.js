import assert from "node:assert/strict";
import { test } from "node:test";
import semver from "semver";
import { assertFailed, assertRefused, passed, rehearse, story, touched } from "../../support/engine.js";
import { hetznerStack, hybridStack, sysctl } from "../../support/stacks.js";

const openToAll = async (lab) =>
  (await lab.inputsOf("Firewall"))
    .flatMap(({ rules }) => rules)
    .filter(({ sourceIps }) => sourceIps.includes("0.0.0.0/0"));
const valuesOf = (lab, chart) => lab.cluster().objects.get(`Release/kube-system/${chart}`).values;

test("a hybrid cluster under a name that does not resolve yet", async (t) => {
  const stack = hybridStack({ endpoint: "k8s.example.com" });
  stack.hetzner.loadBalancer = false;
  const lab = await rehearse(t, stack);
  await lab.up();

  await t.test("comes up, and says where to point the name", async () => {
    const { dnsRecord, endpoint } = await lab.outputs();
    assert.equal(dnsRecord, `k8s.example.com A ${lab.world.named("shop-control-1").publicAddress}`);
    assert.equal(endpoint, "https://k8s.example.com:6443");
    assert.deepEqual(
      (await openToAll(lab)).map(({ protocol, port }) => `${port}/${protocol}`),
      ["51820/udp"],
    );
  });

  await t.test("keeps Hetzner's controller and CSI driver off the other nodes", () => {
    const runsOn = ({ nodeSelector }) =>
      [...lab.cluster().nodes.keys()]
        .filter(
          (name) =>
            lab.node(name).metadata.labels["talos-anywhere/platform"] === nodeSelector["talos-anywhere/platform"],
        )
        .sort();
    const csi = valuesOf(lab, "hcloud-csi");
    for (const workload of [csi.node, csi.controller, valuesOf(lab, "hcloud-cloud-controller-manager")]) {
      assert.deepEqual(runsOn(workload), ["shop-arm-1", "shop-control-1"]);
    }
    const marks = (name) => [
      lab.node(name).spec.providerID,
      lab.config(name).get("cluster.externalCloudProvider.enabled"),
    ];
    assert.deepEqual(
      [marks("worker-1"), marks("shop-arm-1")],
      [
        ["talos-anywhere://shop/node.worker-1", undefined],
        [undefined, true],
      ],
    );
  });

  await t.test("tunnels Cilium through KubeSpan, at an MTU that fits Hetzner's network", () => {
    const { MTU, routingMode, bpf } = valuesOf(lab, "cilium");
    assert.deepEqual([MTU, routingMode, bpf], [1370, "tunnel", { masquerade: false, hostLegacyRouting: true }]);
    assert.equal(lab.config("worker-1").get("machine.network.kubespan.mtu"), 1370);
  });

  await t.test(
    "opens the firewall to an operator who has moved before it calls a node, and upgrades no server away",
    async () => {
      Object.assign(stack, { adminCidrs: ["203.0.113.9"], patches: [sysctl(1)], talosVersion: "v1.12.7" });
      const result = await lab.up();
      assert.deepEqual(story(result, "upgrade").sort(), [
        "shop-arm-1 upgrade",
        "shop-control-1 upgrade",
        "worker-1 upgrade",
      ]);
      assert.deepEqual(
        touched(result).filter((step) => !step.includes("-image-pve")),
        ["update cluster"],
      );
      assert.deepEqual(
        result.calls.filter((call) => call.startsWith("ssh")),
        [],
      );
    },
  );

  await t.test("refuses another server type, location or network", async () => {
    const change = (edited) => Object.assign(edited.hetzner.pools.arm, { serverType: "cax31", location: "hel1" });
    assertRefused(
      await lab.tryUp(change),
      /serverType: is "cax31", but was "cax21"/,
      /location: is "hel1".*rename the pool/,
    );
    assertRefused(await lab.tryUp((edited) => (edited.hetzner.subnetCidr = "10.0.2.0/24")), /subnetCidr/);
  });

  await t.test("drains its last home node before KubeSpan goes off", async () => {
    delete stack.proxmox;
    const order = story(await lab.up(), "drain", "configure");
    assert.deepEqual(order, ["worker-1 drain", "shop-control-1 configure", "shop-arm-1 configure"]);
    assert.deepEqual(await openToAll(lab), []);
  });

  await t.test("is destroyed", async () => {
    passed(await lab.destroy());
    assert.equal(lab.world.machines.size, 0);
  });
});

test("servers behind a load balancer", async (t) => {
  const stack = hetznerStack({ controlPlanes: 3, workers: 1 });
  stack.hetzner.pools.arm.snapshotId = 4711;
  const lab = await rehearse(t, stack);

  await t.test("a snapshot needs no rescue system", async () => {
    const dialled = (await lab.up()).calls.filter((call) => call.startsWith("ssh"));
    assert.equal(dialled.length, 3);
    assert.ok(!dialled.includes(`ssh to ${lab.world.named("shop-arm-1").publicAddress}`));
  });

  await t.test("a newer image, or none, and a count written out change nothing", async () => {
    stack.hetzner.pools.control.snapshotId = 4712;
    stack.hetzner.pools.arm = { serverType: "cax21", nodes: { "shop-arm-1": null } };
    const { changes, calls } = await lab.up();
    assert.deepEqual([changes, calls], [[], []]);
    delete stack.hetzner.pools.control.snapshotId;
  });

  await t.test("a rebuilt control plane keeps its public address", async () => {
    const { publicAddress } = lab.world.named("shop-control-1");
    assert.deepEqual(story(passed(await lab.replace("shop-control-1")), "create", "bootstrap"), [
      "shop-control-1 create",
    ]);
    assert.deepEqual([lab.world.named("shop-control-1").publicAddress, lab.members().length], [publicAddress, 3]);
  });
});

test("a cluster that starts small", async (t) => {
  const stack = hetznerStack({ talosVersion: "v1.10.9", kubernetesVersion: "v1.33.4", workers: 0 });
  Object.assign(stack.hetzner, { cloudController: false, csi: false });
  const lab = await rehearse(t, stack);
  const state = () => {
    const { metadata, spec } = lab.node("shop-control-1");
    return { initialized: "node.kubernetes.io/instance-type" in metadata.labels, taints: spec.taints };
  };

  await t.test("is not created on a Talos that needs user data", async () => {
    const result = await lab.tryUp((edited) => (edited.talosVersion = "v1.10.6"));
    assertRefused(result, /talosVersion: is v1.10.6.*maintenance mode/);
    assert.deepEqual(
      result.changes.filter(({ urn }) => /\$(hcloud|talos):/.test(urn)),
      [],
    );
  });

  await t.test("gets a Cilium that starts on Linux 7.2", async () => {
    await lab.up();
    assert.ok(semver.gte(lab.cluster().objects.get("Release/kube-system/cilium").version, "1.19.8"));
  });

  await t.test("is left without a taint by a cloud controller that does not work", async () => {
    lab.world.troubles.cloudUnreachable = true;
    stack.hetzner.cloudController = true;
    assertFailed(await lab.tryUp(), /hetzner.cloudController: .*not initialized shop-control-1/);
    assert.deepEqual(state(), { initialized: false, taints: [] });
  });

  await t.test(
    "has its Nodes initialized by one that does, and can be upgraded to a Talos that needs user data",
    async () => {
      lab.world.troubles.cloudUnreachable = false;
      stack.talosVersion = "v1.11.0";
      assert.match((await lab.up()).output, /never reaches maintenance mode/);
      assert.deepEqual(state(), { initialized: true, taints: [] });
      const { additionalTolerations } = valuesOf(lab, "hcloud-cloud-controller-manager");
      assert.ok(additionalTolerations.every(({ key }) => key));
    },
  );
});
