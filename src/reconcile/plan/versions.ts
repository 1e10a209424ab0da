/** Which version changes can be made from the versions that the cluster runs. */
import { describeRange, minor, talosRuns } from "../../model/versions.ts";
import type { DesiredState } from "../../protocol/payloads.ts";
import type { ObservedNode, ObservedState, ReachableNode } from "../state.ts";
import { componentVersions, needsKubernetesUpgrade, runningControlPlanes } from "./api-version.ts";
import { upgradeOf } from "./node-steps.ts";
import { type Refusal, refusal } from "./plan.ts";

/** Talos upgrades from at most this many minors back, which lets a skipped or newly installed node catch up. */
const TALOS_REACH = 2;
const KUBELET_SKEW = 3;

/** The Talos minors in the cluster. A node differs if it was skipped, or was made from another image. */
interface VersionSkew {
  oldestControlPlane: number;
  oldestNode: number;
  /** Most control planes have the desired minor, so a node that lacks it is only catching up. */
  catchingUp: boolean;
}

function skewOf({ talosVersion }: DesiredState, managed: ReachableNode[]): VersionSkew {
  const running = runningControlPlanes(managed);
  const minorOf = ({ probe }: ReachableNode): number => minor(probe.version);
  const recorded = running.filter(({ kubeNode }) => kubeNode?.record);
  // While the API is down, no Node can be read.
  const settled = (recorded.length > 0 ? recorded : running).map(minorOf);
  return {
    oldestControlPlane: Math.min(...running.map(minorOf)),
    oldestNode: Math.min(...managed.map(minorOf)),
    catchingUp: settled.filter((one) => one === minor(talosVersion)).length * 2 >= settled.length,
  };
}

function talosRefusal({ talosVersion }: DesiredState, node: ReachableNode, skew: VersionSkew): Refusal | undefined {
  const { oldestControlPlane, oldestNode, catchingUp } = skew;
  const { version, kubelet } = node.probe;
  const jump = minor(talosVersion) - minor(version);
  const from = `talosVersion is ${talosVersion}, but ${node.name} runs ${version}`;
  const reinstall = (problem: string) =>
    refusal("talos-node-skew", `${problem}. Remove the node, and install it again.`, node);
  // No talosVersion suits both this node and the rest.
  if (jump < 0 && minor(version) > Math.max(oldestControlPlane, oldestNode + 1))
    return reinstall(`${from}, too far ahead of the other nodes`);
  const advice = `Use v1.${minor(version)} or later.`;
  if (jump < 0) return refusal("talos-downgrade", `${from}, and Talos cannot go back a minor. ${advice}`, node);
  if (catchingUp && jump > TALOS_REACH) return reinstall(`${from}, too far behind to catch up`);
  if (!catchingUp && jump > 1) {
    const message = `${from}. Go one minor at a time: run an \`up\` with the newest v1.${Math.max(minor(version) + 1, oldestControlPlane)} first.`;
    return refusal("talos-minor-skipped", message, node);
  }
  if (jump === 0 || talosRuns(talosVersion, kubelet)) return undefined;
  const problem = `${describeRange(talosVersion)}, but ${node.name} still runs ${kubelet} when Talos is upgraded`;
  if (catchingUp) return reinstall(problem);
  return refusal("kubernetes-too-old", `${problem}. Raise kubernetesVersion in an \`up\` of its own first.`, node);
}

function kubernetesRefusal(desired: DesiredState, observed: ObservedState, skipped: ObservedNode[]) {
  const { kubernetesVersion, talosVersion } = desired;
  const target = minor(kubernetesVersion);
  const minors = componentVersions(observed.nodes).map(minor);
  const [oldest, newest] = [Math.min(...minors), Math.max(...minors)];
  const but = `kubernetesVersion is ${kubernetesVersion}, but the control plane runs`;
  const downgrade = `${but} 1.${newest}, and Kubernetes cannot go back a minor. Use v1.${newest} or later.`;
  if (target < newest) return refusal("kubernetes-downgrade", downgrade);
  const skip = `${but} 1.${oldest}. Go one minor at a time: run an \`up\` with v1.${oldest + 1} first.`;
  if (target > oldest + 1) return refusal("kubernetes-minor-skipped", skip);
  const behind = skipped.find(({ kubeNode }) => kubeNode && target - minor(kubeNode.kubelet) > KUBELET_SKEW);
  if (behind) {
    const message = `kubernetesVersion is ${kubernetesVersion}, more than ${KUBELET_SKEW} minors ahead of ${behind.name}. Take it out of skipNodes, or remove it.`;
    return refusal("kubernetes-kubelet-skew", message, behind);
  }
  if (needsKubernetesUpgrade(desired, observed.nodes) && minor(observed.talosctlVersion) < minor(talosVersion)) {
    const message = `talosctl ${observed.talosctlVersion} cannot upgrade Kubernetes on Talos ${talosVersion}. Put talosctl v1.${minor(talosVersion)} on the PATH.`;
    return refusal("talosctl-too-old", message);
  }
}

/** At most one refusal for Talos and one for Kubernetes, since many nodes would give the same reason. */
export function versionRefusals(
  desired: DesiredState,
  observed: ObservedState,
  managed: ReachableNode[],
  skipped: ObservedNode[],
): Refusal[] {
  const skew = skewOf(desired, managed);
  const talos = managed
    .filter((node) => node.desired ?? upgradeOf(node, desired).length > 0)
    .map((node) => talosRefusal(desired, node, skew));
  return [talos.find(Boolean), kubernetesRefusal(desired, observed, skipped)].filter((found) => found !== undefined);
}
