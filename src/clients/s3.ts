/** A bucket of S3-compatible storage. A call that fails throws a `UserError` that names the settings to check. */
import { createWriteStream, openAsBlob } from "node:fs";
import { pipeline } from "node:stream/promises";
import { AwsClient } from "aws4fetch";
import type { BackupTarget } from "../protocol/payloads.ts";
import { UserError } from "../util/errors.ts";

export interface StoredObject {
  key: string;
  bytes: number;
  /** As an ISO 8601 time. */
  modified: string;
}

export interface Bucket {
  put(key: string, file: string): Promise<void>;
  /** False if there is no such object. */
  get(key: string, file: string): Promise<boolean>;
  list(prefix: string): Promise<StoredObject[]>;
}

/** The parts of S3's XML answers that are read here. */
interface Answer {
  Error?: { Code?: string };
  ListBucketResult?: {
    Contents?: { Key: string; Size: string; LastModified: string }[];
    NextContinuationToken?: string;
  };
}

async function parse(response: Response): Promise<Answer> {
  const { XMLParser } = await import("fast-xml-parser");
  const parser = new XMLParser({ parseTagValue: false, isArray: (tag) => tag === "Contents" });
  return parser.parse(await response.text()) as Answer;
}

const LIST_SECONDS = 20;

export function openBucket({ endpoint, bucket, region, accessKeyId, secretAccessKey }: BackupTarget): Bucket {
  const client = new AwsClient({ accessKeyId, secretAccessKey, region, service: "s3", retries: 3 });
  const urlOf = (key: string): string => `${endpoint}/${bucket}/${key.split("/").map(encodeURIComponent).join("/")}`;
  const failure = (reason: string, remedy: string): UserError =>
    new UserError(`the bucket ${bucket} ${reason}. Check ${remedy}`);
  const unreachable = ({ message, cause }: Error): never => {
    const { code = message } = (cause ?? {}) as { code?: string };
    throw failure(`cannot be reached (${code})`, "backup.endpoint, and that this computer can connect to it");
  };
  async function refusal(response: Response): Promise<UserError> {
    const code = (await parse(response).catch((): Answer => ({}))).Error?.Code ?? "";
    const keys = response.status === 403 ? "accessKeyId and secretAccessKey" : "bucket and endpoint";
    return failure(`answers ${`${response.status} ${code}`.trim()}`, `backup's region, ${keys}`);
  }

  return {
    async put(key, file) {
      const response = await client
        .fetch(urlOf(key), { method: "PUT", body: await openAsBlob(file) })
        .catch(unreachable);
      if (!response.ok) throw await refusal(response);
    },
    async get(key, file) {
      const response = await client.fetch(urlOf(key)).catch(unreachable);
      if (response.status === 404) return false;
      if (!response.ok || !response.body) throw await refusal(response);
      await pipeline(response.body, createWriteStream(file)).catch(unreachable);
      return true;
    },
    async list(prefix) {
      const objects: StoredObject[] = [];
      let token: string | undefined;
      do {
        const query = new URLSearchParams({ "list-type": "2", prefix, ...(token && { "continuation-token": token }) });
        const signal = AbortSignal.timeout(LIST_SECONDS * 1000);
        const response = await client.fetch(`${urlOf("")}?${query}`, { signal }).catch(unreachable);
        if (!response.ok) throw await refusal(response);
        const page = (await parse(response)).ListBucketResult;
        if (!page) throw failure("gives no list of objects", "that backup.endpoint is the S3 API, not a web console");
        for (const { Key, Size, LastModified } of page.Contents ?? [])
          objects.push({ key: Key, bytes: Number(Size), modified: LastModified });
        token = page.NextContinuationToken;
      } while (token);
      return objects;
    },
  };
}
