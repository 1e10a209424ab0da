/** Compares the Kubernetes version of the control planes with the desired one. */
import { minor } from "../../model/versions.ts";
import type { DesiredState } from "../../protocol/payloads.ts";
import { hasJoined, isControlPlane, isReachable, type ObservedNode, type ReachableNode } from "../state.ts";

export const runningControlPlanes = (nodes: ObservedNode[]): ReachableNode[] =>
  nodes.filter(isReachable).filter((node) => isControlPlane(node) && (hasJoined(node) || node.probe.hasEtcdData));

export const componentVersions = (nodes: ObservedNode[]): string[] =>
  runningControlPlanes(nodes).flatMap(({ probe }) => probe.components);

/** True once no API server is on an older minor, so that a kubelet of the desired version is ahead of none. */
export const apiIsReadyFor = ({ kubernetesVersion }: DesiredState, nodes: ObservedNode[]): boolean =>
  componentVersions(nodes).every((version) => minor(version) >= minor(kubernetesVersion));

/** An old kubelet counts too. It is the only sign that the upgrade's last part, the bootstrap manifests, may be undone. */
export function needsKubernetesUpgrade({ kubernetesVersion }: DesiredState, nodes: ObservedNode[]): boolean {
  const kubelets = runningControlPlanes(nodes).flatMap(({ desired, probe }) => (desired ? [probe.kubelet] : []));
  return [...componentVersions(nodes), ...kubelets].some((version) => version !== kubernetesVersion);
}
