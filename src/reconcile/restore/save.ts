/** Saves the databases that a restore is about to wipe. They may be newer than the snapshot. */
import { copyFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { recipientOf } from "../../backup/key.ts";
import { appendChecksum, encrypt, newFile } from "../../backup/snapshot.ts";
import { backupName, upload } from "../../backup/store.ts";
import type { Target } from "../../protocol/payloads.ts";
import { messageOf, UserError } from "../../util/errors.ts";
import { PrivateFolder } from "../../util/private-folder.ts";
import type { TalosContext } from "../context.ts";
import { isFile } from "./source.ts";

/** A member without a leader writes nothing, so a plain copy of its file is consistent. */
async function snapshotOf({ talos }: TalosContext, node: Target, folder: PrivateFolder): Promise<string> {
  if (await talos.memberIsHealthy(node)) {
    const snapshot = newFile(folder);
    await talos.snapshot(node, snapshot);
    return snapshot;
  }
  const copy = await talos.copyDatabase(node, folder.folder());
  await appendChecksum(copy);
  return copy;
}

/** Puts the backup beside the snapshot that is being restored, and returns its key or its path. */
async function save(context: TalosContext, from: string, node: Target, folder: PrivateFolder): Promise<string> {
  const { cluster, backup } = context.input;
  const file = await encrypt(await snapshotOf(context, node, folder), recipientOf(context.input), folder);
  const name = backupName(`before-restore-${cluster}-${node.name}`, context.clock.now());
  if (backup && !isFile(from)) return upload(backup, name, file);
  // Windows allows no colon in a file's name.
  const path = join(dirname(from), name.replaceAll(":", "-"));
  await copyFile(file, path).catch(({ message }: Error) => Promise.reject(new UserError(message)));
  return path;
}

/** One disk that cannot be read does not stop the restore, as long as another survivor's database is saved. */
export async function saveDatabases(context: TalosContext, from: string, survivors: Target[]): Promise<void> {
  const failures: string[] = [];
  for (const node of survivors) {
    await PrivateFolder.during((folder) => save(context, from, node, folder)).then(
      (saved) => context.warn(`${node.name}: its etcd database from before the restore is saved as ${saved}`),
      (error) => failures.push(`${node.name}: its etcd database cannot be saved: ${messageOf(error)}.`),
    );
  }
  const remedy =
    "To give that data up, run `talosctl reset --graceful=false --reboot --system-labels-to-wipe EPHEMERAL` on the node, and then `pulumi up` again.";
  if (failures.length > 0 && failures.length === survivors.length)
    throw new UserError([...failures, remedy].join("\n"));
  failures.forEach(context.warn);
}
