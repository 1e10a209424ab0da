/**
 * These run just before the engine deletes a machine, in every `up` but in no destroy. Settle has normally taken the
 * node out by then. But `--continue-on-error` and `--target` delete without settle, and `--replace` deletes before it.
 */

import type { KubeNode } from "../clients/kube.ts";
import type { TalosClient } from "../clients/talos.ts";
import { GROUP_LABEL } from "../model/labels.ts";
import type { Payload } from "../protocol/actions.ts";
import type { Target } from "../protocol/payloads.ts";
import { messageOf, UserError } from "../util/errors.ts";
import { backUpBefore } from "./backup.ts";
import type { Context, TalosContext } from "./context.ts";
import { releaseVips } from "./execute/vip.ts";
import { identify } from "./observe/identify.ts";
import { listMembers, nodeOfMember, unhealthyMembers } from "./observe/observe.ts";
import { isControlPlane, namesOf } from "./state.ts";
import { retryApi } from "./wait.ts";

export const FORCE_VARIABLE = "TALOS_ANYWHERE_FORCE_DELETE";

const refuseDeletion = (name: string, problem: string, remedy: string): UserError =>
  new UserError(
    `The machine of ${name} was not deleted: ${problem}. ${remedy}\nTo delete it anyway and lose its data, add ${name} to the comma-separated list in the variable ${FORCE_VARIABLE}.`,
  );

/** Refuses to delete a machine, or a group, that has left the stack but not yet the cluster. */
export async function guardRemoval(context: Context<Payload<"guard-removal">>): Promise<void> {
  const { name, nodeName, machineId, group, hasEtcdGuard } = context.input;
  const remedy = "Run a `pulumi up` without --target that succeeds, which takes it out of the cluster first.";
  let nodes: KubeNode[] = [];
  const read = async (): Promise<void> => {
    nodes = group ? await context.kube.nodes() : [(await context.kube.node(nodeName)) ?? []].flat();
  };
  // After a swap of all control planes, the API may be at no address that this guard knows. The other guard then decides.
  const failure = await (hasEtcdGuard ? read() : retryApi(context, read)).catch(messageOf);
  if (failure && !hasEtcdGuard) throw refuseDeletion(name, failure, remedy);
  // A kubelet that registers again after its removal makes a Node without a record.
  const isOurs = ({ labels, record }: KubeNode): boolean =>
    record !== undefined && (group ? labels[GROUP_LABEL] === group : record.machineId === machineId);
  const live = nodes.filter((node) => isOurs(node) && (node.alive || isControlPlane(node)));
  if (live.length > 0) throw refuseDeletion(name, `the cluster still has the Node ${namesOf(live)}`, remedy);
}

/**
 * Takes a control plane out of etcd before its machine is deleted, or refuses if etcd cannot spare it. etcd changes its
 * members one at a time and keeps its quorum, which also protects against several deletions at once.
 */
export async function guardEtcd(context: TalosContext<Payload<"guard-etcd">>): Promise<void> {
  const { talos, kube, input, report } = context;
  const { name, node, targets, machineId } = input;
  const kubeNode = await kube.node(node.name).catch(() => "unknown" as const);
  // Another machine has taken the name.
  if (kubeNode !== "unknown" && (kubeNode?.record?.machineId ?? machineId) !== machineId) return;
  const members = await listMembers(talos, targets);
  const isRunning = (await identify(talos, node)).kind === "reachable";
  if (!members) {
    // The API answers and has no such Node, or the machine shows that it holds no copy of etcd.
    if (!kubeNode || (await holdsNoEtcd(talos, node, isRunning))) return;
    throw refuseDeletion(
      name,
      "etcd does not answer, and this machine may be needed to bring it back",
      "Bring back a majority of the control planes first, or set restore.from and give the new machine a new name.",
    );
  }
  if (!members.some((member) => nodeOfMember(member, [node]))) return;

  const others = members.filter((member) => !member.learner && !nodeOfMember(member, [node]));
  if (others.length === 0)
    throw refuseDeletion(name, "it holds the only copy of etcd", "Add another control plane first.");
  const unhealthy = await unhealthyMembers(talos, others, targets);
  // A member that is down already has no vote to lose, and the rollout takes it off the list.
  const votes = isRunning && (await talos.memberIsHealthy(node));
  if (!votes) return;
  if (unhealthy.length > 0)
    throw refuseDeletion(
      name,
      `etcd cannot spare it while ${namesOf(unhealthy)} is not healthy`,
      "Repair or remove that control plane first.",
    );
  await backUpBefore(context, targets, `the removal of ${name}`);
  await releaseVips(context, node);
  report(`${node.name}: leaving etcd`);
  await talos.leaveEtcd(node);
}

async function holdsNoEtcd(talos: TalosClient, node: Target, isRunning: boolean): Promise<boolean> {
  if (!isRunning) return (await identify(talos, node)).kind === "maintenance";
  return !(await talos.hasEtcdData(node).catch(() => true));
}
