/** The patches that this project applies before any of the user's. */
import { uniq } from "es-toolkit/array";
import {
  CLUSTER_LABEL,
  foreignProviderId,
  gpuLabels,
  GROUP_LABEL,
  kubeletMaySet,
  parseTaints,
  PLATFORM_LABEL,
  POOL_LABEL,
} from "../../model/labels.ts";
import type { NodeSpec, Role } from "../../model/machine.ts";
import { type NodeNetwork, planNodeNetwork } from "../../model/node-network.ts";
import { minor } from "../../model/versions.ts";
import { RESET_ANNOTATION } from "../../protocol/annotations.ts";
import { DEFAULTS, type Defaults } from "../../protocol/defaults.ts";
import type { TalosSettings } from "../../settings/talos-settings.ts";
import { asset } from "../../util/assets.ts";
import type { Data } from "../../util/data.ts";
import { firewallDocuments } from "../firewall.ts";
import { oidcFlags } from "../oidc.ts";

const assetPatch = (name: string): string => asset(`patches/${name}.yaml`);

/** What the base configs take from the cluster as a whole. */
export interface ClusterFacts {
  hasWorkers: boolean;
  /** The documents of `nodeFirewall`. */
  firewalls: Record<Role, Data[]>;
  nodeNetwork: NodeNetwork;
  /** The names and addresses that all control planes share, such as the endpoint's. */
  certSans: string[];
  /** Flannel uses the link that leads to this address, and otherwise that of the default route. */
  flannelTarget?: string;
}

export const clusterFactsOf = (
  settings: TalosSettings,
  nodes: NodeSpec[],
  certSans: string[],
  { flannelLink }: Defaults = DEFAULTS,
): ClusterFacts => ({
  hasWorkers: nodes.some(({ role }) => role === "worker"),
  firewalls: {
    controlplane: firewallDocuments(settings, "controlplane", nodes),
    worker: firewallDocuments(settings, "worker", nodes),
  },
  nodeNetwork: planNodeNetwork(settings, nodes),
  certSans,
  flannelTarget: flannelLink ? nodes.find(({ site }) => site?.privateGateway)?.site?.privateGateway : undefined,
});

/** Needed with KubeSpan too, which may be turned off later: Talos does not update a DaemonSet that it has created. */
const flannelPatch = (target: string): Data => ({
  cluster: { network: { cni: { name: "flannel", flannel: { extraArgs: [`--iface-can-reach=${target}`] } } } },
});

/** Keeps KubeSpan peers from using the VIP, which moves, or pod and service addresses, which exist only in the tunnel. */
function kubeSpanPatch({ podCidrs, serviceCidrs, vip }: TalosSettings, { mtu }: NodeNetwork): Data {
  const excluded = [...podCidrs, ...serviceCidrs, ...(vip ? [`${vip}/32`] : [])];
  const endpoints = ["0.0.0.0/0", ...excluded.map((range) => `!${range}`)];
  return { machine: { network: { kubespan: { enabled: true, mtu, filters: { endpoints } } } } };
}

/** The asset deletes a label that older contracts do not have, and Talos refuses to delete what is not there. */
const schedulingPatch = (contract: string): string =>
  minor(`${contract}.0`) >= 8
    ? assetPatch("schedule-on-control-planes")
    : JSON.stringify({ cluster: { allowSchedulingOnControlPlanes: true } });

export const BACKUP_NAMESPACE = "talos-backup";
export const BACKUP_ROLE = "os:etcd:backup";

const BACKUP_ACCESS = { enabled: true, allowedRoles: [BACKUP_ROLE], allowedKubernetesNamespaces: [BACKUP_NAMESPACE] };

/** The patches for the base config that all nodes of a role share. */
export function rolePatches(
  settings: TalosSettings,
  role: Role,
  { firewalls, hasWorkers, nodeNetwork, certSans, flannelTarget }: ClusterFacts,
  contract: string,
): string[] {
  const { podCidrs, serviceCidrs, dnsDomain, cni, scheduleOnControlPlanes = !hasWorkers } = settings;
  const { oidc, registryMirrors: mirrors = {} } = settings;
  const controlPlane = role === "controlplane";
  const certSANs = uniq(certSans);
  return [
    JSON.stringify({
      ...(controlPlane && { machine: { certSANs } }),
      cluster: {
        network: { podSubnets: podCidrs, serviceSubnets: serviceCidrs, dnsDomain },
        ...(controlPlane && { apiServer: { certSANs } }),
      },
    }),
    ...(nodeNetwork.kubeSpan ? [JSON.stringify(kubeSpanPatch(settings, nodeNetwork))] : []),
    ...(cni === "flannel" ? [] : [assetPatch(cni === "cilium" ? "cilium" : "no-cni")]),
    ...(cni === "flannel" && controlPlane && flannelTarget ? [JSON.stringify(flannelPatch(flannelTarget))] : []),
    ...(controlPlane && scheduleOnControlPlanes ? [schedulingPatch(contract)] : []),
    ...(controlPlane && settings.backup
      ? [JSON.stringify({ machine: { features: { kubernetesTalosAPIAccess: BACKUP_ACCESS } } })]
      : []),
    ...[
      ...(controlPlane && oidc ? [{ cluster: { apiServer: { extraArgs: oidcFlags(oidc) } } }] : []),
      ...(Object.keys(mirrors).length > 0 ? [{ machine: { registries: { mirrors } } }] : []),
      ...firewalls[role],
    ].map((patch) => JSON.stringify(patch)),
  ];
}

/** From contract 1.3, Talos' generator leaves this key out. Secrets that were written with it could not be read then. */
export const legacyEncryptionPatches = (aescbcEncryptionSecret?: string): string[] =>
  aescbcEncryptionSecret ? [JSON.stringify({ cluster: { aescbcEncryptionSecret } })] : [];

export function labelsOf(node: NodeSpec, clusterName: string): Record<string, string> {
  return {
    [CLUSTER_LABEL]: clusterName,
    [PLATFORM_LABEL]: node.platform,
    [POOL_LABEL]: node.pool,
    ...(node.group && { [GROUP_LABEL]: node.pool }),
    ...gpuLabels(node.gpu),
    ...node.labels,
  };
}

/** From contract 1.12 the host name has a document of its own, and each contract accepts only its own form. */
function hostnamePatch(hostname: string, contract: string): Data {
  return minor(`${contract}.0`) >= 12
    ? { apiVersion: "v1alpha1", kind: "HostnameConfig", hostname, auto: "off" }
    : { machine: { network: { hostname } } };
}

export function nodePatches(node: NodeSpec, clusterName: string, contract: string, installer: string): string[] {
  // Talos sends a worker's labels in one update, which one forbidden label would block. Settle sets the forbidden ones.
  const nodeLabels = Object.entries(labelsOf(node, clusterName)).filter(([key]) => kubeletMaySet(key));
  const registerWithTaints = parseTaints(node.taints);
  const extraConfig = {
    ...(registerWithTaints.length > 0 && { registerWithTaints }),
    ...(!node.site?.cloud && { providerID: foreignProviderId(clusterName, node.name) }),
  };
  const machine = {
    install: { image: installer },
    nodeLabels: Object.fromEntries(nodeLabels),
    ...(node.resetOnRemoval && { nodeAnnotations: { [RESET_ANNOTATION]: "true" } }),
    ...(Object.keys(extraConfig).length > 0 && { kubelet: { extraConfig } }),
  };
  const hostname = node.namedByPlatform ? [] : [hostnamePatch(node.name, contract)];
  const patches = [...hostname, { machine }, ...(node.platformPatches ?? [])].map((patch) => JSON.stringify(patch));
  return node.gpu ? [...patches, assetPatch("nvidia")] : patches;
}
