import type * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { mapValues } from "es-toolkit/object";
import { clusterTag, subnetCidr } from "../../../src/platforms/aws/layout.ts";
import type { ZonePlan } from "../../../src/platforms/aws/zones.ts";
import { ANYWHERE } from "../../../src/platforms/firewall.ts";
import { dependsOnChecks, valueAfter } from "../../../src/pulumi/outputs.ts";
import { type AwsContext, nameTag } from "./context.ts";
import { sdk } from "./sdk.ts";
import type { AwsNetwork } from "./types.ts";

type DefaultRoute = Pick<aws.ec2.RouteArgs, "gatewayId" | "natGatewayId">;
type Id = pulumi.Output<string>;

function routeTable(context: AwsContext, suffix: string, vpcId: Id, target: DefaultRoute): Id {
  const { name, parent } = context;
  const table = new sdk.ec2.RouteTable(`${name}-${suffix}`, { vpcId, tags: nameTag(context, suffix) }, { parent });
  const args = { routeTableId: table.id, destinationCidrBlock: ANYWHERE, ...target };
  const route = new sdk.ec2.Route(`${name}-${suffix}`, args, { parent });
  return valueAfter(table.id, route.urn);
}

function subnet(context: AwsContext, zone: string, tier: "public" | "private", vpcId: Id, routeTableId: Id): Id {
  const { name, config, settings, parent } = context;
  const suffix = `${tier}-${zone}`;
  // The cloud controller puts a Service's load balancer in the subnets that have these tags.
  const role = tier === "public" ? "kubernetes.io/role/elb" : "kubernetes.io/role/internal-elb";
  const tags = { ...nameTag(context, suffix), ...clusterTag(config.settings.clusterName), [role]: "1" };
  const args = { vpcId, availabilityZone: zone, cidrBlock: subnetCidr(settings.vpcCidr, zone, tier), tags };
  const { id } = (context.children.subnets[suffix] = new sdk.ec2.Subnet(`${name}-${suffix}`, args, { parent }));
  const routed = new sdk.ec2.RouteTableAssociation(`${name}-${suffix}`, { subnetId: id, routeTableId }, { parent });
  return valueAfter(id, routed.urn);
}

/** Each zone has a NAT gateway of its own, so that no zone needs another. */
function privateSubnet(context: AwsContext, zone: string, vpcId: Id, publicSubnetId: Id): Id {
  const { name, parent } = context;
  const tags = nameTag(context, `nat-${zone}`);
  const opts = { parent, dependsOn: dependsOnChecks(vpcId) };
  const address = new sdk.ec2.Eip(`${name}-nat-${zone}`, { domain: "vpc", tags }, opts);
  const args = { allocationId: address.allocationId, subnetId: publicSubnetId, tags };
  const nat = new sdk.ec2.NatGateway(`${name}-nat-${zone}`, args, { parent });
  const routes = routeTable(context, `private-${zone}`, vpcId, { natGatewayId: nat.id });
  return subnet(context, zone, "private", vpcId, routes);
}

export function createNetwork(context: AwsContext, zones: pulumi.Output<ZonePlan>): AwsNetwork {
  const { name, config, settings, parent, fixedChecked } = context;
  if (settings.vpcId)
    return {
      vpcId: valueAfter(settings.vpcId, fixedChecked),
      subnetIds: mapValues(settings.subnetIds, (id) => valueAfter(id, fixedChecked)),
    };

  const tags = nameTag(context, "vpc");
  // Nodes are named by their private DNS names.
  const args = { cidrBlock: settings.vpcCidr, enableDnsHostnames: true, enableDnsSupport: true, tags };
  const vpc = new sdk.ec2.Vpc(name, args, { parent, dependsOn: fixedChecked });
  const gateway = new sdk.ec2.InternetGateway(name, { vpcId: vpc.id, tags }, { parent });
  const publicRoutes = routeTable(context, "public", vpc.id, { gatewayId: gateway.id });
  const subnets = settings.zones.map((zone) => {
    const vpcId = valueAfter(
      vpc.id,
      zones.apply(({ added }) => dependsOnChecks(added.includes(zone) && config.checkPassed)),
    );
    const publicId = subnet(context, zone, "public", vpcId, publicRoutes);
    return [zone, settings.private ? privateSubnet(context, zone, vpcId, publicId) : publicId] as const;
  });
  return { vpc, vpcId: vpc.id, subnetIds: Object.fromEntries(subnets) };
}
