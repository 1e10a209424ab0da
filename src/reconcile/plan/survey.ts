/** Sorts the nodes of a working cluster by what a plan may do with them. */
import { GROUP_LABEL } from "../../model/labels.ts";
import {
  ailments,
  type Answering,
  answers,
  hasJoined,
  isControlPlane,
  isKnown,
  isNetworked,
  type Live,
  type LiveNode,
} from "../state.ts";
import { isSkipped, wasRebuilt } from "./identity.ts";
import type { Goal } from "./steps.ts";

export interface Survey {
  /** Dead and unwanted, or rebuilt. They go first, so the other lists leave them out, `arriving` apart. */
  evicted: LiveNode[];
  staying: LiveNode[];
  skipped: LiveNode[];
  /** Can be given steps. The sick come first: they cost no capacity, and a change that fails on them spares the rest. */
  managed: Answering[];
  /** Have joined, and are not well. */
  sick: LiveNode[];
  /** Wanted and known to the cluster, but silent. */
  down: LiveNode[];
  /** Unwanted but alive, so they are drained. */
  leaving: LiveNode[];
  members: LiveNode[];
  /** Wanted control planes that etcd has yet to admit. */
  arriving: LiveNode[];
}

/** A worker that Kubernetes still hears from has pods to move, even if its Talos API is out of reach. A group's
 * member that is silent has been ended, which Kubernetes takes a while to notice. */
const isDead = (node: LiveNode): boolean =>
  isControlPlane(node)
    ? !node.member?.healthy
    : !answers(node) && (!node.node?.ready || GROUP_LABEL in node.node.labels);

export function surveyOf(goal: Goal, live: Live): Survey {
  const networked = isNetworked(live);
  const isSick = (node: LiveNode): boolean => hasJoined(node) && ailments(node, networked).length > 0;
  const evicted = live.nodes.filter((node) => (node.leaving ? isDead(node) : wasRebuilt(node)));
  const staying = live.nodes.filter((node) => !evicted.includes(node));
  const active = staying.filter((node) => !isSkipped(node, goal)).sort((a, b) => Number(isSick(b)) - Number(isSick(a)));
  return {
    evicted,
    staying,
    skipped: staying.filter((node) => isSkipped(node, goal)),
    managed: active.filter(answers),
    sick: active.filter(isSick),
    down: active.filter((node) => node.wanted && isKnown(node) && !answers(node)),
    leaving: active.filter(({ leaving }) => leaving),
    members: staying.filter(({ member }) => member),
    arriving: live.nodes.filter(
      (node) => node.wanted && isControlPlane(node) && (!node.member || evicted.includes(node)),
    ),
  };
}
