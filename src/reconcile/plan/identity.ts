/** Whether each desired node is the machine that the cluster knows by that name. */
import { pickBy } from "es-toolkit/object";
import { changedValues, NODE_REMEDY } from "../../model/issues.ts";
import type { Target } from "../../protocol/payloads.ts";
import type { Data } from "../../util/data.ts";
import { describeIdentity, isControlPlane, isKnown, isReachable, type ObservedNode } from "../state.ts";
import { type Refusal, refusal } from "./plan.ts";

/** The cluster knows the name, but a new machine has taken it, as after `pulumi up --replace`. */
export function wasRebuilt(node: ObservedNode): boolean {
  const { desired, probe, kubeNode } = node;
  if (!desired?.machineId || !isKnown(node) || isReachable(node)) return false;
  const recorded = kubeNode?.record?.machineId;
  return recorded === undefined ? probe.kind === "maintenance" : recorded !== desired.machineId;
}

export function foreignMachineRefusal(node: Target, address: string): Refusal {
  const message = `${node.name}: the machine at ${address} belongs to another cluster. Correct the address, or reset that machine with its own cluster's talosconfig.`;
  return refusal("machine-foreign", message, node);
}

export function identityRefusals(node: ObservedNode, all: ObservedNode[]): Refusal[] {
  const { name, address, desired, probe, kubeNode } = node;
  if (!desired) return [];
  const record = kubeNode?.record;
  const known: Data = { role: node.member ? "controlplane" : record && kubeNode.role, ...record?.fixed };
  const asked = pickBy({ role: desired.role, ...desired.fixed }, (_, key) => known[key] !== undefined);
  const changed = changedValues(known, asked, (key) => `${desired.path}.${key}`, NODE_REMEDY);
  if (changed.length > 0)
    return changed.map(({ path, message }) => refusal("fixed-setting-changed", `${path} ${message}`, node));

  // A machine that the stack has rebuilt may have a new address, but one that the user has booted may not.
  const hasMoved = desired.arrival === "booted" && record && record.address !== address;
  const moved = `${name} is running at ${record?.address}, not at ${address}. ${NODE_REMEDY}`;
  if (hasMoved && kubeNode.ready && !isReachable(node)) return [refusal("address-changed", moved, node)];
  const predecessor = all.find((other) => other.leaving && other.address === address && isReachable(other));
  const owner = probe.kind === "other-node" ? probe : predecessor;
  if (owner) {
    const message = `${name} has the address of ${owner.name}, ${address}. Give it another, or remove ${owner.name} in one \`up\` and add ${name} in the next.`;
    return [refusal("address-in-use", message, node)];
  }
  return probe.kind === "foreign" ? [foreignMachineRefusal(node, node.dial)] : [];
}

/** A desired node that is down stops only a run that has a change for it. */
export function downNodeRefusals(node: ObservedNode): Refusal[] {
  if (node.kubeNode?.revision === node.desired?.revision) return [];
  const isWiped = node.probe.kind === "maintenance";
  const remedy = isWiped ? "Configure it again with `pulumi up --replace` of its machine" : "Bring it back";
  const skip = isControlPlane(node) ? "" : ", or list it in skipNodes to update it later";
  const message = `${node.name} is down: ${describeIdentity(node.probe, node.dial)}. ${remedy}, or remove it from the stack${skip}.`;
  return [refusal("node-down", message, node)];
}
