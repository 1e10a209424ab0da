/** The Talos nodes' end of the tunnel to Ubuntu machines. */
import * as pulumi from "@pulumi/pulumi";
import type { Machine, NodeSpec } from "../../src/model/machine.ts";
import { linkLocalOf, type Tunnel, tunnelPatch, type TunnelPeer } from "../../src/talos/tunnel.ts";

/** An Ubuntu node, as the tunnel knows it. */
export interface TunnelMember {
  name: string;
  /** Its node address. For a machine that listens, that is one in the tunnel's range. */
  address: pulumi.Input<string>;
  /** The public IPv4 address at which it listens. Without one it is at home, and dials like a Talos node. */
  endpoint?: pulumi.Input<string>;
  /** For a node that dials and whose first link is public: a link-local address, which its pods' traffic then comes from. */
  linkLocal?: pulumi.Input<string>;
}

/** For the check. A node outside the tunnel has no entry that could depend on its machine. */
export const tunnelAddressesOf = (members: TunnelMember[]): Record<string, pulumi.Input<string>> | undefined =>
  members.length > 0
    ? Object.fromEntries(members.map(({ name, address, endpoint }) => [name, endpoint ? address : ""]))
    : undefined;

type Addressed = NodeSpec & Partial<Pick<Machine, "address" | "arrival">>;

const linkLocalFor = ({ site }: NodeSpec, address?: string): string | undefined =>
  site?.privateGateway && address ? linkLocalOf(address) : undefined;

export const peerOf = (machine: Machine): pulumi.Output<TunnelPeer> =>
  pulumi
    .output(machine.address)
    .apply((address) => ({ name: machine.name, address, linkLocal: linkLocalFor(machine, address) }));

/** No patch while no machine listens. A machine that boots with its config has no address yet, unless it is a static one. */
export function tunnelPatches(
  tunnel: pulumi.Output<Tunnel>,
  listening: pulumi.Output<TunnelPeer[]>,
  node: Addressed,
): pulumi.Output<object[]> {
  const own = node.arrival === "booted" || node.arrival === "created" ? node.address : node.fixed?.address;
  return listening.apply((listeners) => {
    if (listeners.length === 0) return pulumi.output<object[]>([]);
    return pulumi
      .all([tunnel, own])
      .apply(([tunnel, address]): object[] => [
        tunnelPatch(tunnel, { name: node.name, address, linkLocal: linkLocalFor(node, address) }, listeners),
      ]);
  });
}
