/** Finds the snapshot that `restore.from` names. */
import { statSync } from "node:fs";
import { identitiesOf } from "../../backup/key.ts";
import { checksumOf, newFile, openSnapshot } from "../../backup/snapshot.ts";
import { openBucket } from "../../clients/s3.ts";
import type { DesiredState } from "../../protocol/payloads.ts";
import { UserError, withHint } from "../../util/errors.ts";
import { PrivateFolder } from "../../util/private-folder.ts";

type Cluster = Pick<DesiredState, "backup" | "baseConfigs" | "authorities">;

export const isFile = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isFile() === true;

async function download({ backup }: Cluster, key: string, folder: PrivateFolder): Promise<string> {
  if (!backup)
    throw new UserError("is not a file. Give a path from the project's folder, or set backup to read from its bucket");
  const file = newFile(folder);
  const hint = (reason: string): string => `cannot be downloaded: ${reason}`;
  if (await withHint(hint, () => openBucket(backup).get(key, file))) return file;
  throw new UserError(
    `is neither a file nor an object in the bucket ${backup.bucket}. \`talos-anywhere backup list\` shows the keys`,
  );
}

/** Returns the path of the verified snapshot. */
export function fetchSnapshot(cluster: Cluster, from: string, folder: PrivateFolder): Promise<string> {
  const keys = { identities: identitiesOf(cluster), caCertificate: cluster.authorities.k8s.cert };
  const hint = (reason: string): string => `restore.from is ${JSON.stringify(from)}, which ${reason}.`;
  return withHint(hint, async () =>
    openSnapshot(isFile(from) ? from : await download(cluster, from, folder), keys, folder),
  );
}

/** Returns the snapshot's checksum. */
export const verifySnapshot = (cluster: Cluster, from: string): Promise<string> =>
  PrivateFolder.during(async (folder) => checksumOf(await fetchSnapshot(cluster, from, folder)));
