// The workflows' download of talosctl, with a `curl` that copies from a folder of releases.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { hash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after, test } from "node:test";

const folder = mkdtempSync(join(tmpdir(), "download-"));
after(() => rmSync(folder, { recursive: true }));

function write(file, text) {
  mkdirSync(dirname(join(folder, file)), { recursive: true });
  writeFileSync(join(folder, file), text, { mode: 0o755 });
}

write("bin/curl", `#!/bin/bash\nurl=\${*: -1}\ncp "${folder}/releases/\${url#*/download/}" .\n`);
for (const [version, content] of [
  ["v1.13.2", "new"],
  ["v1.12.6", "damaged"],
]) {
  const files = ["talosctl-linux-amd64", "talosctl-linux-arm64"];
  for (const file of files) write(`releases/${version}/${file}`, content);
  write(`releases/${version}/sha256sum.txt`, files.map((file) => `${hash("sha256", "new")}  ${file}\n`).join(""));
}
write("Pulumi.old.yaml", "config:\n  talos-anywhere:talosVersion: v1.12.6\n");
write("Pulumi.new.yaml", '\uFEFFconfig:\r\n  talosVersion: "1.13.2" # soon\r\n');
write("Pulumi.bad.yaml", "config:\n  talosVersion: ../../other\n");

function download(...stacks) {
  const script = join(import.meta.dirname, "../../.github/scripts/talosctl.sh");
  const env = { PATH: `${folder}/bin:${process.env.PATH}` };
  const { status } = spawnSync("bash", [script, stacks.join(), ...stacks], { cwd: folder, env });
  const file = join(folder, stacks.join(), "talosctl");
  return [status, existsSync(file) && readFileSync(file, "utf8")];
}

test("talosctl is that of the newest stack", () => assert.deepEqual(download("old", "new", "gone"), [0, "new"]));

test("a download with a wrong checksum is not installed", () => assert.deepEqual(download("old"), [1, false]));

test("a version that is none is left for the program to refuse", () => assert.deepEqual(download("bad"), [0, false]));
