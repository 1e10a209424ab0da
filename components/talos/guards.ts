/** A guard is a Command that depends on a machine. The engine deletes it before that machine, and stops if that fails. */
import type * as pulumi from "@pulumi/pulumi";
import type { ClusterAccess } from "../../src/model/access.ts";
import { isGroup, type Machine, type MachineGroup } from "../../src/model/machine.ts";
import { dependsOnChecks } from "../../src/pulumi/outputs.ts";
import { actionCommand } from "../internal/commands.ts";
import { targetOf } from "./desired-state.ts";

export interface GuardAccess {
  kube: pulumi.Input<ClusterAccess>;
  /** What the action on etcd needs besides its node: the Talos CA, and the control planes. */
  talos: object;
}

/** `opts` must have the cluster's secrets as `deletedWith`, so that a destroy runs no guard. */
export function guardMachine(
  prefix: string,
  machine: Machine | MachineGroup,
  access: GuardAccess,
  opts: pulumi.CustomResourceOptions,
): void {
  const { name } = machine;
  const guardRemoval = (input: object, dependsOn: pulumi.Input<pulumi.Resource[]>): void => {
    const args = { delete: "guard-removal", input: { access: access.kube, name, ...input } } as const;
    actionCommand(`${prefix}-${name}-guard`, args, { ...opts, dependsOn });
  };
  if (isGroup(machine)) return guardRemoval({ group: machine.pool }, dependsOnChecks(machine.members));
  // The stack never deletes a machine that it has not created.
  if (machine.arrival === "booted") return;
  const identity = { nodeName: machine.nodeName ?? name, machineId: machine.id };
  if (machine.role === "worker") return guardRemoval(identity, []);

  // The trigger has the engine delete this guard before a `--replace` too. In a removal it runs after the other guard.
  const input = { ...access.talos, name, node: targetOf(machine), machineId: machine.id };
  const args = { delete: "guard-etcd" as const, input, triggers: [machine.resourceId ?? machine.id] };
  guardRemoval({ ...identity, hasEtcdGuard: true }, [actionCommand(`${prefix}-${name}-etcd-guard`, args, opts)]);
}
