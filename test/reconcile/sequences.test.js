// Random edits and failures, which the real rollout and settle face on a cluster in memory. It asserts the safety
// rules at every write. SEQUENCE_SEED and SEQUENCE_RUNS explore further than the committed run does,
// and SEQUENCE_SHRINK=1 shortens a sequence that fails.
import assert from "node:assert/strict";
import { test } from "node:test";
import * as fc from "fast-check";
import { EVENTS, number, Operator, recover, start } from "./model/operator.js";
import { newStack } from "./model/stack.js";
import { deployed } from "./model/up.js";

const seed = Number(process.env.SEQUENCE_SEED ?? 20261225);
const numRuns = Number(process.env.SEQUENCE_RUNS ?? 1000);

// Most of the time would go into the stack traces of refusals.
Error.stackTraceLimit = 3;

const round = fc.record({
  events: fc.array(fc.tuple(fc.noBias(fc.constantFrom(...Object.keys(EVENTS))), number), { maxLength: 3 }),
  fault: fc.option(
    fc.record({
      at: fc.nat(25),
      kills: fc.boolean(),
      interrupts: fc.constantFrom(true, true, false),
      continuesOnError: fc.boolean(),
    }),
    {
      nil: undefined,
      freq: 2,
    },
  ),
  recovers: fc.boolean(),
});

test(`${numRuns} sequences of edits and failures are safe, and none is a dead end`, async (t) => {
  const counts = {};
  const count = (what) => (counts[what] = (counts[what] ?? 0) + 1);
  const property = fc.asyncProperty(
    start,
    fc.array(round, { minLength: 1, maxLength: 8 }),
    fc.boolean(),
    async (start, rounds, prefersRemoval) => {
      const stack = newStack(start);
      const it = new Operator(stack, await deployed(stack), count);
      try {
        for (const { events, fault, recovers } of rounds) {
          for (const [name, n] of events) await EVENTS[name](it, n);
          it.story.push(events.map(([name, n]) => `${name} ${n}`));
          await it.up(fault);
          if (recovers) await recover(it, prefersRemoval);
        }
        await recover(it, prefersRemoval);
      } catch (error) {
        throw new Error([error.message, ...it.story.map((entry) => entry.join(" | "))].join("\n"), { cause: error });
      }
    },
  );
  await fc.assert(property, { seed, numRuns, endOnFailure: !process.env.SEQUENCE_SHRINK });

  t.diagnostic(`seed ${seed}: ${JSON.stringify(counts)}`);
  const actions = [
    "machine-misfit",
    "upgrade",
    "upgrade-k8s",
    "configure",
    "remove",
    "force-remove",
    "repair",
    "uncordon",
  ];
  for (const what of [...actions, "converged", "refused", "interrupted", "failed", "replace", "replace refused"])
    assert.ok(counts[what] >= numRuns / 100, `only ${counts[what] ?? 0} times ${what}`);
});
