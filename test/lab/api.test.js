/** What only a real API server can show: a login with OIDC, and kubectl's part of `charts` and `manifests`. */
import assert from "node:assert/strict";
import { generateKeyPairSync, sign } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { join } from "node:path";
import { before, describe, it } from "node:test";
import { runAction } from "../../src/run/actions.ts";
import { oidcBindings, oidcKubeconfig } from "../../src/talos/oidc.ts";
import { render } from "../support/render.js";
import { planned } from "../support/settings.js";
import { proxmoxStack } from "../support/stacks.js";
import { apply, get, kubectl, startControlPlane } from "./support/control-plane.js";
import { API_ADDRESSES, startNetwork } from "./support/network.js";
import { issue } from "./support/pki.js";
import { eventually, ROOT, run, scratch } from "./support/processes.js";

const ISSUER = "https://127.0.0.1:8443";
const oidc = { issuerUrl: ISSUER, clientId: "kubernetes", adminGroups: ["platform"], viewerGroups: ["developers"] };
const stack = proxmoxStack({ oidc });
const { privateKey, publicKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });

async function startIssuer() {
  await issue("issuer", "/CN=issuer", ["127.0.0.1"]);
  const answers = {
    "/.well-known/openid-configuration": { issuer: ISSUER, jwks_uri: `${ISSUER}/keys` },
    "/keys": { keys: [publicKey.export({ format: "jwk" })] },
  };
  const tls = { key: readFileSync(scratch("issuer.key")), cert: readFileSync(scratch("issuer.crt")) };
  https
    .createServer(tls, ({ url }, response) => response.end(JSON.stringify(answers[url])))
    .listen(8443)
    .unref();
}

/** Uses the stack's kubeconfig. A script that prints the token stands in for kubelogin. */
function asUser(claims, ...args) {
  const encode = (part) => Buffer.from(JSON.stringify(part)).toString("base64url");
  const payload = {
    iss: ISSUER,
    aud: "kubernetes",
    exp: Math.round(Date.now() / 1000) + 600,
    email: "a@example.com",
    ...claims,
  };
  const body = `${encode({ alg: "RS256" })}.${encode(payload)}`;
  const token = `${body}.${sign("sha256", Buffer.from(body), privateKey).toString("base64url")}`;
  const credential = { apiVersion: "client.authentication.k8s.io/v1", kind: "ExecCredential", status: { token } };
  writeFileSync(scratch("kubectl-oidc_login"), `#!/bin/sh\necho '${JSON.stringify(credential)}'\n`, { mode: 0o755 });
  const ca = readFileSync(scratch("ca.crt"), "base64");
  writeFileSync(
    scratch("oidc"),
    oidcKubeconfig("lab", `https://${API_ADDRESSES[2]}:6443`, ca, planned(stack).talos.oidc),
  );
  const flags = [`--kubeconfig=${scratch("oidc")}`, `--cache-dir=${scratch("kubectl")}`];
  return run("env", [`PATH=${scratch("")}:${process.env.PATH}`, "kubectl", ...flags, ...args]);
}

const act = (action, input) =>
  runAction(
    action,
    JSON.stringify({ access: { kubeconfig: readFileSync(scratch("admin.kubeconfig"), "utf8") }, ...input }),
  );

describe("a real API server", () => {
  before(async () => {
    await startNetwork();
    const flags = (await render(stack, "cp-1")).get("cluster.apiServer.extraArgs");
    await startControlPlane([], { ...flags, "oidc-ca-file": scratch("ca.crt") });
    await startIssuer();
    for (const binding of oidcBindings(planned(stack).talos.oidc)) await apply(binding);
  });

  it("gives the issuer's groups their roles, and no others", async () => {
    await eventually(() => asUser({ groups: ["platform"] }, "get", "secrets"));
    await eventually(() => asUser({ groups: ["developers"] }, "get", "pods"));
    await assert.rejects(asUser({ groups: ["developers"] }, "get", "secrets"), /User "oidc:a@example.com" cannot list/);
    await assert.rejects(asUser({ groups: ["system:masters"] }, "get", "pods"), /Forbidden/);
    await assert.rejects(asUser({ groups: ["platform"], aud: "other" }, "get", "pods"), /logged in/);
  });

  it("takes a manifest from a URL", async () => {
    const manifest = readFileSync(join(ROOT, "test/fixtures/manifest.yaml"));
    http
      .createServer((_, response) => response.end(manifest))
      .listen(8080, "127.0.0.1")
      .unref();
    await act("apply-urls", { urls: ["http://127.0.0.1:8080/a.yaml"] });
    assert.equal((await get("configmap/settings", "--namespace=shop")).immutable, true);
  });

  it("shows the guard what Helm would delete, and what it would keep", async () => {
    const annotations = { "meta.helm.sh/release-name": "db", "meta.helm.sh/release-namespace": "shop" };
    const metadata = { name: "data", labels: { "app.kubernetes.io/managed-by": "Helm" }, annotations };
    await apply({ apiVersion: "v1", kind: "Namespace", metadata });
    await assert.rejects(act("guard-release", { name: "db", namespace: "shop" }), /would delete namespaces\/data/);
    await act("guard-release", { name: "db", namespace: "other" });
    await kubectl("annotate", "namespace/data", "helm.sh/resource-policy=keep");
    await act("guard-release", { name: "db", namespace: "shop" });
  });
});
