/** Checks on how Cilium's pools, peers and gateways fit the cluster's networks. */
import { reporter, type ValidationIssue } from "../../model/issues.ts";
import type { NodeSpec, PlannedNode } from "../../model/machine.ts";
import type { TalosSettings } from "../../settings/talos-settings.ts";
import type { CiliumSettings } from "../../settings/types.generated.ts";
import { gatewayCrdsUrl, nodesOnLan } from "./objects.ts";
import { ADDRESS_POOL_LABEL, defaultPool, poolHolding, type Span, spanOf, spanOfCidr, spansOverlap } from "./pools.ts";
import { announces, ciliumMinor, usesGatewayApi } from "./settings.ts";

const OLDEST_FOR_OBJECTS = 18;

/** The addresses that a pool must not overlap, each with a description for messages. */
function occupied(talos: TalosSettings, nodes: PlannedNode[], others: Record<string, string>): [string, Span][] {
  const host = (what: string, address?: string): [string, Span][] =>
    address ? [[`${what} (${address})`, spanOf(address)]] : [];
  const range = (cidr: string): [string, Span] => [`the cluster's own range ${cidr}`, spanOfCidr(cidr)];
  return [
    ...nodes.flatMap(({ spec, address }) => host(`the node ${spec.name}`, address)),
    ...nodes.flatMap(({ spec }) => host("the gateway", spec.site?.gateway)),
    ...Object.entries(others).flatMap(([name, address]) => host(`the node ${name}`, address)),
    ...host("the vip", talos.vip),
    ...[...talos.podCidrs, ...talos.serviceCidrs].map(range),
  ];
}

function checkPools(
  cilium: CiliumSettings,
  taken: [string, Span][],
  nodes: NodeSpec[],
  issues: ValidationIssue[],
): void {
  const cloudOnly = nodes.every(({ site }) => site?.cloud);
  const used = [...taken];
  for (const [name, pool] of Object.entries(cilium.addressPools)) {
    const { range, announce } = pool;
    const report = reporter(issues, `cilium.addressPools.${name}`);
    const span = spanOf(range);
    if (span[0] > span[1]) report("range", `is ${range}. Put the lower address first.`);
    const [clash] = used.find(([, other]) => spansOverlap(span, other)) ?? [];
    if (clash) report("range", `is ${range}, which overlaps ${clash}. Choose free addresses.`);
    used.push([`the pool ${name}`, span]);
    if (announce === "l2" && cloudOnly)
      report(
        "announce",
        "is l2, but a cloud's network ignores ARP. Remove the pool, so that Services use the cloud's load balancers.",
      );
    if (announce === "l2" && !cloudOnly && nodesOnLan(nodes, span).length === 0)
      report(
        "range",
        `is ${range}, which is on no node's LAN, so l2 cannot announce it. Choose addresses on a LAN that has a node, or set announce to bgp.`,
      );
    if (announce === "bgp" && Object.keys(cilium.bgp?.peers ?? {}).length === 0)
      report("announce", "is bgp, but cilium.bgp has no peer. Add one.");
    if (pool.default && defaultPool(cilium) !== name)
      report("default", `is true, as it is for ${defaultPool(cilium)}. Make only one pool the default.`);
  }
}

function checkGateways(cilium: CiliumSettings, nodes: NodeSpec[], issues: ValidationIssue[]): void {
  const gateways = Object.entries(cilium.gateways);
  const hasCloud = nodes.some(({ site }) => site?.cloud);
  const getsAddress = Object.keys(cilium.addressPools).length > 0 ? defaultPool(cilium) !== undefined : hasCloud;
  for (const [name, { address, hostname }] of gateways) {
    const report = reporter(issues, `cilium.gateways.${name}`);
    if (address && !poolHolding(cilium, address))
      report("address", `is ${address}, which is in none of cilium.addressPools. Use an address of a pool.`);
    const [first] = gateways.find(([, other]) => other.address === address) ?? [];
    if (address && first !== name)
      report("address", `is ${address}, which ${first} also uses. Give each gateway its own address.`);
    if (!address && !getsAddress)
      report(
        "address",
        "is missing, and nothing would assign one. Add a pool to cilium.addressPools, and use one of its addresses.",
      );
    if (hostname && !/[a-z]/.test(hostname)) report("hostname", `is ${hostname}. Use a DNS name.`);
  }
}

/** Finds a node whose interface is not in `devices`. It would serve no Service and announce nothing. */
function nodeWithoutDevice({ devices }: CiliumSettings, nodes: NodeSpec[]): NodeSpec | undefined {
  const covers = (link: string): boolean =>
    devices.some((device) => (device.endsWith("+") ? link.startsWith(device.slice(0, -1)) : link === device));
  return devices.length > 0 ? nodes.find(({ link }) => link && !covers(link)) : undefined;
}

export const cniIssues = (cni: TalosSettings["cni"]): ValidationIssue[] =>
  cni === "cilium" ? [] : [{ path: "cilium", message: `is set, but cni is ${cni}. Remove one of the two.` }];

/** `others` are the addresses of nodes that do not run Talos, by name. */
export function ciliumIssues(
  cilium: CiliumSettings,
  talos: TalosSettings,
  nodes: PlannedNode[],
  others: Record<string, string> = {},
): ValidationIssue[] {
  const needsObjects = usesGatewayApi(cilium) || announces(cilium, "l2") || cilium.bgp !== undefined;
  const isCurrent = ciliumMinor(cilium) >= OLDEST_FOR_OBJECTS;
  const specs = nodes.map(({ spec }) => spec);
  const issues: ValidationIssue[] = [];
  const report = reporter(issues, "cilium");
  if (needsObjects && !isCurrent)
    report(
      "version",
      `is ${cilium.version}, but pools and gateways need 1.${OLDEST_FOR_OBJECTS} or later. Raise the version.`,
    );
  if (isCurrent && usesGatewayApi(cilium) && !gatewayCrdsUrl(cilium))
    report(
      "gatewayApi.crdsUrl",
      `is missing, and this release does not know which CRDs Cilium ${cilium.version} needs. Give the URL of their standard-install.yaml.`,
    );
  checkPools(cilium, occupied(talos, nodes, others), specs, issues);
  checkGateways(cilium, specs, issues);
  const left = nodeWithoutDevice(cilium, specs);
  if (left)
    report(
      "devices",
      `is ${cilium.devices.join(" ")}, which leaves out ${left.link} of ${left.name}. Add that interface to the list.`,
    );
  return issues;
}

/** Cilium's programs trigger a bug in the BPF verifier of these versions' kernel (siderolabs/talos#12726). */
const TALOS_UNFIT_FOR_CILIUM = ["v1.12.2", "v1.12.3", "v1.12.4"];

export function ciliumWarnings({ addressPools }: CiliumSettings, talosVersion: string): string[] {
  const pools = Object.values(addressPools);
  return [
    pools.length > 1 &&
      pools.every((pool) => pool.default === undefined) &&
      `No address pool has default: true, so a Service without the label ${ADDRESS_POOL_LABEL} gets no address, and loses the one it has. Set default to true on one pool. If you want no default pool, set it to false.`,
    TALOS_UNFIT_FOR_CILIUM.includes(talosVersion) &&
      `Cilium is reported to cut nodes off on the kernel of Talos ${talosVersion}. Use v1.12.6 or later.`,
  ].filter((warning) => warning !== false);
}
