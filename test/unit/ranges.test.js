import assert from "node:assert/strict";
import { test } from "node:test";
import { issuesOf, warningsOf } from "../support/settings.js";
import { awsStack, host, proxmoxStack } from "../support/stacks.js";

const withPods = (range, settings) => proxmoxStack({ podCidrs: [range], ...settings });
const flags = (component, extraArgs) => [{ cluster: { [component]: { extraArgs } } }];

test("a pod range needs a /24 for each node", () => {
  assert.match(
    issuesOf(withPods("10.244.0.0/24")).join(),
    /^podCidrs: is 10.244.0.0\/24.*room for 1,.* has 2\..*a \/23/,
  );
  assert.match(issuesOf(withPods("10.244.0.0/25", { workers: 0, cni: "flannel" })).join(), /room for 0/);
  assert.deepEqual(issuesOf(withPods("10.244.0.0/23")), []);
});

test("Ubuntu machines and a group's least size count, and its greatest size gets a warning", () => {
  assert.match(issuesOf(withPods("10.244.0.0/23", { ubuntu: { nodes: { gpu: host(99) } } })).join(), /has 3/);
  const withPool = (pool) => {
    const stack = awsStack();
    stack.aws.pools.more = { instanceType: "t3.medium", ...pool };
    return stack;
  };
  assert.match(issuesOf(withPool({ os: "ubuntu", count: 256 })).join(), /room for 256,.* has 257/);
  assert.match(issuesOf(withPool({ autoScaling: { min: 256, max: 256 } })).join(), /has 257/);
  assert.match(warningsOf(withPool({ autoScaling: { min: 1, max: 300 } })).join(), /^podCidrs .*can grow to 301/);
  assert.deepEqual(warningsOf(withPool({ autoScaling: { min: 1, max: 255 } })), []);
});

test("a small pod range passes where the nodes do not each take a /24", () => {
  const smaller = flags("controllerManager", { "node-cidr-mask-size": "26" });
  const onPool = withPods("10.244.0.0/24");
  onPool.proxmox.pools.control.patches = smaller;
  const others = [
    { controlPlanePatches: smaller },
    { cni: "none" },
    { cilium: { values: { ipam: { mode: "cluster-pool" } } } },
  ];
  for (const stack of [onPool, ...others.map((settings) => withPods("10.244.0.0/24", settings))])
    assert.deepEqual(issuesOf(stack), []);
});

test("a Service range over /12 is refused only where the API server refuses it", () => {
  const faults = (range, kubernetesVersion, patches) =>
    issuesOf(proxmoxStack({ serviceCidrs: [range], kubernetesVersion, patches }));
  assert.match(faults("10.96.0.0/11", "v1.33.4").join(), /^serviceCidrs: is 10.96.0.0\/11.*1.34 or later/);
  assert.deepEqual(faults("10.96.0.0/12", "v1.33.4"), []);
  assert.deepEqual(faults("10.96.0.0/11", "v1.34.3"), []);
  assert.deepEqual(
    faults("10.96.0.0/11", "v1.33.4", flags("apiServer", { "feature-gates": "DisableAllocatorDualWrite=true" })),
    [],
  );
});
