/** Adds to `nodeFirewall` what the Talos settings alone do not show: Ubuntu nodes and Cilium's gateways. */
import { uniq } from "es-toolkit/array";
import { mapValues, pickBy } from "es-toolkit/object";
import { usesGatewayApi } from "../addons/cilium/settings.ts";
import type { ValidationIssue } from "../model/issues.ts";
import { ANYWHERE } from "../platforms/firewall.ts";
import { isLazy } from "../settings/values.ts";
import { valueAt } from "../util/data.ts";
import { contains, isAddress } from "../util/network.ts";
import type { ClusterSettings } from "./settings.ts";

/** Envoy runs on the host's network, so its traffic passes the node's firewall. Other Services' does not. */
const GATEWAY_RULES = Object.fromEntries(
  ["80", "443"].map((port) => [`gateway-${port}`, { protocol: "tcp" as const, port, sourceCidrs: [ANYWHERE] }]),
);

/** Helm values can change the ports of the pod network. Values that are an Output may hold any of these. */
function podNetworkRules(values: unknown): Record<string, { protocol: "udp"; port: string }> {
  const is = (path: string, word: string): boolean => isLazy(values) || valueAt(values, path.split(".")) === word;
  const ports = {
    "cilium-geneve": is("tunnelProtocol", "geneve") && 6081,
    "cilium-wireguard": is("encryption.type", "wireguard") && 51_871,
    "cilium-tunnel": Number(valueAt(values, ["tunnelPort"])),
  };
  return mapValues(pickBy(ports, Boolean), (port) => ({ protocol: "udp" as const, port: String(port) }));
}

export function completeFirewall(
  settings: ClusterSettings,
  issues: ValidationIssue[],
): ClusterSettings["nodeFirewall"] {
  const { nodeFirewall, ubuntu, cilium, proxmox, metal, hetzner, aws } = settings;
  if (!nodeFirewall?.enabled) return nodeFirewall;
  const withUbuntu = (block?: { pools: Record<string, { os: string }> }): boolean =>
    Object.values(block?.pools ?? {}).some(({ os }) => os === "ubuntu");
  const isDirect = !ubuntu.tunnel || ubuntu.routed;
  const ofPools = [
    ...Object.values(proxmox?.pools ?? {}).map(
      ({ os, network = proxmox?.network }) => os === "ubuntu" && network?.cidr,
    ),
    isDirect && withUbuntu(hetzner) && hetzner?.subnetCidr,
    isDirect && withUbuntu(aws) && aws?.vpcCidr,
  ].filter((range) => typeof range === "string");
  const ranges = [...nodeFirewall.nodeCidrs, ...ofPools];
  const lans = [proxmox, metal].flatMap((block) => block?.network?.cidr ?? []);
  const direct = Object.entries(ubuntu.nodes).filter(([, { tunnelAddress }]) => !tunnelAddress);
  const ofNodes = direct.flatMap(([name, { address, nodeIp = address }]) => {
    if (typeof nodeIp === "string" && isAddress(nodeIp))
      return ranges.some((range) => contains(range, nodeIp))
        ? []
        : (lans.find((lan) => contains(lan, nodeIp)) ?? `${nodeIp}/32`);
    const message =
      "is missing, and nodeFirewall must know the node's address. Set it, or add its network to nodeFirewall.nodeCidrs.";
    if (nodeFirewall.nodeCidrs.length === 0) issues.push({ path: `ubuntu.nodes.${name}.nodeIp`, message });
    return [];
  });
  const rules = {
    ...(cilium && usesGatewayApi(cilium) && GATEWAY_RULES),
    ...podNetworkRules(cilium?.values),
    ...nodeFirewall.rules,
  };
  return { ...nodeFirewall, nodeCidrs: uniq([...ranges, ...ofNodes]), rules };
}
