// What the linter cannot see in one file: cycles, and what a file loads through other files.
import assert from "node:assert/strict";
import { globSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

const root = join(import.meta.dirname, "../..");

function importsOf(file, { withTypes }) {
  const statements = readFileSync(join(root, file), "utf8").matchAll(
    /^(?:import|export) (type )?[^;(]*?from "([^"]+)";/gm,
  );
  return [...statements]
    .filter(([, isType]) => withTypes || !isType)
    .map(([, , name]) => (name.startsWith(".") ? join(dirname(file), name) : name));
}

/** Every file and package that a file imports, directly or not. */
function reachedFrom(file, options) {
  const reached = new Set(importsOf(file, options));
  for (const name of reached)
    if (name.startsWith("src/")) for (const next of importsOf(name, options)) reached.add(next);
  return [...reached];
}

test("src/ holds only folders", () => {
  const entries = readdirSync(join(root, "src"), { withFileTypes: true });
  assert.deepEqual(
    entries.filter((entry) => !entry.isDirectory()).map(({ name }) => name),
    [],
  );
});

test("no file of src/ is part of an import cycle, even through types", () => {
  const files = globSync("src/**/*.ts", { cwd: root });
  assert.ok(files.length > 50);
  assert.deepEqual(
    files.filter((file) => reachedFrom(file, { withTypes: true }).includes(file)),
    [],
  );
});

test("an action loads no Pulumi package", () => {
  const loaded = reachedFrom("src/run/main.ts", { withTypes: false });
  assert.ok(loaded.includes("src/reconcile/plan/planner.ts"));
  assert.deepEqual(
    loaded.filter((name) => name.includes("pulumi")),
    [],
  );
});
