import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { Refusal } from "../../sandbox/data.ts";
import { PROJECT_ROOT } from "../../sandbox/rehearsal.ts";
import { firstProgram, parseSteps } from "../../sandbox/steps.ts";

const folder = mkdtempSync(join(tmpdir(), "steps-"));
after(() => rmSync(folder, { recursive: true }));

const manifests = { other: "name: other", bare: "name: talos-anywhere", nameless: "", broken: "name: [" };
for (const [name, manifest] of Object.entries(manifests)) {
  mkdirSync(join(folder, name));
  writeFileSync(join(folder, name, "Pulumi.yaml"), manifest);
}
symlinkSync(join(PROJECT_ROOT, "node_modules"), join(folder, "other/node_modules"));

const refusals = {
  "dev agian": /^agian is neither a step nor a stack file/,
  "dev with:": /^with: is neither a step nor a stack file/,
  "dev constructor:x": /^constructor:x is neither a step nor a stack file/,
  "dev age:soon": /^age:soon: give a whole number of days/,
  "again dev": /^again: no stack file comes before it/,
  "with:refresh dev": /^with:refresh: give one flag/,
  "with:-- dev": /^with:--: give one flag/,
  "dev with:--refresh down:all": /^with:--refresh: no pulumi command comes after it/,
  "program:absent dev": /^There is no Pulumi.yaml in .*absent/,
  "program:broken dev": /broken.Pulumi.yaml is not valid YAML/,
  "program:nameless dev": /nameless.Pulumi.yaml has no name/,
  "program:bare dev": /Run `npm ci` there first/,
  "dev program:other again": /^program:other: its project is other, but the stack belongs to talos-anywhere/,
};

for (const [words, message] of Object.entries(refusals)) {
  test(`the steps "${words}" are refused`, () => {
    assert.throws(
      () => parseSteps(words.split(" "), { folder, project: PROJECT_ROOT }),
      (error) => error instanceof Refusal && message.test(error.message),
    );
  });
}

test("a program that comes before the first command owns the stack, whatever its name", () => {
  assert.equal(
    firstProgram(parseSteps(["age:1", "program:other", "dev"], { folder, project: PROJECT_ROOT })).name,
    "other",
  );
});
