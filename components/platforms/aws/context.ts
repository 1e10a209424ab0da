import type * as pulumi from "@pulumi/pulumi";
import type { AwsSettings } from "../../../src/platforms/aws/settings.ts";
import type { TalosConfig } from "../../talos/config.ts";

/** What every part of `AwsNodes` works from. */
export interface AwsContext {
  name: string;
  config: TalosConfig;
  settings: AwsSettings;
  region: string;
  parent: pulumi.Resource;
  /** A `dependsOn` that waits until no fixed setting of the cluster or its VPC is known to have changed. */
  unchanged: pulumi.Output<pulumi.Resource[]>;
}

/** The tags that show a resource's name in the console. */
export const nameTag = ({ config }: AwsContext, suffix: string): Record<string, string> => ({
  Name: `${config.settings.clusterName}-${suffix}`,
});
