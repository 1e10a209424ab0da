import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test } from "node:test";

test("the newer of the user's talosctl and the installed one is used", (t) => {
  const root = mkdtempSync(join(tmpdir(), "tools-"));
  t.after(() => rmSync(root, { recursive: true }));
  const write = (file, text) => {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), text, { mode: 0o755 });
  };
  const tool = (file, answer) => write(file, `#!/bin/sh\necho "${answer}"\n`);
  for (const name of ["node", "pulumi", "kubectl"]) tool(`.tools/bin/${name}`, "Client Version: installed");
  tool(".tools/bin/talosctl", "Talos v1.12.6");
  tool("own/pulumi", "own");
  write("package-lock.json", "");
  write("node_modules/.installed", execFileSync("cksum", { input: "" }));
  write("scripts/with-tools.sh", "");
  copyFileSync(new URL("../../scripts/with-tools.sh", import.meta.url), join(root, "scripts/with-tools.sh"));

  const usedBeside = (version) => {
    tool("own/talosctl", `Talos ${version}`);
    const env = { PATH: `${join(root, "own")}:/usr/bin:/bin` };
    return String(execFileSync("sh", [join(root, "scripts/with-tools.sh"), "sh", "-c", "talosctl; pulumi"], { env }));
  };
  assert.equal(usedBeside("v1.13.9"), "Talos v1.13.9\nClient Version: installed\n");
  assert.equal(usedBeside("v1.9.5"), "Talos v1.12.6\nClient Version: installed\n");
});
