/** The age key of a cluster's backups. It is derived from the key that encrypts Secrets, without which a snapshot is of no use. */
import { hkdfSync } from "node:crypto";
import { x25519 } from "@noble/curves/ed25519.js";
import { bech32 } from "@scure/base";
import type { DesiredState } from "../protocol/payloads.ts";
import { parseConfig, textAt } from "../talos/config-change.ts";

type Cluster = Pick<DesiredState, "backup" | "baseConfigs">;

/** Existing backups depend on these arguments. Never change them. */
const privateKey = (secret: string): Uint8Array =>
  new Uint8Array(hkdfSync("sha256", Buffer.from(secret, "base64"), "talos-anywhere", "etcd backup", 32));

const identityFrom = (secret: string): string =>
  bech32.encodeFromBytes("age-secret-key-", privateKey(secret)).toUpperCase();

export const recipientFrom = (secret: string): string =>
  bech32.encodeFromBytes("age", x25519.getPublicKey(privateKey(secret)));

/** The encryption secrets in a control plane's config. New backups use the first. */
function secretsIn(controlPlaneConfig: string): string[] {
  const config = parseConfig(controlPlaneConfig);
  return ["secretbox", "aescbc"].flatMap((cipher) => textAt(config, `cluster.${cipher}EncryptionSecret`) || []);
}

export const identitiesOf = ({ baseConfigs }: Cluster): string[] =>
  secretsIn(baseConfigs.controlplane).map(identityFrom);

export const recipientOf = ({ backup, baseConfigs }: Cluster): string =>
  backup?.recipient ?? recipientFrom(secretsIn(baseConfigs.controlplane)[0] ?? "");
