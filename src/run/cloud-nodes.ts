/** A cloud controller initializes only Nodes with its taint, which a kubelet sets only when it registers. */
import type { KubeClient, KubeNode } from "../clients/kube.ts";
import { PLATFORM_LABEL } from "../model/labels.ts";
import type { Payload } from "../protocol/actions.ts";
import type { Context } from "../reconcile/context.ts";
import { namesOf } from "../reconcile/state.ts";
import { API_MINUTES, waitUntil } from "../reconcile/wait.ts";
import { messageOf, UserError } from "../util/errors.ts";

const UNINITIALIZED = { key: "node.cloudprovider.kubernetes.io/uninitialized", value: "true", effect: "NoSchedule" };

/** The controller sets this in the same update that removes the taint. */
const INSTANCE_TYPE = "node.kubernetes.io/instance-type";

const isTainted = ({ taints }: KubeNode): boolean => taints.some(({ key }) => key === UNINITIALIZED.key);

/** A merge patch replaces the whole list, so it must fail if someone has changed the Node meanwhile. */
function setTaint(kube: KubeClient, { name, resourceVersion, taints }: KubeNode, tainted: boolean): Promise<void> {
  const others = taints.filter(({ key }) => key !== UNINITIALIZED.key);
  const spec = { taints: tainted ? [...others, UNINITIALIZED] : others };
  return kube.patchNode(name, { metadata: { resourceVersion }, spec });
}

/** Taints the platform's Nodes that registered before its controller was turned on. No pod is evicted. */
export async function initializeNodes(context: Context<Payload<"initialize-nodes">>): Promise<void> {
  const { kube, input, report } = context;
  const tainted = new Set<string>();
  const waiting = async () => (await kube.nodes()).filter((node) => tainted.has(node.name) && isTainted(node));
  const failure = await waitUntil(context, "the cloud controller", API_MINUTES, async () => {
    for (const node of await kube.nodes()) {
      const isMissed = node.labels[PLATFORM_LABEL] === input.platform && !(INSTANCE_TYPE in node.labels);
      if (!isMissed || isTainted(node) || tainted.has(node.name)) continue;
      await setTaint(kube, node, true);
      tainted.add(node.name);
      report(`${node.name}: handed to the cloud controller`);
    }
    const nodes = tainted.size > 0 ? await waiting() : [];
    if (nodes.length > 0) return `it has not initialized ${namesOf(nodes)}`;
  }).catch(messageOf);
  if (failure === undefined) return;
  if (tainted.size === 0) throw new UserError(failure);
  // With the taint left on, these nodes would take no new pod.
  await waitUntil(context, `the removal of the taint ${UNINITIALIZED.key}`, 1, async () => {
    for (const node of await waiting()) await setTaint(kube, node, false);
  });
  throw new UserError(
    `${input.platform}.cloudController: ${failure}. The cloud controller's log in the namespace kube-system says why. Fix that, then run \`pulumi up\` again.`,
  );
}
