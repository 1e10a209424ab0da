// Deploys stacks with each release, and hands them to the current code. A new release alone must change no cluster.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { before, describe, test } from "node:test";
import { readProgram } from "../../sandbox/engine/program.ts";
import { PROJECT_ROOT } from "../../sandbox/rehearsal.ts";
import { assertFailed, nameOf, passed, rehearse, story, typeOf } from "../support/engine.js";
import { prepareRelease } from "./checkout.js";
import { RELEASES } from "./releases.js";
import { HYBRID, PLATFORMS } from "./stacks.js";

/** The tests of HYBRID run each of these from a release's own state. A new one needs such a test too. */
const DELETES = ["check-services", "reset", "ubuntu-leave", "ubuntu-wipe"];

/** Any step on one of these reaches a node or the cluster's pods. */
const LIVE_TYPES = /:(ConfigurationApply|Secrets|Release)$|^command:remote:/;

const deletesIn = (resources) => [...new Set(resources.flatMap(({ inputs }) => inputs?.delete ?? []))].sort();

/** It exists only in the state, so that its deletion does nothing. */
const isBookkeeping = ({ type, custom, inputs }) =>
  !custom || type.startsWith("pulumi:providers:") || (type === "command:local:Command" && !inputs.delete);

function harmfulSteps({ changes }, deployed) {
  const harmless = new Set(deployed.filter(isBookkeeping).map(({ urn }) => urn));
  return changes
    .filter((step) => LIVE_TYPES.test(typeOf(step)) || (/replace|delete/.test(step.op) && !harmless.has(step.urn)))
    .map((step) => `${step.op} ${nameOf(step)}`);
}

const configsIn = ({ machines }) =>
  Object.fromEntries([...machines].map(({ name, config, stored }) => [name, [config?.text, stored?.text]]));

/** The machines that still run with the cluster's keys. */
const stillConfigured = ({ machines }) =>
  [...machines].filter(({ config, ubuntu }) => config ?? ubuntu?.kubelet).map(({ name }) => name);

for (const { commit, stateFormat, faults } of RELEASES) {
  describe(`release ${commit.slice(0, 7)}, state format ${stateFormat}`, { concurrency: 2 }, () => {
    let release;
    before(() => (release = prepareRelease(commit)));

    /** Deploys with the release, and then updates the code in place. */
    async function deploy(t, stack) {
      const folder = release.extract();
      const lab = await rehearse(t, stack, { project: folder });
      const { code, errors, violations } = await lab.tryUp();
      assert.equal(code, 0, errors.join("\n"));
      assert.deepEqual(
        violations.filter((violation) => !faults.some((fault) => fault.test(violation))),
        [],
      );
      lab.rehearsal.engine.use(readProgram(PROJECT_ROOT));
      // So that nothing in the state can go on running the release's code.
      rmSync(folder, { recursive: true });
      return { ...lab, deployed: await lab.rehearsal.resources() };
    }

    for (const [platform, stack] of Object.entries(PLATFORMS)) {
      test(`${platform}: an up touches no node, a second is empty, and a destroy leaves nothing`, async (t) => {
        const lab = await deploy(t, stack);
        const untested = deletesIn(lab.deployed).filter((action) => !DELETES.includes(action));
        assert.deepEqual(untested, []);

        const configs = configsIn(lab.world);
        const first = await lab.up();
        assert.deepEqual({ steps: harmfulSteps(first, lab.deployed), events: story(first) }, { steps: [], events: [] });
        assert.deepEqual(configsIn(lab.world), configs);

        const second = await lab.up();
        assert.deepEqual([second.changes, story(second)], [[], []]);

        passed(await lab.destroy());
        assert.deepEqual([stillConfigured(lab.world), await lab.rehearsal.resources()], [[], []]);
      });
    }

    test("hybrid: the first up of the current code removes a metal and an Ubuntu node", async (t) => {
      const stack = structuredClone(HYBRID);
      const lab = await deploy(t, stack);
      stack.metal.pools.physical.nodes = {};
      stack.ubuntu.nodes = {};
      const events = story(await lab.up());
      const of = (node) => events.filter((event) => event.startsWith(`${node} `)).map((event) => event.split(" ")[1]);
      assert.deepEqual(of("nuc-2").toSorted(), ["delete", "drain", "leave"]);
      assert.equal(of("nuc-2")[0], "drain");
      assert.deepEqual(of("ubuntu-1"), ["drain", "leave"]);
      // With its last worker and its second site gone, it runs workloads and needs no KubeSpan.
      assert.deepEqual(of("rehearsal-control-1"), ["configure"]);
      assert.deepEqual(
        [stillConfigured(lab.world), [...lab.cluster().nodes.keys()]],
        [["rehearsal-control-1"], ["rehearsal-control-1"]],
      );
    });

    test("hybrid: a destroy with no up before it checks the Services, and resets the machines", async (t) => {
      const lab = await deploy(t, HYBRID);
      assert.deepEqual(deletesIn(lab.deployed), DELETES);

      const metadata = { namespace: "shop", name: "web", finalizers: ["service.kubernetes.io/load-balancer-cleanup"] };
      lab.cluster().objects.set("Service/shop/web", { metadata });
      assert.deepEqual(story(assertFailed(await lab.destroy(), /shop\/web/)), []);
      lab.cluster().objects.delete("Service/shop/web");

      assert.deepEqual(story(passed(await lab.destroy()), "delete").sort(), [
        "nuc-2 delete",
        "rehearsal-control-1 delete",
      ]);
      assert.deepEqual([stillConfigured(lab.world), await lab.rehearsal.resources()], [[], []]);
    });
  });
}
