/** The engine removes an Ubuntu node last, when the rollout has dropped its peer and no pod on it can be ended any more. */
import { chunk } from "es-toolkit/array";
import { TUNNEL_LABEL } from "../model/labels.ts";
import { withHint } from "../util/errors.ts";
import type { TalosContext } from "./context.ts";
import { drainForRemoval, uncordonNode } from "./execute/drain.ts";

/** Drains the nodes that are about to lose their tunnel, and takes back those of a removal that was reverted. */
export async function drainDepartingPeers(context: TalosContext): Promise<void> {
  const { kube, input } = context;
  const nodes = (await kube.nodes()).filter(({ labels }) => TUNNEL_LABEL in labels);
  const departing = nodes.filter(({ name }) => !input.tunnelPeers?.includes(name));
  for (const node of nodes) if (!departing.includes(node) && node.isDeparting) await uncordonNode(context, node.name);
  const atOnce = Math.min(...departing.map(({ record }) => record?.maxUnavailable ?? 1), nodes.length + 1);
  for (const batch of chunk(departing, atOnce))
    await Promise.all(
      batch.map((node) =>
        withHint(
          (reason) => `${node.name}: ${reason}. Its tunnel is still up.`,
          () => drainForRemoval(context, node),
        ),
      ),
    );
}
