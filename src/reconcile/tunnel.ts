/** The engine removes an Ubuntu node last, when the rollout has dropped its peer and no pod on it can be ended any more. */
import { chunk, partition } from "es-toolkit/array";
import type { KubeNode } from "../clients/kube.ts";
import { PLATFORM_LABEL, TUNNEL_LABEL } from "../model/labels.ts";
import { withHint } from "../util/errors.ts";
import type { TalosContext } from "./context.ts";
import { drainForRemoval, uncordonNode } from "./execute/drain.ts";
import { type Plan, type Refusal, refusal } from "./plan/plan.ts";
import { retryApi } from "./wait.ts";
import { configOf } from "./plan/steps.ts";

/** An Ubuntu node cannot move: it would be cut off before it has its new address. `declared` is empty text outside the tunnel. */
export function tunnelRefusals(declared: Record<string, string>, nodes: KubeNode[]): Refusal[] {
  return nodes.flatMap((node) => {
    const [actual, desired] = [TUNNEL_LABEL in node.labels ? node.address : "", declared[node.name]];
    if (node.labels[PLATFORM_LABEL] !== "ubuntu" || desired === undefined || desired === actual) return [];
    const place = (address: string): string => (address ? `at ${address} in the tunnel` : "outside the tunnel");
    const message = `${node.name} has joined ${place(actual)}, and this edit puts it ${place(desired)}. Revert the edit, or remove the node in one \`up\` and add it again in the next.`;
    return refusal("address-changed", message, node);
  });
}

async function drainAll(context: TalosContext, nodes: KubeNode[]): Promise<void> {
  const atOnce = Math.min(...nodes.map(({ record }) => record?.maxUnavailable ?? 1), nodes.length + 1);
  const drain = (node: KubeNode): Promise<void> =>
    withHint(
      (reason) => `${node.name}: ${reason}. Its tunnel is still up.`,
      () => drainForRemoval(context, node),
    );
  for (const batch of chunk(nodes, atOnce)) await Promise.all(batch.map(drain));
}

/** Drains the nodes that `execute` is about to cut off, and takes back those of a removal that was reverted. */
export async function withDepartingPeers(
  context: TalosContext,
  { batches }: Plan,
  execute: () => Promise<void>,
): Promise<void> {
  const { kube, input } = context;
  const changesLinks = batches.flat().some((step) => configOf(step)?.triesNetwork && !step.repair);
  // Without a change of links, a failed call only leaves a cordon for later.
  const all = changesLinks ? await kube.nodes() : input.tunnelPeers ? await kube.nodes().catch(() => []) : [];
  const peers = all.filter(({ labels }) => TUNNEL_LABEL in labels);
  const [staying, leaving] = partition(peers, ({ name }) => input.tunnelPeers?.includes(name) ?? false);
  for (const node of staying) if (node.isDeparting) await uncordonNode(context, node.name);
  const departing = changesLinks ? leaving : [];
  await drainAll(context, departing);
  await execute();
  // Cilium's DaemonSets select this label, and Helm would wait in vain for their pods there. A kubelet that reaches the
  // API again puts it back.
  const patch = { metadata: { labels: { "kubernetes.io/os": null } } };
  for (const { name } of departing) await retryApi(context, () => kube.patchNode(name, patch));
}
