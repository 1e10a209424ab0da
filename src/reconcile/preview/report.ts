/** What the next `up` will do to a cluster's Talos nodes, for a person to read. It holds no secret. */
import { uniq } from "es-toolkit/array";
import type { DesiredNode } from "../../protocol/payloads.ts";
import { counted, listed } from "../../util/prose.ts";
import { differs, leavingDriftAlone } from "../plan/drift.ts";
import { manualRestart } from "../plan/hardware.ts";
import type { Refusal } from "../plan/plan.ts";
import { reboots, rebootsTwice } from "../plan/steps.ts";
import { isControlPlane, isReachable, type ObservedState } from "../state.ts";
import type { DeclaredCluster } from "./declared.ts";
import {
  type Comparison,
  type Difference,
  groupLikeNodes,
  machineDifferences,
  metadataDifferences,
  shownName,
} from "./differences.ts";
import { joinActions, type NodeAction, predict } from "./predict.ts";

export interface Report {
  nodes: Record<string, { actions: NodeAction[] }>;
  /** The nodes that reboot, in order. Those in one list go down together. */
  reboots: string[][];
  differences: Difference[];
  warnings: string[];
  refusals: Refusal[];
}

/** A cluster whose first `up` has not finished. */
export function reportCreation({ machines }: DeclaredCluster): Report {
  const isRunning = machines.some(({ isAdopted }) => isAdopted);
  const first = machines.find(({ placement }) => isControlPlane(placement) && !isRunning);
  const nodes = machines.flatMap((machine) => {
    const { name, placement, group } = machine;
    const names = group ? Array.from({ length: group.min }, (_, at) => `${placement.pool}-new-${at + 1}`) : [name];
    return names.map((one, at) => {
      const actions = joinActions({ ...placement, adopted: machine.isAdopted });
      return [
        one,
        { actions: machine === first && at === 0 ? actions.toSpliced(-1, 0, "bootstrap") : actions },
      ] as const;
    });
  });
  return { nodes: Object.fromEntries(nodes), reboots: [], differences: [], warnings: [], refusals: [] };
}

/** `members` are those that groups will start. */
export function reportChange(comparison: Comparison, observed: ObservedState, members: DesiredNode[] = []): Report {
  const { desired } = comparison;
  const { actions, batches, notes, warnings, refusals } = predict(desired, observed, members);
  const names = new Map(observed.nodes.map((node) => [node.name, shownName(node)]));
  const nameOf = (name: string): string => names.get(name) ?? name;
  const changing = leavingDriftAlone(desired, observed).nodes.filter(({ name }) => !desired.skipNodes.includes(name));
  const differences = changing.map((node): [string, Difference[]] => [
    shownName(node),
    [
      ...(isReachable(node) && differs(desired, node) ? machineDifferences(comparison, node) : []),
      ...metadataDifferences(node, !desired.sync?.includes(node.name)),
    ],
  ]);
  const nodes = uniq([...names.keys(), ...actions.keys()]).map(
    (name) => [nameOf(name), { actions: actions.get(name) ?? [] }] as const,
  );
  const restarts = changing.flatMap((node) => manualRestart(node.kubeNode, node.desired) ?? []);
  return {
    nodes: Object.fromEntries(nodes),
    reboots: batches
      .flatMap((batch) => [batch.filter(reboots), batch.filter(rebootsTwice)])
      .map((batch) => batch.map(({ node }) => nameOf(node)))
      .filter(({ length }) => length),
    differences: groupLikeNodes(differences),
    warnings: [...warnings, ...notes, ...(refusals.length > 0 ? [] : restarts)],
    refusals,
  };
}

/** The sentences about the nodes in a summary, the most disruptive first. */
export function summariseNodes({ nodes, reboots, refusals }: Report): string[] {
  const having = (action: NodeAction, ...without: NodeAction[]): string[] =>
    Object.entries(nodes)
      .filter(([, { actions }]) => actions.includes(action) && !without.some((other) => actions.includes(other)))
      .map(([name]) => name);
  /** `one` and `several` are the verb's two forms. */
  const sentence = (names: string[], one: string, several: string, list = listed(names)): string[] =>
    names.length > 0 ? [`${counted(names.length, "node")} ${names.length === 1 ? one : several}: ${list}.`] : [];
  const order = listed(reboots.map((together) => listed(together).replaceAll(",", " and")));
  return [
    ...(refusals.length > 0 ? ["The `up` will be refused."] : []),
    ...(having("restore").length > 0
      ? ["etcd is RESTORED from a snapshot, and every control plane's data is wiped."]
      : []),
    ...sentence(uniq(reboots.flat()), "drains and reboots", "drain and reboot, in this order", order),
    ...sentence(having("leave"), "leaves the cluster", "leave the cluster"),
    ...sentence(having("drain", "ready", "leave"), "is drained", "are drained"),
    ...sentence(having("upgrade-k8s"), "upgrades Kubernetes", "upgrade Kubernetes"),
    ...sentence(having("configure", "ready", "join"), "gets a new config and stays up", "get a new config and stay up"),
    ...sentence(having("join"), "joins", "join"),
  ];
}

export const differenceLines = ({ title, lines }: Difference): string[] => ["", title, ...lines];
