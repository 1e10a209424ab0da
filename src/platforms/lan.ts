/** What platforms on the user's own network have in common. */
import type { ValidationIssue } from "../model/issues.ts";
import type { NodeSpec, Site } from "../model/machine.ts";
import { address, cidr, integer, listOf } from "../settings/values.ts";
import type { Data } from "../util/data.ts";
import { contains, isHostOf, prefixLength } from "../util/network.ts";
import { subnetPatch } from "./plan.ts";

export const lanSettings = {
  /** The address range of the LAN that the nodes are on, such as `192.168.10.0/24`. */
  cidr,
  /** The address of the LAN's router. */
  gateway: address,
  /**
   * The nodes' DNS servers. By default a Proxmox VM uses the servers of its host, and other machines use the servers
   * from DHCP. If there are none, Talos uses its default public servers.
   */
  nameservers: listOf(address).default([]),
  /**
   * The size in bytes of the largest packet that can travel from this LAN to the cluster's other sites. Lower it if
   * your uplink needs that, for example to 1492 for PPPoE.
   */
  mtu: integer(1360, 1500).default(1500),
};

export interface Lan {
  cidr: string;
  gateway: string;
  nameservers: string[];
  mtu: number;
}

export const lanSite = (platform: string, { cidr, gateway, mtu }: Lan): Site => ({
  path: `${platform}.network.cidr`,
  cidr,
  gateway,
  mtu,
});

export function lanIssues(platform: string, lan: Lan, nodes: { spec: NodeSpec; address: string }[]): ValidationIssue[] {
  const path = `${platform}.network`;
  const hosts = [
    { path: `${path}.gateway`, address: lan.gateway },
    ...nodes.map(({ spec, address }) => ({ path: `${spec.path}.address`, address })),
  ];
  return hosts
    .filter(({ address }) => !isHostOf(lan.cidr, address))
    .map((host) => ({
      path: host.path,
      message: `is ${host.address}, which is not a host address in ${path}.cidr, ${lan.cidr}. Use an address on that network.`,
    }));
}

export const withPrefix = (address: string, lan: Lan): string => `${address}/${prefixLength(lan.cidr)}`;

export const nameserverPatches = ({ nameservers }: Lan): Data[] =>
  nameservers.length > 0 ? [{ machine: { network: { nameservers } } }] : [];

export const lanPatches = (node: NodeSpec, lan: Lan): Data[] => [
  subnetPatch(node, lan.cidr),
  ...nameserverPatches(lan),
];

export const sharesVip = ({ role }: NodeSpec, lan: Lan | undefined, vip: string | undefined): vip is string =>
  role === "controlplane" && vip !== undefined && lan !== undefined && contains(lan.cidr, vip);

/** `link` names the interface, by `interface` or `deviceSelector`. */
export function staticAddressPatch(
  node: NodeSpec,
  link: Data,
  address: string,
  lan: Lan,
  vip: string | undefined,
): Data {
  const device = {
    ...link,
    addresses: [withPrefix(address, lan)],
    routes: [{ network: "0.0.0.0/0", gateway: lan.gateway }],
    ...(sharesVip(node, lan, vip) && { vip: { ip: vip } }),
  };
  return { machine: { network: { interfaces: [device] } } };
}
