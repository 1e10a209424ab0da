// What keeps a command from starting gets one line, and exit code 1.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { find } from "../../../sandbox/real-tools.ts";
import { PROJECT_ROOT } from "../../../sandbox/rehearsal.ts";

const folder = mkdtempSync(join(tmpdir(), "errors-"));
after(() => rmSync(folder, { recursive: true }));
const [project, bin] = [join(folder, "project"), join(folder, "bin")];
for (const made of [project, bin]) mkdirSync(made);
symlinkSync(find("pulumi"), join(bin, "pulumi"));
writeFileSync(join(project, "Pulumi.yaml"), "{ name: empty, runtime: nodejs }");
const env = {
  PATH: process.env.PATH,
  PULUMI_HOME: join(folder, "home"),
  PULUMI_BACKEND_URL: `file://${folder}`,
  PULUMI_CONFIG_PASSPHRASE: "right",
  PULUMI_SKIP_UPDATE_CHECK: "true",
};
execFileSync("pulumi", ["stack", "init", "dev"], { cwd: project, env });

const CASES = [
  ["a missing stack", "status --stack prod", {}, /There is no stack prod\./],
  ["a wrong passphrase", "plan", { PULUMI_CONFIG_PASSPHRASE: "wrong" }, /passphrase is wrong/],
  ["a stack without a cluster", "credentials", {}, /no Talos cluster/],
  ["a missing tool", "sync", { PATH: bin }, /needs talosctl and kubectl on the PATH/],
  ["a folder without a project", "status --cwd ../bin", {}, /no Pulumi.yaml/],
  ["a missing file", "plan next.yaml", {}, /"next.yaml" is not a file/],
  ["a lifetime that is too long", "credentials --days 4000", {}, /4000.* from 1 to 365/],
];

for (const [what, line, changed, message] of CASES)
  test(what, () => {
    const args = [join(PROJECT_ROOT, "cli.js"), ...line.split(" ")];
    const options = { cwd: project, env: { ...env, ...changed }, encoding: "utf8" };
    const { status, stdout, stderr } = spawnSync(process.execPath, args, options);
    assert.deepEqual([status, stdout], [1, ""]);
    assert.match(stderr, /^error: .*\n$/);
    assert.match(stderr, message);
  });
