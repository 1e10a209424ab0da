// The rehearsal's own steps and files. The programs are tiny, because no cluster is needed to see them work.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { PROJECT_ROOT } from "../../../sandbox/rehearsal.ts";
import { nameOf } from "../../support/engine.js";
import { proxmoxStack } from "../../support/stacks.js";

const folder = mkdtempSync(join(tmpdir(), "command-line-"));
after(() => rmSync(folder, { recursive: true }));
symlinkSync(join(PROJECT_ROOT, "node_modules"), join(folder, "node_modules"));
writeFileSync(join(folder, "stack.yaml"), "config: { word: hello }");

for (const name of ["old", "new"]) {
  mkdirSync(join(folder, name));
  const files = {
    "Pulumi.yaml": "{ name: tiny, runtime: { name: nodejs, options: { typescript: false } } }",
    "farewell.txt": `deleted by the ${name} code`,
    "index.js": `
      const word = new (require("@pulumi/pulumi").Config)().require("word");
      new (require("@pulumi/command").local.Command)("${name}-" + word, { delete: "cat farewell.txt" });`,
  };
  for (const [file, text] of Object.entries(files)) writeFileSync(join(folder, name, file), text);
}

const rehearse = (words) =>
  spawnSync("node", [join(PROJECT_ROOT, "sandbox/cli.ts"), ...words.split(" ")], {
    env: { ...process.env, INIT_CWD: folder },
    encoding: "utf8",
  });
const read = (file) => readFileSync(join(folder, file), "utf8");

test("a rehearsal that changes its program, gives a flag and keeps going", async (t) => {
  const { status, stdout, stderr } = rehearse(
    "program:old stack.yaml program:new with:--refresh replace:nobody with:--expect-no-changes again destroy --keep-going --out out",
  );
  const resultOf = (step) => JSON.parse(read(`out/${step}/result.json`));
  const changesOf = (step) =>
    JSON.parse(read(`out/${step}/changes.json`))
      .filter(({ urn }) => urn.includes("Command"))
      .map((change) => `${change.op} ${nameOf(change)}`);

  await t.test("every step has a result, and the failed ones are named at the end", () => {
    assert.deepEqual(
      [1, 2, 3, 4, 5, 6, 7, 8].map((step) => resultOf(step).ok),
      [true, true, true, true, false, true, false, true],
      stdout + stderr,
    );
    assert.equal(status, 2);
    assert.match(stdout, /The rehearsal failed in steps 5, 7\./);
    assert.deepEqual(resultOf(3), { ok: true, code: 0, violations: [], calls: 0, minutes: 0 });
    assert.deepEqual([resultOf(5).code, read("out/5/output.txt")], [2, "There is no node nobody.\n"]);
  });

  await t.test("again keeps the stack file, and an old resource's delete runs the new code", () => {
    assert.deepEqual(changesOf(2), ["create old-hello"]);
    // No refresh: that flag went with the refused step.
    assert.deepEqual(changesOf(7), ["create new-hello", "delete old-hello"]);
    assert.match(read("out/7/stdout.txt"), /deleted by the new code/);
  });

  await t.test("a flag reaches one command, whose error is in output.txt alone", () => {
    assert.match(read("out/7/output.txt"), /no changes were expected/);
    assert.doesNotMatch(read("out/7/stdout.txt"), /no changes were expected/);
    assert.notEqual(resultOf(7).code, 0);
    assert.deepEqual(changesOf(8), ["delete new-hello"]);
  });
});

test("a flag that pulumi does not know is refused before any step", () => {
  const { status, stdout, stderr } = rehearse("program:old stack.yaml with:--refersh again --out none");
  assert.deepEqual([status, stdout, existsSync(join(folder, "none"))], [2, "", false]);
  assert.match(stderr, /^with:--refersh: pulumi up says: .*unknown flag: --refersh\n$/);
});

test("the command line writes each step's files and stops at the first failure", (t) => {
  const out = mkdtempSync(join(tmpdir(), "rehearsal-out-"));
  t.after(() => rmSync(out, { recursive: true }));
  const [good, bad] = [join(out, "good.yaml"), join(out, "bad.yaml")];
  writeFileSync(good, JSON.stringify({ config: proxmoxStack({ workers: 0 }) }));
  writeFileSync(bad, JSON.stringify({ config: proxmoxStack({ vipp: 1 }) }));
  assert.throws(
    () => execFileSync("node", ["sandbox/cli.ts", good, "age:3", bad, "destroy", "--out", out], { cwd: PROJECT_ROOT }),
    ({ status, stdout }) => status === 1 && /cp-1 +controlplane +proxmox .* Ready[^]*Did you mean vip\?/.test(stdout),
  );
  assert.deepEqual(
    readdirSync(out).filter((name) => /^\d/.test(name)),
    ["1", "2", "3"],
  );
  const events = readFileSync(join(out, "1/events.jsonl"), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line).action);
  assert.deepEqual(events, ["create", "configure", "bootstrap", "join"]);
  assert.match(readFileSync(join(out, "3/machines/cp-1.yaml"), "utf8"), /hostname: cp-1/);
  assert.equal(readFileSync(join(out, "3/changes.json"), "utf8"), "[]\n");
});
