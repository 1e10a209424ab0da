/** Whether a node keeps its address, and whether the control planes hold the VIP. */
import { omit } from "es-toolkit/object";
import { minor } from "../../../model/versions.ts";
import { contains } from "../../../util/network.ts";
import type { MachineConfig } from "../../config-change.ts";
import { kernelArgsOf } from "../../image.ts";
import { listAt } from "../../network.ts";
import {
  type Check,
  type Finding,
  knownAddress,
  mapsOf,
  refusal,
  type RenderedNode,
  valuesOf,
  warning,
} from "./finding.ts";

const INTERFACES = "machine.network.interfaces";

const LINK_KINDS =
  "LinkConfig BondConfig BridgeConfig VLANConfig DummyLinkConfig WireguardConfig VRFConfig VethConfig".split(" ");

/** With one document of these kinds, Talos runs DHCP on no link by default (`RunDefaultDHCPOperators`). */
const ENDS_DEFAULT_DHCP = [...LINK_KINDS, "DHCPv6Config"];

/** Before this Talos minor, an EC2 instance has only the default DHCP. */
const AWS_STARTS_DHCP_SINCE = 14;

const ADDRESSES = [
  ...[INTERFACES, `${INTERFACES}.vlans`].flatMap((link) => [`${link}.addresses`, `${link}.cidr`]),
  ...LINK_KINDS.map((kind) => `${kind}.addresses.address`),
];

const staticAddresses = (config: MachineConfig): string[] =>
  valuesOf(config, ...ADDRESSES).map((cidr) => String(cidr).replace(/\/.*/, ""));

const asksForDhcp = (config: MachineConfig): boolean =>
  valuesOf(config, `${INTERFACES}.dhcp`, `${INTERFACES}.vlans.dhcp`).includes(true) ||
  mapsOf(config, "DHCPv4Config").length > 0;

function defaultDhcp({ settings, node, config, generated }: RenderedNode): Finding[] {
  const [address, held] = [knownAddress(node), staticAddresses(config)];
  const fromKernel = [...kernelArgsOf(settings, node), ...valuesOf(config, "machine.install.extraKernelArgs")].some(
    (argument) => String(argument).startsWith("ip="),
  );
  const isConfigured = listAt(generated, "machine", "network", "interfaces").length > 0;
  if (isConfigured || fromKernel || asksForDhcp(config) || (address && held.includes(address))) return [];

  const kinds = ENDS_DEFAULT_DHCP.filter((kind) => mapsOf(config, kind).length > 0);
  if (kinds.length > 0) {
    const isAws = node.imagePlatform === "aws";
    if (isAws && minor(settings.talosVersion) >= AWS_STARTS_DHCP_SINCE) return [];
    // Other platforms may supply an address, and one that is not known yet may be among the static ones.
    const isCertain = (!node.imagePlatform || isAws) && (address !== undefined || held.length === 0);
    const message = `has a ${kinds[0]}, which turns Talos' default DHCP off on every link, and the config gives ${node.name} its address in no other way. Add a DHCPv4Config for its link, or a static address.`;
    return [(isCertain ? refusal : warning)(kinds, message)];
  }
  const isPhysical = mapsOf(config, INTERFACES).some(
    (link) => link.interface !== "lo" && !(link.dummy ?? link.wireguard ?? link.ignore),
  );
  const message = `configures a link without dhcp: true, which turns Talos' default DHCP off on it. If ${node.name} gets its address there, add dhcp: true.`;
  return isPhysical ? [warning([INTERFACES], message)] : [];
}

/** The links that this project configures are those that the node is reached on. */
function ownLinks({ node, config, generated }: RenderedNode): Finding[] {
  const rendered = mapsOf(config, INTERFACES);
  const ports = valuesOf(
    config,
    `${INTERFACES}.bond.interfaces`,
    `${INTERFACES}.bridge.interfaces`,
    "BondConfig.links",
    "BridgeConfig.links",
  );
  const held = staticAddresses(config);
  return listAt(generated, "machine", "network", "interfaces").flatMap((own) => {
    const id = ({ interface: name, deviceSelector }: typeof own): string => JSON.stringify(name ?? deviceSelector);
    const link = rendered.find((other) => id(other) === id(own));
    const name = `the link ${id(own)} of ${node.name}`;
    const [address] = [own.addresses]
      .flat()
      .flatMap((cidr) => (typeof cidr === "string" ? cidr.replace(/\/.*/, "") : []));
    const isDown = mapsOf(config, "LinkConfig").some(({ name, up }) => name === own.interface && up === false);
    if (link?.ignore === true || isDown) {
      const isOnlyHolder =
        address !== undefined && held.filter((other) => other === address).length === 1 && !asksForDhcp(config);
      // A platform may configure a link that the config ignores.
      return (isOnlyHolder && (isDown || !node.imagePlatform) ? refusal : warning)(
        [`${INTERFACES}.ignore`, "LinkConfig.up"],
        `turns off ${name}, which the node is reached on. Remove that from the patch.`,
      );
    }
    if (address ? !held.includes(address) : own.dhcp === true && link?.dhcp !== true)
      return warning(
        [INTERFACES],
        `takes ${address ?? "DHCP"} off ${name}. The node is cut off unless it gets its address in another way.`,
      );
    if (link && address && ports.includes(own.interface))
      return warning(
        [`${INTERFACES}.bond`, `${INTERFACES}.bridge`, "BondConfig", "BridgeConfig"],
        `puts ${name} into a bond or a bridge, where its address ${address} stops working. Give the address to the bond or the bridge. On metal, set interface to the name of the bond or the bridge.`,
      );
    return [];
  });
}

function foreignAddresses({ node, nodes, config }: RenderedNode): Finding[] {
  const held = new Set<string | undefined>(staticAddresses(config));
  // Two sites may use the same private range.
  const owner = nodes.find(
    (other) => other !== node && other.site?.cidr === node.site?.cidr && held.has(knownAddress(other)),
  );
  const address = owner && knownAddress(owner);
  const message = `gives ${node.name} the address ${address}, which belongs to ${owner?.name}. Move it to that node's own patches.`;
  return owner ? [refusal(ADDRESSES, message, address)] : [];
}

export const checkLinks: Check = (rendered) =>
  [defaultDhcp, ownLinks, foreignAddresses].flatMap((check) => check(rendered));

/** Besides Talos itself, a pod such as kube-vip may hold it. */
function holdsVip(config: MachineConfig, vip: string): boolean {
  const holders = [
    ...mapsOf(config, INTERFACES).map((link) => omit(link, ["routes"])),
    ...valuesOf(
      config,
      ...ADDRESSES,
      "Layer2VIPConfig.name",
      "machine.pods",
      "machine.files",
      "cluster.inlineManifests",
    ),
    ...valuesOf(config, "KubeStaticPodConfig", "KubeInlineManifestConfig", "ExtensionServiceConfig", "ContainerConfig"),
  ];
  return (
    JSON.stringify(holders)
      .match(/\d+(\.\d+){3}/g)
      ?.includes(vip) ?? false
  );
}

/** `all` are the cluster's rendered nodes. */
export function checkVip({ settings, node, config }: RenderedNode, all: RenderedNode[]): Finding[] {
  const { vip, endpoint } = settings;
  const isOnLan = vip && node.role === "controlplane" && node.site && !node.site.cloud && contains(node.site.cidr, vip);
  if (!isOnLan || holdsVip(config, vip)) return [];
  const mayBeHeld =
    all.some((other) => holdsVip(other.config, vip)) ||
    valuesOf(config, "cluster.extraManifests", "KubeExternalManifestConfig").length > 0;
  const message = `leaves the vip ${vip} on no link of ${node.name}. Set the node's interface or mac, or give a link the VIP in a patch. If the address belongs to something else, such as a load balancer, use ${endpoint ? "only " : ""}the setting endpoint.`;
  return [(mayBeHeld ? warning : refusal)([INTERFACES, "machine", "cluster"], message, vip)];
}
