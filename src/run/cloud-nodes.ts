/** A cloud controller initializes only Nodes with its taint, which a kubelet sets only when it registers. */
import { Kubectl } from "../clients/kubectl.ts";
import { PLATFORM_LABEL } from "../model/labels.ts";
import type { KubeAccess } from "../protocol/payloads.ts";
import type { KubeNode } from "../reconcile/state.ts";
import { report, Stop, waitUntil } from "../reconcile/wait.ts";
import type { PrivateFolder } from "../util/exec.ts";

export interface CloudNodesInput {
  access: KubeAccess;
  platform: string;
}

const UNINITIALIZED = { key: "node.cloudprovider.kubernetes.io/uninitialized", value: "true", effect: "NoSchedule" };

/** The controller sets this in the same update that removes the taint. */
const INSTANCE_TYPE = "node.kubernetes.io/instance-type";

const MINUTES = 3;

const isTainted = ({ taints }: KubeNode): boolean => taints.some(({ key }) => key === UNINITIALIZED.key);

/** A merge patch replaces the whole list, so it must fail if someone has changed the Node meanwhile. */
function setTaint(kube: Kubectl, { name, resourceVersion, taints }: KubeNode, tainted: boolean): Promise<void> {
  const others = taints.filter(({ key }) => key !== UNINITIALIZED.key);
  const spec = { taints: tainted ? [...others, UNINITIALIZED] : others };
  return kube.patchNode(name, { metadata: { resourceVersion }, spec });
}

/** Hands the controller the platform's Nodes that registered before it was turned on. No pod is evicted. */
export async function initializeNodes({ access, platform }: CloudNodesInput, folder: PrivateFolder): Promise<void> {
  const kube = new Kubectl(access, folder);
  const handed = new Set<string>();
  const waiting = async (): Promise<KubeNode[]> =>
    (await kube.nodes()).filter((node) => handed.has(node.name) && isTainted(node));
  try {
    await waitUntil("the cloud controller", MINUTES, async () => {
      for (const node of await kube.nodes()) {
        const isMissed =
          node.labels[PLATFORM_LABEL] === platform && !(INSTANCE_TYPE in node.labels) && !isTainted(node);
        if (!isMissed || handed.has(node.name)) continue;
        await setTaint(kube, node, true);
        handed.add(node.name);
        report(`${node.name}: handed to the cloud controller`);
      }
      const names = handed.size > 0 ? (await waiting()).map(({ name }) => name) : [];
      if (names.length > 0) return `it has not initialized ${names.join(", ")}`;
    });
  } catch (error) {
    if (!(error instanceof Stop) || handed.size === 0) throw error;
    // With the taint left on, these nodes would take no new pod.
    await waitUntil(`the removal of the taint ${UNINITIALIZED.key}`, 1, async () => {
      for (const node of await waiting()) await setTaint(kube, node, false);
    });
    throw new Stop(
      `${platform}.cloudController: ${error.message}. Its log in the namespace kube-system says why. Mend that, then run \`pulumi up\` again.`,
    );
  }
}
