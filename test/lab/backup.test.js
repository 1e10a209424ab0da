// The product's own backup and restore code, between a real etcd, a real API server and a real S3 server.
import assert from "node:assert/strict";
import { readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { AwsClient } from "aws4fetch";
import { CRON_JOB, METADATA } from "../../src/backup/cron-job.ts";
import { identitiesOf, recipientOf } from "../../src/backup/key.ts";
import { listBackups } from "../../src/backup/store.ts";
import { systemClock } from "../../src/clients/clock.ts";
import { openBucket } from "../../src/clients/s3.ts";
import { backUpToBucket } from "../../src/reconcile/backup.ts";
import { recoverEtcd } from "../../src/reconcile/restore/recover.ts";
import { wipeEtcd } from "../../src/reconcile/restore/wipe.ts";
import { PrivateFolder } from "../../src/util/private-folder.ts";
import { startEtcdNode } from "./support/etcd-node.js";
import { CACHE, daemon, eventually, run, scratch } from "./support/processes.js";

const STORAGE = {
  endpoint: "http://127.0.0.1:9000",
  region: "us-east-1",
  bucket: "backups",
  prefix: "etcd/lab",
  accessKeyId: "lab-user",
  secretAccessKey: "lab/secret+key",
};
const NODE = { name: "cp-1", role: "controlplane", address: "127.0.0.1", dial: "127.0.0.1" };

async function startStorage() {
  Object.assign(process.env, {
    MINIO_ROOT_USER: STORAGE.accessKeyId,
    MINIO_ROOT_PASSWORD: STORAGE.secretAccessKey,
    MINIO_UPDATE: "off",
  });
  const folders = [scratch("s3"), "--certs-dir", scratch("s3-certs")];
  const server = daemon("minio", join(CACHE, "storage/bin/minio"), [
    "server",
    ...folders,
    "--address",
    "127.0.0.1:9000",
  ]);
  const client = new AwsClient({ ...STORAGE, service: "s3" });
  await eventually(async () =>
    assert.ok((await client.fetch(`${STORAGE.endpoint}/${STORAGE.bucket}`, { method: "PUT" })).ok),
  );
  return server;
}

/** The waits pass at a tenth of their length. */
const clock = {
  now: () => systemClock.now() + skipped,
  sleep: (seconds) => ((skipped += seconds * 900), systemClock.sleep(seconds / 10)),
};
let skipped = 0;

function contextOf({ access, baseConfigs, talos, kube }, restore, wiped) {
  const backup = { ...STORAGE, recipient: recipientOf({ baseConfigs }) };
  const input = {
    ...access,
    baseConfigs,
    backup,
    restore,
    wiped,
    nodes: [NODE],
    groups: [],
    skipNodes: [],
    former: [],
  };
  return { input, talos, kube, clock: systemClock, report: () => {}, warn: () => {} };
}

test("backup and restore", (t) =>
  PrivateFolder.during(async (folder) => {
    await run("ip", ["link", "set", "lo", "up"]);
    const [storage, node, other] = await Promise.all([
      startStorage(),
      startEtcdNode(1, folder),
      startEtcdNode(2, folder),
    ]);
    t.after(() => Promise.all([storage.kill("SIGKILL"), node.stop()]));
    const { kube, talos } = node;
    const context = contextOf(node);
    const { backup } = context.input;
    const bucket = openBucket(backup);
    const write = (password) =>
      kube.apply({
        apiVersion: "v1",
        kind: "Secret",
        metadata: { name: "app", namespace: "default" },
        stringData: { password },
      });
    const read = async () => atob((await kube.get("secret", "default", "app")).data.password);
    const wipe = (restore) => wipeEtcd({ ...contextOf(node, restore), clock });
    const restore = (setting) => wipe(setting).then((wiped) => recoverEtcd(contextOf(node, setting, wiped)));

    await write("first");
    const key = await backUpToBucket(context, [NODE], backup);
    await write("second");

    await t.test("Debian's age and zstd open a backup with the derived key", async () => {
      assert.deepEqual(
        (await listBackups(backup, "lab")).map((object) => object.key),
        [key],
      );
      assert.ok(await bucket.get(key, scratch("backup.age")));
      writeFileSync(scratch("identity"), identitiesOf(node)[0]);
      assert.equal(await run("age-keygen", ["-y", scratch("identity")]), backup.recipient);
      await run("age", [
        "--decrypt",
        "--identity",
        scratch("identity"),
        "--output",
        scratch("plain.zst"),
        scratch("backup.age"),
      ]);
      await run("zstd", ["--decompress", scratch("plain.zst")]);
      assert.ok(readFileSync(scratch("plain")).includes("/registry/secrets/default/app"));
    });

    await t.test("the storage's refusals name the settings to check", async () => {
      await assert.rejects(
        listBackups({ ...backup, secretAccessKey: "wrong" }, "lab"),
        /403 SignatureDoesNotMatch.*secretAccessKey/,
      );
      await assert.rejects(listBackups({ ...backup, bucket: "missing" }, "lab"), /404 NoSuchBucket/);
      await assert.rejects(
        listBackups({ ...backup, endpoint: "http://127.0.0.1:9001" }, "lab"),
        /ECONNREFUSED.*backup\.endpoint/,
      );
    });

    await t.test(
      "a snapshot that is cut short, damaged, foreign or undecryptable is refused, and nothing is wiped",
      async () => {
        const edited = (name, source, change) => {
          writeFileSync(scratch(name), readFileSync(scratch(source)));
          change(scratch(name), readFileSync(scratch(name)));
          return scratch(name);
        };
        await bucket.put(
          "cut.age",
          edited("cut.age", "backup.age", (file, bytes) => truncateSync(file, bytes.length - 100)),
        );
        await other.talos.snapshot(NODE, scratch("foreign"));
        const foreign = contextOf(other);
        const sealed = await backUpToBucket(foreign, [NODE], { ...foreign.input.backup, prefix: "other" });
        await other.stop();
        const cases = [
          ["cut.age", /cut short or damaged/],
          [
            edited("cut.zst", "plain.zst", (file, bytes) => truncateSync(file, bytes.length >> 1)),
            /cut short or damaged/,
          ],
          [
            edited("no-checksum", "plain", (file, bytes) => truncateSync(file, bytes.length - 32)),
            /do not end in a checksum/,
          ],
          [
            edited("flipped", "plain", (file, bytes) => writeFileSync(file, bytes.fill(bytes[9000] ^ 1, 9000, 9001))),
            /checksum does not match/,
          ],
          [scratch("foreign"), /does not hold this cluster's Kubernetes CA/],
          [sealed, /cannot be decrypted with this cluster's key/],
          ["etcd/lab/missing.age", /neither a file nor an object/],
        ];
        for (const [from, reason] of cases) await assert.rejects(restore({ from, overwrite: "lab" }), reason);
        await assert.rejects(restore({ from: key }), /etcd has its quorum/);
        assert.deepEqual([await talos.bootId(), await read()], ["0", "second"]);
      },
    );

    await t.test("a Secret is back after etcd has been destroyed", async () => {
      await node.stop();
      await restore({ from: key });
      assert.equal(await read(), "first");
    });

    await t.test("the same restore does nothing the second time", async () => {
      await write("third");
      await restore({ from: key, overwrite: "lab" });
      assert.deepEqual([await talos.bootId(), await read()], ["1", "third"]);
    });

    await t.test("the database that was saved before the wipe can be restored too", async () => {
      const [saved] = await bucket.list("etcd/lab/before-restore-");
      await restore({ from: saved.key, overwrite: "lab" });
      assert.equal(await read(), "second");
    });

    await t.test("a file from Debian's zstd and age, as talos-backup writes one, is restored", async () => {
      await talos.snapshot(NODE, scratch("theirs"));
      await write("fourth");
      await run("zstd", [scratch("theirs"), "-o", scratch("theirs.zst")]);
      await run("age", ["--recipient", backup.recipient, "--output", scratch("theirs.age"), scratch("theirs.zst")]);
      await restore({ from: scratch("theirs.age"), overwrite: "lab" });
      assert.equal(await read(), "second");
    });

    await t.test("the API accepts the CronJob, and its pod meets the restricted Pod Security Standard", async () => {
      const labels = { "pod-security.kubernetes.io/warn": "restricted" };
      await kube.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name: METADATA.namespace, labels } });
      const job = {
        apiVersion: "batch/v1",
        kind: "CronJob",
        metadata: METADATA,
        spec: { ...CRON_JOB, schedule: "0/10 * * * *" },
      };
      const strictly = ["--kubeconfig", node.kubeconfig, "--cache-dir", scratch("kubectl"), "--warnings-as-errors"];
      assert.match(await run("kubectl", [...strictly, "create", "--filename=-"], JSON.stringify(job)), /created/);
    });
  }));
