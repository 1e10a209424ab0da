import type * as aws from "@pulumi/aws";
import type * as pulumi from "@pulumi/pulumi";
import { type AwsContext, nameTag } from "./context.ts";
import { instanceProfile, managedPolicy } from "./iam.ts";
import { hardened, newestImage } from "./instances.ts";
import { sdk } from "./sdk.ts";
import { SecurityGroup } from "./security-group.ts";
import type { AwsNetwork } from "./types.ts";

/** Amazon Linux in a private subnet. Its SSM agent connects outwards, so it needs no inbound rule. */
export function createBastion(
  context: AwsContext,
  network: AwsNetwork,
): { instance: aws.ec2.Instance; securityGroupId: pulumi.Output<string> } {
  const { name, settings, parent } = context;
  const group = new SecurityGroup(context, "bastion", network.vpcId);
  const args = {
    ...hardened(8),
    ami: newestImage(context, "amazon", "al2023-ami-2023.*-x86_64"),
    instanceType: "t3.micro",
    subnetId: network.subnetIds[settings.zones[0] ?? ""],
    associatePublicIpAddress: false,
    vpcSecurityGroupIds: [group.ready],
    iamInstanceProfile: instanceProfile(context, "bastion", managedPolicy(context, "AmazonSSMManagedInstanceCore")),
    tags: nameTag(context, "bastion"),
  };
  const instance = new sdk.ec2.Instance(`${name}-bastion`, args, { parent, ignoreChanges: ["ami", "subnetId"] });
  return { instance, securityGroupId: group.id };
}
