/**
 * Snapshot files. A snapshot is etcd's database followed by its SHA-256, and a backup is a snapshot that was compressed
 * with zstd and then encrypted with age. A database may have gigabytes, so everything here streams.
 */
import { createHash } from "node:crypto";
import { createReadStream, createWriteStream, openAsBlob } from "node:fs";
import { appendFile } from "node:fs/promises";
import { join } from "node:path";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createZstdCompress, createZstdDecompress } from "node:zlib";
import { UserError } from "../util/errors.ts";
import type { PrivateFolder } from "../util/private-folder.ts";

const CHECKSUM_BYTES = 32;
const AGE_HEADER = Buffer.from("age-encryption.org/");
const ZSTD_HEADER = Buffer.from("28b52ffd", "hex");

export const newFile = (folder: PrivateFolder): string => join(folder.folder(), "snapshot");

async function bytesOf(file: string, start: number, end?: number): Promise<Buffer> {
  return Buffer.from(await (await openAsBlob(file)).slice(start, end).arrayBuffer());
}

const startsWith = async (file: string, header: Buffer): Promise<boolean> =>
  header.equals(await bytesOf(file, 0, header.length));

/** What identifies a verified snapshot. */
export const checksumOf = async (snapshot: string): Promise<string> =>
  (await bytesOf(snapshot, -CHECKSUM_BYTES)).toString("hex");

/** Makes a snapshot of a copy of etcd's database. */
export async function appendChecksum(file: string): Promise<void> {
  const hash = createHash("sha256");
  await pipeline(createReadStream(file), hash);
  await appendFile(file, hash.digest());
}

/** Compresses and encrypts a snapshot, and returns the path of the result. */
export async function encrypt(snapshot: string, recipient: string, folder: PrivateFolder): Promise<string> {
  const encrypter = new (await import("age-encryption")).Encrypter();
  encrypter.addRecipient(recipient);
  const [compressed, backup] = [newFile(folder), newFile(folder)];
  await pipeline(createReadStream(snapshot), createZstdCompress(), createWriteStream(compressed));
  await pipeline(await encrypter.encrypt(webStream(compressed)), createWriteStream(backup, { mode: 0o600 }));
  return backup;
}

const webStream = (file: string) => Readable.toWeb(createReadStream(file)) as ReadableStream<Uint8Array>;

const DAMAGED = "is cut short or damaged";

/** An error of the file system, such as a full disk, says nothing about the snapshot. */
function rejection(error: NodeJS.ErrnoException): never {
  if (error.syscall) throw new UserError(`cannot be read: ${error.message}`);
  if (!error.message.includes("no identity matched")) throw new UserError(`${DAMAGED} (${error.message})`);
  throw new UserError(
    "cannot be decrypted with this cluster's key. If the snapshot is from another cluster, choose another snapshot, or create a new stack with that cluster's talosSecrets. " +
      "If it was encrypted to a key of your own, run `age --decrypt` on it and give the resulting file",
  );
}

async function decrypt(backup: string, identities: string[], to: string): Promise<string> {
  const decrypter = new (await import("age-encryption")).Decrypter();
  for (const identity of identities) decrypter.addIdentity(identity);
  await pipeline(await decrypter.decrypt(webStream(backup)), createWriteStream(to));
  return to;
}

async function decompress(compressed: string, to: string): Promise<string> {
  await pipeline(createReadStream(compressed), createZstdDecompress(), createWriteStream(to));
  return to;
}

/** Every cluster keeps its CA's certificate in the ConfigMaps `kube-root-ca.crt`, which are not encrypted. */
async function verify(snapshot: string, caCertificate: string): Promise<void> {
  const { size } = await openAsBlob(snapshot);
  // Talos would accept the upload of such a file, and fail only once etcd's data is gone.
  if (size <= CHECKSUM_BYTES || size % 512 !== CHECKSUM_BYTES)
    throw new UserError(`${DAMAGED}, or is not an etcd snapshot: its ${size} bytes do not end in a checksum`);
  const wanted = Buffer.from(Buffer.from(caCertificate, "base64").toString().trim());
  const hash = createHash("sha256");
  let [window, hasCa] = [Buffer.alloc(0), false];
  for await (const chunk of createReadStream(snapshot, { end: size - CHECKSUM_BYTES - 1 }) as AsyncIterable<Buffer>) {
    hash.update(chunk);
    window = Buffer.concat([window.subarray(-wanted.length), chunk]);
    hasCa ||= window.includes(wanted);
  }
  if (!hash.digest().equals(await bytesOf(snapshot, size - CHECKSUM_BYTES)))
    throw new UserError(`${DAMAGED}: its checksum does not match`);
  if (!hasCa)
    throw new UserError(
      "does not hold this cluster's Kubernetes CA. The snapshot is from another cluster, or is older than the last rotation of that CA",
    );
}

/**
 * Returns the path of the verified snapshot in a backup, in what `age --decrypt` makes of one, or in a file of
 * `talosctl etcd snapshot`. An error's message continues the sentence "The snapshot ...".
 */
export async function openSnapshot(
  file: string,
  { identities, caCertificate }: { identities: string[]; caCertificate: string },
  folder: PrivateFolder,
): Promise<string> {
  let path = file;
  if (await startsWith(path, AGE_HEADER)) path = await decrypt(path, identities, newFile(folder)).catch(rejection);
  if (await startsWith(path, ZSTD_HEADER)) path = await decompress(path, newFile(folder)).catch(rejection);
  await verify(path, caCertificate);
  return path;
}
