import assert from "node:assert/strict";
import { test } from "node:test";
import { ciliumWarnings } from "../../src/addons/cilium/checks.ts";
import { announcementObjects, gatewayObjects } from "../../src/addons/cilium/objects.ts";
import { issuesOf, planned } from "../support/settings.js";
import { addOnStack, hetznerStack, hybridStack } from "../support/stacks.js";

const homeRange = (range) => (s) => (s.cilium.addressPools.home.range = range);

const FAULTS = {
  "a pool over a node": [homeRange("192.168.10.20-192.168.10.220"), /home.range: .* overlaps the node worker-1/],
  "a pool over the VIP": [homeRange("192.168.10.10"), /overlaps the vip/],
  "a pool over an Ubuntu node": [
    (s) => (s.ubuntu = { nodes: { gpu: { address: "192.168.10.210" } } }),
    /overlaps the node gpu/,
  ],
  "a pool over another": [homeRange("172.16.50.14-172.16.50.20"), /edge.range: .* overlaps the pool home/],
  "a pool in the pod range": [(s) => (s.cilium.addressPools.edge.range = "10.244.3.0/24"), /cluster's own range/],
  "a range that runs backwards": [homeRange("192.168.10.220-192.168.10.200"), /lower address first/],
  "L2 on no node's LAN": [homeRange("192.168.77.0/28"), /on no node's LAN/],
  "BGP without a peer": [(s) => delete s.cilium.bgp, /has no peer/],
  "two default pools": [(s) => (s.cilium.addressPools.edge.default = true), /edge.default: .* only one pool/],
  "a gateway outside the pools": [(s) => (s.cilium.gateways.private.address = "192.168.10.99"), /in none of/],
  "two gateways at one address": [(s) => (s.cilium.gateways.public.address = "192.168.10.200"), /each gateway its own/],
  "a Cilium whose Gateway CRDs are unknown": [(s) => (s.cilium.version = "1.30.0"), /crdsUrl: is missing/],
  "a route on no gateway": [(s) => (s.argocd.route.gateway = "side"), /route.gateway: is side/],
  "a route that its gateway does not serve": [(s) => (s.argocd.route.hostname = "argo.other.org"), /serves only/],
  "a token for an SSH URL": [(s) => (s.argocd.repoUrl = "git@example.com:ops.git"), /token: is set/],
  "an unknown storage class": [(s) => (s.defaultStorageClass = "ceph"), /proxmox-ceph, proxmox-fast-nvme, none/],
};

test("the stack that the faults start from has none", () => assert.deepEqual(issuesOf(addOnStack()), []));

for (const [name, [edit, pattern]] of Object.entries(FAULTS)) {
  test(`${name} is a fault`, () => {
    const stack = addOnStack();
    edit(stack);
    assert.match(issuesOf(stack).join("\n"), pattern);
  });
}

test("L2 in a cloud-only cluster is a fault", () => {
  const stack = hetznerStack({ cilium: { addressPools: { lan: { range: "10.0.1.200-10.0.1.210" } } } });
  assert.match(issuesOf(stack).join("\n"), /lan.announce: is l2, but a cloud's network ignores ARP/);
});

test("several pools without a word on the default get a warning", () => {
  const warningsWith = (home) => {
    const stack = addOnStack();
    stack.cilium.addressPools.home.default = home;
    return ciliumWarnings(planned(stack).settings.cilium, stack.talosVersion);
  };
  assert.match(warningsWith(undefined)[0], /loses the one it has/);
  assert.deepEqual([warningsWith(true), warningsWith(false)], [[], []]);
});

const selects = ({ matchLabels = {}, matchExpressions = [] } = {}, labels) =>
  Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
  matchExpressions.every(({ key, operator, values }) => values.includes(labels[key]) === (operator === "In"));

test("a hybrid cluster's announcements", async (t) => {
  const { settings, nodes } = planned(addOnStack(hybridStack()));
  const objects = announcementObjects(settings.cilium, nodes);
  const all = (kind) => objects.filter((object) => object.kind === `Cilium${kind}`);
  const serving = (labels) =>
    [
      ...all("LoadBalancerIPPool").filter(({ spec }) => selects(spec.serviceSelector, labels)),
      ...all("L2AnnouncementPolicy").filter(({ spec }) => selects(spec.serviceSelector, labels)),
      ...all("BGPAdvertisement").filter(({ spec }) => selects(spec.advertisements[0].selector, labels)),
    ].map(({ kind, metadata }) => `${metadata.name} ${kind}`);

  await t.test("come only from the nodes at home", () => {
    const announcers = [...all("L2AnnouncementPolicy"), ...all("BGPClusterConfig")];
    assert.deepEqual(
      announcers.map(({ metadata }) => metadata.name),
      ["home", "default"],
    );
    for (const { spec } of announcers) {
      const speakers = nodes.filter(({ platform }) =>
        selects(spec.nodeSelector, { "talos-anywhere/platform": platform }),
      );
      assert.deepEqual(
        speakers.map(({ name }) => name),
        ["worker-1"],
      );
    }
  });

  await t.test("keep the private gateway off BGP, and the public one off the LAN", () => {
    const [inside, outside] = gatewayObjects(settings.cilium).map(({ spec }) => serving(spec.infrastructure.labels));
    assert.deepEqual(inside, ["home CiliumLoadBalancerIPPool", "home CiliumL2AnnouncementPolicy"]);
    assert.deepEqual(outside, ["edge CiliumLoadBalancerIPPool", "edge CiliumBGPAdvertisement"]);
    assert.deepEqual(serving({}), inside, "a Service without the label gets the default pool");
  });

  await t.test("leave out a CIDR's first and last address", () => {
    assert.deepEqual(all("LoadBalancerIPPool")[1].spec.blocks, [{ start: "172.16.50.1", stop: "172.16.50.14" }]);
  });

  await t.test("count hops only for eBGP", () => {
    assert.deepEqual(
      all("BGPPeerConfig").map(({ spec }) => spec.ebgpMultihop),
      [undefined, 2],
    );
  });
});
