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
  /**
   * The EC2 instance type, such as `m7i.large`, or `m7g.large` for Arm. Required on the pool or the node. It cannot
   * change after the node is created.
   */
  instanceType: lowerCased(
    stringMatching(/^[a-z][a-z0-9-]*\.[a-z0-9-]+$/, "an instance type such as t3.medium"),
  ).optional(),
  /**
   * The availability zone, which must be in `aws.zones`. By default the pool's nodes are spread over those zones in
   * turn. It cannot change after the node is created.
   */
  zone: zone.optional(),
  /** The size of the root volume in GiB. The volume is an encrypted gp3 volume. You can increase the size later. */
  diskGb: integer(20, 16_384).default(40),
  /** Uses spot instances. Only workers can use them. It cannot change after the node is created. */
  spot: flag.default(false),
  /**
   * The ID of your own AMI. Only new instances boot from it. The default is the official AMI for the version, region
   * and architecture.
   */
  ami: idOf("ami").optional(),
  /**
   * The name of your own IAM instance profile. By default the stack creates one profile for control planes and one for
   * workers.
   */
  instanceProfile: input(text).optional(),
};

export const controllerSchema = optionalChart("0.0.11", "https://kubernetes.github.io/cloud-provider-aws");
export const csiSchema = optionalChart("2.64.0", "https://kubernetes-sigs.github.io/aws-ebs-csi-driver");

export const awsSchema = strictObject({
  /**
   * The availability zones to use. They must be in the AWS provider's region. You can remove a zone only if no instance
   * or load balancer is in it.
   */
  zones: listOf(zone).refine((zones) => zones.length > 0, "a list of at least one zone"),
  /**
   * The VPC's address range, from /16 to /22. If you set `vpcId`, give the range of that VPC. It cannot change after
   * it is deployed.
   */
  vpcCidr: cidr.default("10.10.0.0/16"),
  /**
   * The ID of your own VPC, which must have DNS hostnames turned on. By default the stack creates a VPC. It cannot
   * change after it is deployed.
   */
  vpcId: idOf("vpc").optional(),
  /** The ID of the subnet for the nodes in each zone, keyed by zone. Required if you set `vpcId`. */
  subnetIds: z.record(zone, idOf("subnet"), "a map from zone to subnet id").default({}),
  /** The ID of your own security group for the nodes. The stack adds no rules to it. */
  securityGroupId: idOf("sg").optional(),
  /**
   * Puts the nodes in private subnets behind NAT, and makes the load balancer internal. It cannot change after it
   * is deployed.
   */
  private: flag.default(false),
  /**
   * Adds a bastion instance, which you reach through AWS Systems Manager (SSM). The bastion has no open port. It
   * requires `private: true`.
   */
  bastion: flag.default(false),
  /**
   * Puts a Network Load Balancer in front of the control planes. With `false`, the Kubernetes API's endpoint is a
   * control plane's Elastic IP. It cannot change after it is deployed.
   */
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
      /**
       * Makes the pool an autoscaling group. Use it instead of `count` or `nodes`. Renaming the pool replaces its
       * nodes.
       */
      autoScaling: strictObject({
        /** The group's initial and minimum number of instances. An autoscaler may change the desired capacity. */
        min: integer(0, 2000),
        /** The group's maximum number of instances. For control planes it must equal `min`. */
        max: integer(0, 2000),
      }).optional(),
    },
  ),
});

export type AwsSettings = z.output<typeof awsSchema>;
