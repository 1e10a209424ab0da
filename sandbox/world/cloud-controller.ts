/** The node controller of kubernetes/cloud-provider, which Hetzner's and AWS's cloud controllers both run. */
import type { Cluster } from "./cluster.ts";
import type { Machine } from "./machine.ts";

export const UNINITIALIZED = "node.cloudprovider.kubernetes.io/uninitialized";

const RELEASES: Record<string, string> = {
  hcloud: "Release/kube-system/hcloud-cloud-controller-manager",
  aws: "Release/kube-system/aws-cloud-controller-manager",
};

/** It passes over a Node without its taint, whether that was ever initialized or not. */
export function tickCloudController(cluster: Cluster, machine: Machine): void {
  const node = cluster.nodes.get(machine.nodeName)?.object;
  if (!node?.spec.taints?.some(({ key }) => key === UNINITIALIZED)) return;
  if (!cluster.objects.has(RELEASES[machine.image?.platform ?? ""] ?? "")) return;
  node.spec.taints = node.spec.taints.filter(({ key }) => key !== UNINITIALIZED);
  node.metadata.labels["node.kubernetes.io/instance-type"] = "simulated";
}
