/** The scheduled backups of etcd. */
import * as pulumi from "@pulumi/pulumi";
import { CRON_JOB, environmentOf, METADATA, SERVICE_ACCOUNT, SERVICE_ACCOUNT_CRD } from "../../src/backup/cron-job.ts";
import { recipientFrom } from "../../src/backup/key.ts";
import type { ClusterAccess } from "../../src/model/access.ts";
import type { BackupTarget } from "../../src/protocol/payloads.ts";
import { encryptionSecretOf } from "../../src/talos/secrets.ts";
import { customObject, namespace } from "../addons/objects.ts";
import { actionCommand } from "../internal/commands.ts";
import { sdk } from "../internal/sdks.ts";
import type { TalosConfig } from "./config.ts";

/** Undefined without the setting `backup`. */
export function backupTarget({ settings, machineSecrets }: TalosConfig): pulumi.Output<BackupTarget> | undefined {
  if (!settings.backup) return undefined;
  return pulumi.all([settings.backup, machineSecrets]).apply(([backup, secrets]) => ({
    bucket: backup.bucket,
    region: backup.region,
    endpoint: new URL(backup.endpoint ?? `https://s3.${backup.region}.amazonaws.com`).origin,
    prefix: backup.prefix ?? settings.clusterName,
    accessKeyId: backup.accessKeyId,
    secretAccessKey: backup.secretAccessKey,
    recipient: backup.ageRecipient ?? recipientFrom(encryptionSecretOf(secrets)),
  }));
}

interface ScheduleArgs {
  config: TalosConfig;
  access: pulumi.Output<ClusterAccess>;
  provider: pulumi.ProviderResource;
  /** It gives the control planes the config that turns Talos' ServiceAccounts on. */
  settle: pulumi.Resource;
}

export function scheduleBackups(name: string, args: ScheduleArgs, parent: pulumi.Resource): void {
  const { config, access, provider, settle } = args;
  const { backup, clusterName } = config.settings;
  const target = backupTarget(config);
  if (!backup || !target) return;
  const input = { access, names: [SERVICE_ACCOUNT_CRD] };
  const crd = actionCommand(`${name}-crd`, { create: "await-crds", input }, { parent, dependsOn: settle });
  // As with add-ons, a destroy does not delete these one by one.
  const opts = { parent, provider, deletedWith: config.secrets };
  const home = namespace(name, METADATA.namespace, opts);
  const account = customObject(name, SERVICE_ACCOUNT, { ...opts, dependsOn: [home, crd] });
  const stringData = target.apply((known) => environmentOf(known, clusterName));
  const secret = new sdk.core.Secret(name, { metadata: METADATA, stringData }, { ...opts, dependsOn: home });
  const spec = { ...CRON_JOB, schedule: backup.schedule };
  new sdk.batch.CronJob(name, { metadata: METADATA, spec }, { ...opts, dependsOn: [account, secret] });
}
