/** Compares the AWS settings with what is deployed. */
import type { Deployed } from "../../model/deployed.ts";
import type { ValidationIssue } from "../../model/issues.ts";
import { valueAt } from "../../util/data.ts";
import { addOnWarnings, addressesOf, type ReleasedAddress } from "../edits.ts";
import type { PlannedInstance } from "./plan.ts";
import type { AwsSettings } from "./settings.ts";
import { zoneInUse, type ZonePlan } from "./zones.ts";

/** A planned instance whose Outputs have resolved. */
export type KnownInstance = PlannedInstance & { ami?: string; instanceProfile?: string };

/** An EC2 filter for the members of a pool's autoscaling group, and what to report if it finds any. */
export interface MemberQuery {
  group: string;
  filter: { name: string; values: string[] };
  issue: ValidationIssue;
}

export interface Deletions {
  issues: ValidationIssue[];
  /** A group's members keep what they were launched with, and the state does not say what that was. */
  queries: MemberQuery[];
}

const RENEW = "Rename the pool in the same edit, which drains and replaces its nodes.";

const ownResource = (path: string, value: string, what: string): ValidationIssue => ({
  path,
  message: `is ${value}, the ${what} that this stack has created. If this setting names it, the stack would delete it. Remove the setting, or name one that you created yourself.`,
});

/** Finds the security group, instance profiles and subnets that the edit deletes while machines use them. */
export function deletions(
  deployed: Deployed,
  securityGroupId: string | undefined,
  nodes: KnownInstance[],
  dropped: ZonePlan["dropped"],
): Deletions {
  const groups = nodes.filter(({ spec }) => spec.group && deployed.get("aws:Group", spec.pool));
  const found: Deletions = { issues: [], queries: [] };
  const ask = ({ spec }: KnownInstance, name: string, value: string, issue: ValidationIssue): void =>
    void found.queries.push({ group: spec.name, filter: { name, values: [value] }, issue });

  const ownGroup = deployed.get<{ securityGroupId: string }>("aws:SecurityGroupEgressRule", "nodes")?.securityGroupId;
  if (securityGroupId && ownGroup) {
    const path = "aws.securityGroupId";
    if (securityGroupId === ownGroup) found.issues.push(ownResource(path, ownGroup, "security group"));
    for (const node of groups) {
      const message = `is ${securityGroupId}, which deletes ${ownGroup}, but the running members of ${node.spec.path} keep that security group. ${RENEW}`;
      ask(node, "instance.group-id", ownGroup, { path, message });
    }
  }

  for (const role of ["controlplane", "worker"]) {
    const profile = deployed.get<{ name: string; arn: string }>("aws:InstanceProfile", role);
    if (!profile || nodes.some(({ spec, instanceProfile }) => spec.role === role && !instanceProfile)) continue;
    for (const node of nodes) {
      const path = `aws.pools.${node.spec.pool}.instanceProfile`;
      const message = `is ${node.instanceProfile}, which deletes ${profile.name} and its role, but the pool's running members keep that profile. ${RENEW}`;
      if (node.instanceProfile === profile.name) found.issues.push(ownResource(path, profile.name, "instance profile"));
      else if (groups.includes(node)) ask(node, "iam-instance-profile.arn", profile.arn, { path, message });
    }
  }

  for (const { zone, subnetId } of dropped)
    for (const node of groups)
      ask(
        node,
        "subnet-id",
        subnetId,
        zoneInUse(
          zone,
          `a member of ${node.spec.path}`,
          "Restore the setting, or rename the pool too, which replaces its nodes.",
        ),
      );
  return found;
}

/** Without nodes, the whole platform is being removed. `loadBalancer` itself is fixed. */
export function releasedAtAws(deployed: Deployed, nodes: PlannedInstance[] = []): ReleasedAddress[] {
  const path = "aws.pools";
  const names = nodes.map(({ spec }) => spec.name);
  const keepsBalancer = nodes.some(({ spec }) => spec.role === "controlplane");
  const balancer = keepsBalancer ? undefined : deployed.get<{ dnsName?: string }>("aws:LoadBalancer", "api")?.dnsName;
  const change = "have no control plane left, which deletes the load balancer";
  const ofInstances = [
    ...addressesOf(deployed, "aws:Eip", "publicIp", names),
    ...addressesOf(deployed, "aws:Instance", "publicIp", names),
    ...addressesOf(deployed, "aws:Instance", "privateIp", names),
  ];
  return [
    ...(balancer ? [{ address: balancer.toLowerCase(), path, change, isLoadBalancer: true }] : []),
    ...ofInstances.map(([name, address]) => ({ address, path, change: `no longer have ${name}` })),
  ];
}

function groupWarnings(deployed: Deployed, node: KnownInstance, { securityGroupId, subnetIds }: Placement): string[] {
  const template = deployed.get("aws:LaunchTemplate", node.spec.pool);
  const subnets = deployed.get<{ vpcZoneIdentifiers?: string[] }>("aws:Group", node.spec.pool)?.vpcZoneIdentifiers;
  if (!template || !subnets) return [];
  const differs = (desired: unknown, ...path: PropertyKey[]): boolean =>
    desired !== undefined && desired !== valueAt(template, path);
  const { path, role } = node.spec;
  const profile = node.instanceProfile ?? deployed.get("aws:InstanceProfile", role)?.name ?? "new";
  const group = securityGroupId ?? deployed.get("aws:SecurityGroupEgressRule", "nodes")?.securityGroupId ?? "new";
  const changed = [
    node.pinned && subnets.some((id) => id !== subnetIds[node.zone]) && `${path}.zone`,
    differs(node.diskGb, "blockDeviceMappings", 0, "ebs", "volumeSize") && `${path}.diskGb`,
    differs(node.ami, "imageId") && `${path}.ami`,
    differs(profile, "iamInstanceProfile", "name") && `${path}.instanceProfile`,
    differs(group, "networkInterfaces", 0, "securityGroups", 0) && "aws.securityGroupId",
  ].filter((setting) => typeof setting === "string");
  const warning = `${changed.join(", ")}: only new members of ${path} get the new value, and running members keep the old one. To replace them, rename the pool.`;
  return changed.length > 0 ? [warning] : [];
}

interface Placement {
  securityGroupId?: string;
  subnetIds: ZonePlan["subnetIds"];
}

/** The settings that do not reach what exists, and what is being turned off. */
export function awsWarnings(
  deployed: Deployed,
  settings: Pick<AwsSettings, "bastion"> & Parameters<typeof addOnWarnings>[3] & Placement,
  nodes: KnownInstance[],
): string[] {
  const instances = deployed.all<{ ami: string }>("aws:Instance");
  const ofNodes = nodes.flatMap((node) => {
    const { spec, ami } = node;
    if (spec.group) return groupWarnings(deployed, node, settings);
    const isIgnored = ami && (instances.get(spec.name)?.ami ?? ami) !== ami;
    return isIgnored ? `aws.pools.${spec.pool}.ami is ${ami}, which only new instances boot from.` : [];
  });
  const bastion =
    !settings.bastion && instances.has("bastion")
      ? "aws.bastion is turned off, which deletes the bastion and ends any tunnel through it. Later `up`s need a route to the VPC, or the bastion again."
      : [];
  const releases = { cloudController: "aws-controller", csi: "ebs-csi" };
  return [ofNodes, bastion, addOnWarnings("aws", deployed, releases, settings)].flat();
}
