/** S3-compatible storage, in which every bucket exists, and the CronJob that writes backups to it. */
import { zstdCompressSync } from "node:zlib";
import { at, type Data, listAt } from "../data.ts";
import type { Cluster } from "./cluster.ts";
import { snapshotOf } from "./snapshots.ts";
import type { World } from "./world.ts";

export interface StoredObject {
  modified: number;
  /** A function, so that only the scheduled backups that somebody asks for are encrypted. */
  read: () => Promise<Uint8Array>;
}

/** The environment of talos-backup's container, if its pod can run and Talos gives it a certificate. */
function backupEnvironment(cluster: Cluster): Record<string, string> | undefined {
  const job = [...cluster.objects.values()].find(({ kind }) => kind === "CronJob");
  const namespace = at(job, "metadata.namespace") ?? "";
  const pod = at<Data>(job, "spec.jobTemplate.spec.template.spec");
  const [account] = listAt<Data>(pod, "volumes").flatMap((volume) => at(volume, "secret.secretName") ?? []);
  const roles = listAt<string>(cluster.objects.get(`ServiceAccount/${namespace}/${account}`), "spec.roles");
  const access = cluster.talosApiAccess;
  const isAllowed =
    listAt<string>(access, "allowedKubernetesNamespaces").includes(namespace) &&
    [roles, listAt<string>(access, "allowedRoles")].every((list) => list.includes("os:etcd:backup"));
  const secret = cluster.objects.get(`Secret/${namespace}/${at(pod, "containers.0.envFrom.0.secretRef.name")}`);
  return isAllowed && cluster.hasCni ? at(secret, "stringData") : undefined;
}

/** Runs each cluster's CronJob once, whatever its schedule. */
export function runBackupJobs(world: World): void {
  for (const cluster of world.clusters.values()) {
    const env = backupEnvironment(cluster);
    if (!env) continue;
    const snapshot = snapshotOf(cluster);
    const read = async (): Promise<Uint8Array> => {
      const encrypter = new (await import("age-encryption")).Encrypter();
      encrypter.addRecipient(env.AGE_X25519_PUBLIC_KEY ?? "");
      return encrypter.encrypt(zstdCompressSync(snapshot));
    };
    const name = `${env.CLUSTER_NAME}-${new Date(world.now).toISOString().slice(0, 19)}Z.snap.zst.age`;
    world.lastScheduledBackup = { modified: world.now, read };
    world.storage.set(`${env.BUCKET}/${env.S3_PREFIX}/${name}`, world.lastScheduledBackup);
  }
}

/** A stack file names a backup of the real cluster. The last scheduled one of the simulated cluster stands in for it. */
export function provideBackup(world: World, config: Data): void {
  const [bucket, from = ""] = [at(config, "backup.bucket"), at(config, "restore.from")];
  const isScheduled = /^\w.*-\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ\.snap\.zst\.age$/.test(from);
  if (bucket && isScheduled && world.lastScheduledBackup && !world.storage.has(`${bucket}/${from}`))
    world.storage.set(`${bucket}/${from}`, world.lastScheduledBackup);
}
