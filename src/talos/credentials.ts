/** Credentials for the Talos and Kubernetes APIs. */
import { parseDocument, stringify } from "yaml";
import type { KeyPair } from "../model/access.ts";
import { issueClient, issuedAt, type Validity } from "./certificates.ts";

/** A client's credentials, as the Talos provider takes them. */
export interface ClientConfiguration {
  caCertificate: string;
  clientCertificate: string;
  clientKey: string;
}

const DAY = 86_400_000;
const RENEWAL = 180 * DAY;

/** For exported credentials: renewed every 180 days of the cluster's life, and valid for a year from then. */
export function currentTerm(authority: KeyPair, now: number): Validity {
  const created = issuedAt(authority).getTime();
  const start = created + Math.max(0, Math.floor((now - created) / RENEWAL)) * RENEWAL;
  return { notBefore: new Date(start - DAY), notAfter: new Date(start + 365 * DAY) };
}

/** For one run. It starts a day early to allow for slow clocks, and lasts as long as the longest rollout. */
export const oneRun = (now: number): Validity => ({
  notBefore: new Date(now - DAY),
  notAfter: new Date(now + 7 * DAY),
});

/** Whom a certificate is for. Without one, it is for the administrator. */
export interface Holder {
  user: string;
  group: string;
}

export function talosClient(authority: KeyPair, validity: Validity, holder?: Holder): ClientConfiguration {
  const { cert, key } = issueClient(authority, holder?.group ?? "os:admin", validity, holder?.user);
  return { caCertificate: authority.cert, clientCertificate: cert, clientKey: key };
}

export function talosconfig(name: string, client: ClientConfiguration, endpoints: string[], nodes: string[]): string {
  const context = { endpoints, nodes, ca: client.caCertificate, crt: client.clientCertificate, key: client.clientKey };
  return stringify({ context: name, contexts: { [name]: context } }, { lineWidth: 0, version: "1.1" });
}

export function kubeconfig(
  name: string,
  authority: KeyPair,
  validity: Validity,
  server: string,
  holder?: Holder,
): string {
  const { cert, key } = issueClient(authority, holder?.group ?? "system:masters", validity, holder?.user);
  const login = { "client-certificate-data": cert, "client-key-data": key };
  return kubeconfigText({ name, server, ca: authority.cert, namespace: "default" }, holder?.user ?? "admin", login);
}

/** A kubeconfig with one cluster, one user and one context. */
export function kubeconfigText(
  { name, server, ca, namespace }: { name: string; server: string; ca: string; namespace?: string },
  userName: string,
  login: object,
): string {
  const user = `${userName}@${name}`;
  const config = {
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name, cluster: { server, "certificate-authority-data": ca } }],
    users: [{ name: user, user: login }],
    contexts: [{ name: user, context: { cluster: name, namespace, user } }],
    "current-context": user,
  };
  return stringify(config, { lineWidth: 0, version: "1.1" });
}

/** The API's URL in any kubeconfig, or an empty string if it has none. */
export function serverOf(text: string): string {
  type Named<T> = ({ name: string } & T)[];
  const file = parseDocument(text).toJS() as {
    "current-context"?: string;
    contexts?: Named<{ context?: { cluster: string } }>;
    clusters?: Named<{ cluster?: { server: string } }>;
  } | null;
  const current = file?.contexts?.find(({ name }) => name === file["current-context"])?.context?.cluster;
  return (file?.clusters?.find(({ name }) => name === current) ?? file?.clusters?.[0])?.cluster?.server ?? "";
}
