import * as pulumi from "@pulumi/pulumi";
import { chunk } from "es-toolkit/array";
import { omit } from "es-toolkit/object";
import type { Timeouts } from "../../src/protocol/payloads.ts";
import { linkLocalOf } from "../../src/talos/tunnel.ts";
import { mergeSsh } from "../../src/ubuntu/login.ts";
import type { UbuntuSettings } from "../../src/ubuntu/settings.ts";
import { byName } from "../../src/util/data.ts";
import type { TunnelMember } from "../talos/tunnel.ts";
import { type UbuntuHost, UbuntuNode, type UbuntuNodeArgs } from "./node.ts";

export const hostsOf = ({ nodes, maxUnavailable }: UbuntuSettings): UbuntuHost[] =>
  Object.entries(nodes).map(([name, node]) => ({ name, maxUnavailable, ...node }));

/** A machine at home is known to the tunnel by the address that it has already. */
export const tunnelMembersOf = (hosts: UbuntuHost[]): TunnelMember[] =>
  hosts
    .toSorted(byName)
    .map(({ name, address, nodeIp = address, tunnelAddress, hasPublicLink }) =>
      tunnelAddress
        ? { name, address: tunnelAddress, endpoint: address }
        : { name, address: nodeIp, linkLocal: hasPublicLink ? pulumi.output(nodeIp).apply(linkLocalOf) : undefined },
    );

interface Fleet {
  ubuntu: UbuntuSettings;
  hosts: UbuntuHost[];
  target: Pick<UbuntuNodeArgs, "cluster" | "kubeconfig">;
  skipNodes: string[];
  timeouts: Timeouts;
  healthChecks: UbuntuNodeArgs["healthChecks"];
  registryMirrors: UbuntuNodeArgs["registryMirrors"];
}

/** Creates the nodes, keyed by name. They are upgraded and removed in batches: pool by pool, by `maxUnavailable`. */
export function joinAll(
  prefix: string,
  { ubuntu, hosts, target, skipNodes, ...common }: Fleet,
  opts: pulumi.ComponentResourceOptions,
): Record<string, UbuntuNode> {
  const shared = { ...omit(ubuntu, ["nodes", "routed", "tunnel"]), ...target, ...common };
  const joined: Record<string, UbuntuNode> = {};
  const pools = Map.groupBy(hosts.toSorted(byName), ({ pool }) => pool).values();
  let follows: UbuntuNode[] = [];
  for (const batch of [...pools].flatMap((pool) => chunk(pool, pool[0]?.maxUnavailable ?? 1))) {
    follows = batch.map(({ name, ssh, ...host }) => {
      const own = { ...host, nodeName: name, ssh: mergeSsh(ubuntu.ssh, ssh), skip: skipNodes.includes(name), follows };
      return (joined[name] = new UbuntuNode(`${prefix}-${name}`, { ...shared, ...own }, opts));
    });
  }
  return joined;
}
