// The installed `talos-anywhere` command, run as a user runs it, on the example that declares its own machines.
import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sysctl } from "../support/stacks.js";
import { run } from "./project.js";

export async function commands(project) {
  const folder = join(project, "examples/own-machines");
  const write = (name, content) => writeFileSync(join(folder, name), JSON.stringify(content));
  write("Pulumi.lab.yaml", { config: { snapshotId: "4711", sshKey: "admin", adminCidrs: ["198.51.100.7/32"] } });
  write("by-hand.yaml", sysctl(7));
  const steps = [
    "lab",
    "patch:worker-1=by-hand.yaml",
    "cli:plan",
    "cli:status",
    "cli:sync --yes",
    "cli:credentials --out .",
  ];
  await run(folder, join(project, "node_modules/.bin/talos-anywhere"), "rehearse", ...steps);

  const read = (step, file) => readFileSync(join(folder, ".rehearsal", String(step), file), "utf8");
  assert.match(read(3, "stdout.txt"), /^No changes\.\n/);
  assert.equal(JSON.parse(read(4, "result.json")).code, 2);
  assert.match(read(4, "stdout.txt"), /Machine config of worker-1[^]*vm.max_map_count/);
  assert.deepEqual(JSON.parse(read(5, "events.jsonl")), { node: "worker-1", action: "configure" });
  assert.doesNotMatch(read(5, "machines/worker-1.yaml"), /max_map_count/);
  assert.ok(existsSync(join(folder, "lab-reader.kubeconfig")));
}
