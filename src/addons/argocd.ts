import type { z } from "zod";
import { reporter, type ValidationIssue } from "../model/issues.ts";
import { strictObject } from "../settings/check.ts";
import type { CiliumSettings } from "../settings/types.generated.ts";
import { dnsName, input, name, stringMatching, text } from "../settings/values.ts";
import type { Data } from "../util/data.ts";
import { chartSettings } from "./chart.ts";
import { GATEWAY_NAMESPACE, type Manifest } from "./cilium/objects.ts";

export const NAMESPACE = "argocd";

export const argoCdSchema = strictObject({
  ...chartSettings("10.1.1", "https://argoproj.github.io/argo-helm"),
  /** The URL of the Git repository that the root Application syncs. Use an HTTPS or an SSH URL. */
  repoUrl: input(
    stringMatching(
      /^(https?:\/\/|ssh:\/\/|[\w.-]+@[\w.-]+:)\S+$/,
      "a Git URL such as https://host/repo.git or git@host:repo.git",
    ),
  ),
  /** The folder in the repository to sync. It holds manifests, a kustomization or a Helm chart. */
  path: stringMatching(/^[^/\s][^\n]*$/, "a folder from the repository's root, such as apps").default("."),
  /** The branch, tag or commit to sync. */
  revision: text.default("HEAD"),
  /**
   * The private key, such as a deploy key, with which Argo CD reads the repository. Required if `repoUrl` is an SSH
   * URL.
   */
  sshPrivateKey: input(text).optional(),
  /**
   * The Git server's SSH host keys, as `ssh-keyscan` prints them. Argo CD already knows the keys of the large public
   * hosts, such as GitHub.
   */
  knownHosts: input(text).optional(),
  /** The access token with which Argo CD reads the repository, if `repoUrl` is an HTTPS URL. */
  token: input(text).optional(),
  /** The user name that goes with `token`. */
  username: text.default("git"),
  /**
   * Serves Argo CD's web interface through a gateway. It uses HTTPS if the gateway has a `tlsSecret`, and plain HTTP
   * otherwise.
   */
  route: strictObject({
    /** The name of a gateway in `cilium.gateways`. */
    gateway: name,
    /** The DNS name of the web interface. */
    hostname: dnsName,
  }).optional(),
});

export type ArgoCdSettings = z.output<typeof argoCdSchema>;

/** How the repository is reached. Undefined for an Output, which the checks skip. */
const transportOf = ({ repoUrl }: ArgoCdSettings): "http" | "ssh" | undefined =>
  typeof repoUrl !== "string" ? undefined : /^https?:/.test(repoUrl) ? "http" : "ssh";

const urlMatches = ({ repoUrl }: ArgoCdSettings, pattern: RegExp): boolean =>
  typeof repoUrl === "string" && pattern.test(repoUrl);

const serves = (pattern: string | undefined, hostname: string): boolean =>
  !pattern || (pattern.startsWith("*.") ? hostname.endsWith(pattern.slice(1)) : hostname === pattern);

export function argoCdIssues(argocd: ArgoCdSettings, gateways: CiliumSettings["gateways"]): ValidationIssue[] {
  const { route, sshPrivateKey, token } = argocd;
  const issues: ValidationIssue[] = [];
  const report = reporter(issues, "argocd");
  const transport = transportOf(argocd);
  if (urlMatches(argocd, /^https?:\/\/[^/]*:[^/]*@/))
    report(
      "repoUrl",
      "holds a password, which the root Application would show to everyone who can read it. Remove the password from the URL, and set argocd.token.",
    );
  if (transport === "http" && sshPrivateKey)
    report("sshPrivateKey", "is set, but repoUrl is an HTTPS URL. Use token, or an SSH URL.");
  if (transport === "ssh" && token)
    report("token", "is set, but repoUrl is an SSH URL. Use sshPrivateKey, or an HTTPS URL.");
  if (transport === "ssh" && !sshPrivateKey && !token)
    report(
      "sshPrivateKey",
      "is missing, and SSH needs a key even for a public repository. Set it, or use an HTTPS URL.",
    );
  if (!route) return issues;

  const gateway = gateways[route.gateway];
  if (!gateway) report("route.gateway", `is ${route.gateway}, which is not in cilium.gateways. Add it there.`);
  if (!serves(gateway?.hostname, route.hostname))
    report(
      "route.hostname",
      `is ${route.hostname}, but that gateway serves only ${gateway?.hostname}. Use a name that matches the gateway's hostname.`,
    );
  if (gateway?.namespaces && !gateway.namespaces.includes(NAMESPACE))
    report(
      "route.gateway",
      `is ${route.gateway}, which takes no routes from ${NAMESPACE}. Add ${NAMESPACE} to cilium.gateways.${route.gateway}.namespaces.`,
    );
  return issues;
}

export function argoCdWarnings(argocd: ArgoCdSettings, hasCni: boolean): string[] {
  const isKnown = urlMatches(argocd, /@(ssh\.)?(github\.com|gitlab\.com|bitbucket\.org|dev\.azure\.com)[:/]/);
  return [
    transportOf(argocd) === "ssh" &&
      !isKnown &&
      !argocd.knownHosts &&
      "Argo CD will refuse the Git host until argocd.knownHosts has the host's keys. Set it to the output of `ssh-keyscan HOST`.",
    !hasCni &&
      "Argo CD's chart waits for a job, which needs a CNI. Unless a patch or your program installs one, add argocd in a later `up`.",
  ].filter((warning) => warning !== false);
}

export function argoCdValues({ route }: ArgoCdSettings, knownHosts: string | undefined): Data {
  return {
    fullnameOverride: "argocd",
    ...(route && { global: { domain: route.hostname } }),
    configs: {
      // With tracking by label, Argo CD would mistake a Helm release for an Application of the same name, and prune it.
      cm: { "application.resourceTrackingMethod": "annotation" },
      // The gateway terminates TLS, and a server that redirected to HTTPS behind it would loop.
      params: { "server.insecure": route !== undefined },
      ...(knownHosts && { ssh: { extraHosts: knownHosts } }),
    },
  };
}

function manifest(apiVersion: string, kind: string, name: string, spec: object): Manifest {
  return { apiVersion, kind, metadata: { name, namespace: NAMESPACE }, spec };
}

/** The Application has no finalizer, so removing Argo CD from the stack leaves the user's applications running. */
export function rootApplication({ repoUrl, path, revision }: ArgoCdSettings): Manifest {
  const spec = {
    project: "default",
    source: { repoURL: repoUrl, path, targetRevision: revision },
    destination: { server: "https://kubernetes.default.svc", namespace: NAMESPACE },
    syncPolicy: { automated: { prune: true, selfHeal: true } },
  };
  return manifest("argoproj.io/v1alpha1", "Application", "root", spec);
}

export function serverRoute({ gateway, hostname }: NonNullable<ArgoCdSettings["route"]>, hasTls: boolean): Manifest {
  const spec = {
    parentRefs: [{ name: gateway, namespace: GATEWAY_NAMESPACE, sectionName: hasTls ? "https" : "http" }],
    hostnames: [hostname],
    rules: [{ backendRefs: [{ name: "argocd-server", port: 80 }] }],
  };
  return manifest("gateway.networking.k8s.io/v1", "HTTPRoute", "argocd", spec);
}
