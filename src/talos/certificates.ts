/**
 * Issues client certificates from the cluster's authorities. The result depends on the arguments alone, key and
 * signature included, so a program can issue the same one on every run without a diff and without asking a node.
 */
import { createPrivateKey, createPublicKey, hkdfSync, type KeyObject, sign, X509Certificate } from "node:crypto";
import { p256 } from "@noble/curves/nist.js";
import { AsnConvert, OctetString } from "@peculiar/asn1-schema";
import * as x509 from "@peculiar/asn1-x509";
import type { KeyPair } from "../model/access.ts";
import { UserError } from "../util/errors.ts";

export interface Validity {
  notBefore: Date;
  notAfter: Date;
}

const OID = {
  commonName: "2.5.4.3",
  organization: "2.5.4.10",
  ed25519: "1.3.101.112",
  ecdsaSha256: "1.2.840.10045.4.3.2",
  rsaSha256: "1.2.840.113549.1.1.11",
};

// A run makes few keys, so a small table of precomputed points is faster than the default one.
p256.Point.BASE.precompute(4);

const decode = (base64: string): string => Buffer.from(base64, "base64").toString();
const encode = (pem: string | Buffer): string => Buffer.from(pem).toString("base64");
const base64url = (bytes: Uint8Array): string => Buffer.from(bytes).toString("base64url");
const arrayBuffer = (bytes: Uint8Array): ArrayBuffer => new Uint8Array(bytes).buffer;

/** Talos puts its own PEM label on an ordinary PKCS #8 key. */
export const privateKeyOf = (base64: string): KeyObject =>
  createPrivateKey(decode(base64).replaceAll("ED25519 PRIVATE KEY", "PRIVATE KEY"));

export const issuedAt = (pair: KeyPair): Date => new Date(new X509Certificate(decode(pair.cert)).validFrom);

export const expiryOf = (cert: string): Date => new Date(new X509Certificate(decode(cert)).validTo);

/** A P-256 key, which every Talos and Kubernetes client can use. */
function keyFrom(seed: Uint8Array): KeyObject {
  const secret = p256.utils.randomSecretKey(seed);
  const point = p256.getPublicKey(secret, false);
  const [x, y] = [point.slice(1, 33), point.slice(33)].map(base64url);
  return createPrivateKey({ key: { kty: "EC", crv: "P-256", d: base64url(secret), x, y }, format: "jwk" });
}

/** Every signature is deterministic: Ed25519 and RSA with PKCS #1 v1.5 by design, and ECDSA by RFC 6979. */
function signerFor(authority: KeyPair): Partial<x509.AlgorithmIdentifier> & { sign: (data: Uint8Array) => Uint8Array } {
  const key = privateKeyOf(authority.key);
  const type = key.asymmetricKeyDetails?.namedCurve ?? key.asymmetricKeyType;
  if (type === "ed25519") return { algorithm: OID.ed25519, sign: (data) => sign(null, data, key) };
  if (type === "rsa") return { algorithm: OID.rsaSha256, parameters: null, sign: (data) => sign("sha256", data, key) };
  if (type !== "prime256v1")
    throw new UserError(`The cluster's CA has a key of type ${type}. Only Ed25519, ECDSA P-256 and RSA are supported.`);
  // Node's own ECDSA signatures are random.
  const secret = Buffer.from(key.export({ format: "jwk" }).d ?? "", "base64url");
  return { algorithm: OID.ecdsaSha256, sign: (data) => p256.sign(data, secret, { format: "der" }) };
}

function attribute(type: string, text: string): x509.RelativeDistinguishedName {
  const value = new x509.AttributeValue({ utf8String: text });
  return new x509.RelativeDistinguishedName([new x509.AttributeTypeAndValue({ type, value })]);
}

function extension(extnID: string, value: object): x509.Extension {
  return new x509.Extension({ extnID, critical: true, extnValue: new OctetString(AsnConvert.serialize(value)) });
}

/** `group` is the certificate's organization, which both APIs read as the client's role. */
export function issueClient(authority: KeyPair, group: string, validity: Validity, user?: string): KeyPair {
  const purpose = `${group} ${validity.notBefore.toISOString()} ${validity.notAfter.toISOString()}${user ?? ""}`;
  const random = new Uint8Array(hkdfSync("sha256", authority.key, "talos-anywhere", purpose, 63));
  const key = keyFrom(random.slice(0, 48));
  const { sign, ...algorithm } = signerFor(authority);
  const signatureAlgorithm = new x509.AlgorithmIdentifier(algorithm);
  const issuer = AsnConvert.parse(new X509Certificate(decode(authority.cert)).raw, x509.Certificate);
  const publicKey = createPublicKey(key).export({ type: "spki", format: "der" });
  const tbsCertificate = new x509.TBSCertificate({
    version: x509.Version.v3,
    // The leading byte keeps the number positive and its encoding minimal.
    serialNumber: arrayBuffer(Uint8Array.of(1, ...random.slice(48))),
    signature: signatureAlgorithm,
    issuer: issuer.tbsCertificate.subject,
    validity: new x509.Validity(validity),
    subject: new x509.Name([attribute(OID.organization, group), attribute(OID.commonName, user ?? "admin")]),
    subjectPublicKeyInfo: AsnConvert.parse(publicKey, x509.SubjectPublicKeyInfo),
    extensions: new x509.Extensions([
      extension(x509.id_ce_keyUsage, new x509.KeyUsage(x509.KeyUsageFlags.digitalSignature)),
      extension(x509.id_ce_extKeyUsage, new x509.ExtendedKeyUsage([x509.id_kp_clientAuth])),
    ]),
  });
  const signatureValue = arrayBuffer(sign(new Uint8Array(AsnConvert.serialize(tbsCertificate))));
  const der = AsnConvert.serialize(new x509.Certificate({ tbsCertificate, signatureAlgorithm, signatureValue }));
  return {
    cert: encode(new X509Certificate(Buffer.from(der)).toString()),
    key: encode(key.export({ type: "sec1", format: "pem" })),
  };
}
