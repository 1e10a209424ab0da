/** Checks on the machines that a platform is about to add or end. */
import { minor } from "../../model/versions.ts";
import type { DesiredNode, DesiredState, Target } from "../../protocol/payloads.ts";
import { describeIdentity, isControlPlane, type NewMachine, type ReachableNode } from "../state.ts";
import { foreignMachineRefusal } from "./identity.ts";
import { type Refusal, refusal } from "./plan.ts";

export function routeRefusal(targets: Target[]): Refusal {
  const hidden = targets.filter(({ routeHint }) => routeHint);
  const addresses = hidden.slice(0, 8).map(({ dial }) => dial);
  return refusal(
    "no-route",
    `There is no route to the nodes: none of ${addresses.join(", ")} answers.\n${hidden[0]?.routeHint}`,
  );
}

const misfitRefusals = (node: DesiredNode, misfits: string[]): Refusal[] =>
  misfits.map((misfit) => {
    const message = `${node.name}: its config ${misfit}. The node would stop working. Correct ${node.path} or the patch${misfit.includes("volume") ? " (diskEncryption can be set on a pool or a node)" : ""}, or make the change on a new node that replaces this one.`;
    return refusal("machine-misfit", message, node);
  });

export const nodeMisfitRefusals = ({ desired, probe }: ReachableNode): Refusal[] =>
  desired ? misfitRefusals(desired, probe.misfits) : [];

/** Why a machine cannot take its first config. The Talos provider would try for ten minutes, and say little. */
export function newMachineRefusals({ talosVersion }: DesiredState, machine: NewMachine): Refusal[] {
  const { node, identity, version, rejection } = machine;
  const { name, firstContact, arrival } = node;
  const problem = `${name}: ${describeIdentity(identity, firstContact)}`;
  if (identity.kind === "foreign") return [foreignMachineRefusal(node, firstContact)];
  if (identity.kind === "other-node") return [refusal("address-in-use", `${problem}. Correct the address.`, node)];
  // A machine that the stack has created may only be slow.
  if (identity.kind === "unreachable" && arrival === "booted")
    return [
      refusal("machine-unreachable", `${problem}. Boot it into Talos maintenance mode, or correct its address.`, node),
    ];
  // A refused `up` may have created it. Once it has joined, its Talos cannot go back a minor.
  if (version && arrival === "created" && minor(version) > minor(talosVersion)) {
    const message = `${name} was created with Talos ${version}, ahead of talosVersion. Rebuild it with \`pulumi up --replace\`, or leave it out of the stack for one \`up\`.`;
    return [refusal("machine-too-new", message, node)];
  }
  if (!version || !rejection) return misfitRefusals(node, machine.misfits ?? []);
  const remedy =
    minor(version) < minor(talosVersion)
      ? `Start it from an image of Talos ${talosVersion}.`
      : `Correct ${node.path}; \`talosctl get disks --insecure --nodes ${firstContact}\` lists its disks.`;
  const message = `${name} has booted Talos ${version}, which rejects its config (${rejection}). ${remedy}`;
  return [refusal("machine-rejects-config", message, node)];
}

/** The platform chooses which members of a group to end, and ends them together, without removing them from etcd. */
export const groupRefusals = ({ groups, nodes }: DesiredState): Refusal[] =>
  groups.flatMap(({ template, max }) => {
    const size = nodes.filter(({ path }) => path === template.path).length;
    const message = `${template.path}.autoScaling goes from ${size} control planes to ${max}. Lower it by one in each \`up\`, or rename the pool, which swaps its nodes one at a time.`;
    return isControlPlane(template) && size > max + 1 ? [refusal("group-shrinks", message)] : [];
  });
