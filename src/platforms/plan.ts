import type { ValidationIssue } from "../model/issues.ts";
import type { NodeSpec, PlannedNode, Site } from "../model/machine.ts";
import type { TalosSettings } from "../settings/talos.ts";
import type { Data } from "../util/data.ts";

/** What a platform's settings come to, for the checks across platforms. */
export interface PlatformPlan<Node extends PlannedNode = PlannedNode> {
  nodes: Node[];
  /** Machines that it creates with Ubuntu. */
  ubuntu?: Node[];
  site?: Site;
  /** Those of its CSI driver. */
  storageClasses?: string[];
  /** The platform gives its control planes an address that outlives each of them. */
  frontsApi?: boolean;
  warnings?: string[];
  /** What is wrong for a cluster that is created on this `talosVersion`, but not for one that is upgraded to it. */
  creationIssues?: ValidationIssue[];
}

/** Adds what is wrong to `faults`, and plans the rest all the same. */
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
