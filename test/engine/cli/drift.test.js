// `status`, `sync` and `credentials`.
import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { parse } from "yaml";
import { json, plan } from "../../support/commands.js";
import { passed, rehearse, story } from "../../support/engine.js";
import { needsReboot, proxmoxStack, sysctl } from "../../support/stacks.js";

test("a cluster that someone changes by hand", async (t) => {
  const stack = proxmoxStack({ workers: 2 });
  const lab = await rehearse(t, stack);
  const cli = (...args) => lab.rehearsal.cli(...args);
  const byHand = (node, patch) => lab.rehearsal.patchByHand(node, JSON.stringify(patch));
  await lab.up();

  await t.test("status shows each node and the certificates", async () => {
    const { code, stdout } = await cli("status");
    assert.equal(code, 0, stdout);
    assert.match(stdout, /^cp-1 +controlplane +192.168.10.11 +v1.12.6 +v1.34.3 +healthy +member +no$/m);
    assert.match(stdout, /^Talos CA +\d{4}-\d\d-\d\d +in 36\d\d days$/m);
  });

  await t.test("drift is exit code 2, and a node that is down is a row", async () => {
    await byHand("worker-1", sysctl(7));
    await byHand("worker-2", needsReboot("hunter2"));
    lab.rehearsal.power("cp-1", false);
    const { code, stdout } = await cli("status");
    lab.rehearsal.power("cp-1", true);
    assert.equal(code, 2);
    assert.match(stdout, /^cp-1 .* unreachable/m);
    assert.match(stdout, /^worker-1 .* yes$[^]*Machine config of worker-1\n[^]*vm.max_map_count/m);
    assert.doesNotMatch(stdout, /hunter2/);
  });

  await t.test("a new label touches no other node, and the drift is named", async () => {
    stack.proxmox.pools.control.labels = { tier: "gold" };
    const live = json(await plan(lab, stack, "--live", "--json"));
    const planned = Object.entries(live.nodes).flatMap(([name, { actions }]) => actions.map((one) => `${name} ${one}`));
    assert.deepEqual(planned, ["cp-1 configure"]);
    assert.match(live.warnings.join("\n"), /worker-1 was changed by hand.*vm.max_map_count/);
    const refused = await cli("sync", "--yes");
    assert.deepEqual([refused.code, story(refused)], [1, []]);
    assert.match(refused.output, /^error: The stack has a change that is not deployed/);
    const up = await lab.up();
    assert.deepEqual(story(up), planned);
    assert.equal(lab.node("cp-1").metadata.labels.tier, "gold");
    assert.match(up.output, /worker-2 was changed by hand, and this `up` leaves that as it is/);
  });

  await t.test("sync shows its plan, and does nothing without a yes", async () => {
    const result = await cli("sync");
    assert.deepEqual([result.code, story(result)], [1, []]);
    assert.match(result.stdout, /^1 node drains and reboots: worker-2\. 1 node gets a new config/);
  });

  await t.test("sync puts back the node that it names", async () => {
    const result = passed(await cli("sync", "worker-2", "--yes"));
    assert.deepEqual(story(result), ["worker-2 drain", "worker-2 configure", "worker-2 reboot", "worker-2 ready"]);
    const { nodes } = json(await cli("status", "--json"));
    assert.deepEqual(
      Object.keys(nodes).filter((name) => nodes[name].differences.length > 0),
      ["worker-1"],
    );
  });

  await t.test("an edit that concerns a drifted node says what it overwrites", async () => {
    stack.proxmox.pools.general.patches = [{ machine: { sysctls: { "vm.swappiness": "1" } } }];
    const { output } = await lab.up();
    assert.match(
      output,
      /worker-1 was changed by hand, and this `up` overwrites that: machine.sysctls.vm.max_map_count\./,
    );
    assert.deepEqual(lab.config("worker-1").get("machine.sysctls"), { "vm.swappiness": "1" });
  });

  await t.test("credentials have the role and the lifetime, in files that only the user reads", async () => {
    const out = join(lab.rehearsal.engine.folder, "out");
    const { output } = passed(
      await cli("credentials", "--role", "operator", "--days", "2", "--name", "ci", "--out", out),
    );
    assert.doesNotMatch(output, /LS0t/);
    const [kube, talos] = ["kubeconfig", "talosconfig"].map((kind) => {
      assert.equal(statSync(join(out, `lab-ci.${kind}`)).mode & 0o077, 0);
      return parse(readFileSync(join(out, `lab-ci.${kind}`), "utf8"));
    });
    const certificates = [kube.users[0].user["client-certificate-data"], talos.contexts.lab.crt].map(
      (text) => new X509Certificate(Buffer.from(text, "base64")),
    );
    assert.deepEqual(
      certificates.map(({ subject }) => /O=(.*)/.exec(subject)[1]),
      ["talos-anywhere:operator", "os:operator"],
    );
    for (const { validFrom, validTo } of certificates)
      assert.equal(Math.round((Date.parse(validTo) - Date.parse(validFrom)) / 86_400_000), 2);
    assert.ok(lab.cluster().objects.has("ClusterRoleBinding//talos-anywhere:operator"));
  });
});
