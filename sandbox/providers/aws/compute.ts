/** Instances, launch templates and autoscaling groups. */
import { at, type Data, listAt, refuse } from "../../data.ts";
import type { World } from "../../world/world.ts";
import { changedPaths, type Context, covers, type ResourceModel } from "../model.ts";
import type { Ec2 } from "./ec2.ts";

const USER_DATA_BYTES = 16_384;

export const regionOf = ({ config }: Context): string => at(config, "region") ?? refuse("missing region");

export function instanceResource(world: World, ec2: Ec2): ResourceModel {
  return {
    replacedBy: [
      "ami",
      "subnetId",
      "availabilityZone",
      "privateIp",
      "associatePublicIpAddress",
      "keyName",
      "instanceMarketOptions",
      "rootBlockDevice.encrypted",
    ],
    kept: ({ privateIp, publicIp, privateDns, availabilityZone, instanceLifecycle }) => ({
      privateIp,
      publicIp,
      privateDns,
      availabilityZone,
      instanceLifecycle,
    }),
    create: async (inputs, context) => {
      const text = (path: string): string => at(inputs, path) ?? "";
      const launch = {
        name: text("tags.Name"),
        tags: at<Data>(inputs, "tags"),
        ami: text("ami"),
        instanceType: text("instanceType"),
        subnetId: text("subnetId"),
        instanceProfile: text("iamInstanceProfile"),
      };
      const network = {
        isPublic: inputs.associatePublicIpAddress === true,
        securityGroups: listAt<string>(inputs, "vpcSecurityGroupIds"),
      };
      const { id, outputs } = await ec2.launch(
        { ...launch, ...network, userData: at(inputs, "userDataBase64") },
        regionOf(context),
      );
      return { id, ...outputs, instanceLifecycle: text("instanceMarketOptions.marketType") };
    },
    update: (id, state, inputs) => {
      const instance = ec2.instances.get(id) ?? refuse(`instance ${id} not found`);
      const stops = changedPaths(state, inputs).some((path) =>
        ["instanceType", "userData", "userDataBase64"].some((key) => covers(key, path)),
      );
      if (stops) world.violate(`${instance.name} was power-cycled behind Talos' back`);
      instance.securityGroups = listAt<string>(inputs, "vpcSecurityGroupIds");
    },
    delete: (id) => ec2.terminate(id),
  };
}

export function templateResource({ cloud }: Ec2): ResourceModel {
  const checkSize = ({ userData }: Data): void => {
    if (Buffer.from(String(userData), "base64").length > USER_DATA_BYTES)
      refuse(`User data is limited to ${USER_DATA_BYTES} bytes`);
  };
  const record = cloud.resource("lt", { add: (inputs) => (checkSize(inputs), { latestVersion: 1 }) });
  return {
    ...record,
    update: async (id, state, inputs, context) => {
      checkSize(inputs);
      await record.update?.(id, state, inputs, context);
      return { latestVersion: Number(state.latestVersion) + 1 };
    },
  };
}

export function groupResource(world: World, ec2: Ec2): ResourceModel {
  const { cloud } = ec2;
  const record = cloud.resource("asg");
  const launched = new Map<unknown, number>();
  const recordIds = new Map<unknown, string>();
  const membersOf = (name: unknown): string[] =>
    [...ec2.instances.values()].filter(({ group }) => group === name).map(({ id }) => id);

  /** Brings a group within its bounds. It ends its oldest members, with no word to Kubernetes. */
  async function resize(group: Data, region: string, size = membersOf(group.name).length): Promise<void> {
    const desired = Math.min(Math.max(size, Number(group.minSize)), Number(group.maxSize));
    for (const id of membersOf(group.name).reverse().slice(desired)) ec2.terminate(id);
    const template = cloud.get("lt", at(group, "launchTemplate.id"));
    const subnets = listAt<string>(group, "vpcZoneIdentifiers");
    while (membersOf(group.name).length < desired) {
      const number = (launched.get(group.name) ?? 0) + 1;
      launched.set(group.name, number);
      const launch = {
        ...{
          name: `${String(group.name)}-${number}`,
          group: String(group.name),
          tags: Object.fromEntries(
            listAt<{ key: string; value: string }>(group, "tags").map(({ key, value }) => [key, value]),
          ),
          subnetId: subnets[number % subnets.length] ?? "",
        },
        ...{
          ami: String(template.imageId),
          instanceType: String(template.instanceType),
          instanceProfile: at(template, "iamInstanceProfile.name"),
          userData: at(template, "userData"),
        },
        isPublic: at(template, "networkInterfaces.0.associatePublicIpAddress") === "true",
        securityGroups: listAt<string>(template, "networkInterfaces.0.securityGroups"),
      };
      await ec2.launch(launch, region);
    }
  }

  return {
    replacedBy: ["name"],
    deleteFirst: true,
    create: async (inputs, context) => {
      const name = String(inputs.name);
      const { id } = await record.create(inputs, context);
      recordIds.set(name, id);
      const region = regionOf(context);
      world.groups.set(name, {
        scaleTo: (size) => resize(cloud.get("asg", id), region, size),
        replace: async (machine) => {
          const size = membersOf(name).length;
          ec2.terminate([...ec2.instances.values()].find((instance) => instance.machine === machine)?.id ?? "");
          await resize(cloud.get("asg", id), region, size);
        },
      });
      await resize(inputs, region);
      return { id: name };
    },
    update: async (name, state, inputs, context) => {
      await record.update?.(recordIds.get(name) ?? "", state, inputs, context);
      await resize(inputs, regionOf(context));
    },
    delete: (name, state, context) => {
      for (const id of membersOf(name)) ec2.terminate(id);
      world.groups.delete(name);
      return record.delete?.(recordIds.get(name) ?? "", state, context);
    },
  };
}
