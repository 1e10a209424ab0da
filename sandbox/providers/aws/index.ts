/** pulumi-aws 7, after terraform-provider-aws 6. */
import { at, type Data, listAt, refuse } from "../../data.ts";
import { inRange } from "../../world/addresses.ts";
import type { World } from "../../world/world.ts";
import type { RecordModel } from "../cloud.ts";
import { type ProviderModel, type ResourceModel, secret } from "../model.ts";
import { groupResource, instanceResource, regionOf, templateResource } from "./compute.ts";
import { Ec2, type Instance } from "./ec2.ts";

/** Whether something with these values, by filter name, passes a Describe call's filters. A value may end in `*`. */
const passes = (args: Data, values: Record<string, string[]>): boolean =>
  listAt<{ name: string; values: string[] }>(args, "filters").every((filter) =>
    (values[filter.name] ?? refuse(`the rehearsal does not simulate the filter ${filter.name}`)).some((value) =>
      filter.values.some((wanted) => (wanted.endsWith("*") ? value.startsWith(wanted.slice(0, -1)) : value === wanted)),
    ),
  );

const filterValues = ({ subnetId, securityGroups, instanceProfile }: Instance): Record<string, string[]> => ({
  "subnet-id": [subnetId],
  "instance.group-id": securityGroups,
  "iam-instance-profile.arn": [`arn:aws:${instanceProfile}`],
});

export function awsProvider(world: World): ProviderModel {
  const ec2 = new Ec2(world);
  const { cloud } = ec2;
  const kept = ({ arn, name, dnsName, publicIp, allocationId }: Data): Data => ({
    arn,
    name,
    dnsName,
    publicIp,
    allocationId,
  });
  const record = (kind: string, replacedBy: string[], add?: RecordModel["add"]): ResourceModel =>
    cloud.resource(kind, {
      replacedBy,
      kept,
      add: (inputs, id) => ({ arn: `arn:aws:${id}`, name: inputs.name ?? id, ...add?.(inputs, id) }),
    });

  /** A subnet or a group cannot be deleted while an instance is in it. */
  const unlessInUse = (model: ResourceModel): ResourceModel => ({
    ...model,
    delete: (id, state, context) => {
      if (
        [...ec2.instances.values()].some(({ subnetId, securityGroups }) => [subnetId, ...securityGroups].includes(id))
      )
        refuse(`DependencyViolation: ${id} is in use`);
      return model.delete?.(id, state, context);
    },
  });
  const checkName = ({ name }: Data): void => {
    if (!/^(?!internal-)[a-zA-Z0-9]([a-zA-Z0-9-]{0,30}[a-zA-Z0-9])?$/.test(String(name)))
      refuse(`${String(name)} is not a valid name`);
  };
  const ruleOf = (rule: Data): string =>
    [
      rule.securityGroupId,
      rule.ipProtocol,
      rule.fromPort,
      rule.toPort,
      rule.cidrIpv4,
      rule.referencedSecurityGroupId,
    ].join();

  const balancer = record("lb", ["name", "internal"], (inputs, id) => {
    checkName(inputs);
    const dnsName = `${String(inputs.name)}-0123456789abcdef.elb.example.amazonaws.com`;
    world.fronts.set(dnsName, () => ec2.behind(id));
    return { dnsName };
  });

  const resources: Record<string, ResourceModel> = {
    "ec2/vpc:Vpc": record("vpc", ["cidrBlock"]),
    "ec2/internetGateway:InternetGateway": record("igw", []),
    "ec2/routeTable:RouteTable": record("rtb", ["vpcId"]),
    "ec2/route:Route": record("route", ["routeTableId", "destinationCidrBlock"]),
    "ec2/routeTableAssociation:RouteTableAssociation": record("rtbassoc", ["subnetId"]),
    "ec2/natGateway:NatGateway": record("nat", ["subnetId", "allocationId"]),
    "ec2/subnet:Subnet": unlessInUse(
      record("subnet", ["vpcId", "cidrBlock", "availabilityZone"], ({ vpcId, cidrBlock }) => {
        const start = String(cidrBlock).replace(/\/.*/, "");
        if (!inRange(String(cloud.get("vpc", vpcId).cidrBlock), start)) refuse("InvalidSubnet.Range");
        if (cloud.all("subnet").some((other) => other.vpcId === vpcId && inRange(String(other.cidrBlock), start)))
          refuse("InvalidSubnet.Conflict");
        return {};
      }),
    ),
    "ec2/securityGroup:SecurityGroup": unlessInUse(record("sg", ["vpcId", "description"])),
    "vpc/securityGroupEgressRule:SecurityGroupEgressRule": record("egress", ["securityGroupId"]),
    "vpc/securityGroupIngressRule:SecurityGroupIngressRule": record("sgr", ["securityGroupId"], (inputs) =>
      cloud.all("sgr").some((other) => ruleOf(other) === ruleOf(inputs)) ? refuse("InvalidPermission.Duplicate") : {},
    ),
    "ec2/eip:Eip": record("eipalloc", ["domain"], (_, id) => ({ allocationId: id, publicIp: ec2.publicAddress() })),
    "ec2/eipAssociation:EipAssociation": record(
      "eipassoc",
      ["allocationId", "instanceId"],
      ({ allocationId, instanceId }) => {
        const { machine } = ec2.instances.get(String(instanceId)) ?? refuse("InvalidInstanceID.NotFound");
        machine.publicAddress = String(cloud.get("eipalloc", allocationId).publicIp);
        return {};
      },
    ),
    "ec2/keyPair:KeyPair": record("key", ["publicKey"], (_, id) => ({ keyName: id })),
    "ec2/instance:Instance": instanceResource(world, ec2),
    "ec2/launchTemplate:LaunchTemplate": templateResource(ec2),
    "autoscaling/group:Group": groupResource(world, ec2),
    "lb/loadBalancer:LoadBalancer": {
      ...balancer,
      update: (id, state, inputs, context) => {
        const dropped = listAt<string>(state, "subnets").some(
          (subnet) => !listAt<string>(inputs, "subnets").includes(subnet),
        );
        return dropped
          ? world.violate("dropping a subnet replaces the load balancer")
          : balancer.update?.(id, state, inputs, context);
      },
    },
    "lb/targetGroup:TargetGroup": record(
      "targetgroup",
      ["name", "port", "protocol", "vpcId"],
      (inputs) => (checkName(inputs), {}),
    ),
    "lb/listener:Listener": record("listener", ["loadBalancerArn"]),
    "lb/targetGroupAttachment:TargetGroupAttachment": record("attachment", ["targetGroupArn", "targetId", "port"]),
    "iam/role:Role": record("role", []),
    "iam/rolePolicy:RolePolicy": record("policy", ["role"]),
    "iam/rolePolicyAttachment:RolePolicyAttachment": record("rights", ["role", "policyArn"]),
    "iam/instanceProfile:InstanceProfile": record("profile", []),
    "iam/user:User": record("user", []),
    "iam/userPolicyAttachment:UserPolicyAttachment": record("rights", ["user", "policyArn"]),
    "iam/accessKey:AccessKey": record("AKIA", ["user"], () => ({ secret: secret("placeholder-for-an-access-key") })),
  };

  return {
    name: "aws",
    version: "7.48.0",
    resources: Object.fromEntries(Object.entries(resources).map(([token, model]) => [`aws:${token}`, model])),
    functions: {
      "aws:index/getRegion:getRegion": (_, context) => ({ region: regionOf(context) }),
      "aws:ec2/getAmi:getAmi": (args, context) => ({
        id: ec2.findImage(at(args, "owners.0") ?? "", at(args, "filters.0.values.0") ?? "", regionOf(context)),
      }),
      // Only those of load balancers are simulated.
      "aws:ec2/getNetworkInterfaces:getNetworkInterfaces": (args) => ({
        ids: cloud.all("lb").flatMap((lb) =>
          listAt<string>(lb, "subnets")
            .filter((subnet) => passes(args, { "subnet-id": [subnet], description: [`ELB net/${String(lb.name)}`] }))
            .map((subnet) => `eni-${String(lb.id)}-${subnet}`),
        ),
      }),
      "aws:ec2/getInstances:getInstances": (args) => {
        const wanted = Object.entries(at<Data>(args, "instanceTags") ?? {});
        const hasTags = (tags: Data): boolean => wanted.every(([key, value]) => tags[key] === value);
        const found = [...ec2.instances.values()]
          .filter(
            (instance) =>
              hasTags({ ...instance.tags, "aws:autoscaling:groupName": instance.group }) && instance.machine.powered,
          )
          .filter((instance) => passes(args, filterValues(instance)))
          .reverse();
        const all = (key: string): unknown[] => found.map(({ outputs }) => outputs[key]).filter(Boolean);
        return { ids: found.map(({ id }) => id), privateIps: all("privateIp"), publicIps: all("publicIp") };
      },
    },
  };
}
