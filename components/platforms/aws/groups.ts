/** Autoscaling groups. Their members boot unattended, so their config is user data. */
import type * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import type { GroupMember, MachineGroup } from "../../../src/model/machine.ts";
import { clusterTag, privateDnsName } from "../../../src/platforms/aws/layout.ts";
import type { PlannedInstance } from "../../../src/platforms/aws/plan.ts";
import { abortDeployment } from "../../../src/pulumi/abort.ts";
import { orMock } from "../../../src/pulumi/engine.ts";
import { checkUnchanged, dependsOnChecks, valueAfter } from "../../../src/pulumi/outputs.ts";
import { pack, sizeIssues } from "../../../src/talos/user-data.ts";
import { byName } from "../../../src/util/data.ts";
import { immutableValue } from "../../internal/commands.ts";
import type { AwsContext } from "./context.ts";
import { type InstanceDeps, METADATA_OPTIONS } from "./instances.ts";
import { sdk } from "./sdk.ts";

const GROUP_REMEDY = "Restore the old value, or rename the pool, which replaces its nodes.";

function launchTemplate(
  context: AwsContext,
  { spec, instanceType, diskGb, spot }: PlannedInstance,
  deps: InstanceDeps,
  userData: pulumi.Input<string>,
): aws.ec2.LaunchTemplate {
  const args: aws.ec2.LaunchTemplateArgs = {
    imageId: deps.ami,
    instanceType,
    userData,
    iamInstanceProfile: { name: deps.instanceProfile },
    metadataOptions: METADATA_OPTIONS,
    blockDeviceMappings: [
      {
        deviceName: "/dev/xvda",
        ebs: { volumeType: "gp3", volumeSize: diskGb, encrypted: "true", deleteOnTermination: "true" },
      },
    ],
    networkInterfaces: [
      {
        associatePublicIpAddress: String(!context.settings.private),
        securityGroups: [deps.securityGroupId],
        deleteOnTermination: "true",
      },
    ],
    privateDnsNameOptions: { hostnameType: "ip-name" },
    ...(spot && { instanceMarketOptions: { marketType: "spot" } }),
  };
  // Updated only after the rollout, so that no new member boots a newer config than the cluster has.
  return new sdk.ec2.LaunchTemplate(`${context.name}-${spec.pool}`, args, {
    parent: context.parent,
    dependsOn: context.config.rolledOut,
  });
}

function membersOf({ region, parent }: AwsContext, group: aws.autoscaling.Group): pulumi.Output<GroupMember[]> {
  const query = { instanceTags: { "aws:autoscaling:groupName": group.id }, instanceStateNames: ["pending", "running"] };
  const found = sdk.ec2.getInstancesOutput(query, { parent });
  return pulumi.all([orMock(found.privateIps, () => []), found.publicIps]).apply(([privateIps, publicIps]) =>
    privateIps
      .map((address, at) => ({
        name: privateDnsName(address, region),
        address,
        // `publicIps` omits instances without a public address, and then its indexes do not match `privateIps`.
        dial: (publicIps.length === privateIps.length && publicIps[at]) || address,
      }))
      .sort(byName),
  );
}

export function createGroup(
  context: AwsContext,
  planned: PlannedInstance,
  deps: InstanceDeps,
): { group: aws.autoscaling.Group; machine: MachineGroup } {
  const { name, config, settings, parent } = context;
  const { spec, instanceType, spot } = planned;
  const { clusterName } = config.settings;
  const size = spec.group ?? { min: 0, max: 0 };
  // A new template would reach only future members, and leave the running ones as they are.
  const fixed = { role: spec.role, instanceType, spot };
  const { initial } = immutableValue(`${name}-${spec.pool}-fixed`, fixed, { parent, dependsOn: config.checked });
  const userData = config.machineConfig(spec).apply(async (text) => {
    const packed = pack(text);
    await abortDeployment(sizeIssues(spec.path, packed.length, spec.userDataLimit));
    return packed.toString("base64");
  });
  const template = launchTemplate(context, planned, deps, userData);

  const isWorker = spec.role === "worker";
  const forAutoscaler = {
    "k8s.io/cluster-autoscaler/enabled": "true",
    [`k8s.io/cluster-autoscaler/${clusterName}`]: "owned",
  };
  const tags = { Name: spec.name, ...clusterTag(clusterName), ...(isWorker && forAutoscaler) };
  // Without a desired capacity it starts at its minimum, and what an autoscaler sets is left alone.
  const args: aws.autoscaling.GroupArgs = {
    name: spec.name,
    minSize: size.min,
    maxSize: size.max,
    vpcZoneIdentifiers: (planned.pinned ? [planned.zone] : settings.zones.toSorted()).map(
      (zone) => deps.subnetIds[zone] ?? "",
    ),
    launchTemplate: { id: template.id, version: template.latestVersion.apply(String) },
    healthCheckType: "EC2",
    // Both terminate instances without a drain, and the second may terminate a control plane that is only rebooting.
    suspendedProcesses: isWorker ? ["AZRebalance"] : ["AZRebalance", "ReplaceUnhealthy"],
    targetGroupArns: isWorker || !deps.api ? undefined : [deps.api.targetGroupArn],
    tags: Object.entries(tags).map(([key, value]) => ({ key, value, propagateAtLaunch: true })),
  };
  const group = new sdk.autoscaling.Group(`${name}-${spec.pool}`, args, { parent });
  const machine: MachineGroup = {
    ...spec,
    group: size,
    members: membersOf(context, group),
    checked: dependsOnChecks(
      checkUnchanged(initial, fixed, spec.path, GROUP_REMEDY),
      valueAfter(deps.securityGroupId, userData, deps.ami),
    ),
    apiAddress: isWorker ? undefined : deps.api?.dnsName,
    isPrivate: settings.private,
    routeHint: deps.routeHint,
  };
  return { group, machine };
}
