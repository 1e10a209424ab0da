/** `talos-anywhere backup` and its subcommands. */
import { constants, existsSync } from "node:fs";
import { copyFile } from "node:fs/promises";
import { identitiesOf, recipientOf } from "../backup/key.ts";
import { listBackups } from "../backup/store.ts";
import type { BackupTarget, DesiredState } from "../protocol/payloads.ts";
import { backUpToBucket, takeBackup } from "../reconcile/backup.ts";
import { withDeployedMembers } from "../reconcile/preview/from-state.ts";
import { isControlPlane } from "../reconcile/state.ts";
import { messageOf, UserError, withHint } from "../util/errors.ts";
import { PrivateFolder } from "../util/private-folder.ts";
import { counted } from "../util/prose.ts";
import { type ClusterOptions, liveContextFor, openCluster } from "./cluster.ts";
import { requireTools } from "./stack.ts";
import { paint, table } from "./terminal.ts";

export interface BackupOptions extends ClusterOptions {
  out?: string;
  json?: boolean;
}

/** What `status` says of the backups. `newest` is null while there is none, and if the bucket cannot be read. */
export interface BackupStatus {
  newest: { key: string; modified: string; ageSeconds: number } | null;
  error?: string;
}

function targetOf({ backup }: DesiredState, otherwise = ""): BackupTarget {
  if (backup) return backup;
  throw new UserError(
    `The cluster has no bucket for backups. Set backup in the stack and run \`pulumi up\`${otherwise}.`,
  );
}

const secondsSince = (time: string): number => Math.max(0, Math.round((Date.now() - Date.parse(time)) / 1000));

function ago(seconds: number): string {
  const [minutes = 0, hours = 0, days = 0] = [60, 3600, 86_400].map((unit) => Math.floor(seconds / unit));
  return `${days > 1 ? counted(days, "day") : hours > 1 ? counted(hours, "hour") : counted(minutes, "minute")} ago`;
}

export async function backup({ out, json, ...options }: BackupOptions): Promise<void> {
  requireTools("pulumi", "talosctl", "kubectl");
  if (out !== undefined && existsSync(out))
    throw new UserError(`--out is ${JSON.stringify(out)}, which exists. Give the path of a new file.`);
  const { desired } = (await openCluster(options)).cluster;
  const destination = out ?? targetOf(desired, ", or pass --out FILE");
  const take = async (folder: PrivateFolder): Promise<{ key: string } | { file: string }> => {
    const context = await liveContextFor(desired, folder);
    // Without the API, only the last `up` knows the members of groups.
    const controlPlanes = withDeployedMembers(context.input, desired).nodes.filter(isControlPlane);
    if (typeof destination !== "string") return { key: await backUpToBucket(context, controlPlanes, destination) };
    const file = await takeBackup(context, controlPlanes, recipientOf(desired), folder);
    await copyFile(file, destination, constants.COPYFILE_EXCL).catch(({ message }: Error) =>
      Promise.reject(new UserError(message)),
    );
    return { file: destination };
  };
  const saved = await withHint(
    (reason) => `No backup was taken: ${reason}.`,
    () => PrivateFolder.during(take),
  );
  console.log(json ? JSON.stringify(saved, null, 2) : "key" in saved ? saved.key : saved.file);
}

export async function list({ json, ...options }: BackupOptions): Promise<void> {
  const { desired } = (await openCluster(options)).cluster;
  const target = targetOf(desired);
  const backups = await withHint(
    (reason) => `The backups cannot be listed: ${reason}.`,
    () => listBackups(target, desired.cluster),
  );
  const rows = backups.map(({ key, bytes, modified }) => [
    key,
    `${(bytes / 1e6).toFixed(1)} MB`,
    ago(secondsSince(modified)),
  ]);
  if (json) console.log(JSON.stringify({ backups }, null, 2));
  else console.log(rows.length > 0 ? table([["KEY", "SIZE", "TAKEN"], ...rows]).join("\n") : "There is no backup yet.");
}

export async function key(options: BackupOptions): Promise<void> {
  console.log(identitiesOf((await openCluster(options)).cluster.desired).join("\n"));
}

/** Undefined without the setting `backup`. */
export async function backupStatus({ backup, cluster }: DesiredState): Promise<BackupStatus | undefined> {
  if (!backup) return undefined;
  const backups = await listBackups(backup, cluster).catch(messageOf);
  if (typeof backups === "string") return { newest: null, error: backups };
  const last = backups.at(-1);
  return { newest: last ? { key: last.key, modified: last.modified, ageSeconds: secondsSince(last.modified) } : null };
}

export function describeBackups({ newest, error }: BackupStatus): string {
  if (newest) return `The newest backup was taken ${ago(newest.ageSeconds)}: ${newest.key}`;
  return paint("red", error ? `The backups cannot be listed: ${error}.` : "There is no backup yet.");
}
