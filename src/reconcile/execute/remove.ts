/** The handlers of the steps that take a node out of the cluster. */
import { UserError } from "../../util/errors.ts";
import type { Step } from "../plan/steps.ts";
import { isReachable, type ObservedNode } from "../state.ts";
import { API_MINUTES, retryApi, waitUntil } from "../wait.ts";
import { drain } from "./drain.ts";
import { awaitEtcd, confirmIdentity, type Execution, remainingControlPlanes } from "./execution.ts";
import { notReset, resetMachine } from "./reset.ts";
import { releaseVips } from "./vip.ts";

/** The Node is deleted last. While it exists, the next run finds an interrupted removal and finishes it. */
async function finishRemoval(execution: Execution, node: ObservedNode): Promise<void> {
  const { kube, report } = execution;
  if (node.leaving && node.kubeNode?.resetOnRemoval) {
    if (isReachable(node)) await confirmIdentity(execution, node).then(() => resetMachine(execution, node));
    else if (node.probe.kind === "unreachable") report(notReset(node));
  }
  if (node.kubeNode) await retryApi(execution, () => kube.deleteNode(node.name));
  report(`${node.name}: out of the cluster`);
}

export async function remove(execution: Execution, step: Step): Promise<void> {
  const { node } = step;
  await drain(execution, step);
  if (node.member) {
    await releaseVips(execution, node);
    await awaitEtcd(execution);
    execution.report(`${node.name}: leaving etcd`);
    await execution.talos.leaveEtcd(node);
  }
  execution.removed.add(node);
  await finishRemoval(execution, node);
}

export async function forceRemove(execution: Execution, { node }: Step): Promise<void> {
  const { talos, removed, report } = execution;
  const { name, desired, member } = node;
  const why = desired ? "was rebuilt; removing the old machine" : "is not working; removing it without a drain";
  report(`${name}: ${why}`);
  removed.add(node);
  // etcd refuses changes for some seconds after it has lost a member.
  if (member)
    await waitUntil(execution, `etcd to remove ${name}`, API_MINUTES, async () => {
      const through = remainingControlPlanes(execution).find((other) => other.member?.healthy);
      if (!through) throw new UserError("no healthy control plane is left");
      if ((await talos.members(through)).some(({ id }) => id === member.id))
        await talos.removeMember(through, member.id);
    });
  await finishRemoval(execution, node);
}
