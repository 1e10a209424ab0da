import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import semver from "semver";
import { assertFailed, passed, rehearse, touched } from "../../support/engine.js";
import { proxmoxStack } from "../../support/stacks.js";

const env = { ...process.env, PULUMI_SKIP_UPDATE_CHECK: "true" };
const hasHooks = semver.gte(semver.coerce(String(execFileSync("pulumi", ["version"], { env }))), "3.182.0");

test("a Helm release", async (t) => {
  const stack = proxmoxStack({ workers: 0, cilium: { values: { debug: { verbose: "flow" } } } });
  const lab = await rehearse(t, stack);
  const { engine } = lab.rehearsal;
  const verbosity = () => lab.cluster().objects.get("Release/kube-system/cilium").values.debug.verbose;
  const pending = () => [...lab.cluster().objects.keys()].filter((key) => key.includes("sh.helm.release"));

  async function killedInHelmWait(edit) {
    delete engine.processes.env.PULUMI_SKIP_CHECKPOINTS;
    lab.world.troubles.duringHelmWait = () => new Promise(() => engine.processes.killAll());
    assert.equal((await lab.tryUp(edit)).ok, false);
    lab.world.troubles.duringHelmWait = undefined;
    assert.equal((await engine.pulumi("cancel", "--yes")).code, 0);
    assert.equal(pending().length, 1);
  }

  /** Under a CLI without resource hooks, the operator deletes the pending revision, as docs/addons.md says. */
  async function recover(helmError) {
    if (!hasHooks) {
      assertFailed(await lab.tryUp(), helmError);
      lab.cluster().objects.delete(pending()[0]);
    }
    await lab.up();
    assert.deepEqual(pending(), []);
  }

  await t.test("is installed after a kill during its first wait", async () => {
    await killedInHelmWait();
    await recover(/cannot re-use a name/);
  });

  await t.test("gets its old values back when an upgrade is killed and then reverted", async () => {
    await killedInHelmWait((edited) => (edited.cilium.values.debug.verbose = "datapath"));
    assert.equal(verbosity(), "datapath");
    await recover(/another operation/);
    assert.equal(verbosity(), "flow");
    assert.deepEqual(touched(await lab.up()), []);
  });

  await t.test("shows its changed values in a preview while the API is down", async () => {
    lab.rehearsal.power("all", false);
    stack.cilium.values.debug.verbose = "envoy";
    assert.match(passed(await lab.preview("--diff")).output, /verbose *: "flow" => "envoy"/);
  });
});
