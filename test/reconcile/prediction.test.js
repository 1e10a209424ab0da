// What a plan says will happen to each node is what the `up` after it does, in the same order.
import assert from "node:assert/strict";
import { test } from "node:test";
import { omit } from "es-toolkit/object";
import * as fc from "fast-check";
import { observe } from "../../src/reconcile/observe/observe.ts";
import { observeFromState } from "../../src/reconcile/preview/from-state.ts";
import { predict } from "../../src/reconcile/preview/predict.ts";
import { EVENTS, number, Operator, recover, start } from "./model/operator.js";
import { desiredState, newStack } from "./model/stack.js";
import { deployed, Run } from "./model/up.js";

const seed = Number(process.env.SEQUENCE_SEED ?? 20261226);
const numRuns = Number(process.env.SEQUENCE_RUNS ?? 300);

// Most of the time would go into the stack traces of refusals.
Error.stackTraceLimit = 3;

/** Nothing can foresee that a config breaks a node, and `--replace` is no edit. */
const foreseeable = omit(EVENTS, ["badConfig", "upgradeWithBadPatch", "rebuild"]);
const edits = {
  ...foreseeable,
  byHand({ machines }, n) {
    const machine = machines[n % machines.length];
    if (machine.config) machine.stored = machine.config = { ...machine.config, [n & 8 ? "boot" : "live"]: `hand ${n}` };
  },
};

/** The model has no event for these. */
const UNSEEN = ["create", "join", "ready", "delete"];

const byNode = (events) =>
  Object.fromEntries(
    [...Map.groupBy(events, ([name]) => name)].map(([name, own]) => [name, own.map(([, action]) => action)]),
  );

/** The desired state as the command completes it, with the data disks that the edit takes away. */
function withRemovedDisks(state, { memory }) {
  const removed = ({ name, dataDisks = [] }) => memory.dataDisks[name]?.filter((disk) => !dataDisks.includes(disk));
  return { ...state, nodes: state.nodes.map((node) => ({ ...node, removedDisks: removed(node) })) };
}

function assertForeseen({ actions, refusals, batches }, { outcome, events, refusals: refused }, message) {
  // The check may give further reasons, which would hold if a node that is down were being replaced.
  const codes = (list) => list.map(({ code }) => code);
  assert.deepEqual(codes(refusals), codes(refused).slice(0, refusals.length || undefined), message);
  const foreseen = [...actions].flatMap(([name, own]) => own.map((action) => [name, action]));
  assert.deepEqual(byNode(foreseen.filter(([, action]) => !UNSEEN.includes(action))), byNode(events), message);
  const reboots = batches.flat().filter(({ action, change }) => action === "upgrade" || change === "reboot");
  const rebooted = events.filter(([, action]) => ["upgrade", "reboot"].includes(action));
  assert.deepEqual(
    reboots.map(({ node }) => node),
    rebooted.map(([name]) => name),
    `${message}: ${outcome}`,
  );
}

const round = fc.record({
  events: fc.array(fc.tuple(fc.noBias(fc.constantFrom(...Object.keys(edits))), number), { minLength: 1, maxLength: 3 }),
  interruptedAt: fc.option(fc.nat(15), { nil: undefined, freq: 2 }),
});

test(`in ${numRuns} sequences of edits, a plan has exactly the disruptions of the up that follows`, async (t) => {
  const counts = {};
  const count = (what) => (counts[what] = (counts[what] ?? 0) + 1);
  const property = fc.asyncProperty(start, fc.array(round, { minLength: 1, maxLength: 5 }), async (start, rounds) => {
    const stack = newStack(start);
    const it = new Operator(stack, await deployed(stack), () => {});
    /** The last complete `up`, while the cluster is as that has left it. */
    let last = desiredState(stack, it.cluster.machines);
    for (const { events, interruptedAt } of rounds) {
      for (const [name, n] of events) await edits[name](it, n);
      it.story.push(events.map(([name, n]) => `${name} ${n}`));
      if (interruptedAt !== undefined) await it.up({ at: interruptedAt });
      if (interruptedAt !== undefined || events.some(([name]) => ["die", "byHand"].includes(name))) last = undefined;

      const { context } = new Run(it.cluster, it.stack);
      const input = withRemovedDisks(context.input, it.cluster);
      const live = predict(input, { ...(await observe({ ...context, input })), bootstrapped: true });
      const offline = last && predict(input, await observeFromState(last, input, context.talos));
      const result = await it.up();
      const story = it.story.map((entry) => entry.join(" | ")).join("\n");
      assertForeseen(live, result, `--live:\n${story}`);
      if (offline) assertForeseen(offline, result, `from the state:\n${story}`);

      for (const what of [
        result.outcome,
        ...result.events.map(([, action]) => action),
        ...(offline ? ["offline"] : []),
      ])
        count(what);
      if (result.warnings.length > 0) count("drift");
      if (result.outcome !== "converged") await recover(it, false);
      const isAsDeployed = it.machines.every(({ on, config }) => on && !JSON.stringify(config).includes("hand"));
      last = isAsDeployed && it.stack.skipNodes.length === 0 ? desiredState(it.stack, it.cluster.machines) : undefined;
    }
  });
  await fc.assert(property, { seed, numRuns, endOnFailure: true });

  t.diagnostic(`seed ${seed}: ${JSON.stringify(counts)}`);
  for (const what of [
    "converged",
    "refused",
    "offline",
    "drift",
    "drain",
    "reboot",
    "upgrade",
    "upgrade-k8s",
    "leave-etcd",
  ])
    assert.ok(counts[what] >= numRuns / 50, `only ${counts[what] ?? 0} times ${what}`);
});
