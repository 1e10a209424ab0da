/** The Ubuntu side of the tunnel: who uses it, at which address, and with which WireGuard config. */
import { reporter, type ValidationIssue } from "../model/issues.ts";
import type { NodeSpec, PlannedNode } from "../model/machine.ts";
import type { TalosSettings } from "../settings/talos-settings.ts";
import { KEEPALIVE_SECONDS, privateKeyOf, publicKeyOf, type Tunnel, type TunnelPeer } from "../talos/tunnel.ts";
import { duplicates } from "../util/duplicates.ts";
import {
  capacity,
  contains,
  isAddress,
  isHostOf,
  isPrivate,
  networkAddress,
  nthAddress,
  overlap,
} from "../util/network.ts";
import type { UbuntuSettings } from "./settings.ts";

/** A machine that a cloud has created uses the tunnel if some Talos node is not on its network. */
export const usesTunnel = ({ tunnel, routed }: UbuntuSettings, { site }: NodeSpec, talos: NodeSpec[]): boolean =>
  tunnel !== undefined && !routed && site?.cloud === true && talos.some((node) => node.site?.cidr !== site.cidr);

/**
 * Gives each name an address. One that has an address keeps it, and a new one gets the highest that is free, because
 * people count their own from the bottom. `taken` also has the addresses of machines that are about to leave.
 */
export function allocateAddresses(cidr: string, names: string[], taken: Map<string, string>): Map<string, string> {
  const used = new Set(taken.values());
  let index = capacity(cidr) - 1;
  function next(): string {
    while (used.has(nthAddress(networkAddress(cidr), --index)));
    return nthAddress(networkAddress(cidr), index);
  }
  return new Map(names.map((name) => [name, taken.get(name) ?? next()]));
}

/** The values for the script `tunnel`. A machine that listens has every other node as a peer. */
export function tunnelValues(tunnel: Tunnel, name: string, members: TunnelPeer[]): Record<string, string> {
  const self = members.find((member) => member.name === name) as TunnelPeer;
  const peers = members.filter((peer) => peer !== self && (self.endpoint ?? peer.endpoint));
  const rangesOf = ({ address, linkLocal }: TunnelPeer): string[] =>
    [address, linkLocal ?? []].flat().map((one) => `${one}/32`);
  const sections = peers.map((peer) => [
    `\n[Peer]\n# ${peer.name}`,
    `PublicKey = ${publicKeyOf(tunnel, peer.name)}`,
    `AllowedIPs = ${rangesOf(peer).join(", ")}`,
    ...(peer.endpoint
      ? [`Endpoint = ${peer.endpoint}:${tunnel.port}`, `PersistentKeepalive = ${KEEPALIVE_SECONDS}`]
      : []),
  ]);
  const own = [`PrivateKey = ${privateKeyOf(tunnel, name)}`, ...(self.endpoint ? [`ListenPort = ${tunnel.port}`] : [])];
  return {
    WIREGUARD: ["[Interface]", ...own, ...sections.flat()].join("\n"),
    ADDRESS: self.address,
    LINK_ADDRESS: self.endpoint ? self.address : (self.linkLocal ?? ""),
    LISTENS: String(self.endpoint !== undefined),
    MTU: String(tunnel.mtu),
    ROUTES: peers.flatMap(rangesOf).join(" "),
  };
}

function addressIssues({ nodes, tunnel }: UbuntuSettings): ValidationIssue[] {
  const issues: ValidationIssue[] = [];
  const all = Object.entries(nodes).map(([name, node]) => ({ ...node, path: `ubuntu.nodes.${name}` }));
  for (const { path, address, tunnelAddress, nodeIp } of all) {
    const report = reporter(issues, path);
    if (tunnelAddress && !tunnel)
      report("tunnelAddress", "is set, but there is no tunnel. Set ubuntu.tunnel.cidr to a free range that holds it.", {
        missing: true,
      });
    if (typeof tunnelAddress === "string" && tunnel && !isHostOf(tunnel.cidr, tunnelAddress))
      report("tunnelAddress", `is ${tunnelAddress}. Use a host address in ubuntu.tunnel.cidr, ${tunnel.cidr}.`);
    if (tunnelAddress && typeof address === "string" && !isAddress(address))
      report(
        "address",
        `is ${address}. With tunnelAddress, use the IPv4 address instead of a name. A single name that does not resolve would take a Talos node's whole tunnel down.`,
      );
    if (tunnelAddress && nodeIp)
      report("nodeIp", "is set, and so is tunnelAddress, which is the node's address. Remove nodeIp.");
    if (tunnel && !tunnelAddress && !nodeIp && typeof address === "string" && !isAddress(address))
      report(
        "nodeIp",
        `is missing, and the tunnel's machines must know this node's address, not only the name ${address}. Set it.`,
      );
  }
  for (const [{ path, tunnelAddress }, first] of duplicates(all, ({ tunnelAddress }) =>
    typeof tunnelAddress === "string" ? tunnelAddress : undefined,
  ))
    issues.push({
      path: `${path}.tunnelAddress`,
      message: `is ${tunnelAddress as string}, which ${first.path} also uses. Use a free address.`,
    });
  return issues;
}

/** `cluster` is missing with `existingKubeconfig`. */
export function tunnelIssues(
  ubuntu: UbuntuSettings,
  cluster: TalosSettings | undefined,
  talos: PlannedNode[],
  provisioned: PlannedNode[],
): ValidationIssue[] {
  const issues = addressIssues(ubuntu);
  if (!ubuntu.tunnel) return issues;
  const { cidr } = ubuntu.tunnel;
  const report = reporter(issues, "ubuntu");
  if (!cluster) {
    report(
      "tunnel",
      "is set, but with existingKubeconfig this stack cannot configure the tunnel on the Talos nodes. Adopt the cluster with `talos-anywhere adopt`, or connect the machines with a VPN of your own.",
    );
    return issues;
  }
  for (const { spec } of talos.filter(({ spec }) => spec.group))
    report(
      "tunnel",
      `is set, but the members of ${spec.path} share one config, and each needs a key of its own. Give that pool a count in place of autoScaling.`,
    );

  const own = Object.entries(ubuntu.nodes).map(([name, { address, nodeIp }]) => ({
    path: `ubuntu.nodes.${name}`,
    address: nodeIp ?? address,
  }));
  const ranges = [
    ...Object.entries({ podCidrs: cluster.podCidrs, serviceCidrs: cluster.serviceCidrs }).flatMap(([path, list]) =>
      list.map((range) => ({ path, cidr: range })),
    ),
    ...[...talos, ...provisioned].flatMap(({ spec }) => spec.site ?? []),
    ...[...talos.map(({ spec, address }) => ({ path: spec.path, address })), ...own].flatMap(({ path, address }) =>
      typeof address === "string" && isAddress(address) ? { path, cidr: `${address}/32` } : [],
    ),
  ];
  const clash = ranges.find((range) => overlap(range.cidr, cidr));
  if (clash)
    report(
      "tunnel.cidr",
      `is ${cidr}, which overlaps ${clash.cidr} of ${clash.path}. Use a range that nothing else uses.`,
    );

  // A machine routes each node's address into the tunnel, so that cannot also be the address which the node dials from.
  const listeners = Object.entries(ubuntu.nodes).filter(([, { tunnelAddress }]) => tunnelAddress !== undefined);
  const exposed = talos.find(({ address }) => address && !isPrivate(address));
  if (exposed && listeners.length > 0)
    report(
      "tunnel",
      `is set, but ${exposed.spec.name} has the public address ${exposed.address}, which needs no tunnel and cannot use one. Remove the tunnel, and set ubuntu.routed.`,
    );
  for (const [name, { address }] of listeners) {
    const site = talos
      .map(({ spec }) => spec.site)
      .find((one) => one && typeof address === "string" && isAddress(address) && contains(one.cidr, address));
    if (site)
      report(
        `nodes.${name}.tunnelAddress`,
        `is set, but the machine is on ${site.cidr} of ${site.path}, and needs no tunnel. Remove it.`,
      );
  }

  const specs = talos.map(({ spec }) => spec);
  const count = provisioned.filter(({ spec }) => usesTunnel(ubuntu, spec, specs)).length + listeners.length;
  if (count > capacity(cidr) - 2)
    report("tunnel.cidr", `is ${cidr}, too small for ${count} machines. Use a larger range.`);
  return issues;
}
