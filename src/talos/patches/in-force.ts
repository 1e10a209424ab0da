/** The values that the settings give to the reserved fields. A patch may repeat them, as many published patches do. */
import { parseTaints } from "../../model/labels.ts";
import { planNodeNetwork } from "../../model/node-network.ts";
import type { TalosSettings } from "../../settings/talos-settings.ts";
import { API_PORT, apiUrl, KUBE_PRISM_PORT } from "../../util/network.ts";
import { idOfSchematic, installerImage, schematicOf } from "../image.ts";
import type { PatchedNode } from "./assemble.ts";
import type { ValuesInForce } from "./reserved.ts";

/** Undefined where only a machine or a load balancer can tell. */
function knownEndpoint({ endpoint, vip }: TalosSettings, nodes: PatchedNode[]): string | undefined {
  const [first, second] = nodes.filter(({ role }) => role === "controlplane");
  const isDirect = !second && !first?.site?.cloud && !first?.publicAddress;
  const host = endpoint ?? vip ?? (isDirect ? first?.address : undefined);
  return typeof host === "string" ? apiUrl(host) : undefined;
}

export function clusterValues(settings: TalosSettings, nodes: PatchedNode[]): ValuesInForce {
  const { kubeSpan, mtu } = planNodeNetwork(settings, nodes);
  const image = (name: string): string => `registry.k8s.io/kube-${name}:${settings.kubernetesVersion}`;
  return {
    "cluster.clusterName": settings.clusterName,
    "cluster.controlPlane.endpoint": knownEndpoint(settings, nodes),
    "cluster.controlPlane.localAPIServerPort": API_PORT,
    "cluster.network.podSubnets": settings.podCidrs,
    "cluster.network.serviceSubnets": settings.serviceCidrs,
    "cluster.network.dnsDomain": settings.dnsDomain,
    "cluster.network.cni.name": settings.cni === "flannel" ? "flannel" : "none",
    "cluster.allowSchedulingOnControlPlanes":
      settings.scheduleOnControlPlanes ?? nodes.every(({ role }) => role !== "worker"),
    "cluster.apiServer.image": image("apiserver"),
    "cluster.controllerManager.image": image("controller-manager"),
    "cluster.scheduler.image": image("scheduler"),
    "cluster.proxy.image": image("proxy"),
    "machine.kubelet.image": `ghcr.io/siderolabs/kubelet:${settings.kubernetesVersion}`,
    "machine.nodeTaints": {},
    "machine.install.extensions": [],
    "machine.network.kubespan.enabled": kubeSpan,
    "machine.network.kubespan.mtu": kubeSpan ? mtu : undefined,
    "machine.network.kubespan.advertiseKubernetesNetworks": false,
    "machine.features.kubePrism.enabled": true,
    "machine.features.kubePrism.port": KUBE_PRISM_PORT,
  };
}

export function nodeValues(settings: TalosSettings, node: PatchedNode): ValuesInForce {
  const schematic = idOfSchematic(schematicOf(settings, node));
  return {
    "machine.type": node.role,
    "machine.install.image": installerImage(settings, node, schematic),
    "machine.kubelet.extraConfig.registerWithTaints": JSON.parse(JSON.stringify(parseTaints(node.taints))) as unknown,
    ...(!node.namedByPlatform && { "machine.network.hostname": node.name, "HostnameConfig.auto": "off" }),
  };
}
