import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { scriptInput } from "../../src/ubuntu/scripts.ts";
import { issuesOf } from "../support/settings.js";
import { host, hybridStack, proxmoxStack } from "../support/stacks.js";

const nodes = { gpu: { address: "192.168.10.101" } };

test("KubeSpan takes Ubuntu machines only where they are routed", () => {
  assert.match(issuesOf(hybridStack({ ubuntu: { nodes } }))[0], /^ubuntu.routed: .*KubeSpan/);
  assert.deepEqual(issuesOf(hybridStack({ ubuntu: { nodes, routed: true } })), []);
});

test("an Ubuntu machine cannot have a Talos node's name or address", () => {
  const faults = issuesOf(proxmoxStack({ ubuntu: { nodes: { "worker-1": host(50), gpu: host(11) } } }));
  assert.deepEqual(
    faults.map((fault) => /same (\w+)/.exec(fault)[1]),
    ["name", "address"],
  );
});

test("a missing key file, and a platform beside existingKubeconfig, are faults", () => {
  assert.match(
    issuesOf(proxmoxStack({ ubuntu: { nodes, ssh: { privateKeyFile: "~/nowhere" } } }))[0],
    /privateKeyFile: .*cannot be read/,
  );
  assert.match(issuesOf({ existingKubeconfig: "text", proxmox: {} })[0], /^proxmox: .*no cluster is built/);
});

test("any text reaches a script as text", () => {
  const text = "a 'b' $(echo c) `d` \\ \"e\"\n; exit 1";
  const [assignments] = scriptInput("leave", { VALUE: text }).split(/^#/m);
  assert.equal(String(execFileSync("bash", ["-s"], { input: `${assignments}printf %s "$VALUE"` })), text);
});

test("a join trusts the newest minor's signing key first, and its own minor's too", (t) => {
  const mirror = mkdtempSync(join(tmpdir(), "keys-"));
  t.after(() => rmSync(mirror, { recursive: true }));
  for (const minor of [33, 34, 35]) {
    mkdirSync(join(mirror, `v1.${minor}/deb`), { recursive: true });
    writeFileSync(join(mirror, `v1.${minor}/deb/Release.key`), `BEGIN PGP PUBLIC KEY BLOCK of-${minor}\n`);
  }
  // The script's functions, with files printed in place of written.
  const keysOf = (minor, values) => {
    const functions = scriptInput("join", { NODE_NAME: "gpu", ...values }).replace(/^join_cluster <.*/m, "");
    const input = `${functions}\nput() { echo "$3"; }\nadd_repository kubernetes file://${mirror}/v1.${minor}/deb/Release.key url`;
    return String(execFileSync("bash", ["-s"], { input, stdio: "pipe" })).match(/of-\d+/g);
  };
  assert.deepEqual(keysOf(33, { NEWEST_KEY: true }), ["of-35", "of-33"]);
  assert.deepEqual(keysOf(35, { NEWEST_KEY: true }), ["of-35"]);
  assert.throws(() => keysOf(32, { NEWEST_KEY: true }), /Cannot fetch .*v1.32/);
  assert.deepEqual(keysOf(33), ["of-33"]);
});
