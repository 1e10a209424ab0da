import assert from "node:assert/strict";
import { copyFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { PROJECT_ROOT, Rehearsal } from "../../sandbox/rehearsal.ts";
import { assertFailed, passed, rehearse, touched } from "../support/engine.js";
import { proxmoxStack } from "../support/stacks.js";

test("a secret in a patch or in chart values shows in no log, preview or state", async (t) => {
  const auth = { username: "robot", password: { secure: "x" } };
  const stack = proxmoxStack({
    patches: [{ machine: { registries: { config: { "registry.example.com": { auth } } } } }],
    cilium: { values: { extraConfig: { passphrase: { secure: "x" } } } },
  });
  stack.proxmox.apiToken = { secure: "x" };
  stack.proxmox.pools.general.patches = [{ machine: { env: { PROXY: { secure: "x" } } } }];
  const lab = await rehearse(t, stack);
  const seen = [passed(await lab.preview("--diff")).output, (await lab.up()).output];
  assert.match(lab.config("worker-1").text, /placeholder-for-password/);
  assert.equal(
    lab.cluster().objects.get("Release/kube-system/cilium").values.extraConfig.passphrase,
    "placeholder-for-passphrase",
  );
  stack.patches.push({ machine: { time: { servers: { secure: "x" } } } });
  seen.push(assertFailed(await lab.tryUp(), /patches\[1\]/).output, await lab.rehearsal.exportState());
  for (const text of seen)
    assert.doesNotMatch(text, /placeho|PRIVATE KEY|UFJJVkFURSBLRV|BSSVZBVEUgS0VZ|QUklWQVRFIEtFW/);
  assert.deepEqual(
    readdirSync(join(lab.rehearsal.engine.folder, "tmp")).filter((name) => name.startsWith("talos-anywhere")),
    [],
  );
});

for (const file of readdirSync(PROJECT_ROOT).filter((name) => /^Pulumi\..+\.yaml$/.test(name))) {
  test(`an untouched copy of ${file} takes stack init and preview`, async (t) => {
    const name = file.split(".")[1];
    const rehearsal = await Rehearsal.start("other");
    t.after(() => rehearsal.close());
    const { engine } = rehearsal;
    copyFileSync(join(PROJECT_ROOT, file), join(engine.folder, file));
    assert.equal((await engine.pulumi("stack", "init", name)).code, 0);
    assert.equal((await engine.pulumi("config", "set", "--secret", "--path", "proxmox.apiToken", "a@pve!b=c")).code, 0);
    const preview = await engine.operate("preview");
    assert.equal(preview.code, 0, preview.output);
    assert.ok(touched(preview).includes("create cluster-worker-1"));
    assert.match(readFileSync(join(engine.folder, file), "utf8"), /^ *# /m, "the comments survive");
  });
}
