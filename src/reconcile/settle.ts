/** Finishes the joins of new nodes, then what the rollout had to leave, and only then the removal of old nodes. */
import { sortBy } from "es-toolkit/array";
import type { KubeNode } from "../clients/kube.ts";
import type { Target } from "../protocol/payloads.ts";
import { messageOf } from "../util/errors.ts";
import type { TalosContext } from "./context.ts";
import { awaitJoins } from "./execute/await-joins.ts";
import { withGroupMembers } from "./observe/groups.ts";
import { inParallel } from "./observe/identify.ts";
import { listMembers, nodeOfMember } from "./observe/observe.ts";
import { lastAppliedOf } from "./plan/drift.ts";
import { manualRestart } from "./plan/hardware.ts";
import { nodeMetadataPatch } from "./plan/node-metadata.ts";
import { reconcile } from "./reconcile.ts";
import { isControlPlane, isReachable, type ReachableNode } from "./state.ts";
import { API_MINUTES, waitUntil } from "./wait.ts";

/** Sets each Node's labels, taints and record. The nodes in `reached` get their revision too. */
function updateNodeMetadata(context: TalosContext, reached: ReachableNode[]): Promise<void> {
  const { kube, input, report } = context;
  const digests = new Map(reached.map((node) => [node.name, lastAppliedOf(input, node)]));
  return waitUntil(context, "the Nodes to take their labels and taints", API_MINUTES, async () => {
    const kubeNodes = new Map((await kube.nodes()).map((node) => [node.name, node]));
    const notices = new Map<string, string>();
    const failures = await inParallel.map(input.nodes, async (desired) => {
      const { name, revision } = desired;
      const node = kubeNodes.get(name);
      const reached = digests.has(name) ? { revision, lastApplied: digests.get(name) } : undefined;
      const patch = node && nodeMetadataPatch(node, desired, { reached, keepsDrift: !input.sync?.includes(name) });
      if (!patch) return undefined;
      const failure = await kube.patchNode(name, patch).catch(messageOf);
      if (failure) return `${name}: ${failure}`;
      const notice = manualRestart(node, desired);
      if (notice && !node.restartAsked) notices.set(name, notice);
    });
    // Workers first: a mistake in the new hardware then costs no etcd member.
    for (const { name } of sortBy(input.nodes, [(node) => Number(isControlPlane(node))]))
      if (notices.has(name)) report(notices.get(name) ?? "");
    return failures.find(Boolean);
  });
}

export async function settle(declared: TalosContext): Promise<void> {
  const context = await withGroupMembers(declared);
  const { talos, kube, input } = context;
  const isActive = ({ name }: Target): boolean => !input.skipNodes.includes(name);
  let kubeNodes: KubeNode[] = [];
  await waitUntil(context, "the Kubernetes API", input.timeouts.nodeMinutes, async () => {
    kubeNodes = await kube.nodes();
  });
  const machineIds = new Map(kubeNodes.map(({ name, record }) => [name, record?.machineId]));
  // A control plane may have left etcd in a removal that was interrupted and then reverted.
  const members = await listMembers(talos, input.nodes.filter(isControlPlane));
  const inEtcd = new Set(members?.map((member) => nodeOfMember(member, input.nodes)));
  const joining = input.nodes
    .filter(isActive)
    .filter((node) => machineIds.get(node.name) !== node.machineId || (isControlPlane(node) && !inEtcd.has(node)));
  const isOld = (node: KubeNode): boolean => !input.nodes.some(({ name }) => name === node.name);
  if (joining.some(isControlPlane) && kubeNodes.filter(isControlPlane).some(isOld))
    await reconcile(context, "before-join");
  await awaitJoins(context, joining);

  // Labels and taints come before any drain, so that evicted pods land where they should.
  await updateNodeMetadata(context, []);
  const reached = (await reconcile(context, "settle")).nodes.filter(isReachable).filter(isActive);
  await updateNodeMetadata(context, reached);
}
