/** The values of Hetzner's charts. Each reads the token from a Secret of its own. */
import { mapValues } from "es-toolkit/object";
import type { Data } from "../../util/data.ts";
import { confinedTo, THROUGH_KUBE_PRISM } from "../scheduling.ts";

export const CONTROLLER_SECRET = "hcloud";
export const CSI_SECRET = "hcloud-csi";
export const STORAGE_CLASS = "hcloud-volumes";

/** `podAnnotations` restart the pods when the token changes. */
export function controllerValues(
  podCidr: string,
  location: string,
  loadBalancers: boolean,
  podAnnotations: Data,
  tolerated?: object[],
): Data {
  const { nodeSelector, tolerations } = confinedTo("hetzner", tolerated);
  const env = {
    ...THROUGH_KUBE_PRISM,
    // The CNI tunnels pod traffic, and routes would only reach the nodes that are at Hetzner.
    HCLOUD_NETWORK_ROUTES_ENABLED: "false",
    HCLOUD_LOAD_BALANCERS_ENABLED: String(loadBalancers),
    HCLOUD_LOAD_BALANCERS_LOCATION: location,
    // The firewall keeps the nodes' public side closed.
    HCLOUD_LOAD_BALANCERS_USE_PRIVATE_IP: "true",
    HCLOUD_LOAD_BALANCERS_DISABLE_PRIVATE_INGRESS: "true",
  };
  return {
    networking: { enabled: true, clusterCIDR: podCidr },
    env: mapValues(env, (value) => ({ value })),
    nodeSelector,
    additionalTolerations: tolerations,
    // On the host's network, a new pod and the old one could not share a node.
    strategy: { type: "Recreate" },
    podAnnotations,
  };
}

export function csiValues(
  isDefault: boolean,
  hasController: boolean,
  podAnnotations: Data,
  tolerated?: object[],
): Data {
  const { nodeSelector, tolerations } = confinedTo("hetzner", tolerated);
  const onServers = {
    nodeSelector: { ...nodeSelector, ...(hasController && { "instance.hetzner.cloud/provided-by": "cloud" }) },
  };
  return {
    // Keeps a pod with such a volume off other nodes. It cannot be turned on for volumes that exist, nor off again.
    global: { enableProvidedByTopology: true },
    controller: {
      ...onServers,
      tolerations,
      hcloudToken: { existingSecret: { name: CSI_SECRET, key: "token" } },
      // A budget for its only replica would block every drain of that node.
      podDisruptionBudget: { create: false },
      podAnnotations,
    },
    node: onServers,
    storageClasses: [{ name: STORAGE_CLASS, defaultStorageClass: isDefault, reclaimPolicy: "Delete" }],
  };
}
