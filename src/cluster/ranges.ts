/** Checks on the sizes of the pod and Service ranges, which can never be changed. */
import type { ValidationIssue } from "../model/issues.ts";
import type { NodeSpec } from "../model/machine.ts";
import { minor } from "../model/versions.ts";
import type { TalosSettings } from "../settings/talos-settings.ts";
import { isLazy } from "../settings/values.ts";
import { controlPlanePatches, mentions } from "../talos/patches/mentions.ts";
import { valueAt } from "../util/data.ts";
import { prefixLength } from "../util/network.ts";
import type { ClusterSettings } from "./settings.ts";

/** The controller manager's default for the part of the pod range that it gives each node. */
const NODE_PREFIX = 24;
const NODE_PREFIX_SETTINGS = ["node-cidr-mask-size", "nodeCIDRMaskSizeIPv4", "allocate-node-cidrs"];

/** The API server refuses a larger Service range unless this feature gate is on, which it is from minor `liftedIn`. */
const SERVICE_LIMIT = { prefix: 12, gate: "DisableAllocatorDualWrite", liftedIn: 34 };

/** Another CNI, or Cilium in another IPAM mode, may hand out addresses in a way of its own. */
function usesNodeRanges({ cni, cilium }: ClusterSettings): boolean {
  if (cni !== "cilium") return cni === "flannel";
  const values = cilium?.values ?? {};
  if (isLazy(values) || isLazy(valueAt(values, ["ipam"]))) return false;
  return (valueAt(values, ["ipam", "mode"]) ?? "kubernetes") === "kubernetes";
}

/** What is wrong with the pod range when every group has its `min` or its `max` size. */
function podShortage(
  settings: ClusterSettings,
  talos: TalosSettings,
  nodes: NodeSpec[],
  size: "min" | "max",
): string | undefined {
  const patches = controlPlanePatches(talos, nodes);
  if (!usesNodeRanges(settings) || NODE_PREFIX_SETTINGS.some((key) => mentions(patches, key))) return undefined;
  const [range = ""] = talos.podCidrs;
  const room = Math.floor(2 ** (NODE_PREFIX - prefixLength(range)));
  const count = nodes.reduce((sum, { group }) => sum + (group?.[size] ?? 1), Object.keys(settings.ubuntu.nodes).length);
  if (count <= room) return undefined;
  const needed = NODE_PREFIX - Math.ceil(Math.log2(count));
  return `is ${range}. Each node takes a /${NODE_PREFIX} of it, so it has room for ${room}, and the cluster ${size === "min" ? "has" : "can grow to"} ${count}. Use fewer nodes. In a new cluster, you can instead use a /${needed} or a larger range.`;
}

function serviceIssues(talos: TalosSettings, nodes: NodeSpec[]): ValidationIssue[] {
  const { prefix, gate, liftedIn } = SERVICE_LIMIT;
  const { serviceCidrs, kubernetesVersion } = talos;
  if (minor(kubernetesVersion) >= liftedIn || mentions(controlPlanePatches(talos, nodes), gate)) return [];
  return serviceCidrs
    .filter((range) => prefixLength(range) < prefix)
    .map((range) => ({
      path: "serviceCidrs",
      message: `is ${range}, but the API server of Kubernetes ${kubernetesVersion} does not start with a range larger than a /${prefix}. Use a smaller range, or Kubernetes 1.${liftedIn} or later.`,
    }));
}

/** `nodes` include the Ubuntu machines that platforms create. */
export function rangeSizeIssues(settings: ClusterSettings, talos: TalosSettings, nodes: NodeSpec[]): ValidationIssue[] {
  const message = podShortage(settings, talos, nodes, "min");
  // Marked `missing`, because a malformed patch or range has been dropped by now, and it may have made enough room.
  return [...(message ? [{ path: "podCidrs", message }] : []), ...serviceIssues(talos, nodes)].map((issue) => ({
    ...issue,
    missing: true,
  }));
}

/** Only a warning, because the cluster works as long as its groups stay small enough. */
export function rangeSizeWarnings(settings: ClusterSettings, talos: TalosSettings, nodes: NodeSpec[]): string[] {
  const message = podShortage(settings, talos, nodes, "max");
  return message ? [`podCidrs ${message}`] : [];
}
