/** The rules of the setting `nodeFirewall`. They name networks, so that adding a node changes no other node's config. */
import { uniq } from "es-toolkit/array";
import type { ValidationIssue } from "../model/issues.ts";
import type { NodeSpec, PlannedNode, Role } from "../model/machine.ts";
import { planNodeNetwork } from "../model/node-network.ts";
import type { TalosSettings } from "../settings/talos-settings.ts";
import type { Data } from "../util/data.ts";
import { API_PORT, contains, KUBESPAN_PORT, TALOS_API_PORT } from "../util/network.ts";

const ANYWHERE = ["0.0.0.0/0"];

interface Rule {
  name: string;
  protocol?: "tcp" | "udp";
  ports: (number | string)[];
  from: string[];
}

const rangesOf = (nodes: NodeSpec[], others: string[]): string[] =>
  uniq([...nodes.flatMap(({ site }) => site?.cidr ?? []), ...others]).sort();

/** The ranges that the nodes admit each other from, or nothing without the firewall. */
export const nodeRanges = ({ nodeFirewall }: TalosSettings, nodes: NodeSpec[]): string[] | undefined =>
  nodeFirewall?.enabled ? rangesOf(nodes, nodeFirewall.nodeCidrs) : undefined;

function rulesFor(settings: TalosSettings, role: Role, nodes: NodeSpec[]): Rule[] {
  const { nodeFirewall, adminCidrs, podCidrs, tunnel, cni } = settings;
  const { nodeCidrs = [], rules = {} } = nodeFirewall ?? {};
  const ofNodes = rangesOf(nodes, [...nodeCidrs, ...(tunnel ? [tunnel.cidr] : [])]);
  const inside = [...ofNodes, ...podCidrs];
  const withAdmins = uniq([...inside, ...adminCidrs]);
  // A cloud's own firewall filters first, and its load balancers may pass on any client's address.
  const clouds = nodes.filter((node) => node.role === role && node.site?.cloud);
  const when = (condition: unknown, ...some: Rule[]): Rule[] => (condition ? some : []);
  return [
    { name: "talos-api", ports: [TALOS_API_PORT], from: withAdmins },
    { name: "kubelet", ports: [10_250], from: inside },
    ...when(
      role === "controlplane",
      { name: "kubernetes-api", ports: [API_PORT], from: clouds.length > 0 ? ANYWHERE : withAdmins },
      { name: "trustd", ports: [50_001], from: ofNodes },
      // Every site, because control planes can move to another.
      { name: "etcd", ports: ["2379-2380"], from: rangesOf(nodes, nodeCidrs) },
    ),
    ...when(
      cni === "cilium",
      { name: "vxlan", protocol: "udp", ports: [8472], from: ofNodes },
      { name: "cilium-health-and-hubble", ports: [4240, 4244], from: inside },
    ),
    ...when(cni === "flannel", { name: "vxlan", protocol: "udp", ports: [4789], from: ofNodes }),
    ...when(planNodeNetwork(settings, nodes).kubeSpan, {
      name: "kubespan",
      protocol: "udp",
      ports: [KUBESPAN_PORT],
      from: ANYWHERE,
    }),
    ...when(clouds.length > 0, { name: "load-balancers", ports: ["30000-32767"], from: rangesOf(clouds, []) }),
    ...Object.entries(rules).map(([name, { protocol, port, sourceCidrs = inside }]) => ({
      name: `rule-${name}`,
      protocol,
      ports: [port],
      from: sourceCidrs,
    })),
  ];
}

/** Talos' documents for the nodes of a role. */
export function firewallDocuments(settings: TalosSettings, role: Role, nodes: NodeSpec[]): Data[] {
  if (!settings.nodeFirewall?.enabled) return [];
  const rules = rulesFor(settings, role, nodes).map(({ name, protocol = "tcp", ports, from }) => ({
    kind: "NetworkRuleConfig",
    name,
    portSelector: { protocol, ports: ports.map((port) => Number(port) || port) },
    ingress: from.map((subnet) => ({ subnet })),
  }));
  return [{ kind: "NetworkDefaultActionConfig", ingress: "block" }, ...rules].map((document) => ({
    apiVersion: "v1alpha1",
    ...document,
  }));
}

/** talosctl accepts a firewall that locks everyone out. */
export function firewallIssues(
  { nodeFirewall, adminCidrs, adminSources }: TalosSettings,
  nodes: PlannedNode[],
): ValidationIssue[] {
  if (!nodeFirewall?.enabled) return [];
  const issues: ValidationIssue[] = [];
  if (Object.keys(adminSources).length === 0) {
    const message =
      "is missing. With nodeFirewall, list the ranges that may reach the Talos and Kubernetes APIs, including this machine's address.";
    issues.push({ path: "adminCidrs", message, missing: true });
  }
  if (adminCidrs.length < Object.keys(adminSources).length)
    issues.push({
      path: "adminCidrs",
      message: "has an Output, but nodeFirewall is checked before any resource exists. Use plain ranges.",
    });
  const { nodeCidrs } = nodeFirewall;
  const isListed = (address?: string): boolean => nodeCidrs.some((range) => !address || contains(range, address));
  const stray = nodes.find(({ spec, address }) => !spec.site && !isListed(address));
  if (stray) {
    const message = `lacks the network of ${stray.spec.name}, so the other nodes would block its traffic. Add its range, or set the network of its platform.`;
    issues.push({ path: "nodeFirewall.nodeCidrs", message, missing: true });
  }
  return issues;
}
