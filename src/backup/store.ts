/** Where a cluster's backups are in their bucket. The names are those that talos-backup gives. */
import { openBucket, type StoredObject } from "../clients/s3.ts";
import type { BackupTarget } from "../protocol/payloads.ts";

/** `subject` is the cluster's name, or more where the snapshot is not an ordinary backup. */
export const backupName = (subject: string, now: number): string =>
  `${subject}-${new Date(now).toISOString().replace(/\.\d+Z$/, "Z")}.snap.zst.age`;

/** Uploads a backup, and returns its key. */
export async function upload(target: BackupTarget, name: string, file: string): Promise<string> {
  const key = `${target.prefix}/${name}`;
  await openBucket(target).put(key, file);
  return key;
}

/** The cluster's backups, the oldest first. Clusters may share a prefix, and one's name may start with another's. */
export async function listBackups(target: BackupTarget, cluster: string): Promise<StoredObject[]> {
  const start = `${target.prefix}/${cluster}-`;
  return (await openBucket(target).list(start))
    .filter(({ key }) => /^\d{4}-\d\d-\d\dT.*\.snap/.test(key.slice(start.length)))
    .sort((a, b) => Date.parse(a.modified) - Date.parse(b.modified));
}
