/** How the nodes reach each other, which follows from the sites that they are on. */
import { uniq } from "es-toolkit/array";
import type { NodeSpec } from "./machine.ts";

export const ETHERNET_MTU = 1500;
const WIREGUARD_OVERHEAD = 80;

export interface NodeNetwork {
  kubeSpan: boolean;
  /** The largest packet that passes between any two nodes, inside WireGuard with KubeSpan or a tunnel. */
  mtu: number;
}

export function planNodeNetwork(settings: { kubeSpan?: boolean; tunnel?: object }, nodes: NodeSpec[]): NodeNetwork {
  const sites = nodes.flatMap(({ site }) => site ?? []);
  // Nodes without a known network are assumed to be on the user's LAN.
  const unnamedLan = sites.length < nodes.length && sites.every(({ cloud }) => cloud);
  const kubeSpan =
    settings.kubeSpan ?? uniq(sites.map(({ cidr, routedWith = cidr }) => routedWith)).length + Number(unnamedLan) > 1;
  const link = Math.min(ETHERNET_MTU, ...sites.map(({ mtu }) => mtu));
  return { kubeSpan, mtu: kubeSpan || settings.tunnel ? link - WIREGUARD_OVERHEAD : link };
}
