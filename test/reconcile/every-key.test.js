// Nothing is silently ignored: on a live stack, a change to any key of the schema is applied, refused or warned of.
import assert from "node:assert/strict";
import { test } from "node:test";
import { set } from "es-toolkit/compat";
import { z } from "zod";
import { clusterSchema } from "../../src/cluster/settings.ts";
import { plainSchemas } from "../../src/settings/values.ts";
import { runLive } from "../support/run-live.js";
import { EDITS } from "./every-key-edits.js";

/** The paths of a schema's values, with `*` for a name of the user's. A list or a map of plain values is one value. */
function keysOf(schema, path = []) {
  const inner = plainSchemas.get(schema) ?? (schema instanceof z.ZodPipe ? schema.out : schema.def.innerType);
  if (inner) return keysOf(inner, path);
  if (schema instanceof z.ZodObject)
    return Object.entries(schema.shape).flatMap(([key, value]) => keysOf(value, [...path, key]));
  const below = schema instanceof z.ZodRecord ? keysOf(schema.valueType, [...path, "*"]) : [];
  return below.some((key) => !key.endsWith("*")) ? below : [path.join(".")];
}

/** Settings that have nothing to change in what runs, as their documentation says. */
const NOTHING_TO_APPLY = [
  // What a new machine starts from.
  /\.(ami|snapshotId|maintenanceAddress|ubuntuImage)$/,
  /^proxmox\.snippets\.datastore$/,
  // It only orders later upgrades and removals, or installs.
  /^ubuntu\.maxUnavailable$|\.after$/,
  // It changes only an output.
  /^oidc\.scopes$/,
  // A confirmation, which only lifts a refusal.
  /^(ubuntu\.routed|restore\.overwrite)$/,
];

/** A change in these alone applies nothing: they wait, keep a record, or reach only a group's future members. */
const NO_EFFECT = /Command cluster-(api|wanted|check|.*-chart|pool\..*)$|:LaunchTemplate /;

/** Inputs that are used once, and whose later changes reach the machine through the rollout or have no meaning. */
const USED_ONCE = [
  /:ConfigurationApply /,
  /Command cluster-(origin|fixed|bootstrap|restore-.*|before-pools|initialize-\w+|.*-(image|move)) /,
  /:FileLegacy .* sourceRaw$/,
  /:Instance .* ami$/,
];

/** Cloud-init's name servers are replaced by those of the machine config. */
const ROLLED_OUT = { "proxmox.network.nameservers": /:VmLegacy .* initialization$/ };

/** What is wrong with an edit's outcome, if anything. */
function faultOf(path, first, { isComplete, changed, heldBack, warnings, refusals, crashes }) {
  if (crashes.length > 0) return `is not a valid edit: ${crashes[0]}`;
  if (refusals.length > 0) return undefined;
  if (!isComplete) return "stops the program without a message";
  if (warnings.some((warning) => !first.warnings.includes(warning) && warning.includes(path.split(".").at(-1))))
    return undefined;
  if (NOTHING_TO_APPLY.some((pattern) => pattern.test(path))) return undefined;
  const lost = heldBack.filter((input) => ![...USED_ONCE, ROLLED_OUT[path]].some((pattern) => pattern?.test(input)));
  if (lost.length > 0) return `is ignored in ${lost.join(", ")}`;
  const isPlacement = (key) => path.endsWith(".zone") && key.includes(":Group ");
  return changed.every((key) => NO_EFFECT.test(key) || isPlacement(key)) ? "changes nothing that runs" : undefined;
}

test("every key of the schema has an edit", () => {
  const edited = EDITS.flatMap(([, edits]) => Object.keys(edits));
  const keys = keysOf(clusterSchema);
  const patternOf = (key) => new RegExp(`^${key.replaceAll(".", "\\.").replaceAll("*", "[^.]+")}$`);
  assert.ok(keys.includes("proxmox.pools.*.nodes.*.dataDisks.*.sizeGb"));
  assert.deepEqual(
    keys.filter((key) => !edited.some((path) => patternOf(key).test(path))),
    [],
    "Add a changed value for each of these to every-key-edits.js.",
  );
});

test("every edit of a live stack is applied, refused or warned of", async () => {
  const stacks = EDITS.map(([base, edits]) => ({
    base,
    // The unchanged stack comes last, to show that a change is the edit's doing.
    edits: [...Object.entries(edits).map(([path, value]) => set(JSON.parse(JSON.stringify(base)), path, value)), base],
  }));
  const faults = (await runLive(stacks)).flatMap((first, at) => {
    const paths = Object.keys(EDITS[at][1]);
    const { isComplete, changed, heldBack, refusals, crashes } = first.edits.at(-1);
    const noise = [...crashes, ...refusals, ...changed, ...heldBack];
    if (!isComplete || noise.length > 0) return [`the stack for ${paths[0]} is not at rest: ${noise.join(", ")}`];
    return paths.flatMap((path, index) => {
      const fault = faultOf(path, first, first.edits[index]);
      return fault ? [`${path} ${fault}`] : [];
    });
  });
  assert.deepEqual(faults, []);
});
