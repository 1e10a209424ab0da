import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { parse, stringify } from "yaml";
import { recipientFrom, recipientOf } from "../../src/backup/key.ts";
import { planCluster } from "../../src/cluster/plan.ts";
import { readBundle } from "../../src/talos/bundle.ts";
import { issueClient } from "../../src/talos/certificates.ts";
import { oneRun } from "../../src/talos/credentials.ts";
import { secretsFile } from "../../src/talos/secrets.ts";
import { newSecrets, runningConfigs, talosctl } from "../support/running.js";
import { backupBlock, proxmoxStack } from "../support/stacks.js";

const text = newSecrets();
const bundle = parse(text);
const plan = (settings) => planCluster(proxmoxStack(settings), "lab").build.settings;
const withCa = (name, pair) => stringify({ ...bundle, certs: { ...bundle.certs, [name]: pair } });

test("the key of existing backups is still derived from their secret", () => {
  const secret = Buffer.alloc(32, 7).toString("base64");
  assert.equal(recipientFrom(secret), "age1aarp0mudms2wc2u9807hm5qwtq365qz3khm0uf8t9xrmcs30h5vqfghztn");
  const baseConfigs = { controlplane: `cluster: { aescbcEncryptionSecret: "${secret}" }` };
  assert.equal(recipientOf({ baseConfigs }), recipientFrom(secret));
});

test("a bundle gives the same secrets however it was saved", () => {
  for (const saved of [text, `\uFEFF${text.replaceAll("\n", "\r\n")}`, `---\n${text}`, JSON.stringify(bundle)])
    assert.equal(secretsFile(readBundle(saved).secrets), text);
  assert.equal(secretsFile(readBundle(plan({ talosSecrets: bundle }).talosSecrets).secrets), text);
});

test("an RSA CA issues clients", () => {
  const pem = execFileSync("openssl", "req -x509 -newkey rsa:2048 -nodes -subj /O=talos -keyout -".split(" "), {
    encoding: "utf8",
    stdio: "pipe",
  });
  const [key, crt] = pem.split(/(?=-----BEGIN CERTIFICATE)/).map((part) => btoa(part));
  const { secrets } = readBundle(withCa("os", { crt, key }));
  assert.match(atob(issueClient(secrets.certs.os, "os:admin", oneRun(Date.now())).cert), /BEGIN CERTIFICATE/);
});

test("a bundle that would not work is refused with its cause, and none of its values", () => {
  const [worker] = runningConfigs({
    secrets: text,
    endpoint: "https://192.0.2.1:6443",
    nodes: { worker: ["worker"] },
  }).values();
  const cases = [
    [
      talosctl("gen", "secrets", "--from-controlplane-config", { file: worker }, "--output-file", "-"),
      /lacks .*certs\.os\.key.*worker/,
    ],
    [worker, /is a machine config/],
    ["secrets.yaml", /that file's content, not its path/],
    [`${text}sops:\n  version: 3\n`, /still encrypted with SOPS/],
    [withCa("k8s", { ...bundle.certs.k8s, key: bundle.certs.etcd.key }), /certs\.k8s has a key that does not belong/],
    [withCa("os", { ...bundle.certs.os, crt: bundle.certs.os.crt.slice(0, 200) }), /certs\.os has no CA certificate/],
  ];
  for (const [talosSecrets, cause] of cases)
    assert.throws(
      () => plan({ talosSecrets }),
      ({ message }) => cause.test(message) && !/LS0t|[\w+/]{40}/.test(message),
    );
});

test("the backup's settings", () => {
  const backup = (edit) => plan({ backup: { ...backupBlock(), ...edit } }).backup;
  for (const schedule of ["0/10 * * * *", "@daily", "30 2 * * MON-FRI", "0 0 1,15 * */2"])
    assert.equal(backup({ schedule }).schedule, schedule);
  for (const schedule of ["hourly", "0 0 * * * *", "61 * * * *", "0 0 30 2 *", "0 0 L * *", "0 0 * * 7"])
    assert.throws(() => backup({ schedule }), /backup\.schedule: is .*five fields/);
  assert.deepEqual(
    [backup({ prefix: "/etcd/lab/" }).prefix, backup({ secretAccessKey: "key\n" }).secretAccessKey],
    ["etcd/lab", "key"],
  );
  assert.throws(() => backup({ bucket: "s3://backups" }), /backup\.bucket: .*without s3:\/\//);
  assert.throws(() => backup({ endpoint: "https://s3.example.com/backups" }), /backup\.endpoint: .*without a path/);
  assert.throws(
    () => backup({ secretAccessKey: "two words" }),
    ({ message }) => !message.includes("two words"),
  );
  assert.throws(
    () => backup({ ageRecipient: "AGE-SECRET-KEY-1ABC" }),
    ({ message }) => /age public key/.test(message) && !message.includes("1ABC"),
  );
  assert.throws(() => plan({ restore: { from: "latest" } }), /restore\.from: .*backup list/);
  assert.throws(() => plan({ configContract: "v1.13" }), /configContract: .*from v1\.3 to v1\.12/);
});
