/** Warnings on how the add-ons and the CNI fit the nodes. */
import { planNodeNetwork } from "../model/node-network.ts";
import { minor } from "../model/versions.ts";
import type { Defaults } from "../protocol/defaults.ts";
import { controlPlanePatches, mentions } from "../talos/patches/mentions.ts";
import { isAddress, isPrivate } from "../util/network.ts";
import type { BuildPlan } from "./plan.ts";
import { rangeSizeWarnings } from "./ranges.ts";
import { unitWarnings } from "./sizes.ts";

const GPU_OPERATOR_FROM = 13;

function gpuWarnings({ settings, talos, nodes }: BuildPlan): string[] {
  if (!settings.nvidia.enabled || minor(talos.talosVersion) < GPU_OPERATOR_FROM || !nodes.some(({ gpu }) => gpu))
    return [];
  return [
    `nvidia installs the device plugin, but Talos ${talos.talosVersion} is set up for NVIDIA's GPU Operator, and the plugin is untested there. If pods get no GPU, set nvidia to false and install the operator.`,
  ];
}

/** Only a warning, because the user may have installed the plugin. The join script checks on the machine. */
function flannelPluginWarnings({ settings, provisionedUbuntu }: BuildPlan): string[] {
  if (settings.cni !== "flannel" || Object.keys(settings.ubuntu.nodes).length + provisionedUbuntu.length === 0)
    return [];
  return [
    "cni is flannel, whose CNI plugin is part of Talos but not of Ubuntu. An Ubuntu machine joins only after you have installed the plugin as /opt/cni/bin/flannel. With cni: cilium there is nothing to install, but only a new cluster can choose it.",
  ];
}

/** Only a warning, and no config change, because the user may have edited the DaemonSet or opened the firewall. */
function flannelLinkWarnings({ talos, nodes }: BuildPlan, { flannelLink }: Defaults): string[] {
  const isPublic = talos.cni === "flannel" && !flannelLink && nodes.some(({ site }) => site?.privateGateway);
  if (!isPublic || nodes.length === 1 || planNodeNetwork(talos, nodes).kubeSpan) return [];
  if (mentions(controlPlanePatches(talos, nodes), "--iface")) return [];
  return [
    "cni is flannel, which in this cluster uses the Hetzner servers' public addresses. The firewall drops that traffic, so pods on different nodes cannot reach each other. Set kubeSpan to true.",
  ];
}

/** Only a warning, because the user may have a VPN. The first contact checks on the machine. */
function publicAddressWarnings({ settings: { ubuntu }, nodes }: BuildPlan): string[] {
  const isPublic = (address: unknown): boolean =>
    typeof address === "string" && isAddress(address) && !isPrivate(address);
  if (ubuntu.routed || nodes.some(({ address }) => isPublic(address))) return [];
  return Object.entries(ubuntu.nodes)
    .filter(([, { address, nodeIp, tunnelAddress }]) => !tunnelAddress && isPublic(nodeIp ?? address))
    .map(
      ([name]) =>
        `ubuntu.nodes.${name} has a public address, and the Talos nodes have private ones, so it probably cannot reach them. Set ubuntu.tunnel and give it a tunnelAddress, or set ubuntu.routed if you have a VPN.`,
    );
}

export const clusterWarnings = (build: BuildPlan, defaults: Defaults): string[] => [
  ...rangeSizeWarnings(
    build.settings,
    build.talos,
    build.nodes.concat(build.provisionedUbuntu.map(({ spec }) => spec)),
  ),
  ...unitWarnings({ ...build.settings }),
  ...gpuWarnings(build),
  ...publicAddressWarnings(build),
  ...flannelPluginWarnings(build),
  ...flannelLinkWarnings(build, defaults),
];
