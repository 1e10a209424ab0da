import assert from "node:assert/strict";
import { test } from "node:test";
import { parse, stringify } from "yaml";
import { Config } from "../../../sandbox/world/config.ts";
import { assertRefused, rehearse, story } from "../../support/engine.js";
import { newSecrets } from "../../support/running.js";
import { hetznerStack, proxmoxStack } from "../../support/stacks.js";

test("a stack takes other secrets only once its control planes run with them", async (t) => {
  const stack = hetznerStack();
  const { world, up, tryUp, outputs, cluster } = await rehearse(t, stack);
  await up();
  const [own, other] = [parse((await outputs()).talosSecrets), parse(newSecrets())];
  const tryWith = (bundle) => tryUp((edit) => (edit.talosSecrets = stringify(bundle)));
  assertRefused(await tryWith(other), /talosSecrets changes the cluster's secrets, but no control plane answers/);
  assertRefused(
    await tryWith({
      ...own,
      secrets: { ...own.secrets, secretboxencryptionsecret: other.secrets.secretboxencryptionsecret },
    }),
    /runs with another cluster\.secretboxEncryptionSecret/,
  );
  assert.deepEqual(parse((await outputs()).talosSecrets), own);
  assertRefused(await tryUp((edit) => (edit.configContract = "v1.11")), /configContract.*v1\.12/);

  // What `talosctl rotate-ca` leaves behind.
  const pairs = ["os", "k8s"].flatMap((ca) =>
    ["crt", "key"].map((part) => [own.certs[ca][part], other.certs[ca][part]]),
  );
  for (const machine of world.machines)
    machine.config = machine.stored = new Config(
      pairs.reduce((text, pair) => text.replaceAll(...pair), machine.config.text),
    );
  cluster().ca = other.certs.k8s.crt;
  stack.talosSecrets = stringify({ ...own, certs: { ...own.certs, os: other.certs.os, k8s: other.certs.k8s } });
  const followed = await up();
  assert.deepEqual(story(followed), []);
  assert.deepEqual(
    followed.changes.filter(({ op, urn }) => op !== "update" && !urn.includes("command:local")),
    [],
  );
  assert.equal(parse((await outputs()).talosSecrets).certs.os.crt, other.certs.os.crt);
  assertRefused(await tryUp((edit) => delete edit.talosSecrets), /talosSecrets changes the cluster's secrets/);
});

test("a new cluster is built from old secrets with an AES-CBC key, under an old contract", async (t) => {
  const talosSecrets = newSecrets("v1.2");
  const { rehearsal, up, outputs, config } = await rehearse(t, proxmoxStack({ talosSecrets, configContract: "1.9" }));
  await up();
  const { secrets, certs } = parse(talosSecrets);
  assert.equal(config("cp-1").get("cluster.aescbcEncryptionSecret"), secrets.aescbcencryptionsecret);
  assert.equal(config("cp-1").get("machine.network.hostname"), "cp-1");
  assert.deepEqual(parse((await outputs()).talosSecrets), parse(talosSecrets));
  const state = await rehearsal.exportState();
  for (const secret of [secrets.aescbcencryptionsecret, certs.os.key]) assert.ok(!state.includes(secret));
});
