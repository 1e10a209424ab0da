/** Cordons of our own, which are marked so that an operator's are never ended. */
import type { Kubectl } from "../../clients/kubectl.ts";
import { CORDON_ANNOTATION } from "../../protocol/annotations.ts";
import type { Timeouts } from "../../protocol/payloads.ts";
import { ToolError } from "../../util/exec.ts";
import type { KubeNode } from "../state.ts";
import { report, Stop, waitUntil } from "../wait.ts";

export const API_MINUTES = 3;

/** The API may be away for a moment, while the control plane that held its address comes back. */
export const patiently = (call: () => Promise<void>): Promise<void> =>
  waitUntil("the Kubernetes API", API_MINUTES, call);

const setCordon = (kube: Kubectl, name: string, on: true | null): Promise<void> =>
  patiently(() =>
    kube.patchNode(name, {
      metadata: { annotations: { [CORDON_ANNOTATION]: on && "true" } },
      spec: { unschedulable: on },
    }),
  );

export const uncordonNode = (kube: Kubectl, name: string): Promise<void> => setCordon(kube, name, null);

/** True if it leaves a cordon of ours. A drain that fails gives the node back as it was. */
export async function drainNode(kube: Kubectl, node: KubeNode, { drainMinutes }: Timeouts): Promise<boolean> {
  // A kubelet that is not Ready ends no pods, so a drain would only time out.
  if (!node.ready) return node.cordonedByUs;
  report(`${node.name}: draining`);
  const ours = !node.cordoned || node.cordonedByUs;
  if (ours) await setCordon(kube, node.name, true);
  try {
    await kube.drain(node.name, drainMinutes);
    return ours;
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
    if (ours) await uncordonNode(kube, node.name).catch(() => undefined);
    throw new Stop(
      `its pods could not be evicted (${error.message}). Look at their PodDisruptionBudgets, or raise timeouts.drainMinutes`,
    );
  }
}
