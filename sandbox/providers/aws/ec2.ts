/** Running instances, and who can reach them. */
import { gunzipSync } from "node:zlib";
import { at, type Data, listAt, refuse } from "../../data.ts";
import { ANYONE, inRange, nthAddress } from "../../world/addresses.ts";
import { type Image, Machine } from "../../world/machine.ts";
import type { World } from "../../world/world.ts";
import { Cloud } from "../cloud.ts";
import { schematicId } from "../talos.ts";

const STOCK_SCHEMATIC = schematicId(
  "customization: {systemExtensions: {officialExtensions: [siderolabs/ecr-credential-provider]}}",
);
const GRAVITON = /^(a1|t4g|[cmr][678]g\w*|g5g|x[28]g\w*|i[ms]4g\w*|i[48]g\w*|hpc7g)\./;

export interface Launch {
  name: string;
  ami: string;
  instanceType: string;
  subnetId: string;
  isPublic: boolean;
  securityGroups: string[];
  instanceProfile?: string;
  userData?: string;
  group?: string;
  tags?: Data;
}

export interface Instance extends Launch {
  id: string;
  machine: Machine;
  outputs: Data;
}

export class Ec2 {
  readonly cloud = new Cloud((kind, number) => `${kind}-${number.toString(16).padStart(17, "0")}`);
  readonly instances = new Map<string, Instance>();
  /** Images by id. One without Talos is a Linux with sshd. */
  readonly images = new Map<string, { architecture: string; talos?: Image }>();
  readonly #world: World;

  constructor(world: World) {
    this.#world = world;
  }

  publicAddress(): string {
    return nthAddress("198.19.0.0/16", this.cloud.next());
  }

  /** Each lookup finds a newer image, as happens over time. */
  findImage(owner: string, name: string, region: string): string {
    const [, version, place, architecture = /arm64/.test(name) ? "arm64" : "amd64"] =
      /^talos-(v[\d.]+(?:-\w+\.\d+)?)-(.+)-(amd64|arm64)$/.exec(name) ?? [];
    const known = version
      ? owner === "540036508848" && place === region && version !== this.#world.troubles.withoutAmi
      : ["amazon", "099720109477"].includes(owner);
    if (!known) refuse("Your query returned no results. Please change your search criteria and try again.");
    const id = `ami-${Buffer.from(`${name}${this.#world.daysPassed}`).toString("hex")}`;
    // Before 1.12 the AMIs did not come from the Image Factory.
    const schematic = /^v1\.1[01]\./.test(version ?? "") ? "" : STOCK_SCHEMATIC;
    this.images.set(id, {
      architecture,
      talos: version ? { platform: "aws", version, schematic } : undefined,
    });
    return id;
  }

  /** The user's own subnets and groups are not simulated, and taken to be right. */
  opens(groups: string[], port: number, from: { address?: string; groups?: string[] }, protocol = "tcp"): boolean {
    if (groups.some((id) => !this.cloud.all("sg").some((group) => group.id === id))) return true;
    return this.cloud.all("sgr").some((rule) => {
      const { cidrIpv4, referencedSecurityGroupId } = rule as Record<string, string | undefined>;
      const covers =
        rule.ipProtocol === "-1" ||
        (rule.ipProtocol === protocol && Number(rule.fromPort) <= port && port <= Number(rule.toPort));
      const matches = cidrIpv4
        ? from.address && inRange(cidrIpv4, from.address)
        : from.groups?.includes(referencedSecurityGroupId ?? "");
      return groups.includes(String(rule.securityGroupId)) && covers && matches;
    });
  }

  /** Whether the operator gets through to something with these groups, at a public address or a private one. */
  reaches(groups: string[], port: number, isPublic: boolean): boolean {
    const { operator, route } = this.#world;
    if (isPublic || route === "direct") return this.opens(groups, port, { address: operator });
    const bastion = [...this.instances.values()].find(({ name }) => name.endsWith("-bastion"));
    return (
      route === "tunnel" &&
      bastion !== undefined &&
      this.opens(groups, port, { address: bastion.machine.addresses[0], groups: bastion.securityGroups })
    );
  }

  async launch(launch: Launch, region: string): Promise<Instance> {
    const world = this.#world;
    const architecture = GRAVITON.test(launch.instanceType) ? "arm64" : "amd64";
    const image = this.images.get(launch.ami) ?? { architecture, talos: { platform: "aws", ...world.snapshot } };
    if (image.architecture !== architecture)
      refuse(`The architecture '${architecture}' of the instance type does not match that of the AMI`);
    const subnet =
      this.cloud.all("subnet").find(({ id }) => id === launch.subnetId) ??
      world.ownSubnets.get(launch.subnetId) ??
      refuse(`subnet ${launch.subnetId} not found`);
    const address = nthAddress(String(subnet.cidrBlock), 4 + (this.cloud.next() % 4000));

    const machine = new Machine(launch.name, "aws", address, image.talos);
    machine.system = image.talos ? "talos" : "linux";
    machine.platformHostname = `ip-${address.replaceAll(".", "-")}.${region === "us-east-1" ? "ec2" : `${region}.compute`}.internal`;
    machine.publicAddress = machine.publicAddressAtBoot = launch.isPublic ? this.publicAddress() : undefined;
    const id = `i-${this.cloud.next().toString(16).padStart(17, "0")}`;
    const outputs = {
      privateIp: address,
      publicIp: machine.publicAddress ?? "",
      privateDns: machine.platformHostname,
      availabilityZone: subnet.availabilityZone,
    };
    const instance = { ...launch, id, machine, outputs };
    machine.admits = (dialled, port) => this.reaches(instance.securityGroups, port, dialled === machine.publicAddress);
    machine.admitsUdp = (port) => this.opens(instance.securityGroups, port, { address: ANYONE }, "udp");
    this.instances.set(id, instance);
    // A bastion is no node.
    if (launch.name.endsWith("-bastion")) return instance;
    world.add(machine);
    world.record(machine.name, "create");
    if (launch.userData && image.talos)
      world.configure(
        machine,
        await world.validate(machine, gunzipSync(Buffer.from(launch.userData, "base64")).toString()),
      );
    return instance;
  }

  terminate(id: string): void {
    const machine = this.instances.get(id)?.machine;
    this.instances.delete(id);
    if (machine && this.#world.machines.has(machine)) this.#world.remove(machine);
  }

  /** The machines that a load balancer's name leads to, for the operator. */
  behind(balancerId: string): Machine[] {
    const balancer = this.cloud.all("lb").find(({ id }) => id === balancerId);
    const groups = listAt<string>(balancer, "securityGroups");
    if (!balancer || !this.reaches(groups, 6443, !balancer.internal)) return [];
    const listener = this.cloud
      .all("listener")
      .find(({ loadBalancerArn, port }) => loadBalancerArn === balancer.arn && port === 6443);
    const targetGroup = at(listener, "defaultActions.0.targetGroupArn") ?? "";
    const isTarget = ({ id, group }: Instance): boolean =>
      this.cloud
        .all("attachment")
        .some(({ targetId, targetGroupArn }) => targetId === id && targetGroupArn === targetGroup) ||
      this.cloud
        .all("asg")
        .some((asg) => asg.name === group && listAt<string>(asg, "targetGroupArns").includes(targetGroup));
    const isServed = (instance: Instance): boolean =>
      listAt<string>(balancer, "subnets").includes(instance.subnetId) &&
      this.opens(instance.securityGroups, 6443, { groups });
    return [...this.instances.values()]
      .filter((instance) => isTarget(instance) && isServed(instance))
      .map(({ machine }) => machine);
  }
}
