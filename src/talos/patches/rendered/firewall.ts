/** Talos' ingress firewall, after its `nftables_chain_config.go`. */
import { isDeepStrictEqual } from "node:util";
import type { Role } from "../../../model/machine.ts";
import { type Data, valueAt } from "../../../util/data.ts";
import { API_PORT, isCidr, KUBESPAN_PORT, overlap, TALOS_API_PORT, within } from "../../../util/network.ts";
import { listAt } from "../../network.ts";
import { type Check, type Finding, knownAddress, mapsOf, type RenderedNode, valuesOf } from "./finding.ts";

const FIELDS = ["NetworkDefaultActionConfig", "NetworkRuleConfig"];

interface Port {
  port: number;
  protocol?: "udp";
  purpose: string;
  /** The nodes that listen on it, and those that connect to it. By default all. */
  on?: Role;
  from?: Role;
  /** Pulumi connects to it too. */
  fromPulumi?: boolean;
  /** Without it a node cannot be managed, or cannot join. */
  isVital?: boolean;
}

const ETCD_PEER_PORT = 2380;
const BETWEEN_CONTROL_PLANES = { on: "controlplane", from: "controlplane" } as const;
const TUNNEL_PORTS = { cilium: [8472], flannel: [4789], none: [] };

const portsOf = ({ settings, kubeSpan }: RenderedNode): Port[] => [
  { port: TALOS_API_PORT, purpose: "the Talos API", from: "controlplane", fromPulumi: true, isVital: true },
  { port: API_PORT, purpose: "the Kubernetes API", on: "controlplane", fromPulumi: true, isVital: true },
  {
    port: 50_001,
    purpose: "trustd, which issues workers' certificates",
    on: "controlplane",
    from: "worker",
    isVital: true,
  },
  { port: ETCD_PEER_PORT, purpose: "etcd's peers", ...BETWEEN_CONTROL_PLANES, isVital: true },
  { port: 2379, purpose: "etcd's clients, such as a joining member", ...BETWEEN_CONTROL_PLANES },
  { port: 10_250, purpose: "the kubelet, for logs and exec", from: "controlplane" },
  ...(kubeSpan ? [KUBESPAN_PORT] : TUNNEL_PORTS[settings.cni]).map((port): Port => ({
    port,
    protocol: "udp",
    purpose: kubeSpan ? "KubeSpan" : "the pod network's tunnel",
  })),
];

function covers(rule: Data, { port, protocol }: Port): boolean {
  const inRange = (range: unknown): boolean => {
    const [low = 0, high = low] = String(range).split("-").map(Number);
    return low <= port && port <= high;
  };
  const ranges = [valueAt(rule, ["portSelector", "ports"])].flat();
  return valueAt(rule, ["portSelector", "protocol"]) === (protocol ?? "tcp") && ranges.some(inRange);
}

/** Whether a rule lets any address of `source` in. */
const lets = (rule: Data, source: string): boolean =>
  listAt(rule, "ingress").some(
    ({ subnet, except }) =>
      isCidr(String(subnet)) &&
      overlap(String(subnet), source) &&
      !(isCidr(String(except)) && within(source, String(except))),
  );

function findingFor(rendered: RenderedNode, port: Port): Finding[] {
  const { config, node, nodes, twin, settings, kubeSpan } = rendered;
  const blocks = valuesOf(config, "NetworkDefaultActionConfig.ingress").includes("block");
  const rules = mapsOf(config, "NetworkRuleConfig").filter((rule) => covers(rule, port));
  // Where the default is to accept, each rule drops whatever it does not list.
  const admits = (source: string): boolean =>
    blocks ? rules.some((rule) => lets(rule, source)) : rules.every((rule) => lets(rule, source));
  // The firewall trusts KubeSpan's link.
  const isTunnelled = kubeSpan && port.port !== KUBESPAN_PORT;
  // The twin has the same rules, and must let this node in.
  const others = nodes.filter((peer) => peer !== node || twin);
  const peers = isTunnelled ? [] : others.filter(({ role }) => (port.from ?? role) === role);
  const name = `${(port.protocol ?? "tcp").toUpperCase()} port ${port.port} (${port.purpose})`;
  const found = (isFatal: boolean | undefined, message: string): Finding[] => [
    {
      level: isFatal ? "refusal" : "warning",
      fields: blocks && rules.length === 0 ? FIELDS.slice(0, 1) : FIELDS.slice(1),
      message,
    },
  ];

  if (blocks && rules.length === 0 && (port.fromPulumi || peers.length > 0)) {
    const effect = port.port === TALOS_API_PORT ? ", so the node could not be reached even to undo the patch" : "";
    const sources = port.fromPulumi ? "the nodes and the machine that runs Pulumi" : "the nodes";
    return found(
      port.isVital,
      `blocks ingress, and no rule admits ${name}${effect}. Add a NetworkRuleConfig that admits ${sources} to it.`,
    );
  }
  if (rules.length === 0) return [];
  const shutOut = peers.find((peer) => {
    const address = knownAddress(peer);
    const source = address ? `${address}/32` : peer.site?.cidr;
    return source !== undefined && !admits(source);
  });
  if (shutOut) {
    // Other traffic may come through a proxy or a second network, but etcd keeps to its advertised subnet.
    const isOnlyPath = isDeepStrictEqual(valuesOf(config, "cluster.etcd.advertisedSubnets"), [shutOut.site?.cidr]);
    return found(
      port.port === ETCD_PEER_PORT && isOnlyPath,
      `shuts ${shutOut.name} out of ${name}. Add its address to the rule's ingress.`,
    );
  }
  const { adminCidrs } = settings;
  if (port.fromPulumi && node.site?.cloud && adminCidrs.length > 0 && !adminCidrs.some(admits))
    return found(
      false,
      `shuts all of adminCidrs out of ${name}. Add the address that Pulumi connects from to the rule's ingress.`,
    );
  return [];
}

export const checkFirewall: Check = (rendered) =>
  portsOf(rendered)
    .filter(({ on }) => (on ?? rendered.node.role) === rendered.node.role)
    .flatMap((port) => findingFor(rendered, port));
