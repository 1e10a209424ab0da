import assert from "node:assert/strict";
import { test } from "node:test";
import { minor } from "../../src/model/versions.ts";
import { csiValues as ebsValues } from "../../src/platforms/aws/charts.ts";
import { controllerValues, csiValues } from "../../src/platforms/hetzner/charts.ts";
import { driverValues } from "../../src/platforms/proxmox/charts.ts";
import { controllerTolerations } from "../../src/platforms/scheduling.ts";
import { DEFAULTS, defaultsFrom } from "../../src/protocol/defaults.ts";

const CORDON = "node.kubernetes.io/unschedulable";
const tolerates = (tolerations, taint) => tolerations.some(({ key }) => key === undefined || key === taint);

test("a cluster whose state has no defaults keeps its Cilium and its tolerations", () => {
  const defaults = defaultsFrom(undefined);
  assert.equal(defaults.ciliumVersion, "1.19.6");
  assert.deepEqual(controllerTolerations([], defaults), [{ operator: "Exists", effect: "NoSchedule" }]);
});

test("the default Cilium has one minor in every cluster, since the Gateway API's CRDs follow from it", () => {
  assert.equal(minor(DEFAULTS.ciliumVersion), minor(defaultsFrom(undefined).ciliumVersion));
});

test("controllers run on any of their platform's nodes but a cordoned one", () => {
  const tolerations = controllerTolerations([{ taints: ["db=yes:NoSchedule"] }, { taints: [] }], DEFAULTS);
  const proxmox = driverValues([], undefined, {}, tolerations);
  const deployments = [
    controllerValues("10.244.0.0/16", "fsn1", true, {}, tolerations).additionalTolerations,
    csiValues(true, true, {}, tolerations).controller.tolerations,
    ebsValues("web", ["us-east-1a"], true, tolerations).controller.tolerations,
    proxmox.tolerations,
  ];
  const needed = [
    "db",
    "node-role.kubernetes.io/control-plane",
    "node.cloudprovider.kubernetes.io/uninitialized",
    "node.kubernetes.io/not-ready",
  ];
  for (const own of deployments)
    assert.deepEqual(
      [...needed, CORDON].filter((taint) => tolerates(own, taint)),
      needed,
    );
  assert.ok(tolerates(proxmox.node.tolerations, "added-by-hand"), "the node plugin runs everywhere");
});
