/** The parts of a machine config that settings decide. A patch that changed one would bypass the checks on that setting. */
import { isDeepStrictEqual } from "node:util";
import { type Data, valueAt } from "../../util/data.ts";
import { parseField } from "./content.ts";

const SECRETS = "The cluster's secrets are generated once, or come from the setting talosSecrets.";
const HOST_NAME = "The host name is the node's key under nodes.";
const KUBE_PRISM = "Remove that: nodes and Cilium reach the API through KubePrism on 7445.";
const use = (key: string): string => `Use the setting ${key}.`;

const REMEDIES = {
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
  "machine.network.hostname": HOST_NAME,
  "HostnameConfig.auto": HOST_NAME,
  "machine.network.kubespan.enabled": use("kubeSpan"),
  "machine.network.kubespan.mtu": "Use the setting network.mtu of proxmox or metal.",
  "machine.network.kubespan.advertiseKubernetesNetworks": "Remove that: the CNI tunnels pod traffic between the nodes.",
  "machine.features.kubePrism.enabled": KUBE_PRISM,
  "machine.features.kubePrism.port": KUBE_PRISM,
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

export type ReservedField = keyof typeof REMEDIES;

/** The same fields in the documents that Talos 1.12 to 1.14 have split off. */
const DOCUMENT_SPELLINGS: Record<string, ReservedField> = {
  "HostnameConfig.hostname": "machine.network.hostname",
  "KubeSpanConfig.enabled": "machine.network.kubespan.enabled",
  "KubeSpanConfig.mtu": "machine.network.kubespan.mtu",
  "KubeSpanConfig.advertiseKubernetesNetworks": "machine.network.kubespan.advertiseKubernetesNetworks",
  "KubeClusterConfig.clusterName": "cluster.clusterName",
  "KubeClusterConfig.endpoint": "cluster.controlPlane.endpoint",
  "KubeNetworkConfig.podSubnets": "cluster.network.podSubnets",
  "KubeNetworkConfig.serviceSubnets": "cluster.network.serviceSubnets",
  "KubeNetworkConfig.dnsDomain": "cluster.network.dnsDomain",
  "KubeAPIServerConfig.apiPort": "cluster.controlPlane.localAPIServerPort",
  "KubeAPIServerConfig.image": "cluster.apiServer.image",
  "KubeControllerManagerConfig.image": "cluster.controllerManager.image",
  "KubeSchedulerConfig.image": "cluster.scheduler.image",
  "KubeProxyConfig.image": "cluster.proxy.image",
  "KubeletConfig.image": "machine.kubelet.image",
  "KubeletConfig.config.registerWithTaints": "machine.kubelet.extraConfig.registerWithTaints",
  "KubeNodeConfig.taints": "machine.nodeTaints",
  "KubePrismConfig.port": "machine.features.kubePrism.port",
  "UnattendedInstallConfig.installer.image": "machine.install.image",
  "DiscoveryIdentityConfig.clusterID": "cluster.id",
  "DiscoveryIdentityConfig.clusterSecret": "cluster.secret",
  "KubeAPIServerCAConfig.issuingCA": "cluster.ca",
  "KubeAggregatorCAConfig.issuingCA": "cluster.aggregatorCA",
  "KubeServiceAccountConfig.issuer.privateKey": "cluster.serviceAccount",
  "KubeEtcdEncryptionConfig.config": "cluster.secretboxEncryptionSecret",
};

export interface Spelling {
  /** As a patch writes it. */
  name: string;
  field: ReservedField;
  kind?: string;
  keys: string[];
}

const SPELLINGS: Spelling[] = [
  ...(Object.keys(REMEDIES) as ReservedField[]).map((field) => [field, field] as const),
  ...Object.entries(DOCUMENT_SPELLINGS),
].map(([name, field]) => ({ name, field, ...parseField(name) }));

const deletesParent = (document: Data, keys: string[]): boolean =>
  keys.some((_, depth) => valueAt(document, [...keys.slice(0, depth), "$patch"]) !== undefined);

/** The reserved fields that a patch's document sets or deletes. */
export const reservedIn = (document: Data): Spelling[] =>
  SPELLINGS.filter(
    ({ kind, keys }) =>
      kind === document.kind && (deletesParent(document, keys) || valueAt(document, keys) !== undefined),
  );

/** A field that is left out has no value that a patch could repeat. */
export type ValuesInForce = Partial<Record<ReservedField, unknown>>;

/** One message, with a remedy, for each reserved field that a patch's document changes. */
export function reservedFieldErrors(document: Data, inForce: ValuesInForce): { name: string; message: string }[] {
  return reservedIn(document).flatMap(({ name, field, keys }) => {
    const value = inForce[field];
    if (value === undefined) return { name, message: `changes ${name}. ${REMEDIES[field]}` };
    if (!deletesParent(document, keys) && isDeepStrictEqual(valueAt(document, keys), value)) return [];
    return { name, message: `changes ${name}, which is ${JSON.stringify(value)}. ${REMEDIES[field]}` };
  });
}
