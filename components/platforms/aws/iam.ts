import type * as pulumi from "@pulumi/pulumi";
import { partitionOf } from "../../../src/platforms/aws/layout.ts";
import { TRUST_EC2 } from "../../../src/platforms/aws/policies.ts";
import { valueAfter } from "../../../src/pulumi/outputs.ts";
import { type AwsContext, nameTag } from "./context.ts";
import { sdk } from "./sdk.ts";

export const managedPolicy = ({ region }: AwsContext, path: string): string =>
  `arn:${partitionOf(region)}:iam::aws:policy/${path}`;

/** The name of an instance profile whose role has one policy: a document, or the ARN of one that AWS manages. */
export function instanceProfile(context: AwsContext, purpose: string, policy: string): pulumi.Output<string> {
  const { parent, fixedChecked, children } = context;
  const name = `${context.name}-${purpose}`;
  const args = { assumeRolePolicy: TRUST_EC2, tags: nameTag(context, purpose) };
  children.roles[purpose] = new sdk.iam.Role(name, args, { parent, dependsOn: fixedChecked });
  const role = children.roles[purpose].name;
  const rights = policy.startsWith("arn:")
    ? new sdk.iam.RolePolicyAttachment(name, { role, policyArn: policy }, { parent })
    : new sdk.iam.RolePolicy(name, { role, policy }, { parent });
  return valueAfter(new sdk.iam.InstanceProfile(name, { role }, { parent }).name, rights.urn);
}
