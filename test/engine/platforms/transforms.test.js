// The engine applies transforms, so mocks cannot show that they reach a component's children.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { rehearse, story } from "../../support/engine.js";

test("a transform on Cluster reaches the machines and the add-ons", async (t) => {
  const lab = await rehearse(t, {}, { project: join(import.meta.dirname, "../../fixtures/transforms") });
  assert.deepEqual(story(await lab.up(), "join"), ["shop-control-1 join"]);

  const inputs = async (type, key) => (await lab.inputsOf(type)).map((given) => given[key]);
  assert.deepEqual(await inputs(":Server", "backups"), [true]);
  assert.deepEqual(
    await inputs(":Release", "maxHistory"),
    [3, 3, 3],
    "Cilium, the cloud controller and the CSI driver",
  );
});
