/** What the next `up` does to Ubuntu nodes. The engine drives those, so it follows from the steps on their Commands. */
import type { ResourceStates } from "../../model/deployed.ts";
import type { Taint } from "../../model/labels.ts";
import { readPayload } from "../../protocol/actions.ts";
import { childUrn } from "../../reconcile/preview/deployed.ts";
import { groupLikeNodes, NO_SECRETS } from "../../reconcile/preview/differences.ts";
import type { NodeAction } from "../../reconcile/preview/predict.ts";
import type { Report } from "../../reconcile/preview/report.ts";
import { diffLines } from "../../util/diff.ts";
import { listed } from "../../util/prose.ts";
import { type EngineStep, nameOf } from "./resources.ts";

export interface DeclaredUbuntuNode {
  urn: string;
  name: string;
  /** Missing if the node takes the API server's. */
  kubernetesVersion?: string;
  labels: Record<string, string>;
  taints: Taint[];
  skip: boolean;
}

const UBUNTU_TYPE = "talos-anywhere:index:UbuntuNode";

export function reportUbuntu(declared: DeclaredUbuntuNode[], steps: EngineStep[], states: ResourceStates): Report {
  const ops = new Set(steps.map(({ op, urn }) => `${op} ${urn}`));
  const deployedAt = (urn: string) => {
    const stdin = states[childUrn(urn, "-admit")]?.outputs?.stdin;
    return typeof stdin === "string" ? readPayload("ubuntu-admit", stdin) : undefined;
  };
  const machineActions = (op: "create" | "delete", name: string): NodeAction[] =>
    steps.some((step) => step.op === op && step.type.endsWith(":Instance") && nameOf(step).endsWith(`-${name}`))
      ? [op]
      : [];

  const staying = declared.map(({ urn, name, kubernetesVersion, labels, taints, skip }) => {
    const old = deployedAt(urn);
    const joins: NodeAction[] = [...machineActions("create", name), "join"];
    if (!old) return { name, actions: joins, differences: [] };
    if (ops.has(`replace ${childUrn(urn, "-prepare")}`))
      return { name, actions: ["drain", "leave", ...joins] satisfies NodeAction[], differences: [] };
    const [from, to = from] = [old.facts.kubernetesVersion, skip ? undefined : kubernetesVersion];
    const differences = [
      {
        title: "Labels and taints",
        lines: skip ? [] : diffLines({ labels: old.labels, taints: old.taints }, { labels, taints }, NO_SECRETS),
      },
      { title: "Kubelet", lines: from === to ? [] : [`- ${from}`, `+ ${to}`] },
    ].filter(({ lines }) => lines.length > 0);
    return { name, actions: (from === to ? [] : ["drain", "upgrade-k8s"]) satisfies NodeAction[], differences };
  });
  const leaving = steps
    .filter(({ op, type }) => op === "delete" && type === UBUNTU_TYPE)
    .flatMap(({ urn }) => deployedAt(urn)?.name ?? [])
    .map((name) => ({ name, actions: ["drain", "leave", ...machineActions("delete", name)] satisfies NodeAction[] }));
  const setUpAgain = declared.filter(({ urn }) =>
    ops.has(`update ${childUrn(urn, "-setup", "command:remote:Command")}`),
  );
  const mayReboot = `The setup runs again on ${listed(setUpAgain.map(({ name }) => name))}. If it installs a new GPU driver, the node drains and reboots.`;
  return {
    nodes: Object.fromEntries([...staying, ...leaving].map(({ name, actions }) => [name, { actions }])),
    reboots: [],
    differences: groupLikeNodes(staying.map(({ name, differences }) => [name, differences])),
    warnings: setUpAgain.length > 0 ? [mayReboot] : [],
    refusals: [],
  };
}
