import type * as pulumi from "@pulumi/pulumi";
import { partitionOf } from "../../../src/platforms/aws/layout.ts";
import { TRUST_EC2 } from "../../../src/platforms/aws/policies.ts";
import { valueAfter } from "../../../src/pulumi/outputs.ts";
import { sdk } from "../../internal/sdks.ts";
import { type AwsContext, nameTag } from "./context.ts";

export const managedPolicy = ({ region }: AwsContext, path: string): string =>
  `arn:${partitionOf(region)}:iam::aws:policy/${path}`;

/** The name of an instance profile whose role has one policy: a document, or the ARN of one that AWS manages. */
export function instanceProfile(context: AwsContext, purpose: string, policy: string): pulumi.Output<string> {
  const { parent, unchanged } = context;
  const name = `${context.name}-${purpose}`;
  const role = new sdk.iam.Role(
    name,
    { assumeRolePolicy: TRUST_EC2, tags: nameTag(context, purpose) },
    { parent, dependsOn: unchanged },
  ).name;
  const rights = policy.startsWith("arn:")
    ? new sdk.iam.RolePolicyAttachment(name, { role, policyArn: policy }, { parent })
    : new sdk.iam.RolePolicy(name, { role, policy }, { parent });
  return valueAfter(new sdk.iam.InstanceProfile(name, { role }, { parent }).name, rights.urn);
}
