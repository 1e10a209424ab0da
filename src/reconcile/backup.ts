/** Takes backups from the computer that runs Pulumi. The scheduled ones are taken inside the cluster. */
import { backupName, upload } from "../backup/store.ts";
import { encrypt, newFile } from "../backup/snapshot.ts";
import type { BackupTarget, TalosAccess, Target } from "../protocol/payloads.ts";
import { UserError, withHint } from "../util/errors.ts";
import { PrivateFolder } from "../util/private-folder.ts";
import type { TalosContext } from "./context.ts";

/** Returns the path of a new backup in the folder. A member that is not healthy may be behind the others. */
export async function takeBackup(
  { talos }: TalosContext<unknown>,
  controlPlanes: Target[],
  recipient: string,
  folder: PrivateFolder,
): Promise<string> {
  for (const node of controlPlanes) {
    if (!(await talos.memberIsHealthy(node))) continue;
    const snapshot = newFile(folder);
    await talos.snapshot(node, snapshot);
    return encrypt(snapshot, recipient, folder);
  }
  throw new UserError("no control plane has a healthy etcd member");
}

/** Returns the new backup's key. */
export const backUpToBucket = (
  context: TalosContext<TalosAccess>,
  controlPlanes: Target[],
  target: BackupTarget,
): Promise<string> =>
  PrivateFolder.during(async (folder) => {
    const file = await takeBackup(context, controlPlanes, target.recipient, folder);
    return upload(target, backupName(context.input.cluster, context.clock.now()), file);
  });

/** Does nothing without the setting `backup`. */
export async function backUpBefore(
  context: TalosContext<TalosAccess & { backup?: BackupTarget }>,
  controlPlanes: Target[],
  change: string,
): Promise<void> {
  const { backup } = context.input;
  if (!backup) return;
  const hint = (reason: string): string =>
    `The backup before ${change} failed: ${reason}.\nThat step has not begun. Fix the cause and run \`pulumi up\` again, or remove backup from the stack to go on without one.`;
  const key = await withHint(hint, () => backUpToBucket(context, controlPlanes, backup));
  context.report(`etcd is backed up to ${key}, before ${change}`);
}
