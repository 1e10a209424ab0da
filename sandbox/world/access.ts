/** Who gets through to the Talos and Kubernetes APIs: routes, server names and client certificates. */
import { createPrivateKey, X509Certificate } from "node:crypto";
import { parse } from "yaml";
import { at, Hang, listAt, refuse, remembered } from "../data.ts";
import type { Cluster } from "./cluster.ts";
import { ADMIN_TOKEN } from "./existing-cluster.ts";
import type { Machine } from "./machine.ts";
import type { World } from "./world.ts";

export interface Client {
  ca: string;
  crt: string;
  key: string;
}

const pem = (base64: string): string => Buffer.from(base64, "base64").toString();

const verified = new Map<string, X509Certificate | undefined>();

function verify(client: Client): X509Certificate | undefined {
  const certificate = new X509Certificate(pem(client.crt));
  const key = createPrivateKey(pem(client.key).replaceAll("ED25519 ", ""));
  const genuine = certificate.verify(new X509Certificate(pem(client.ca)).publicKey) && certificate.checkPrivateKey(key);
  return genuine ? certificate : undefined;
}

function isAdmin(world: World, client: Client, group: string): boolean {
  const certificate = remembered(verified, JSON.stringify(client), () => verify(client));
  if (!certificate?.subject.split("\n").includes(`O=${group}`)) return false;
  return Date.parse(certificate.validFrom) <= world.now && world.now <= Date.parse(certificate.validTo);
}

const clientFiles = new Map<string, unknown>();

/** A talosconfig or kubeconfig. One run sends the same text with each of its calls. */
export const readClientFile = (text: string): unknown => remembered(clientFiles, text, (): unknown => parse(text));

const unavailable = (why: string): never =>
  refuse(`rpc error: code = Unavailable desc = connection error: desc = "${why}"`);

const isInCloud = ({ platform }: Machine): boolean => ["hetzner", "aws"].includes(platform);

/** Without a client, as `--insecure` does it. */
export function reachTalos(world: World, endpoint: string, node: string, client?: Client, fromNode = false): Machine {
  const machine = world.machineAt(endpoint);
  const port = machine?.port() ?? "unreachable";
  // On a LAN a missing machine shows at once. A cloud, like any firewall, drops the packets.
  const isDropped =
    machine && (!(fromNode || machine.admits(endpoint, 50000)) || (port === "unreachable" && isInCloud(machine)));
  if (isDropped) throw new Hang(`dial tcp ${endpoint}:50000: i/o timeout`);
  if (!machine || port !== "open") {
    const why = port === "refused" ? "connection refused" : "no route to host";
    return unavailable(`transport: Error while dialing: dial tcp ${endpoint}:50000: connect: ${why}`);
  }
  const { config } = machine;
  if (!client)
    return config ? unavailable("error reading server preface: remote error: tls: certificate required") : machine;
  const handshake = "transport: authentication handshake failed: tls: failed to verify certificate: x509:";
  if (config?.get("machine.ca.crt") !== client.ca)
    return unavailable(`${handshake} certificate signed by unknown authority`);
  const names = [...machine.addresses, machine.publicAddressAtBoot, ...listAt<string>(config.main, "machine.certSANs")];
  if (!names.includes(endpoint))
    unavailable(`${handshake} certificate is valid for ${names.join(", ")}, not ${endpoint}`);
  if (!isAdmin(world, client, "os:admin"))
    unavailable("error reading server preface: remote error: tls: expired certificate");
  if (machine.addresses.includes(node)) return machine;
  if (!config.isControlPlane) refuse("rpc error: code = PermissionDenied desc = no request forwarding");
  return reachTalos(world, node, node, client, true);
}

const NOT_READY =
  'Error from server (InternalError): an error on the server ("[+]ping ok\\n[+]log ok\\n[+]etcd ok\\n' +
  '[-]informer-sync failed: reason withheld\\n[+]shutdown ok\\nreadyz check failed") has prevented the request from succeeding';

/** A load balancer passes only to API servers that are ready. A VIP is wherever its holder is, ready or not. */
function machineBehind(world: World, { hostname, host }: URL): Machine | undefined {
  const cannotConnect = (why: string): never => refuse(`Unable to connect to the server: dial tcp${why}`);
  const behindFront = world.fronts.get(hostname)?.();
  if (behindFront) return behindFront.find((machine) => machine.cluster?.servesApi(machine));
  if (/[a-z]/.test(hostname)) cannotConnect(`: lookup ${hostname}: no such host`);
  const holder = [...world.clusters.values()].map(({ vips }) => vips.holderOf(hostname)).find(Boolean);
  const machine = holder ?? world.machineAt(hostname);
  if (machine && !holder && !machine.admits(hostname, 6443)) cannotConnect(` ${host}: i/o timeout`);
  if (!machine || machine.port() === "unreachable") cannotConnect(` ${host}: connect: no route to host`);
  return machine;
}

/** The control plane that a URL leads to. `serverName` is the name that its certificate must have. */
export function routeToApi(world: World, url: string, serverName?: string): { machine: Machine; cluster: Cluster } {
  const { host, hostname } = new URL(url);
  const machine = machineBehind(world, new URL(url));
  const cluster = machine?.cluster;
  if (!machine?.running || !cluster || machine.staticPods.apiServer === "refused")
    return refuse(`The connection to the server ${host} was refused - did you specify the right host or port?`);
  if (machine.staticPods.apiServer === "no-tls")
    refuse("Unable to connect to the server: net/http: TLS handshake timeout");
  if (!cluster.hasWorkingEtcd(machine)) refuse("Error from server: etcdserver: request timed out");
  if (!cluster.servesApi(machine)) refuse(NOT_READY);
  const names = [
    "kubernetes",
    ...machine.addresses,
    new URL(machine.config?.get("cluster.controlPlane.endpoint") ?? "").hostname,
    ...listAt<string>(machine.config?.main, "cluster.apiServer.certSANs"),
  ];
  if (!names.includes(serverName ?? hostname))
    refuse(
      `Unable to connect to the server: tls: failed to verify certificate: x509: certificate is not valid for ${hostname}`,
    );
  return { machine, cluster };
}

export function reachKubernetes(world: World, kubeconfig: string, server?: string, serverName?: string): Cluster {
  const file = readClientFile(kubeconfig);
  const { cluster } = routeToApi(world, server ?? at(file, "clusters.0.cluster.server") ?? "", serverName);
  const client = {
    ca: at(file, "clusters.0.cluster.certificate-authority-data") ?? "",
    crt: at(file, "users.0.user.client-certificate-data") ?? "",
    key: at(file, "users.0.user.client-key-data") ?? "",
  };
  if (client.ca !== cluster.ca)
    refuse(
      "Unable to connect to the server: tls: failed to verify certificate: x509: certificate signed by unknown authority",
    );
  if (at(file, "users.0.user.token") !== ADMIN_TOKEN && !isAdmin(world, client, "system:masters"))
    refuse("error: You must be logged in to the server (Unauthorized)");
  return cluster;
}
