/** The settings for etcd's backups, and for a restore from one. */
import { bech32 } from "@scure/base";
import { Cron } from "croner";
import { attempt } from "es-toolkit/util";
import { strictObject } from "./check.ts";
import { coerce, input, name, stringMatching, text } from "./values.ts";

/** Kubernetes knows fewer forms than Croner does: no 7 for Sunday, no `L`, `W` or `#`. */
const CRON_ITEM = /^(\*|\?|(\d+|[a-z]{3})(-(\d+|[a-z]{3}))?)(\/\d+)?$/i;

function isSchedule(schedule: string): boolean {
  if (/^@(hourly|daily|midnight|weekly|monthly)$/.test(schedule)) return true;
  const fields = schedule.split(/ +/);
  const items = fields.flatMap((field) => field.split(","));
  if (!items.every((item) => CRON_ITEM.test(item)) || /(?<!\/)7/.test(fields[4] ?? "")) return false;
  const [, next] = attempt(() => new Cron(schedule, { mode: "5-part", sloppyRanges: true }).nextRun());
  return Boolean(next);
}

function isRecipient(key: string): boolean {
  const [, decoded] = attempt(() => bech32.decodeToBytes(key));
  return decoded?.prefix === "age" && decoded.bytes.length === 32;
}

const trimming = (schema: typeof text, edges = /^\s+|\s+$/g): typeof text =>
  coerce(schema, (value) => (typeof value === "string" ? value.replace(edges, "") : value));

const credential = input(trimming(stringMatching(/^[!-~]+$/, "the key as it was issued, without spaces")));

export const backupSchema = strictObject({
  /** The name of an existing bucket. */
  bucket: stringMatching(/^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$/, "a bucket's name, without s3:// or a path"),
  /** The URL of the S3-compatible service, without the bucket's name. The default is Amazon S3 in `region`. */
  endpoint: input(
    stringMatching(
      (url) => /^https?:\/\/[\w.-]+(:\d+)?\/?$/.test(url) && URL.canParse(url),
      "a URL without a path, such as https://s3.example.com",
    ),
  ).optional(),
  /** The bucket's region. */
  region: stringMatching(/^[\w-]+$/, "a region such as eu-central-1").default("us-east-1"),
  /** The folder in the bucket that holds the snapshots. The default is the cluster's name. */
  prefix: trimming(
    stringMatching(/^\w[\w.-]*(\/\w[\w.-]*)*$/, "a path of letters, digits and . _ - such as etcd/prod"),
    /^\/+|\/+$/g,
  ).optional(),
  /** The ID of an access key. The key must be allowed to put, get and list the objects under `prefix`. */
  accessKeyId: credential,
  /** The secret of the access key. */
  secretAccessKey: credential,
  /** When the cluster takes a snapshot. Use the cron format of a Kubernetes CronJob. Times are in UTC. */
  schedule: trimming(
    stringMatching(isSchedule, 'a cron schedule of five fields in quotes, such as "0 * * * *", with 0 for Sunday'),
  ).default("0 * * * *"),
  /**
   * The age public key that the snapshots are encrypted with. The default is a key that is derived from the cluster's
   * secrets.
   */
  ageRecipient: trimming(stringMatching(isRecipient, "an age public key, which starts with age1")).optional(),
});

export const restoreSchema = strictObject({
  /**
   * The snapshot to restore. Give its key in the backup bucket, or the path of a file relative to the project's folder.
   * The snapshot is restored once, not on every `pulumi up`.
   */
  from: trimming(
    text.refine((from) => from.toLowerCase() !== "latest", "one snapshot's key from `talos-anywhere backup list`"),
  ),
  /**
   * Set this to the cluster's name to confirm that the restore may overwrite a working etcd. Required if etcd still has
   * quorum.
   */
  overwrite: name.optional(),
});
