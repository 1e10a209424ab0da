import type * as aws from "@pulumi/aws";
import type * as pulumi from "@pulumi/pulumi";

export interface AwsNetwork {
  vpc?: aws.ec2.Vpc;
  vpcId: pulumi.Output<string>;
  /** The nodes' subnet in each zone. It resolves once the subnet has a default route. */
  subnetIds: Record<string, pulumi.Output<string>>;
}
