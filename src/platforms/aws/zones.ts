/** Adding and removing zones. The provider replaces an NLB that loses a subnet, and with it the cluster's endpoint. */
import type { Deployed } from "../../model/deployed.ts";
import type { ValidationIssue } from "../../model/issues.ts";
import type { PlannedInstance } from "./plan.ts";

export interface ZoneSettings {
  zones: string[];
  private: boolean;
  bastion: boolean;
  loadBalancer: boolean;
  /** The user's own subnets. Without any, the stack has its own. */
  subnetIds: Record<string, string>;
}

export interface ZonePlan {
  /** The nodes' subnet in each zone, or "" if it does not exist yet. */
  subnetIds: Record<string, string>;
  /** The load balancer's zones. It gains only those with a control plane, so that any other can be taken away again. */
  balanced: string[];
  /** The load balancer's name, if it gains a zone. That waits for the check, which needs the name. */
  growingBalancer?: string;
  /** The zones whose subnets are created after the check. */
  added: string[];
  /** The stack's subnets that the edit deletes. */
  dropped: { zone: string; subnetId: string }[];
  issues: ValidationIssue[];
}

function ownSubnets(deployed: Deployed): { tier: string; zone: string; subnetId: string }[] {
  return [...deployed.all<{ id?: string }>("aws:Subnet")].flatMap(([name, { id }]) => {
    const [, tier, zone] = /^(public|private)-(.+)$/.exec(name) ?? [];
    const subnetId = id ?? deployed.get<{ subnetId: string }>("aws:RouteTableAssociation", name)?.subnetId;
    return tier && zone && subnetId ? [{ tier, zone, subnetId }] : [];
  });
}

export const zoneInUse = (zone: string, user: string, remedy: string): ValidationIssue => ({
  path: "aws.zones",
  message: `${zone} cannot be taken away: ${user} is in it. ${remedy}`,
});

/** `nodes` includes the Ubuntu machines. */
export function planZones(deployed: Deployed, settings: ZoneSettings, nodes: PlannedInstance[]): ZonePlan {
  const { zones } = settings;
  const own = ownSubnets(deployed);
  const ofNodes = own.filter(({ tier }) => tier === (settings.private ? "private" : "public"));
  const subnetOf = (zone: string): string =>
    settings.subnetIds[zone] ?? ofNodes.find((subnet) => subnet.zone === zone)?.subnetId ?? "";
  const instances = deployed.all<{ subnetId: string; availabilityZone: string }>("aws:Instance");

  const needed = nodes
    .filter(({ spec }) => spec.role === "controlplane")
    .flatMap(({ spec, zone, pinned }) =>
      spec.group && !pinned ? zones : (instances.get(spec.name)?.availabilityZone ?? zone),
    );
  const wantsBalancer = settings.loadBalancer && needed.length > 0;
  const balancer = wantsBalancer
    ? deployed.get<{ subnets: string[]; dnsName: string }>("aws:LoadBalancer", "api")
    : undefined;
  const isBalanced = (zone: string): boolean => balancer?.subnets.includes(subnetOf(zone)) ?? true;
  const balanced = zones.filter((zone) => isBalanced(zone) || needed.includes(zone)).toSorted();

  const machines = [...nodes.map(({ spec }) => spec.name), ...(settings.bastion ? ["bastion"] : [])];
  const users = [
    ...(balancer?.subnets ?? []).map((subnetId) => ({
      subnetId,
      user: "the API's load balancer",
      remedy:
        "Restore the setting. Otherwise the load balancer would be replaced, and the cluster would lose its endpoint.",
    })),
    ...machines.flatMap((user) => {
      const subnetId = instances.get(user)?.subnetId;
      return subnetId ? [{ subnetId, user, remedy: "Restore the setting, or remove that machine too." }] : [];
    }),
  ];
  const dropped = own.filter(({ zone }) => !zones.includes(zone));
  const isUsersVpc = Object.keys(settings.subnetIds).length > 0;
  const issues = users.flatMap(({ subnetId, user, remedy }) => {
    if (isUsersVpc)
      return zones.map(subnetOf).includes(subnetId)
        ? []
        : [{ ...zoneInUse(subnetId, user, remedy), path: "aws.subnetIds" }];
    return dropped.filter((subnet) => subnet.subnetId === subnetId).map(({ zone }) => zoneInUse(zone, user, remedy));
  });

  // A load balancer that does not exist yet needs its subnets before the check.
  const canWait = own.length > 0 && (!wantsBalancer || balancer !== undefined);
  return {
    subnetIds: Object.fromEntries(zones.map((zone) => [zone, subnetOf(zone)])),
    balanced,
    growingBalancer: balanced.every(isBalanced) ? undefined : balancer?.dnsName,
    added: canWait ? zones.filter((zone) => !subnetOf(zone)) : [],
    dropped: dropped.map(({ zone, subnetId }) => ({ zone, subnetId })),
    issues,
  };
}
