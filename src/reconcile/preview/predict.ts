/** Asks the planner for each phase of an `up`, on the assumption that every step succeeds. */
import { union } from "es-toolkit/array";
import type { DesiredNode, DesiredState } from "../../protocol/payloads.ts";
import { recordOf } from "../plan/node-metadata.ts";
import type { Phase, Plan } from "../plan/plan.ts";
import { plan } from "../plan/planner.ts";
import { type Configure, reboots, type Step } from "../plan/steps.ts";
import {
  hasJoined,
  isControlPlane,
  isKnown,
  isReachable,
  type NodeStatus,
  type ObservedNode,
  type ObservedState,
  upToDate,
} from "../state.ts";
import { settled } from "./from-state.ts";

/** What happens to a node, in the words of the rehearsal's events. */
export type NodeAction =
  | "create"
  | "configure"
  | "bootstrap"
  | "restore"
  | "join"
  | "drain"
  | "upgrade"
  | "reboot"
  | "ready"
  | "upgrade-k8s"
  | "leave-etcd"
  | "leave"
  | "delete";

/** The plans of all phases as one. A late refusal comes with the batches that run before it. */
export interface Prediction extends Omit<Plan, "partial"> {
  actions: Map<string, NodeAction[]>;
}

export const joinActions = ({
  arrival,
  adopted,
}: {
  arrival: DesiredNode["arrival"];
  adopted?: unknown;
}): NodeAction[] =>
  adopted ? ["configure"] : arrival === "booted" ? ["configure", "join"] : ["create", "configure", "join"];

const configureActions = ({ change }: Configure): NodeAction[] =>
  change === "reboot" ? ["configure", "reboot", "ready"] : ["configure"];

function actionsOf(step: Step<string>, node: ObservedNode): NodeAction[] {
  const { kubeNode, member, leaving } = node;
  const isBrokenControlPlane = step.repair && isControlPlane(node) && !member?.healthy;
  const drain: NodeAction[] = kubeNode?.ready && !isBrokenControlPlane && !step.isDrained ? ["drain"] : [];
  const removal: NodeAction[] = [
    ...(member ? (["leave-etcd"] as const) : []),
    ...(kubeNode ? (["leave"] as const) : []),
    // A machine of the user's own is wiped only if it answers.
    ...(leaving && (!kubeNode?.resetOnRemoval || isReachable(node)) ? (["delete"] as const) : []),
  ];
  switch (step.action) {
    case "upgrade": {
      const { enablesKernelArgs, config } = step;
      const before = [enablesKernelArgs, config && !config.comesAfter].filter(Boolean);
      const after = config?.comesAfter ? configureActions(config) : [];
      return [...drain, ...before.map(() => "configure" as const), "upgrade", "ready", ...after];
    }
    case "configure":
      return [...(reboots(step) ? drain : []), ...configureActions(step)];
    case "restart":
      return [...drain, "reboot", "ready"];
    case "upgrade-k8s":
      return ["upgrade-k8s"];
    case "drain":
      return drain;
    case "remove":
      return [...drain, ...removal];
    case "force-remove":
      return removal;
    case "uncordon":
    case "request-restart":
      return [];
  }
}

/** The node once the step is done, or nothing if it is gone. */
function afterStep(state: DesiredState, step: Step<string>, node: ObservedNode): ObservedNode | undefined {
  const { desired, probe } = node;
  const having = (status: Partial<NodeStatus>, onNode: Partial<ObservedNode["kubeNode"]> = {}): ObservedNode => ({
    ...node,
    probe: { ...probe, ...status } as NodeStatus,
    kubeNode: node.kubeNode && { ...node.kubeNode, ...onNode },
  });
  const inService = { cordoned: false, cordonedByUs: false };
  const hardware = step.restarts || step.action === "restart" ? { record: desired && recordOf(desired) } : {};
  const healthy = { ...inService, ...hardware, ready: true, revision: undefined };
  const configured = ({ keeps }: Configure): Partial<NodeStatus> => {
    const { version, schematic, kubelet, components } = probe as NodeStatus;
    const pending = keeps && { kubelet, components, change: "live" as const, restartsServices: true };
    return { ...upToDate(state, desired as DesiredNode), version, schematic, ...pending };
  };
  switch (step.action) {
    case "restart":
      return {
        ...having({ stage: "running", problems: [] }, healthy),
        member: node.member && { ...node.member, healthy: true },
      };
    case "upgrade": {
      const image = { version: state.talosVersion, schematic: step.schematic };
      return having({ ...(step.config && configured(step.config)), ...image }, healthy);
    }
    case "configure": {
      const changed = having(configured(step), step.change === "install-only" ? { revision: undefined } : healthy);
      return step.repair ? { ...changed, member: node.member && { ...node.member, healthy: true } } : changed;
    }
    case "upgrade-k8s":
      return having({ components: [state.kubernetesVersion] });
    case "drain":
      return having({}, { cordoned: true, cordonedByUs: true });
    case "uncordon":
      return having({}, inService);
    case "request-restart":
      return having({}, { restartAsked: step.request });
    case "remove":
    case "force-remove":
      return desired && { ...node, kubeNode: undefined, member: undefined };
  }
}

const AFTER_REPAIR = "The control plane does not work. The rest of the `up` is planned once this step has repaired it.";

/** `members` are those that groups will start. Like all new nodes, they are taken to boot the desired image. */
export function predict(state: DesiredState, observed: ObservedState, members: DesiredNode[] = []): Prediction {
  const nodes = new Map(observed.nodes.map((node) => [node.name, node]));
  const result: Prediction = { refusals: [], notes: [], warnings: [], batches: [], actions: new Map() };
  const record = (name: string, actions: NodeAction[]) =>
    result.actions.set(name, [...(result.actions.get(name) ?? []), ...actions]);

  /** False if the `up` ends in this phase, or cannot be followed further. */
  function passes(phase: Phase, desired: DesiredState): boolean {
    const next = plan(desired, { ...observed, nodes: [...nodes.values()] }, phase);
    result.refusals = next.refusals;
    result.notes = union(result.notes, next.notes);
    result.warnings = union(result.warnings, next.warnings);
    result.batches.push(...next.batches);
    for (const step of next.batches.flat()) {
      const isConcerned = (node: ObservedNode): boolean =>
        step.action === "upgrade-k8s" ? node.member !== undefined : node.name === step.node;
      for (const node of [...nodes.values()].filter(isConcerned)) {
        record(node.name, actionsOf(step, node));
        const after = afterStep(desired, step, node);
        if (after) nodes.set(node.name, after);
        else nodes.delete(node.name);
      }
    }
    if (!next.partial) return next.refusals.length === 0;
    if (observed.apiReachable && observed.etcdReachable && !next.batches.flat().some(({ repair }) => repair))
      return passes(phase, desired);
    result.notes.push(AFTER_REPAIR);
    return false;
  }

  if (!passes("check", state) || !passes("rollout", state) || !observed.apiReachable) return result;
  for (const desired of [...state.nodes, ...members]) {
    const node = nodes.get(desired.name);
    if (node && hasJoined(node)) continue;
    if (node && isKnown(node) && (!isReachable(node) || state.skipNodes.includes(node.name))) continue;
    record(desired.name, node && isReachable(node) ? (node.kubeNode ? [] : ["join"]) : joinActions(desired));
    nodes.set(desired.name, settled(state, desired));
  }
  passes("settle", { ...state, nodes: [...state.nodes, ...members] });
  return result;
}
