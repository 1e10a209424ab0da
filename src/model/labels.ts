/** Kubernetes labels and taints, and the ones that this project keeps on a Node. */
import type { ValidationIssue } from "./issues.ts";

export const CLUSTER_LABEL = "talos-anywhere/cluster";
export const PLATFORM_LABEL = "talos-anywhere/platform";
/** On an Ubuntu node that joins through the tunnel. */
export const TUNNEL_LABEL = "talos-anywhere/tunnel";
export const POOL_LABEL = "talos-anywhere/pool";

/** On the members of an autoscaling group, with the pool's name. */
export const GROUP_LABEL = "talos-anywhere/group";

const ROLE_LABEL = "node-role.kubernetes.io/control-plane";

/** For a worker. The rollout, like Kubernetes' own tools, tells a control plane by this label. */
export function workerLabelIssues(path: string, labels: Record<string, string>): ValidationIssue[] {
  const message = `has ${ROLE_LABEL}, which would make a worker look like a control plane. Remove the label. To create a control plane, put the node in a pool with \`role: controlplane\`.`;
  return ROLE_LABEL in labels ? [{ path, message }] : [];
}

export interface Taint {
  key: string;
  value?: string;
  effect: string;
}

const NAME = "[A-Za-z0-9](?:[-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?";
const DNS_LABEL = "[a-z0-9](?:[-a-z0-9]*[a-z0-9])?";
const KEY = `(?:${DNS_LABEL}(?:\\.${DNS_LABEL})*/)?${NAME}`;

export const LABEL_KEY = new RegExp(`^${KEY}$`);
export const LABEL_VALUE = new RegExp(`^(?:${NAME})?$`);
export const TAINT = new RegExp(`^(${KEY})(?:=(${NAME})?)?:(NoSchedule|PreferNoSchedule|NoExecute)$`);

/** Kubernetes allows one taint per key and effect. */
export const taintId = ({ key, effect }: Taint): string => `${key}:${effect}`;

/** Reads taints as kubectl writes them. Of two with the same key and effect, the later one wins. */
export function parseTaints(texts: string[]): Taint[] {
  const taints = texts.map((text): Taint => {
    const [, key = "", value, effect = ""] = TAINT.exec(text) ?? [];
    return { key, ...(value && { value }), effect };
  });
  return [...new Map(taints.map((taint) => [taintId(taint), taint])).values()];
}

/** The NodeRestriction admission plugin forbids a kubelet to set labels in most of Kubernetes' own domains. */
export function kubeletMaySet(key: string): boolean {
  const domain = key.includes("/") ? key.slice(0, key.indexOf("/")) : "";
  if (!/(^|\.)(kubernetes|k8s)\.io$/.test(domain)) return true;
  return /(^|\.)(kubelet|node)\.kubernetes\.io$/.test(domain) || /^topology\.kubernetes\.io\/(zone|region)$/.test(key);
}

/**
 * A cloud controller deletes a Node without a provider id whenever the Node is not Ready, and the id cannot be set later.
 * The last part never starts with `i-`, which AWS's controller would mistake for an instance id.
 */
export const foreignProviderId = (cluster: string, node: string): string => `talos-anywhere://${cluster}/node.${node}`;

/** The NVIDIA device plugin schedules itself by this label. */
export const gpuLabels = (gpu: boolean): Record<string, string> => (gpu ? { "nvidia.com/gpu.present": "true" } : {});
