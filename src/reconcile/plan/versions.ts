/** Which version changes can be made from where the cluster stands. */
import { describeRange, minor, talosRuns } from "../../model/versions.ts";
import { type Answering, answers, hasJoined, isControlPlane, type Live, type LiveNode } from "../state.ts";
import { type Goal, upgradeOf } from "./steps.ts";

/** Talos upgrades from at most this many minors back, which lets a skipped or newly installed node catch up. */
const TALOS_REACH = 2;
const KUBELET_SKEW = 3;

const runningControlPlanes = (nodes: LiveNode[]): Answering[] =>
  nodes.filter(answers).filter((node) => isControlPlane(node) && (hasJoined(node) || node.contact.hasEtcdData));

const componentVersions = (nodes: LiveNode[]): string[] =>
  runningControlPlanes(nodes).flatMap(({ contact }) => contact.components);

/** True once no API server is on an older minor, so that a kubelet of the wanted version leads none. */
export const apiIsReadyFor = (goal: Goal, nodes: LiveNode[]): boolean =>
  componentVersions(nodes).every((version) => minor(version) >= minor(goal.kubernetesVersion));

/** A lagging kubelet counts too: the upgrade's last act, updating the bootstrap manifests, leaves no other trace. */
export function needsKubernetesUpgrade(goal: Goal, nodes: LiveNode[]): boolean {
  const kubelets = runningControlPlanes(nodes).flatMap(({ wanted, contact }) => (wanted ? [contact.kubelet] : []));
  return [...componentVersions(nodes), ...kubelets].some((version) => version !== goal.kubernetesVersion);
}

/** Where the control planes stand with Talos. A node can differ, having been skipped or made from another image. */
interface Standing {
  oldest: number;
  /** The oldest minor of any node, which decides how far one `up` can go. */
  hindmost: number;
  /** The cluster has the wanted minor, so a node that lacks it is only catching up. */
  catchingUp: boolean;
}

function standingOf(goal: Goal, managed: Answering[]): Standing {
  const running = runningControlPlanes(managed);
  const minorOf = ({ contact }: Answering): number => minor(contact.version);
  const settled = running.filter(({ node }) => node?.record).map(minorOf);
  const there = settled.filter((one) => one === minor(goal.talosVersion));
  return {
    oldest: Math.min(...running.map(minorOf)),
    hindmost: Math.min(...managed.map(minorOf)),
    catchingUp: there.length * 2 >= settled.length,
  };
}

function talosRefusal(goal: Goal, node: Answering, { oldest, hindmost, catchingUp }: Standing): string | undefined {
  const { version, kubelet } = node.contact;
  const jump = minor(goal.talosVersion) - minor(version);
  const from = `talosVersion is ${goal.talosVersion}, but ${node.name} runs ${version}`;
  // No talosVersion suits both this node and the rest.
  if (jump < 0 && minor(version) > Math.max(oldest, hindmost + 1))
    return `${from}, too far ahead of the other nodes. Remove the node, and install it anew.`;
  if (jump < 0) return `${from}, and Talos cannot go back a minor. Use v1.${minor(version)} or later.`;
  if (catchingUp && jump > TALOS_REACH)
    return `${from}, too far behind to catch up. Remove the node, and install it anew.`;
  if (!catchingUp && jump > 1)
    return `${from}. Go one minor at a time: run an \`up\` with the newest v1.${Math.max(minor(version) + 1, oldest)} first.`;
  if (jump === 0 || talosRuns(goal.talosVersion, kubelet)) return undefined;
  const remedy = catchingUp
    ? "Remove the node, and install it anew."
    : "Raise kubernetesVersion in an `up` of its own first.";
  return `${describeRange(goal.talosVersion)}, but ${node.name} still runs ${kubelet} when Talos is upgraded. ${remedy}`;
}

function kubernetesRefusal(goal: Goal, live: Live, skipped: LiveNode[]): string | undefined {
  const wanted = minor(goal.kubernetesVersion);
  const minors = componentVersions(live.nodes).map(minor);
  const [oldest, newest] = [Math.min(...minors), Math.max(...minors)];
  const is = `kubernetesVersion is ${goal.kubernetesVersion}`;
  if (wanted < newest)
    return `${is}, but the control plane runs 1.${newest}, and Kubernetes cannot go back a minor. Use v1.${newest} or later.`;
  if (wanted > oldest + 1)
    return `${is}, but the control plane runs 1.${oldest}. Go one minor at a time: run an \`up\` with v1.${oldest + 1} first.`;
  const stranded = skipped.find(({ node }) => node && wanted - minor(node.kubelet) > KUBELET_SKEW);
  if (stranded)
    return `${is}, more than ${KUBELET_SKEW} minors ahead of ${stranded.name}. Take it out of skipNodes, or remove it.`;
  if (needsKubernetesUpgrade(goal, live.nodes) && minor(live.talosctlVersion) < minor(goal.talosVersion)) {
    return `talosctl ${live.talosctlVersion} cannot upgrade Kubernetes on Talos ${goal.talosVersion}. Put talosctl v1.${minor(goal.talosVersion)} on the PATH.`;
  }
  return undefined;
}

/** One refusal for each of the two versions at most: the first node that objects speaks for the rest. */
export function versionRefusals(goal: Goal, live: Live, managed: Answering[], skipped: LiveNode[]): string[] {
  const standing = standingOf(goal, managed);
  const talos = managed
    .filter((node) => node.wanted ?? upgradeOf(node, goal).length > 0)
    .map((node) => talosRefusal(goal, node, standing));
  return [talos.find(Boolean), kubernetesRefusal(goal, live, skipped)].filter((refusal) => refusal !== undefined);
}
