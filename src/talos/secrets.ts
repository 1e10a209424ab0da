import { generateKeyPairSync } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { rootCertificates } from "node:tls";
import { stringify } from "yaml";
import type { KeyPair } from "../model/access.ts";
import { runTool } from "../util/exec.ts";
import { PrivateFolder } from "../util/private-folder.ts";

/** The cluster's secrets, in the Talos provider's format. */
export interface MachineSecrets {
  cluster: { id: string; secret: string };
  secrets: { bootstrapToken: string; secretboxEncryptionSecret: string; aescbcEncryptionSecret?: string };
  trustdinfo: { token: string };
  certs: { etcd: KeyPair; k8s: KeyPair; k8sAggregator: KeyPair; os: KeyPair; k8sServiceaccount: { key: string } };
}

/** Where a control plane's config holds them. */
export const SECRET_FIELDS: string[] = [
  "machine.token",
  "machine.ca",
  "cluster.id",
  "cluster.secret",
  "cluster.token",
  "cluster.ca",
  "cluster.aggregatorCA",
  "cluster.serviceAccount",
  "cluster.secretboxEncryptionSecret",
  "cluster.aescbcEncryptionSecret",
  "cluster.etcd.ca",
];

/** For Pulumi's mocks only. The key does not belong to the certificate, so what it signs is well-formed but useless. */
export function mockSecrets(): MachineSecrets {
  const key = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" });
  const pair = { cert: btoa(rootCertificates[0] ?? ""), key: btoa(String(key)) };
  return {
    cluster: { id: "mock", secret: "mock" },
    secrets: { bootstrapToken: "mock", secretboxEncryptionSecret: "mock" },
    trustdinfo: { token: "mock" },
    certs: { etcd: pair, k8s: pair, k8sAggregator: pair, os: pair, k8sServiceaccount: pair },
  };
}

/** The same secrets as `talosctl gen secrets` writes them. */
export function secretsFile({ cluster, secrets, trustdinfo, certs }: MachineSecrets): string {
  const pair = ({ cert, key }: KeyPair): { crt: string; key: string } => ({ crt: cert, key });
  const file = {
    cluster: { id: cluster.id, secret: cluster.secret },
    secrets: {
      bootstraptoken: secrets.bootstrapToken,
      aescbcencryptionsecret: secrets.aescbcEncryptionSecret || undefined,
      secretboxencryptionsecret: secrets.secretboxEncryptionSecret || undefined,
    },
    trustdinfo: { token: trustdinfo.token },
    certs: {
      etcd: pair(certs.etcd),
      k8s: pair(certs.k8s),
      k8saggregator: pair(certs.k8sAggregator),
      k8sserviceaccount: { key: certs.k8sServiceaccount.key },
      os: pair(certs.os),
    },
  };
  return stringify(file, { indent: 4, lineWidth: 0 });
}

/** Runs `talosctl gen secrets`. Before 1.12 it cannot print them, and takes `-` for the name of a file. */
export const generateSecrets = (...flags: string[]): Promise<string> =>
  PrivateFolder.during(async (folder) => {
    const file = join(folder.folder(), "secrets.yaml");
    await runTool("talosctl", ["gen", "secrets", ...flags, "--output-file", file]);
    return readFileSync(file, "utf8");
  });

/** The key that encrypts Secrets. The keys of backups and of the tunnel are derived from it. */
export const encryptionSecretOf = ({ secrets }: MachineSecrets): string =>
  secrets.secretboxEncryptionSecret || (secrets.aescbcEncryptionSecret ?? "");
