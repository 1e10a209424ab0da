/** What the first `up` of a stack, or of an adopted node, refuses to do to machines that are already running. */
import { union } from "es-toolkit/array";
import { LOST_STATE } from "../../model/issues.ts";
import { CLUSTER_LABEL } from "../../model/labels.ts";
import type { DesiredNode, DesiredState } from "../../protocol/payloads.ts";
import { isOurMetadata } from "../../talos/adopted.ts";
import { asOneMap, type MachineConfig } from "../../talos/config-change.ts";
import { leavesOf } from "../../util/diff.ts";
import { listed } from "../../util/prose.ts";
import { describeIdentity, type Identity, isReachable, type ObservedNode, type ObservedState } from "../state.ts";
import { type Refusal, refusal } from "./plan.ts";

/** The paths at which two configs differ, apart from this project's labels and annotations. */
export function foreignDifferences(active: MachineConfig, desired: MachineConfig): string[] {
  const [before, after] = [leavesOf(asOneMap(active)), leavesOf(asOneMap(desired))];
  return union([...before.keys()], [...after.keys()]).filter(
    (path) => before.get(path) !== after.get(path) && !isOurMetadata(path),
  );
}

/** Completes the sentence "cp-1 is adopted, but ...". */
function obstacleOf({ talosVersion }: DesiredState, node: ObservedNode): string | undefined {
  if (node.probe.kind === "foreign")
    return `the machine at ${node.dial} does not accept the stack's secrets. Set talosSecrets to those of its cluster.`;
  if (!isReachable(node))
    return `${describeIdentity(node.probe, node.dial)}. It must be running in the cluster. For a new machine, remove adopted.`;
  if (!node.kubeNode) return "the Kubernetes API has no such Node, or does not answer. Repair that first.";
  const { version, schematic, configs, isStaged } = node.probe;
  if (isStaged) return "it has a staged config. Reboot it, or apply its running config again.";
  const changes = [
    ...(version === talosVersion ? [] : [`its Talos version, ${version}`]),
    ...(schematic === node.desired?.schematic ? [] : ["its extensions or kernel arguments"]),
    ...(configs ? foreignDifferences(configs.active, configs.desired) : []),
  ];
  if (changes.length === 0) return undefined;
  return `this \`up\` would change ${listed(changes)}. Make the stack match the node, as \`talos-anywhere adopt\` does, and change it in a later \`up\`.`;
}

/** `names` are the nodes that no earlier `up` has adopted. */
export function adoptionRefusals(
  desired: DesiredState,
  { nodes }: ObservedState,
  names: string[],
  isFirstUp: boolean,
): Refusal[] {
  return nodes.flatMap((node) => {
    const obstacle = names.includes(node.name) && obstacleOf(desired, node);
    if (obstacle) return refusal("adoption-changes-node", `${node.name} is adopted, but ${obstacle}`, node);
    const message = `${node.name} is in the cluster, with the label ${CLUSTER_LABEL} of an earlier stack, so this \`up\` would remove it. Add it to the stack, or delete its Node.`;
    return isFirstUp && node.leaving ? refusal("adoption-incomplete", message, node) : [];
  });
}

/** Nothing may answer where a new stack is going to create a machine, and no node of the cluster where it sends a first config. */
export function occupiedRefusals(node: DesiredNode, identity: Identity): Refusal[] {
  const isOccupied = node.arrival === "booted" ? identity.kind === "reachable" : identity.kind !== "unreachable";
  const remedy = node.arrival === "booted" ? "Set adopted: true on it." : "Use a free address.";
  const message = `${node.path} is new to this stack, but a Talos node already answers at ${node.dial}. ${remedy} ${LOST_STATE}`;
  return isOccupied ? [refusal("address-in-use", message, node)] : [];
}
