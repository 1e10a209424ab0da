// How `cilium.values` fit the rest of the stack.
import assert from "node:assert/strict";
import { test } from "node:test";
import { checkValues, valuesNeedingCrds } from "../../src/addons/cilium/value-checks.ts";
import { ciliumValues } from "../../src/addons/cilium/values.ts";
import { awaitCrds } from "../../src/run/crds.ts";
import { ToolError } from "../../src/util/errors.ts";
import { issuesOf, planned } from "../support/settings.js";
import { proxmoxStack } from "../support/stacks.js";

const withValues = (values, settings) => proxmoxStack({ cilium: { values }, ...settings });
const MASQUERADE = { bpf: { masquerade: true } };
const BBR = { bandwidthManager: { enabled: true, bbr: true } };
const OWN_DNS = { patches: [{ machine: { features: { hostDNS: { forwardKubeDNSToHost: false } } } }] };

test("legacy host routing comes with BPF masquerading, unless the agent could not start with it", () => {
  const isLegacy = (extra) => {
    const values = { ...MASQUERADE, ...extra };
    const { cilium } = planned(withValues(values, OWN_DNS)).settings;
    return ciliumValues(cilium, { nodeNetwork: {} }, values).bpf?.hostLegacyRouting;
  };
  const hostOnly = { bandwidthManager: { ...BBR.bandwidthManager, bbrHostNamespaceOnly: true } };
  assert.deepEqual([{}, hostOnly, BBR, { enableIPv4BIGTCP: true }].map(isLegacy), [true, true, undefined, undefined]);
});

test("values with which the agent or DNS cannot work are refused", () => {
  for (const [stack, pattern] of [
    [withValues({ ...MASQUERADE, ...BBR }), /bandwidthManager.bbr: .*forwardKubeDNSToHost/],
    [withValues(BBR, { kubeSpan: true }), /bandwidthManager.bbr: .*KubeSpan/],
    [withValues({ ...BBR, bpf: { hostLegacyRouting: true } }), /bpf.hostLegacyRouting turns on/],
    [withValues({ routingMode: "native" }), /ipv4NativeRoutingCIDR: is missing.*10.244.0.0\/16/],
    [withValues({ autoDirectNodeRoutes: true }), /autoDirectNodeRoutes: .*tunnel mode/],
    [withValues({ securityContext: { capabilities: { ciliumAgent: ["SYS_MODULE"] } } }), /ciliumAgent: has SYS_MODULE/],
  ])
    assert.match(issuesOf(stack).join(), pattern);
});

test("values that contradict the stack are warned of", () => {
  const warnedOf = (values) => {
    const { settings, talos, nodes } = planned(withValues(values));
    return checkValues(settings.cilium, values, talos, nodes).warnings.map((warning) => warning.split(" ")[0]);
  };
  assert.deepEqual(warnedOf({ ...MASQUERADE, routingMode: "native", ipv4NativeRoutingCIDR: "10.0.0.0/8" }), []);
  assert.deepEqual(
    warnedOf({ kubeProxyReplacement: false, k8sServicePort: 6443, ipam: { mode: "cluster-pool" } }),
    ["kubeProxyReplacement", "k8sServicePort", "ipam.mode"].map((key) => `cilium.values.${key}`),
  );
});

test("a ServiceMonitor needs a CRD only if the chart renders it and no manifest may bring one", () => {
  const needs = (enabled, settings) => {
    const { talos, nodes } = planned(proxmoxStack(settings));
    return valuesNeedingCrds({ prometheus: { enabled, serviceMonitor: { enabled: true } } }, talos, nodes).length;
  };
  const patches = [{ cluster: { extraManifests: ["https://example.com/crds.yaml"] } }];
  assert.deepEqual([needs(true), needs(false), needs(true, { patches })], [1, 0, 0]);
});

test("Gateway API CRDs that the user has installed are left alone", async () => {
  const appliesTo = async (isInstalled) => {
    let applied = false;
    const kube = {
      applyUrl: async () => void (applied = true),
      checkEstablished: async () => {
        if (!isInstalled && !applied) throw new ToolError("Error from server (NotFound): not found");
      },
    };
    await awaitCrds({
      kube,
      clock: Date,
      input: { url: "https://example.com/crds.yaml", names: ["a"], ifMissing: true },
    });
    return applied;
  };
  assert.deepEqual([await appliesTo(true), await appliesTo(false)], [false, true]);
});

test("BPF host routing is not refused beside a CoreDNS of the user's own", () => {
  const controlPlanePatches = [{ cluster: { coreDNS: { disabled: true } } }];
  assert.deepEqual(issuesOf(withValues({ ...MASQUERADE, ...BBR }, { controlPlanePatches })), []);
});
