/** What the platforms share in comparing an edit with the deployed resources. */
import type { Deployed } from "../model/deployed.ts";
import { CLUSTER_REMEDY, LOST_STATE, type ValidationIssue } from "../model/issues.ts";
import type { NodeSpec } from "../model/machine.ts";
import { listed } from "../util/prose.ts";

export interface Findings {
  issues: ValidationIssue[];
  warnings: string[];
}

/** A deployed address that the edit gives back to its cloud. */
export interface ReleasedAddress {
  address: string;
  /** The setting that takes it away, and what that does. */
  path: string;
  change: string;
  isLoadBalancer?: boolean;
}

/** The addresses in one output of the deployed resources of a type, except those of the resources in `kept`. */
export const addressesOf = (deployed: Deployed, type: string, output: string, kept: string[]): [string, string][] =>
  [...deployed.all(type)].flatMap(([name, { [output]: address }]) =>
    !kept.includes(name) && typeof address === "string" && address ? [[name, address]] : [],
  );

/**
 * Refuses to release the address that `endpoint` names. A DNS name counts only for a load balancer: a name for the
 * control planes themselves can be corrected only after they have been swapped.
 */
export async function endpointFindings(
  host: string,
  released: ReleasedAddress[],
  resolve: (host: string) => Promise<string[]>,
): Promise<Findings> {
  const findings: Findings = { issues: [], warnings: [] };
  for (const { address, path, change, isLoadBalancer } of released) {
    if (host === address) {
      findings.issues.push({ path, message: `${change}, but endpoint is its address, ${address}. ${CLUSTER_REMEDY}` });
    } else if (isLoadBalancer) {
      const [ofEndpoint, ofBalancer] = await Promise.all([resolve(host), resolve(address)]);
      const remedy = "Point that name at the control planes first.";
      if (ofEndpoint.some((one) => ofBalancer.includes(one)))
        findings.issues.push({ path, message: `${change}, but endpoint still resolves to ${address}. ${remedy}` });
      else if (ofEndpoint.length === 0)
        findings.warnings.push(
          `${path} ${change}. The name in endpoint does not resolve on this machine, and may still point at that load balancer. ${remedy}`,
        );
    }
  }
  return findings;
}

/** Turning an add-on off deletes nothing in the cloud, but nothing looks after what it has made there. */
export function addOnWarnings(
  platform: string,
  deployed: Deployed,
  releases: Record<"cloudController" | "csi", string>,
  settings: Record<"cloudController" | "csi", { enabled: boolean }>,
): string[] {
  const consequences = {
    cloudController:
      "The load balancers of Services remain and still cost money, but are not updated when nodes change. Those Services cannot be deleted.",
    csi: "Its volumes remain and still cost money, but no pod can attach or detach one.",
  };
  return (["cloudController", "csi"] as const)
    .filter((key) => !settings[key].enabled && deployed.release(releases[key]))
    .map((key) => `${platform}.${key} is turned off. ${consequences[key]} Turn it on again if any are left.`);
}

/** One issue is enough, because a lost state concerns every node. */
export function takenNameIssues(taken: NodeSpec[]): ValidationIssue[] {
  const names = listed(taken.map(({ name }) => name));
  return taken.slice(0, 1).map(({ path, platform }) => ({
    path,
    message: `is new to this stack, but ${platform} already has machines of this cluster named ${names}. ${LOST_STATE} Otherwise choose another clusterName, or delete those machines.`,
  }));
}
