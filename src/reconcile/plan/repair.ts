/** Steps that may mend a sick node, and so do not wait for a healthy cluster. */
import { talosRuns } from "../../model/versions.ts";
import { type Answering, isControlPlane, type LiveNode } from "../state.ts";
import { configureOf, type Goal, predatesKernelArgs, reboots, type Step, upgradeOf } from "./steps.ts";
import type { Survey } from "./survey.ts";
import { apiIsReadyFor } from "./versions.ts";

/** The wanted config names the wanted Kubernetes version, which the API and the node's Talos must be ready for. */
const mayConfigureNow = (node: Answering, goal: Goal, all: LiveNode[]): boolean =>
  apiIsReadyFor(goal, all) && !predatesKernelArgs(node) && talosRuns(node.contact.version, goal.kubernetesVersion);

/** What might mend a sick node. A changed config comes first, being the likelier cause. */
export function repairOf(node: Answering, goal: Goal, all: LiveNode[], mayReboot: boolean): Step[] {
  const configure = node.contact.change !== "record" && mayConfigureNow(node, goal, all) ? configureOf(node) : [];
  const upgrade = isControlPlane(node) ? upgradeOf(node, goal) : [];
  const steps = [...configure, ...upgrade].filter((step) => mayReboot || !reboots(step));
  return steps.map((step, at) => ({ ...step, repair: true, unchecked: at < steps.length - 1 }));
}

export function mayReboot(node: LiveNode, members: LiveNode[]): boolean {
  const etcdCanSpareOne = members.length !== 2 && members.every(({ member }) => member?.healthy);
  // A member that a failed run left broken is down already, so rebooting it costs nothing more.
  const isDownAlready = node.member?.healthy === false && node.node?.revision === undefined;
  return etcdCanSpareOne || isDownAlready;
}

export function repairsOf(goal: Goal, survey: Survey): Step[] {
  return survey.managed
    .filter((node) => node.wanted && survey.sick.includes(node))
    .flatMap((node) => repairOf(node, goal, survey.staying, mayReboot(node, survey.members)));
}
