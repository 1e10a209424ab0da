import type * as aws from "@pulumi/aws";
import type * as pulumi from "@pulumi/pulumi";
import type { AwsSettings } from "../../../src/platforms/aws/settings.ts";
import type { TalosConfig } from "../../talos/config.ts";

/** What the parts of `AwsNodes` share. */
export interface CreatedInstance {
  instanceType: string;
  availabilityZone: string;
  tags?: Record<string, string>;
  instanceLifecycle?: string;
}

export interface AwsContext {
  /** The single instances as the state has them, by node name. */
  instances: pulumi.Output<Map<string, CreatedInstance>>;
  name: string;
  config: TalosConfig;
  settings: AwsSettings;
  region: string;
  parent: pulumi.Resource;
  /** A `dependsOn` that waits for the check that no fixed setting of the cluster or its VPC has changed. */
  fixedChecked: pulumi.Output<pulumi.Resource[]>;
  /** Collects the resources that `AwsNodes` exposes. */
  children: { roles: Record<string, aws.iam.Role>; subnets: Record<string, aws.ec2.Subnet> };
}

/** The tags that show a resource's name in the console. */
export const nameTag = ({ config }: AwsContext, suffix: string): Record<string, string> => ({
  Name: `${config.settings.clusterName}-${suffix}`,
});
