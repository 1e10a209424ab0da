/** Sorts the nodes of a working cluster by what a plan may do with them. */
import { GROUP_LABEL } from "../../model/labels.ts";
import type { DesiredState } from "../../protocol/payloads.ts";
import {
  hasJoined,
  hasWorkingCni,
  healthProblems,
  isControlPlane,
  isKnown,
  isReachable,
  type ObservedNode,
  type ObservedState,
  type ReachableNode,
} from "../state.ts";
import { wasRebuilt } from "./identity.ts";

export interface NodeClasses {
  /** Leaving and dead, or rebuilt. They are force-removed first, so only `joining` may list them too. */
  dead: ObservedNode[];
  staying: ObservedNode[];
  skipped: ObservedNode[];
  /** They can be given steps. The unhealthy and the drained come first, because they cost no further capacity. */
  managed: ReachableNode[];
  /** They have joined, and are not healthy. */
  unhealthy: ObservedNode[];
  /** Desired and known to the cluster, but not reachable. */
  down: ObservedNode[];
  /** No longer desired but alive, so they are drained. */
  leaving: ObservedNode[];
  members: ObservedNode[];
  /** Desired control planes that are not in etcd yet. */
  joining: ObservedNode[];
}

/**
 * A Ready worker has pods to move, even if its Talos API is unreachable. But an unreachable member of a group has been
 * ended by its platform, which Kubernetes takes a while to notice.
 */
const isDead = (node: ObservedNode): boolean =>
  isControlPlane(node)
    ? !node.member?.healthy
    : !isReachable(node) && (!node.kubeNode?.ready || GROUP_LABEL in node.kubeNode.labels);

export function classify({ skipNodes }: DesiredState, observed: ObservedState): NodeClasses {
  const mustBeReady = hasWorkingCni(observed);
  const isUnhealthy = (node: ObservedNode): boolean => hasJoined(node) && healthProblems(node, mustBeReady).length > 0;
  const dead = observed.nodes.filter((node) => (node.leaving ? isDead(node) : wasRebuilt(node)));
  const staying = observed.nodes.filter((node) => !dead.includes(node));
  const skipped = staying.filter((node) => !isControlPlane(node) && node.desired && skipNodes.includes(node.name));
  const active = staying.filter((node) => !skipped.includes(node));
  const urgency = (node: ObservedNode): number =>
    isUnhealthy(node) ? 2 : Number(node.kubeNode?.cordonedByUs ?? false);
  active.sort((a, b) => urgency(b) - urgency(a));
  return {
    dead,
    staying,
    skipped,
    managed: active.filter(isReachable),
    unhealthy: active.filter(isUnhealthy),
    down: active.filter((node) => node.desired && isKnown(node) && !isReachable(node)),
    leaving: active.filter(({ leaving }) => leaving),
    members: staying.filter(({ member }) => member),
    joining: observed.nodes.filter(
      (node) => node.desired && isControlPlane(node) && (!node.member || dead.includes(node)),
    ),
  };
}
