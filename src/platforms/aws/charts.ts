/** The values of AWS's charts. */
import { minor } from "../../model/versions.ts";
import type { Data } from "../../util/data.ts";
import { confinedTo, THROUGH_KUBE_PRISM } from "../scheduling.ts";
import { regionOf } from "./layout.ts";

export const CSI_SECRET = "aws-secret";
export const STORAGE_CLASS = "ebs-gp3";

const NEWEST_CONTROLLER = 36;

export interface ControllerTopology {
  clusterName: string;
  kubernetesVersion: string;
  /** True where AWS has control planes, whose role then has the controller's rights. */
  onControlPlanes: boolean;
  /** Whether it makes load balancers for Services. */
  loadBalancers: boolean;
}

export function controllerValues({
  clusterName,
  kubernetesVersion,
  onControlPlanes,
  loadBalancers,
}: ControllerTopology): Data {
  const { nodeSelector, tolerations } = confinedTo("aws");
  const release = Math.min(minor(kubernetesVersion), NEWEST_CONTROLLER);
  return {
    // There is no image for v1.28.0 or v1.36.0.
    image: { tag: `v1.${release}.${[28, 36].includes(release) ? 1 : 0}` },
    args: [
      "--v=2",
      "--cloud-provider=aws",
      `--cluster-name=${clusterName}`,
      "--configure-cloud-routes=false",
      ...(loadBalancers ? [] : ["--controllers=*,-service-lb-controller"]),
    ],
    // Only the host's network reaches the metadata service, and with it the role.
    hostNetworking: true,
    env: Object.entries(THROUGH_KUBE_PRISM).map(([name, value]) => ({ name, value })),
    // Helm merges maps, and only null removes the chart's default key.
    nodeSelector: { ...nodeSelector, "node-role.kubernetes.io/control-plane": onControlPlanes ? "" : null },
    tolerations,
  };
}

export function csiValues(clusterName: string, zones: string[], isDefault: boolean, tolerated?: object[]): Data {
  const { nodeSelector, tolerations } = confinedTo("aws", tolerated);
  const storageClass = {
    name: STORAGE_CLASS,
    annotations: { "storageclass.kubernetes.io/is-default-class": String(isDefault) },
    allowVolumeExpansion: true,
    parameters: { type: "gp3", encrypted: "true" },
    // A pod that was first placed on a node without the driver would wait for its volume for ever.
    allowedTopologies: [{ matchLabelExpressions: [{ key: "topology.kubernetes.io/zone", values: zones.toSorted() }] }],
  };
  return {
    awsAccessSecret: { name: CSI_SECRET, keyId: "key_id", accessKey: "access_key" },
    controller: {
      region: regionOf(zones[0] ?? ""),
      k8sTagClusterId: clusterName,
      nodeSelector,
      tolerations,
      replicaCount: 1,
      podDisruptionBudget: { enabled: false },
    },
    node: { nodeSelector, hostNetwork: true, enableWindows: false },
    storageClasses: [storageClass],
  };
}
