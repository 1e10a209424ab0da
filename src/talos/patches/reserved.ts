import { type Data, valueAt } from "../../util/data.ts";
import { KUBE_PRISM_PORT } from "../../util/network.ts";

const SECRETS = "The cluster's secrets are generated once and kept in the stack.";
const use = (key: string): string => `Use the setting ${key}.`;

/** The parts of a machine config that settings decide. A patch to one would bypass the checks on that setting. */
const RESERVED: Record<string, string> = {
  "cluster.clusterName": use("clusterName"),
  "cluster.controlPlane.endpoint": use("endpoint"),
  "cluster.controlPlane.localAPIServerPort":
    "The API listens on port 6443. For a proxy on another port, use the setting endpoint.",
  "cluster.network.podSubnets": use("podCidrs"),
  "cluster.network.serviceSubnets": use("serviceCidrs"),
  "cluster.network.dnsDomain": use("dnsDomain"),
  "cluster.network.cni.name": use("cni"),
  "cluster.allowSchedulingOnControlPlanes": use("scheduleOnControlPlanes"),
  "cluster.apiServer.image": use("kubernetesVersion"),
  "cluster.controllerManager.image": use("kubernetesVersion"),
  "cluster.scheduler.image": use("kubernetesVersion"),
  "cluster.proxy.image": use("kubernetesVersion"),
  "machine.kubelet.image": use("kubernetesVersion"),
  "machine.kubelet.extraConfig.registerWithTaints": use("taints"),
  "machine.nodeTaints": use("taints"),
  "machine.install.image": "Use the settings talosVersion and extensions.",
  "machine.install.extensions": use("extensions"),
  "machine.network.hostname": "The host name is the node's key under nodes.",
  "machine.network.kubespan.enabled": use("kubeSpan"),
  "machine.network.kubespan.mtu": "Use the setting network.mtu of proxmox or metal.",
  "machine.network.kubespan.advertiseKubernetesNetworks": "Remove that: the CNI tunnels pod traffic between the nodes.",
  "machine.type": use("role"),
  "machine.token": SECRETS,
  "machine.ca": SECRETS,
  "cluster.id": SECRETS,
  "cluster.secret": SECRETS,
  "cluster.token": SECRETS,
  "cluster.ca": SECRETS,
  "cluster.aggregatorCA": SECRETS,
  "cluster.serviceAccount": SECRETS,
  "cluster.secretboxEncryptionSecret": SECRETS,
  "cluster.etcd.ca": SECRETS,
};

/** Reserved fields that a patch may set to their default, as many published patches do. */
const KUBE_PRISM = { "machine.features.kubePrism.enabled": true, "machine.features.kubePrism.port": KUBE_PRISM_PORT };

function touches(document: Data, path: string): boolean {
  const keys = path.split(".");
  const deletesParent = keys.some((_, depth) => valueAt(document, [...keys.slice(0, depth), "$patch"]) !== undefined);
  return deletesParent || valueAt(document, keys) !== undefined;
}

/** One message, with a remedy, for each reserved field that a patch's document changes. */
export function reservedFieldErrors(document: Data): string[] {
  if (document.kind === "HostnameConfig") return [`has a HostnameConfig. ${RESERVED["machine.network.hostname"]}`];
  if (document.kind === "KubeSpanConfig") return [`has a KubeSpanConfig. ${use("kubeSpan")}`];
  if (document.kind !== undefined) return [];
  const reserved = Object.entries(RESERVED).filter(([path]) => touches(document, path));
  const prism = Object.entries(KUBE_PRISM).filter(
    ([path, value]) => touches(document, path) && valueAt(document, path.split(".")) !== value,
  );
  return [
    ...reserved.map(([path, remedy]) => `changes ${path}. ${remedy}`),
    ...prism.map(([path]) => `changes ${path}. Remove that: nodes and Cilium reach the API through KubePrism on 7445.`),
  ];
}
