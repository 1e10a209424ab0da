import assert from "node:assert/strict";
import { createPrivateKey, X509Certificate } from "node:crypto";
import { test } from "node:test";
import { parse } from "yaml";
import { parseTable } from "../../src/clients/talosctl.ts";
import { issueClient } from "../../src/talos/certificates.ts";
import { currentTerm } from "../../src/talos/credentials.ts";
import { ToolError } from "../../src/util/errors.ts";
import { secrets } from "../support/render.js";

const DAY = 86_400_000;
const pem = (base64) => Buffer.from(base64, "base64").toString();

for (const name of ["os", "k8s"]) {
  const { crt, key } = parse(secrets).certs[name];
  const authority = { cert: crt, key };
  const issuedAfter = (days) => issueClient(authority, "admins", currentTerm(authority, Date.now() + days * DAY));

  test(`OpenSSL verifies a client certificate of the ${name} authority`, () => {
    const client = issuedAfter(0);
    const [certificate, issuer] = [client.cert, crt].map((text) => new X509Certificate(pem(text)));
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

test("a tool's error leaves out the config that Talos quotes", () => {
  assert.equal(
    new ToolError("cannot be applied in immediate mode\ndiff:\n+ key: abc").message,
    "cannot be applied in immediate mode",
  );
  assert.doesNotMatch(new ToolError(`bad ${"QUJD".repeat(40)} and \`hunter2...\``).message, /QUJD|hunter/);
});

test("an etcd member that has not started has empty cells", () => {
  const [row] = parseTable(
    "ID   HOSTNAME   PEER URLS               CLIENT URLS   LEARNER\n0a              https://10.0.0.2:2380                 true\n",
  );
  assert.deepEqual(row, {
    ID: "0a",
    HOSTNAME: "",
    "PEER URLS": "https://10.0.0.2:2380",
    "CLIENT URLS": "",
    LEARNER: "true",
  });
});
