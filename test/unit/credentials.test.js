import assert from "node:assert/strict";
import { createPrivateKey, generateKeyPairSync, X509Certificate } from "node:crypto";
import { test } from "node:test";
import { parse } from "yaml";
import { AsnConvert } from "@peculiar/asn1-schema";
import { Certificate, SubjectPublicKeyInfo } from "@peculiar/asn1-x509";
import { issueClient } from "../../src/talos/certificates.ts";
import { currentTerm } from "../../src/talos/credentials.ts";
import { secrets } from "../support/render.js";

const DAY = 86_400_000;
const pem = (base64) => Buffer.from(base64, "base64").toString();

/** The same CA with an RSA key, as kubeadm makes them. Its own signature becomes wrong, which no client checks. */
function withRsaKey({ cert }) {
  const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const parsed = AsnConvert.parse(new X509Certificate(pem(cert)).raw, Certificate);
  const spki = publicKey.export({ type: "spki", format: "der" });
  parsed.tbsCertificate.subjectPublicKeyInfo = AsnConvert.parse(spki, SubjectPublicKeyInfo);
  const certificate = new X509Certificate(Buffer.from(AsnConvert.serialize(parsed)));
  return { cert: btoa(certificate.toString()), key: btoa(privateKey.export({ type: "pkcs1", format: "pem" })) };
}

const { certs } = parse(secrets);
const [os, k8s] = [certs.os, certs.k8s].map(({ crt, key }) => ({ cert: crt, key }));

for (const [name, authority] of Object.entries({ os, k8s, RSA: withRsaKey(k8s) })) {
  const issuedAfter = (days) => issueClient(authority, "admins", currentTerm(authority, Date.now() + days * DAY));

  test(`OpenSSL verifies a client certificate of the ${name} authority`, () => {
    const client = issuedAfter(0);
    const [certificate, issuer] = [client.cert, authority.cert].map((text) => new X509Certificate(pem(text)));
    assert.ok(certificate.checkIssued(issuer) && certificate.verify(issuer.publicKey));
    assert.ok(certificate.checkPrivateKey(createPrivateKey(pem(client.key))));
  });

  test(`it stays the same for 180 days, and always has as long left (${name})`, () => {
    assert.deepEqual(issuedAfter(179), issuedAfter(0));
    assert.notEqual(issuedAfter(181).key, issuedAfter(0).key);
    for (const days of [0, 179, 181, 400, 3000]) {
      assert.ok(Date.parse(new X509Certificate(pem(issuedAfter(days).cert)).validTo) > Date.now() + (days + 180) * DAY);
    }
  });
}

test("an authority with another type of key is refused by name", () => {
  const { cert } = k8s;
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-384" });
  const authority = { cert, key: Buffer.from(privateKey.export({ type: "sec1", format: "pem" })).toString("base64") };
  assert.throws(() => issueClient(authority, "admins", currentTerm(authority, Date.now())), /key of type secp384r1/);
});
