/**
 * The secrets provider of a rehearsal's stack: the two calls of Vault's transit engine that Pulumi makes. It hides
 * nothing, as the keys are throw-away. A passphrase would cost every `pulumi` command a second of key derivation.
 */
import { createCipheriv, randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { at } from "../data.ts";
import type { Listener } from "./grpc.ts";

const DATA_KEY = randomBytes(32);

/** The keys of a stack file that choose this provider. */
export const SECRETS_PROVIDER = {
  secretsprovider: "hashivault://rehearsal",
  encryptedkey: btoa(DATA_KEY.toString("base64")),
};

/** A `secure:` value, in Pulumi's format. */
export function encrypt(plaintext: string): string {
  const nonce = randomBytes(12);
  const cipher = createCipheriv("aes-256-gcm", DATA_KEY, nonce);
  const sealed = Buffer.concat([cipher.update(plaintext), cipher.final(), cipher.getAuthTag()]);
  return `v1:${nonce.toString("base64")}:${sealed.toString("base64")}`;
}

export async function serveSecrets(): Promise<Listener> {
  const server = createServer((request, response) => {
    json(request).then(
      (body) => {
        const data = { ciphertext: at(body, "plaintext"), plaintext: at(body, "ciphertext") };
        response.end(JSON.stringify({ data }));
      },
      () => response.writeHead(400).end(),
    );
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return { port: (server.address() as AddressInfo).port, close: () => server.close() };
}
