import assert from "node:assert/strict";
import { test } from "node:test";
import { stringify } from "yaml";
import { parseConfig, restartsServices } from "../../src/talos/config-change.ts";
import { withKubernetesOf } from "../../src/talos/kubernetes-parts.ts";

const configOf = (...documents) => parseConfig(documents.map((document) => stringify(document)).join("---\n"));

test("a config from before the API's upgrade keeps the old Kubernetes, but follows the machine's volumes", () => {
  const extraMounts = [{ source: "/var/mnt/old" }];
  const active = configOf({ machine: { kubelet: { image: "k:v1.33.0", extraMounts } } });
  const kubelet = { image: "k:v1.34.0", extraArgs: { "new-flag": "on" } };
  const desired = configOf({ machine: { env: { A: "off" }, kubelet } }, { kind: "UserVolumeConfig", name: "new" });
  const early = withKubernetesOf(active, desired, "settings");
  assert.deepEqual(early.main.machine, { env: { A: "off" }, kubelet: { image: "k:v1.33.0" } });
  assert.deepEqual(early.documents, desired.documents);
  assert.match(early.text, /A: "off"/, "Talos would read a bare off as false");
  assert.deepEqual(withKubernetesOf(active, desired, "images").main.machine.kubelet, {
    ...kubelet,
    image: "k:v1.33.0",
  });
  assert.deepEqual(active.main.machine.kubelet.extraMounts, extraMounts);
});

test("only changes that are known to restart no service count as such", () => {
  const restarts = (machine, ...documents) =>
    restartsServices(configOf({ machine: {} }), configOf({ machine }, ...documents));
  assert.equal(restarts({ sysctls: { "vm.swappiness": "1" } }, { kind: "TimeSyncConfig" }), false);
  assert.equal(restarts({ kubelet: { extraArgs: { v: "2" } } }), true);
  assert.equal(restarts({ registries: { config: { "example.com": { auth: { username: "a" } } } } }), true);
  assert.equal(restarts({}, { kind: "CRICustomizationConfig", name: "a" }), true);
});
