import { z } from "zod";
import { optionalChart } from "../../addons/chart.ts";
import { strictObject } from "../../settings/check.ts";
import { nodeSettings, poolsOf } from "../../settings/node.ts";
import { cidr, flag, input, integer, listOf, lowerCased, stringMatching, text } from "../../settings/values.ts";
import { countSetting } from "../counted-pools.ts";
import { firewallSetting } from "../firewall.ts";
import { osSetting } from "../os.ts";

const zone = lowerCased(stringMatching(/^[a-z]{2,4}(-[a-z]+)+-\d[a-h]$/, "an availability zone such as us-east-1a"));
const idOf = (prefix: string): ReturnType<typeof input<z.ZodType<string, string>>> =>
  input(stringMatching(new RegExp(`^${prefix}-[0-9a-f]+$`), `an id such as ${prefix}-0123456789abcdef0`));

export const instanceSettings = {
  ...nodeSettings,
  /** Such as `m7i.large`, or `m7g.large` for Arm. Required on the pool or the node, and fixed at creation. */
  instanceType: lowerCased(
    stringMatching(/^[a-z][a-z0-9-]*\.[a-z0-9-]+$/, "an instance type such as t3.medium"),
  ).optional(),
  /** By default a pool's nodes take the zones in turn. Fixed at the node's creation. */
  zone: zone.optional(),
  /** The root volume in GiB, an encrypted gp3. It can grow. */
  diskGb: integer(20, 16_384).default(40),
  /** Uses spot capacity, for workers only. Fixed at the node's creation. */
  spot: flag.default(false),
  /** Your own AMI for new machines; by default the official one for the version, region and architecture. */
  ami: idOf("ami").optional(),
  /** The name of your own instance profile, in place of the role's. */
  instanceProfile: input(text).optional(),
};

export const controllerSchema = optionalChart("0.0.11", "https://kubernetes.github.io/cloud-provider-aws");
export const csiSchema = optionalChart("2.64.0", "https://kubernetes-sigs.github.io/aws-ebs-csi-driver");

export const awsSchema = strictObject({
  /** Availability zones of the provider's region. A zone can be removed only if no machine or load balancer is in it. */
  zones: listOf(zone).refine((zones) => zones.length > 0, "a list of at least one zone"),
  /** The VPC's range, from /16 to /22; with `vpcId`, the range that it has. Fixed once created. */
  vpcCidr: cidr.default("10.10.0.0/16"),
  /** Your own VPC, with DNS hostnames on. Fixed once created. */
  vpcId: idOf("vpc").optional(),
  /** With `vpcId`: the subnet for the nodes in each zone, keyed by zone. */
  subnetIds: z.record(zone, idOf("subnet"), "a map from zone to subnet id").default({}),
  /** Your own security group for the nodes. No rule is added to it. */
  securityGroupId: idOf("sg").optional(),
  /** Puts the nodes in private subnets behind NAT, and makes the load balancer internal. Fixed once created. */
  private: flag.default(false),
  /** Adds an SSM bastion to a private cluster. It has no open port. */
  bastion: flag.default(false),
  /** Puts an NLB in front of the control planes. Without one, the endpoint is an Elastic IP. Fixed once created. */
  loadBalancer: flag.default(true),
  ...firewallSetting,
  /** AWS's cloud controller, which makes `LoadBalancer` Services work. */
  cloudController: controllerSchema,
  /** The EBS CSI driver, with the storage class `ebs-gp3`. */
  csi: csiSchema,
  /** Groups of similar nodes, keyed by name. */
  pools: poolsOf(
    instanceSettings,
    {},
    {
      ...countSetting,
      ...osSetting,
      /** Makes the pool an autoscaling group, in place of `count` or `nodes`. Renaming it replaces its nodes. */
      autoScaling: strictObject({
        /** The size that it starts at and never goes below. An autoscaler may set the desired capacity. */
        min: integer(0, 2000),
        /** The size that it never goes above. For control planes it must equal `min`. */
        max: integer(0, 2000),
      }).optional(),
    },
  ),
});

export type AwsSettings = z.output<typeof awsSchema>;
