/** Chart values that decide where the pods of a platform's add-ons run. */
import { uniq } from "es-toolkit/array";
import { parseTaints, PLATFORM_LABEL } from "../model/labels.ts";
import type { NodeSpec } from "../model/machine.ts";
import type { Defaults } from "../protocol/defaults.ts";
import { KUBE_PRISM_PORT } from "../util/network.ts";

/** Taints that a node has while it starts, or because of its role. */
const SYSTEM_TAINTS = [
  "node-role.kubernetes.io/control-plane",
  "node.cilium.io/agent-not-ready",
  "node.cloudprovider.kubernetes.io/uninitialized",
  "node.kubernetes.io/network-unavailable",
  "node.kubernetes.io/not-ready",
];

const ANY_TAINT = [{ operator: "Exists", effect: "NoSchedule" }];

/**
 * The tolerations of a controller's Deployment on these nodes. Taints are listed by name, because a pod that tolerates
 * every taint also tolerates a cordon, and after a drain it returns to the node that is about to reboot.
 */
export function controllerTolerations(nodes: NodeSpec[], { namedTolerations }: Defaults): object[] {
  if (!namedTolerations) return ANY_TAINT;
  const own = nodes.flatMap(({ taints }) => parseTaints(taints)).filter(({ effect }) => effect === "NoSchedule");
  const keys = uniq([...SYSTEM_TAINTS, ...own.map(({ key }) => key)]).sort();
  return keys.map((key) => ({ key, operator: "Exists", effect: "NoSchedule" }));
}

/** Keeps an add-on's pods on one platform's nodes, by default whatever their taints. */
export const confinedTo = (
  platform: string,
  tolerations: object[] = ANY_TAINT,
): { nodeSelector: Record<string, string>; tolerations: object[] } => ({
  nodeSelector: { [PLATFORM_LABEL]: platform },
  tolerations,
});

/** Lets a pod on the host's network reach the API before there is a CNI or a kube-proxy. */
export const THROUGH_KUBE_PRISM = {
  KUBERNETES_SERVICE_HOST: "127.0.0.1",
  KUBERNETES_SERVICE_PORT: String(KUBE_PRISM_PORT),
};
