/** Single instances. They have no user data: Talos waits in maintenance mode, behind the security group. */
import type * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { changedValues, NODE_REMEDY, type ValidationIssue } from "../../../src/model/issues.ts";
import type { Machine } from "../../../src/model/machine.ts";
import { clusterTag } from "../../../src/platforms/aws/layout.ts";
import type { PlannedInstance } from "../../../src/platforms/aws/plan.ts";
import { abortDeployment } from "../../../src/pulumi/abort.ts";
import { valueAfter } from "../../../src/pulumi/outputs.ts";
import type { Data } from "../../../src/util/data.ts";
import { API_PORT } from "../../../src/util/network.ts";
import { checkFixedSettings } from "../deployed.ts";
import type { AwsContext, CreatedInstance } from "./context.ts";
import type { ApiLoadBalancer } from "./load-balancer.ts";
import { sdk } from "./sdk.ts";

const ROLE_TAG = "talos-anywhere/role";
const OS_TAG = "talos-anywhere/os";

/** Each of these would replace an instance, or stop it. */
const IGNORED_INSTANCE_INPUTS = [
  "ami",
  "instanceType",
  "subnetId",
  "associatePublicIpAddress",
  "instanceMarketOptions",
  "userData",
  "userDataBase64",
  "keyName",
];

/** What an instance or a group takes from the rest of the platform. */
export interface InstanceDeps {
  ami: pulumi.Input<string>;
  instanceProfile: pulumi.Input<string>;
  /** Resolves once its rules are in force. */
  securityGroupId: pulumi.Output<string>;
  subnetIds: Record<string, pulumi.Output<string>>;
  /** The load balancer that control planes register with. */
  api?: ApiLoadBalancer;
  routeHint?: pulumi.Input<string>;
}

/** A hop limit of 1 keeps pods away from the role and the user data. */
export const METADATA_OPTIONS = { httpEndpoint: "enabled", httpTokens: "required", httpPutResponseHopLimit: 1 };

export const hardened = (volumeSize: number): Pick<aws.ec2.InstanceArgs, "metadataOptions" | "rootBlockDevice"> => ({
  metadataOptions: METADATA_OPTIONS,
  rootBlockDevice: { volumeType: "gp3", volumeSize, encrypted: true },
});

/** `ifMissing` is what to report where the region has no such image. */
export function newestImage(
  { parent }: AwsContext,
  owner: string,
  name: string,
  ifMissing?: ValidationIssue,
): pulumi.Output<string> {
  const query = { owners: [owner], mostRecent: true, filters: [{ name: "name", values: [name] }] };
  const image = sdk.ec2.getAmi(query, { parent }).catch(async (error: unknown) => {
    if (ifMissing && String(error).includes("returned no results")) await abortDeployment([ifMissing]);
    throw error;
  });
  return pulumi.output(image).id;
}

const settingsOf = ({ instanceType, availabilityZone, tags, instanceLifecycle }: CreatedInstance): Data => ({
  instanceType,
  zone: availabilityZone,
  role: tags?.[ROLE_TAG],
  os: tags?.[OS_TAG],
  spot: instanceLifecycle === "spot",
});

/** Creates an instance. `id` resolves only after a check that its fixed settings have not changed. */
export function launch(
  context: AwsContext,
  planned: PlannedInstance,
  deps: InstanceDeps,
  extra: Partial<aws.ec2.InstanceArgs> = {},
): { instance: aws.ec2.Instance; id: pulumi.Output<string> } {
  const { name, config, settings, parent } = context;
  const { spec, instanceType, zone, spot } = planned;
  const args: aws.ec2.InstanceArgs = {
    ...hardened(planned.diskGb),
    ami: deps.ami,
    instanceType,
    subnetId: deps.subnetIds[zone],
    associatePublicIpAddress: !settings.private,
    vpcSecurityGroupIds: [deps.securityGroupId],
    iamInstanceProfile: deps.instanceProfile,
    ...(spot && { instanceMarketOptions: { marketType: "spot" } }),
    tags: { Name: spec.name, [ROLE_TAG]: spec.role, [OS_TAG]: planned.os, ...clusterTag(config.settings.clusterName) },
    ...extra,
  };
  const ignoreChanges = [...IGNORED_INSTANCE_INPUTS, `tags["${ROLE_TAG}"]`, `tags["${OS_TAG}"]`];
  const instance = new sdk.ec2.Instance(`${name}-${spec.name}`, args, {
    parent,
    dependsOn: config.checkPassed,
    ignoreChanges,
    deleteBeforeReplace: true,
  });
  const desired = { instanceType, role: spec.role, os: planned.os, spot, ...(planned.pinned && { zone }) };
  const { availabilityZone, tags, instanceLifecycle } = instance;
  const checked = checkFixedSettings(
    config,
    context.instances.apply((instances) => instances.get(spec.name)),
    { instanceType: instance.instanceType, availabilityZone, tags, instanceLifecycle },
    (created) => changedValues(settingsOf(created), desired, (key) => `${spec.path}.${key}`, NODE_REMEDY),
  );
  return { instance, id: valueAfter(instance.id, checked) };
}

export function createInstance(
  context: AwsContext,
  planned: PlannedInstance,
  deps: InstanceDeps,
): { instance: aws.ec2.Instance; machine: Machine } {
  const { settings, parent } = context;
  const { spec } = planned;
  const name = `${context.name}-${spec.name}`;
  const { instance, id } = launch(context, planned, deps);
  const providerID = pulumi.interpolate`aws:///${instance.availabilityZone}/${instance.id}`;
  const machine: Machine = {
    ...spec,
    id,
    resourceId: instance.id,
    nodeName: instance.privateDns,
    address: instance.privateIp,
    publicAddress: settings.private ? undefined : instance.publicIp,
    // Set from the first boot, because another cloud's controller may delete a Node without a provider id.
    latePatches: [{ machine: { kubelet: { extraConfig: { providerID } } } }],
    routeHint: deps.routeHint,
    arrival: "created",
  };
  if (spec.role === "worker") return { instance, machine };

  if (deps.api) {
    const { dnsName, targetGroupArn } = deps.api;
    const target = { targetGroupArn, targetId: instance.id, port: API_PORT };
    const attachment = new sdk.lb.TargetGroupAttachment(name, target, { parent });
    return { instance, machine: { ...machine, id: valueAfter(id, attachment.urn), apiAddress: dnsName } };
  }
  const tags = { Name: spec.name };
  const address = new sdk.ec2.Eip(name, { domain: "vpc", tags }, { parent, dependsOn: context.fixedChecked });
  const link = { allocationId: address.allocationId, instanceId: instance.id };
  const association = new sdk.ec2.EipAssociation(name, link, { parent, deleteBeforeReplace: true });
  return { instance, machine: { ...machine, id: valueAfter(id, association.urn), publicAddress: address.publicIp } };
}
