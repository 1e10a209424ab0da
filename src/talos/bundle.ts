/** Reads the cluster's secrets from the text that `talosctl gen secrets` writes. No message holds any of its values. */
import { X509Certificate } from "node:crypto";
import { attempt } from "es-toolkit/util";
import { parseAllDocuments } from "yaml";
import type { KeyPair } from "../model/access.ts";
import type { ValidationIssue } from "../model/issues.ts";
import { isData, valueAt } from "../util/data.ts";
import { privateKeyOf } from "./certificates.ts";
import type { MachineSecrets } from "./secrets.ts";

const FROM_CONTROL_PLANE =
  "Take the secrets from a control plane: `talosctl gen secrets --from-controlplane-config FILE`.";

const TOKEN = /^[a-z0-9]{6}\.[a-z0-9]{16}$/;
const KEY_TYPES = ["ed25519", "rsa", "prime256v1"];

const isPrivateKey = (base64: string): boolean => attempt(() => privateKeyOf(base64))[1] !== null;

/** Each of these completes the sentence "Its certs.os ...". */
function problemOf({ cert, key }: KeyPair): string | undefined {
  const [, certificate] = attempt(() => new X509Certificate(Buffer.from(cert, "base64")));
  if (!certificate?.ca) return "has no CA certificate in base64-encoded PEM";
  if (!isPrivateKey(key)) return "has no private key in base64-encoded PEM";
  const privateKey = privateKeyOf(key);
  if (!certificate.checkPrivateKey(privateKey)) return "has a key that does not belong to its certificate";
  const type = privateKey.asymmetricKeyDetails?.namedCurve ?? privateKey.asymmetricKeyType ?? "";
  return KEY_TYPES.includes(type) ? undefined : `has a key of type ${type}, not Ed25519, ECDSA P-256 or RSA`;
}

function documentIssue(document: unknown): string | undefined {
  if (!isData(document))
    return "is not the YAML that `talosctl gen secrets` writes. Set it to that file's content, not its path.";
  if ("sops" in document) return "is still encrypted with SOPS. Set it to the output of `sops --decrypt`.";
  if ("machine" in document) return `is a machine config. ${FROM_CONTROL_PLANE}`;
  return "contexts" in document ? `is a talosconfig, which has no CA key. ${FROM_CONTROL_PLANE}` : undefined;
}

/** It gives either the secrets or one issue. */
export function readBundle(text: string): { secrets?: MachineSecrets; issues: ValidationIssue[] } {
  const refuse = (message: string) => ({ issues: [{ path: "talosSecrets", message }] });
  // A machine config has further documents, and is told from a bundle by its first.
  const [, document] = attempt((): unknown =>
    parseAllDocuments(text.replace(/\r\n?/g, "\n"), { schema: "failsafe" })[0]?.toJS(),
  );
  const issue = documentIssue(document);
  if (issue) return refuse(issue);

  const [missing, malformed]: [string[], string[]] = [[], []];
  function read(path: string, isValid: (value: string) => boolean = () => true, isOptional = false): string {
    const found = valueAt(document, path.split("."));
    const value = typeof found === "string" && found !== "null" ? found.trim() : "";
    if (value === "" && !isOptional) missing.push(path);
    if (value !== "" && !isValid(value)) malformed.push(`Its ${path} is not in the form that talosctl writes.`);
    return value;
  }
  function authority(path: string): KeyPair {
    const pair = { cert: read(`${path}.crt`), key: read(`${path}.key`) };
    const problem = pair.cert && pair.key && problemOf(pair);
    if (problem) malformed.push(`Its ${path} ${problem}.`);
    return pair;
  }
  const isToken = (value: string): boolean => TOKEN.test(value);
  const is32Bytes = (value: string): boolean => Buffer.from(value, "base64").length === 32;
  // A cluster from before Talos 1.3 encrypts its Secrets with AES-CBC, and may have no other key.
  const aescbcEncryptionSecret = read("secrets.aescbcencryptionsecret", is32Bytes, true);
  const secrets: MachineSecrets = {
    cluster: { id: read("cluster.id"), secret: read("cluster.secret", is32Bytes) },
    secrets: {
      bootstrapToken: read("secrets.bootstraptoken", isToken),
      secretboxEncryptionSecret: read("secrets.secretboxencryptionsecret", is32Bytes, aescbcEncryptionSecret !== ""),
      ...(aescbcEncryptionSecret && { aescbcEncryptionSecret }),
    },
    trustdinfo: { token: read("trustdinfo.token") },
    certs: {
      etcd: authority("certs.etcd"),
      k8s: authority("certs.k8s"),
      k8sAggregator: authority("certs.k8saggregator"),
      k8sServiceaccount: { key: read("certs.k8sserviceaccount.key", isPrivateKey) },
      os: authority("certs.os"),
    },
  };
  if (missing.length > 0)
    return refuse(`lacks ${missing.join(", ")}. A worker's config has no CA key. ${FROM_CONTROL_PLANE}`);
  return malformed.length > 0
    ? refuse(`is damaged. ${malformed.join(" ")} ${FROM_CONTROL_PLANE}`)
    : { secrets, issues: [] };
}
