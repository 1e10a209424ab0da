// Runs the `talos-anywhere` command in a rehearsal.
import assert from "node:assert/strict";
import { stringify } from "yaml";
import { passed } from "./engine.js";

/** `plan`, with `stack` as the stack's file. */
export function plan({ rehearsal }, stack, ...flags) {
  rehearsal.use(stringify({ config: stack }, { aliasDuplicateObjects: false }));
  return rehearsal.cli("plan", ...flags);
}

export const json = (result) => JSON.parse(passed(result).stdout);

const DISRUPTIONS = ["drain", "upgrade", "reboot", "upgrade-k8s", "leave-etcd", "leave", "delete"];

/** The `up` does to each node what the plan has said. Gives that, as "node action". */
export async function assertForeseen(lab, stack) {
  const planned = await plan(lab, stack, "--json");
  assert.deepEqual(planned.calls, [], "a plan calls no node");
  const lines = (events) =>
    events
      .filter(({ action }) => DISRUPTIONS.includes(action))
      .toSorted((a, b) => a.node.localeCompare(b.node))
      .map(({ node, action }) => `${node} ${action}`);
  const foreseen = Object.entries(json(planned).nodes).flatMap(([node, { actions }]) =>
    actions.map((action) => ({ node, action })),
  );
  const happened = lines((await lab.up()).events);
  assert.deepEqual(lines(foreseen), happened);
  return happened;
}
