/** Whether each wanted node is the machine that the cluster knows by that name. */
import { changedValues, NODE_REMEDY } from "../../model/issues.ts";
import { answers, describeContact, isControlPlane, isKnown, type LiveNode } from "../state.ts";
import type { Goal } from "./steps.ts";

/** The name is known to the cluster, but a new machine has taken it, as after `pulumi up --replace`. */
export function wasRebuilt(node: LiveNode): boolean {
  const { wanted, contact } = node;
  if (!wanted?.machineId || !isKnown(node) || answers(node)) return false;
  const recorded = node.node?.record?.machineId;
  if (recorded === undefined) return contact.kind === "maintenance";
  return recorded !== wanted.machineId;
}

export function identityRefusals(node: LiveNode, all: LiveNode[]): string[] {
  const { wanted, contact } = node;
  if (!wanted) return [];
  const record = node.node?.record;
  const known = { role: node.member ? "controlplane" : record && node.node?.role, ...record?.fixed };
  const asked = Object.entries({ role: wanted.role, ...wanted.fixed }).filter(
    ([key]) => known[key as "role"] !== undefined,
  );
  const changed = changedValues(known, Object.fromEntries(asked), (key) => `${wanted.path}.${key}`, NODE_REMEDY);
  if (changed.length > 0) return changed.map(({ path, message }) => `${path} ${message}`);

  // A machine that the stack has rebuilt may well have a new address.
  if (
    wanted.arrival === "booted" &&
    record &&
    record.address !== wanted.address &&
    node.node?.ready &&
    !answers(node)
  ) {
    return [`${node.name} is running at ${record.address}, not at ${wanted.address}. ${NODE_REMEDY}`];
  }
  const holder =
    contact.kind === "other-node"
      ? contact.name
      : all.find((other) => other.leaving && other.address === node.address && answers(other))?.name;
  if (holder)
    return [
      `${node.name} has the address of ${holder}, ${node.address}. Give it another, or remove ${holder} in one \`up\` and add ${node.name} in the next.`,
    ];
  if (contact.kind === "foreign") return [foreignMachine(node.name, node.dial)];
  return [];
}

export const foreignMachine = (name: string, address: string): string =>
  `${name}: the machine at ${address} belongs to another cluster. Correct the address, or reset that machine with its own cluster's talosconfig.`;

/** A wanted node that is down stops only a run that has something to do to it. */
export function missesChange({ wanted, node }: LiveNode): boolean {
  return node?.revision !== wanted?.revision;
}

export function deadNodeRefusal(node: LiveNode): string {
  const wayOut =
    node.contact.kind === "maintenance"
      ? "Configure it again with `pulumi up --replace` of its machine, or remove it from the stack"
      : "Bring it back, or remove it from the stack";
  const skip = isControlPlane(node) ? "" : `, or list it in skipNodes to catch it up later`;
  return `${node.name} is down: ${describeContact(node)}. ${wayOut}${skip}.`;
}

export const isSkipped = (node: LiveNode, goal: Goal): boolean =>
  !isControlPlane(node) && node.wanted !== undefined && goal.skipNodes.includes(node.name);
