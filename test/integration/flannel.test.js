import assert from "node:assert/strict";
import { test } from "node:test";
import { defaultsFrom } from "../../src/protocol/defaults.ts";
import { checkFlannelPlugin } from "../../src/run/ubuntu/flannel.ts";
import { clusterFactsOf, rolePatches } from "../../src/talos/patches/generated.ts";
import { render } from "../support/render.js";
import { planned, warningsOf } from "../support/settings.js";
import { hetznerStack, host, hybridStack, proxmoxStack } from "../support/stacks.js";

const cni = "flannel";

test("at Hetzner Flannel uses the link to the private network's gateway", async () => {
  const stack = hetznerStack({ cni });
  Object.assign(stack.hetzner, { networkCidr: "172.20.0.0/16", subnetCidr: "172.20.5.0/24" });
  const config = await render(stack, "shop-control-1");
  assert.deepEqual(config.get("cluster.network.cni.flannel.extraArgs"), ["--iface-can-reach=172.20.0.1"]);
});

test("a cluster that was created without that keeps its configs, and is warned if its pods are cut off", () => {
  const defaults = defaultsFrom(undefined);
  const { talos, nodes } = planned(hetznerStack({ cni }));
  assert.doesNotMatch(
    rolePatches(talos, "controlplane", clusterFactsOf(talos, nodes, [], defaults), "v1.12").join(),
    /flannel/,
  );
  assert.match(warningsOf(hetznerStack({ cni }), defaults).join(), /Set kubeSpan to true/);
  assert.deepEqual(warningsOf(hetznerStack({ cni })), []);
  for (const stack of [hetznerStack({ cni, workers: 0 }), hybridStack({ cni }), proxmoxStack({ cni })])
    assert.deepEqual(warningsOf(stack, defaults), []);
});

test("Flannel with Ubuntu machines gets a warning", () => {
  assert.match(
    warningsOf(proxmoxStack({ cni, ubuntu: { nodes: { gpu: host(99) } } })).join(),
    /\/opt\/cni\/bin\/flannel/,
  );
});

test("only a new Ubuntu node that lacks the plugin of Talos' Flannel is refused", async (t) => {
  const reported = t.mock.fn();
  const daemonSet = (...names) => ({
    spec: { template: { spec: { initContainers: names.map((name) => ({ name })) } } },
  });
  const check = (daemonSets, { hasPlugin = false, hasJoined = false } = {}) => {
    const kube = { get: async (_kind, _namespace, name) => daemonSets[name] };
    const ssh = { sudo: async () => (hasPlugin ? "yes" : "") };
    return checkFlannelPlugin({ kube, ssh, report: reported, input: { name: "gpu" } }, hasJoined);
  };
  const talos = { "kube-flannel": daemonSet("install-config") };
  await assert.rejects(check(talos), /has no \/opt\/cni\/bin\/flannel/);
  await check({});
  await check(talos, { hasPlugin: true });
  await check({ ...talos, cilium: daemonSet() });
  await check({ "kube-flannel": daemonSet("install-cni-plugin", "install-cni") });
  assert.equal(reported.mock.callCount(), 0);
  await check(talos, { hasJoined: true });
  assert.equal(reported.mock.callCount(), 1);
});
