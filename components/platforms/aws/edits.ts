import * as pulumi from "@pulumi/pulumi";
import { filterAsync } from "es-toolkit/array";
import type { Deployed } from "../../../src/model/deployed.ts";
import type { ValidationIssue } from "../../../src/model/issues.ts";
import { awsWarnings, deletions, type MemberQuery, releasedAtAws } from "../../../src/platforms/aws/edits.ts";
import { clusterTag } from "../../../src/platforms/aws/layout.ts";
import type { PlannedInstance } from "../../../src/platforms/aws/plan.ts";
import { planZones, zoneInUse, type ZonePlan } from "../../../src/platforms/aws/zones.ts";
import { abortDeployment } from "../../../src/pulumi/abort.ts";
import { knownOr } from "../../../src/pulumi/engine.ts";
import { warnOnce } from "../../../src/pulumi/errors.ts";
import { checkEndpointKept } from "../deployed.ts";
import type { AwsContext } from "./context.ts";
import { sdk } from "./sdk.ts";

const NOT_TERMINATED = ["pending", "running", "stopping", "stopped"];

async function memberIssues(
  { group, filter, issue }: MemberQuery,
  parent: pulumi.Resource,
): Promise<ValidationIssue[]> {
  const instanceTags = { "aws:autoscaling:groupName": group };
  const query = { instanceTags, filters: [filter], instanceStateNames: NOT_TERMINATED };
  return (await sdk.ec2.getInstances(query, { parent })).ids.length > 0 ? [issue] : [];
}

/** Those of these nodes' names that an instance with the cluster's tag has. A group's members have the group's name. */
export async function instanceNames(
  nodes: PlannedInstance[],
  clusterName: string,
  parent: pulumi.Resource,
): Promise<string[]> {
  const exists = async (tags: Record<string, string>): Promise<boolean> => {
    const query = { instanceTags: { ...clusterTag(clusterName), ...tags }, instanceStateNames: NOT_TERMINATED };
    return (await sdk.ec2.getInstances(query, { parent })).ids.length > 0;
  };
  // The answer has no tags, so each name takes a call of its own. A new cluster needs none of them.
  if (!(await exists({}))) return [];
  return filterAsync(
    nodes.map(({ spec }) => spec.name),
    (Name) => exists({ Name }),
    { concurrency: 8 },
  );
}

/** AWS would refuse to delete the subnet, but only after the stack has deleted its route. */
async function serviceIssues(
  { zone, subnetId }: ZonePlan["dropped"][number],
  parent: pulumi.Resource,
): Promise<ValidationIssue[]> {
  const filters = [
    { name: "subnet-id", values: [subnetId] },
    { name: "description", values: ["ELB *"] },
  ];
  const { ids } = await sdk.ec2.getNetworkInterfaces({ filters }, { parent });
  return ids.length > 0 ? [zoneInUse(zone, "a load balancer", "Put it back, or delete that Service first.")] : [];
}

/**
 * Compares the edit with what is deployed. `zones` resolves once no zone that is in use is being taken away, and
 * `checked` once nothing else that is in use is.
 */
export function checkEdit(
  { config, settings, parent, fixedChecked }: AwsContext,
  deployed: pulumi.Output<Deployed>,
  nodes: PlannedInstance[],
): { zones: pulumi.Output<ZonePlan>; checked: pulumi.Output<unknown> } {
  const zones = pulumi.all([settings.subnetIds, fixedChecked]).apply(([subnetIds]) =>
    deployed.apply(async (known) => {
      const plan = planZones(known, { ...settings, subnetIds }, nodes);
      await abortDeployment(plan.issues);
      return plan;
    }),
  );
  // What a preview does not know yet is new, and so none of the stack's own.
  const orNew = (value?: pulumi.Input<string>) => value && knownOr(pulumi.output(value), "a new one");
  const given = pulumi.output({
    securityGroupId: orNew(settings.securityGroupId),
    ofNodes: nodes.map(({ ami, instanceProfile }) => ({ ami: orNew(ami), instanceProfile: orNew(instanceProfile) })),
  });
  const inUse = pulumi.all([given, zones]).apply(([{ securityGroupId, ofNodes }, { dropped, subnetIds }]) =>
    deployed.apply(async (known) => {
      const resolved = nodes.map((node, at) => ({
        ...node,
        ami: ofNodes[at]?.ami,
        instanceProfile: ofNodes[at]?.instanceProfile,
      }));
      const { issues, queries } = deletions(known, securityGroupId, resolved, dropped);
      await abortDeployment(issues);
      const answers = await Promise.all([
        ...queries.map((query) => memberIssues(query, parent)),
        ...dropped.map((subnet) => serviceIssues(subnet, parent)),
      ]);
      await abortDeployment(answers.flat());
      warnOnce(...awsWarnings(known, { ...settings, securityGroupId, subnetIds }, resolved));
    }),
  );
  const released = deployed.apply((known) => releasedAtAws(known, nodes));
  return { zones, checked: pulumi.all([inUse, checkEndpointKept(config, released)]) };
}
