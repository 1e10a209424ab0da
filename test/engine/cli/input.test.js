import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { stringify } from "yaml";
import { PROJECT_ROOT, Rehearsal } from "../../../sandbox/rehearsal.ts";
import { parseStep } from "../../../sandbox/steps.ts";
import { passed } from "../../support/engine.js";
import { proxmoxStack } from "../../support/stacks.js";

const folder = mkdtempSync(join(tmpdir(), "input-"));
after(() => rmSync(folder, { recursive: true }));

function saved(name, content) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

test("under the engine, a loosely written stack file changes nothing after the clean one", async (t) => {
  const loose = `\uFEFFconfig:
    clusterName: lab
    talosVersion: 1.12.6
    talos-anywhere:kubernetesVersion: "1.34.3"
    protect: "false"
    vip: 192.168.10.10
    patches: [own.yaml]
    proxmox:
      endpoint: https://pve.example.com:8006
      network: { cidr: 192.168.10.0/24, gateway: 192.168.10.1 }
      pools:
        general: &pool { host: pve, cores: "2", memoryGb: 4.0, nodes: { worker-1: { address: 192.168.10.21 } } }
        control: { <<: *pool, role: Control-Plane, nodes: { cp-1: { address: 192.168.10.11 } } }
`.replaceAll("\n", "\r\n");
  mkdirSync(join(folder, "base"));
  saved("base/Pulumi.yaml", "");
  saved("base/own.yaml", "\uFEFF---\r\n");
  const rehearsal = await Rehearsal.start();
  t.after(() => rehearsal.close());
  const place = { folder, project: PROJECT_ROOT };
  passed(await parseStep(saved("clean.yaml", stringify({ config: proxmoxStack() })), place).take(rehearsal));
  const { changes, warnings } = passed(await parseStep(saved("base/loose.yaml", loose), place).take(rehearsal));
  assert.deepEqual(changes, []);
  assert.match(warnings.join("\n"), /proxmox.pools.general.memoryGb: YAML reads 4.0 as the number 4/);
});
