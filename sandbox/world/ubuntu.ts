/** An Ubuntu machine, as the scripts leave it. They are not run here: the lab does that. */
import { at, type Data, refuse } from "../data.ts";
import type { Cluster, Taint } from "./cluster.ts";
import type { Machine } from "./machine.ts";
import { canReach } from "./reach.ts";
import type { World } from "./world.ts";

export interface Ubuntu {
  name: string;
  /** The boot in which the GPU's driver was installed, which loads only at the next. */
  driverFrom?: string;
  /** The values of the script that has set up WireGuard. */
  tunnel?: Record<string, string>;
  kubelet?: { values: Record<string, string>; cluster?: Cluster; hasRegistered?: boolean };
}

/** The shell assignments before the script. */
function valuesOf(stdin: string): Record<string, string> {
  const assignments = [...stdin.matchAll(/(\w+)=((?:'[^']*'|\\'|[^\s'])*)\n/gy)];
  return Object.fromEntries(
    assignments.map(([, name = "", word = ""]) => [name, word.replace(/'([^']*)'|\\(')/g, "$1$2")]),
  );
}

export const needsReboot = (machine: Machine): boolean => machine.ubuntu?.driverFrom === machine.bootId;

export function runScript(world: World, machine: Machine, action: string, stdin: string): string {
  const values = valuesOf(stdin);
  const name = values.NODE_NAME ?? refuse("NODE_NAME: unbound variable");
  if (action === "leave") {
    if (machine.ubuntu?.name === name) machine.ubuntu = undefined;
    return "";
  }
  if (action === "tunnel" && !values.WIREGUARD) {
    delete machine.ubuntu?.tunnel;
    return "";
  }
  if (action === "setup") machine.ubuntu ??= { name };
  const { ubuntu } = machine;
  if (ubuntu?.name !== name) return refuse(`This machine is set up as ${ubuntu?.name ?? "no node"}, not as ${name}.`);
  if (action === "setup") {
    if (values.GPU === "true") ubuntu.driverFrom ??= machine.bootId;
    return needsReboot(machine) ? "reboot-needed" : "ready";
  }
  if (action === "tunnel") {
    ubuntu.tunnel = values;
    return "";
  }
  if (needsReboot(machine)) refuse("nvidia-smi does not work");
  const before = ubuntu.kubelet?.values.KUBERNETES_VERSION;
  if (before && before !== values.KUBERNETES_VERSION) world.record(name, "upgrade-k8s");
  const { cluster } = ubuntu.kubelet ?? {};
  ubuntu.kubelet = { values, cluster: !values.TOKEN || cluster?.nodes.has(name) ? cluster : undefined };
  return "";
}

function acceptsToken(world: World, cluster: Cluster, token: string): boolean {
  const data = at<Data>(cluster.objects.get(`Secret/kube-system/bootstrap-token-${token.slice(0, 6)}`), "stringData");
  const current = Date.parse(String(data?.expiration)) > world.now;
  return (
    current &&
    `${String(data?.["token-id"])}.${String(data?.["token-secret"])}` === token &&
    data?.["auth-extra-groups"] === "system:bootstrappers:nodes"
  );
}

/** The kubelet goes through HAProxy to whichever backend serves, and registers once it has a certificate. */
export function tickUbuntu(world: World, machine: Machine): void {
  const { ubuntu } = machine;
  if (!ubuntu?.kubelet || !machine.running) return;
  const { name, kubelet } = ubuntu;
  const { CA_CERTIFICATE = "", API_SERVERS = "", TOKEN = "", KUBERNETES_VERSION = "" } = kubelet.values;
  const backends = API_SERVERS.split(" ").map((server) => server.replace(/:\d+$/, ""));
  const reaches = (cluster: Cluster): boolean =>
    cluster.apiServers.some((server) =>
      backends.some(
        (host) => (server.hasAddress(host) || cluster.vips.holderOf(host) === server) && canReach(world, machine, host),
      ),
    );
  const cluster = [...world.clusters.values()].find(
    (one) => Buffer.from(one.ca, "base64").toString().trim() === CA_CERTIFICATE.trim() && reaches(one),
  );
  if (!cluster || (kubelet.cluster !== cluster && !acceptsToken(world, cluster, TOKEN))) return;

  if (!cluster.nodes.has(name)) {
    if (kubelet.cluster && kubelet.hasRegistered) return;
    const metadata = { name, resourceVersion: "1", labels: { "kubernetes.io/hostname": name }, annotations: {} };
    const spec = {
      taints: JSON.parse(kubelet.values.TAINTS ?? "[]") as Taint[],
      providerID: kubelet.values.PROVIDER_ID,
    };
    cluster.nodes.set(name, {
      object: { metadata, spec },
      address: kubelet.values.NODE_IP || (machine.addresses[0] ?? ""),
      osImage: "Ubuntu 24.04.3 LTS",
      kubelet: "",
      alive: () => false,
      ownedLabels: [],
    });
    world.record(name, "join");
  }
  Object.assign(kubelet, { cluster, hasRegistered: true });
  const alive = (): boolean => machine.running && machine.ubuntu?.kubelet?.cluster === cluster && reaches(cluster);
  Object.assign(cluster.nodes.get(name) ?? {}, { kubelet: KUBERNETES_VERSION, alive, gpus: ubuntu.driverFrom ? 1 : 0 });
  world.checkSkew(name, KUBERNETES_VERSION, cluster);
}
