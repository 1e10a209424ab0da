import type { ValidationIssue } from "../model/issues.ts";
import type { NodeSpec, PlannedNode, Site } from "../model/machine.ts";
import type { TalosSettings } from "../settings/talos-settings.ts";
import type { Data } from "../util/data.ts";

/** The machines and network that a platform's settings describe. The checks across platforms read this. */
export interface PlatformPlan<Node extends PlannedNode = PlannedNode> {
  nodes: Node[];
  /** The Ubuntu machines that the platform creates. */
  ubuntu?: Node[];
  site?: Site;
  /** The storage classes of its CSI driver. */
  storageClasses?: string[];
  /** A load balancer or reserved address is in front of its control planes. */
  behindLoadBalancer?: boolean;
  /** Set if its cloud controller is on. Some controllers delete the Nodes of another platform's autoscaling groups. */
  cloudController?: { deletesForeignGroupNodes: boolean };
  warnings?: string[];
  /** Issues that apply when a cluster is created on this `talosVersion`, but not when it is upgraded to it. */
  creationIssues?: ValidationIssue[];
}

/** Adds any problems to `issues` and still returns a plan, so that one error can list them all. */
export type Planner<Settings, Node extends PlannedNode> = (
  settings: Settings,
  cluster: TalosSettings,
  issues: ValidationIssue[],
) => PlatformPlan<Node>;

/** Keeps the kubelet and etcd on the platform's network, whatever other addresses the node has. */
export const subnetPatch = ({ role }: NodeSpec, cidr: string): Data => ({
  machine: { kubelet: { nodeIP: { validSubnets: [cidr] } } },
  ...(role === "controlplane" && { cluster: { etcd: { advertisedSubnets: [cidr] } } }),
});
