// Drives the real engine against the simulated world.
import assert from "node:assert/strict";
import { stringify } from "yaml";
import { Rehearsal } from "../../sandbox/rehearsal.ts";

const explain = (result) =>
  [...result.violations, ...(result.errors.length > 0 ? result.errors : [result.output])].join("\n");

export function passed(result) {
  assert.ok(result.ok, explain(result));
  return result;
}

export const nameOf = ({ urn }) => urn.split("::").at(-1);
export const typeOf = ({ urn }) => urn.split("::")[2].split("$").at(-1);

/** What happened, as "node action", in order. */
export const story = ({ events }, ...actions) =>
  events
    .filter(({ action }) => actions.length === 0 || actions.includes(action))
    .map(({ node, action }) => `${node} ${action}`);

/** The engine's steps on everything but the Commands that drive a change. */
export const touched = ({ changes }) =>
  changes
    .filter((change) => !typeOf(change).startsWith("command:local"))
    .map((change) => `${change.op} ${nameOf(change)}`);

export function assertFailed(result, ...patterns) {
  assert.notEqual(result.code, 0, "the run should have failed");
  assert.deepEqual(result.violations, []);
  const said = result.errors.join("\n");
  for (const pattern of patterns) assert.match(said, pattern);
  assert.doesNotMatch(`${said}\n${result.output}`, /\n\s+at .*:\d+/, "no stack trace");
  return result;
}

/** A refusal fails the run, deletes nothing and touches no node. */
export function assertRefused(result, ...patterns) {
  assertFailed(result, ...patterns);
  assert.deepEqual(
    result.changes.filter(({ op }) => op === "delete"),
    [],
  );
  assert.deepEqual(
    story(result).filter((line) => !line.endsWith(" create")),
    [],
  );
  return result;
}

/** Starts a rehearsal that ends with the test. `stack` is the config, which the test edits between runs. */
export async function rehearse(t, stack, { name, project } = {}) {
  const rehearsal = await Rehearsal.start(name, project);
  t.after(() => rehearsal.close());
  const run = (config, ...args) => {
    rehearsal.use(stringify({ config }, { aliasDuplicateObjects: false }));
    return rehearsal.run(...args);
  };
  const { world } = rehearsal;
  const cluster = () => [...world.clusters.values()].at(-1);
  return {
    rehearsal,
    world,
    cluster,
    /** An `up` that may fail, of the stack with an edit that is then forgotten. */
    tryUp: (edit = () => {}) => {
      const edited = structuredClone(stack);
      edit(edited);
      return run(edited, "up", "--yes", "--skip-preview");
    },
    up: async () => passed(await run(stack, "up", "--yes", "--skip-preview")),
    preview: (...flags) => run(stack, "preview", ...flags),
    refresh: () => run(stack, "refresh", "--yes", "--skip-preview"),
    destroy: () => run(stack, "destroy", "--yes", "--skip-preview"),
    replace: (node) => {
      rehearsal.use(stringify({ config: stack }, { aliasDuplicateObjects: false }));
      return rehearsal.replace(node, "--skip-preview");
    },
    config: (node) => world.named(node).config,
    node: (node) => cluster().nodes.get(node)?.object,
    members: () =>
      cluster()
        .members.map(({ name }) => name)
        .sort(),
    outputs: async () => (await rehearsal.resources())[0].outputs,
    inputsOf: async (type) =>
      (await rehearsal.resources()).filter((resource) => resource.type.endsWith(type)).map(({ inputs }) => inputs),
  };
}
