// Cilium's values and the patches' warnings, where they depend on the engine's order or on its state.
import assert from "node:assert/strict";
import { test } from "node:test";
import { assertRefused, passed, rehearse, story, touched } from "../../support/engine.js";
import { proxmoxStack } from "../../support/stacks.js";

test("values that need CRDs", async (t) => {
  const values = { gatewayAPI: { enabled: true } };
  const patches = [{ machine: { install: { extraKernelArgs: ["quiet"] } }, cluster: { clusterName: "lab" } }];
  const lab = await rehearse(t, proxmoxStack({ workers: 0, cilium: { values }, patches }));
  const withMonitor = () =>
    lab.tryUp(({ cilium }) => (cilium.values.operator = { prometheus: { serviceMonitor: { enabled: true } } }));

  await t.test("the first preview has the warning on a patch", async () => {
    assert.match(passed(await lab.preview()).output, /patches\[0\] sets machine.install.extraKernelArgs/);
  });

  await t.test("a ServiceMonitor is refused before any machine exists, on a second try too", async () => {
    for (const result of [await withMonitor(), await withMonitor()]) {
      assertRefused(result, /operator.prometheus.serviceMonitor.enabled: .*no ServiceMonitor CRD/);
      assert.deepEqual([story(result), touched(result).filter((step) => /cp-1|secrets/.test(step))], [[], []]);
    }
  });

  await t.test("the Gateway API's CRDs come before the release, whose values are the user's", async () => {
    await lab.up();
    const [release] = await lab.inputsOf("Release");
    assert.deepEqual(release.values.gatewayAPI, values.gatewayAPI);
  });

  await t.test("a running cluster may have a ServiceMonitor", async () => {
    assert.deepEqual(story(passed(await withMonitor())), []);
  });
});
