/** The nodes as they are now, and how they differ from the stack. */
import type { KubeNode } from "../../clients/kube.ts";
import type { Payload } from "../../protocol/actions.ts";
import { differs } from "../plan/drift.ts";
import {
  hasJoined,
  hasWorkingCni,
  healthProblems,
  isControlPlane,
  isReachable,
  type ObservedNode,
  type ObservedState,
} from "../state.ts";
import { type Comparison, type Difference, machineDifferences, metadataDifferences, shownName } from "./differences.ts";
import { byName } from "../../util/data.ts";

export interface NodeRow {
  role: string;
  address: string;
  /** Each version is missing if the node cannot be asked. */
  talos?: string;
  kubernetes?: string;
  etcd?: "member" | "learner" | "unhealthy" | "missing" | "unknown";
  /** Only for an Ubuntu node. */
  gpus?: number;
  /** Only for a node in the tunnel. It is null if there was no handshake, or if the machine cannot be asked. */
  handshakeSecondsAgo?: number | null;
  /** Why it is not healthy. */
  problems: string[];
  cordoned: boolean;
  /** It is in `skipNodes`, so its differences are expected. */
  skipped: boolean;
  differences: Difference[];
}

const NOT_IN_STACK = { title: "Membership", lines: ["- in the cluster", "+ not in the stack"] };

function etcdOf(node: ObservedNode, { etcdReachable }: ObservedState): NodeRow["etcd"] {
  if (!isControlPlane(node)) return undefined;
  if (!node.member) return etcdReachable ? "missing" : "unknown";
  return node.member.learner ? "learner" : node.member.healthy ? "member" : "unhealthy";
}

function talosRow(comparison: Comparison, observed: ObservedState, node: ObservedNode): NodeRow {
  const { desired } = comparison;
  const { role, address, kubeNode } = node;
  const mustBeReady = observed.apiReachable && (desired.hasCni || hasWorkingCni(observed));
  const isMissing = isReachable(node) && !hasJoined(node) && observed.apiReachable && observed.etcdReachable;
  const differences = [
    ...(isReachable(node) && differs(desired, node) ? machineDifferences(comparison, node) : []),
    ...metadataDifferences(node, false),
  ];
  return {
    role,
    address,
    talos: isReachable(node) ? node.probe.version : undefined,
    kubernetes: kubeNode?.kubelet,
    etcd: etcdOf(node, observed),
    problems: [...healthProblems(node, mustBeReady), ...(isMissing ? ["it has not joined"] : [])],
    cordoned: kubeNode?.cordoned ?? false,
    skipped: desired.skipNodes.includes(node.name),
    differences: node.desired ? differences : [NOT_IN_STACK],
  };
}

export const talosRows = (comparison: Comparison, observed: ObservedState): [string, NodeRow][] =>
  observed.nodes.map((node) => [shownName(node), talosRow(comparison, observed, node)]);

/** Only the Kubernetes API is asked. `kubeNodes` is missing if it does not answer. */
export function ubuntuRows(
  deployed: Payload<"ubuntu-admit">[],
  mustBeReady: boolean,
  kubeNodes?: KubeNode[],
): [string, NodeRow][] {
  return deployed.toSorted(byName).map(({ name, login, facts }) => {
    const node = kubeNodes?.find((found) => found.name === name);
    const isWell = mustBeReady ? node?.ready : node?.alive;
    const problem = !kubeNodes
      ? "the Kubernetes API does not answer"
      : node
        ? "its Node is not Ready"
        : "it has no Node";
    const lines = [`- ${node?.kubelet}`, `+ ${facts.kubernetesVersion}`];
    const row = {
      role: "worker",
      address: node?.address ?? login.host,
      kubernetes: node?.kubelet,
      gpus: node?.gpus ?? 0,
      problems: isWell ? [] : [problem],
      cordoned: node?.cordoned ?? false,
      skipped: false,
      differences: node && node.kubelet !== facts.kubernetesVersion ? [{ title: "Kubelet", lines }] : [],
    };
    return [name, row];
  });
}
