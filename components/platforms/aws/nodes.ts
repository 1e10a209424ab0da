import type * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import type { z } from "zod";
import { CLUSTER_REMEDY } from "../../../src/model/issues.ts";
import { isGroup, type Machine, type MachineGroup } from "../../../src/model/machine.ts";
import { STORAGE_CLASS } from "../../../src/platforms/aws/charts.ts";
import { architectureOf, clusterTag, regionOf } from "../../../src/platforms/aws/layout.ts";
import { planAws, type PlannedInstance } from "../../../src/platforms/aws/plan.ts";
import { nodePolicy } from "../../../src/platforms/aws/policies.ts";
import { awsSchema, type AwsSettings } from "../../../src/platforms/aws/settings.ts";
import { routeHint } from "../../../src/platforms/aws/tunnel.ts";
import { ANYWHERE, outsideRules } from "../../../src/platforms/cloud.ts";
import { abortDeployment } from "../../../src/pulumi/abort.ts";
import { dependsOnChecks, unchanged, valueAfter } from "../../../src/pulumi/outputs.ts";
import { cached } from "../../../src/util/data.ts";
import { API_PORT } from "../../../src/util/network.ts";
import { immutableValue, inOrderOfAddition } from "../../internal/commands.ts";
import { sdk } from "../../internal/sdks.ts";
import type { TalosConfig } from "../../talos/config.ts";
import type { UbuntuHost } from "../../ubuntu/fleet.ts";
import { planPlatform, type Platform, type PlatformArgs, tolerationsFor } from "../platform.ts";
import { AwsCloudController, AwsEbsCsi } from "./addons.ts";
import { createBastion } from "./bastion.ts";
import { type AwsContext, nameTag } from "./context.ts";
import { createGroup } from "./groups.ts";
import { instanceProfile, managedPolicy } from "./iam.ts";
import { createInstance, type InstanceDeps, newestImage } from "./instances.ts";
import { createLoadBalancer } from "./load-balancer.ts";
import { type AwsNetwork, createNetwork } from "./network.ts";
import { SecurityGroup } from "./security-group.ts";
import { createUbuntuHosts } from "./ubuntu.ts";

export type AwsNodesArgs = PlatformArgs &
  z.input<typeof awsSchema> & {
    /** A private key of yours, which also gets to log in to new Ubuntu machines. */
    ubuntuLoginKey?: pulumi.Input<string>;
  };

const SIDERO_LABS = "540036508848";
const KUBERNETES_API = { protocol: "tcp", port: String(API_PORT) };

/** A change to any of these would replace the VPC or the load balancer, and with it the cluster. */
function checkFixed(
  name: string,
  config: TalosConfig,
  settings: AwsSettings,
  region: string,
  parent: pulumi.Resource,
): pulumi.Output<pulumi.Resource[]> {
  const inRegion = sdk.region.getRegionOutput({}, { parent }).apply(({ region: actual }) => {
    const message = `are in ${region}, but the AWS provider's region is ${actual}. Set aws:region to match. A cluster cannot move.`;
    return abortDeployment(actual === region ? [] : [{ path: "aws.zones", message }]);
  });
  const opts = { parent, dependsOn: dependsOnChecks(config.unchanged, inRegion) };
  const { vpcCidr, vpcId = "", loadBalancer, zones, subnetIds } = settings;
  const fixed = pulumi.output({ vpcCidr, vpcId, private: settings.private, loadBalancer });
  const keys = pulumi.output(subnetIds).apply((ids) => zones.map((zone) => [zone, ids[zone]].join(" ").trim()).sort());
  const kept = inOrderOfAddition(`${name}-zones`, { path: "aws.zones", keys, lasting: true }, opts);
  return dependsOnChecks(
    unchanged(immutableValue(`${name}-fixed`, fixed, opts).initial, fixed, "aws", CLUSTER_REMEDY),
    kept.resource.urn,
  );
}

/** Talos instances and autoscaling groups on AWS, with their VPC, security groups, roles and endpoint. */
export class AwsNodes extends pulumi.ComponentResource implements Platform {
  readonly machines: (Machine | MachineGroup)[];
  readonly ubuntuHosts: UbuntuHost[];
  readonly addOns: unknown;
  readonly network: AwsNetwork;
  readonly securityGroupId: pulumi.Output<string>;
  readonly loadBalancer?: aws.lb.LoadBalancer;
  readonly bastion?: aws.ec2.Instance;
  /** The single instances, by node name. */
  readonly instances: Record<string, aws.ec2.Instance> = {};
  /** The autoscaling groups, by pool. */
  readonly groups: Record<string, aws.autoscaling.Group> = {};

  readonly #context: AwsContext;
  readonly #hasControlPlanes: boolean;
  readonly #lookups = new Map<string, pulumi.Output<string>>();

  constructor(name: string, { ubuntuLoginKey, ...args }: AwsNodesArgs, opts?: pulumi.ComponentResourceOptions) {
    const { settings, plan } = planPlatform("aws", awsSchema, planAws, args);
    const { config } = args;
    super("talos-anywhere:index:AwsNodes", name, {}, opts);
    const region = regionOf(settings.zones[0] ?? "");
    const context = (this.#context = {
      name,
      config,
      settings,
      region,
      parent: this,
      unchanged: checkFixed(name, config, settings, region, this),
    });
    this.#hasControlPlanes = plan.nodes.some(({ spec }) => spec.role === "controlplane");
    this.addOns = [settings.cloudController, settings.csi];

    this.network = createNetwork(context);
    const front =
      settings.loadBalancer && this.#hasControlPlanes ? createLoadBalancer(context, this.network) : undefined;
    const bastion = settings.bastion ? createBastion(context, this.network) : undefined;
    const firewall = settings.securityGroupId
      ? undefined
      : this.#createFirewall(front?.securityGroupId, bastion?.securityGroupId);
    const provisionedUbuntu = plan.ubuntu ?? [];
    if (provisionedUbuntu.length > 0)
      firewall?.admitRanges([
        { description: "SSH", protocol: "tcp", port: "22", sourceCidrs: config.settings.adminCidrs },
      ]);
    this.loadBalancer = front?.loadBalancer;
    this.bastion = bastion?.instance;
    this.securityGroupId = firewall?.ready ?? pulumi.output(settings.securityGroupId ?? "");

    const hint = settings.private ? pulumi.output(this.bastion?.id).apply((id) => routeHint(region, id)) : undefined;
    const shared = { securityGroupId: this.securityGroupId, subnetIds: this.network.subnetIds, front, routeHint: hint };
    this.machines = plan.nodes.map((planned) => {
      const around: InstanceDeps = {
        ...shared,
        ami: planned.ami ?? this.#talosImage(planned),
        instanceProfile: planned.instanceProfile ?? this.#profileFor(planned),
      };
      if (planned.spec.group) {
        const { group, machine } = createGroup(context, planned, around);
        this.groups[planned.spec.pool] = group;
        return machine;
      }
      const { instance, machine } = createInstance(context, planned, around);
      this.instances[planned.spec.name] = instance;
      return this.#hasControlPlanes && !front && firewall ? admitToElasticIp(machine, firewall) : machine;
    });
    const forUbuntu = (planned: PlannedInstance): Omit<InstanceDeps, "ami"> => ({
      ...shared,
      instanceProfile: planned.instanceProfile ?? this.#profileFor(planned),
    });
    this.ubuntuHosts = createUbuntuHosts(context, provisionedUbuntu, forUbuntu, ubuntuLoginKey);
    this.registerOutputs();
  }

  installCloudController(
    loadBalancers: boolean,
    opts: pulumi.ComponentResourceOptions,
  ): AwsCloudController | undefined {
    const { name, config, settings } = this.#context;
    if (!settings.cloudController.enabled || this.machines.length === 0) return undefined;
    const { clusterName, kubernetesVersion } = config.settings;
    return new AwsCloudController(
      name,
      {
        ...settings.cloudController,
        clusterName,
        kubernetesVersion,
        loadBalancers,
        onControlPlanes: this.#hasControlPlanes,
      },
      opts,
    );
  }

  /** The driver's controller cannot be put on the host's network, so it reaches no role and gets a key of its own. */
  installStorage(defaultClass: string | undefined, opts: pulumi.ComponentResourceOptions): AwsEbsCsi | undefined {
    const { name, config, settings, unchanged } = this.#context;
    if (!settings.csi.enabled || this.machines.length === 0) return undefined;
    const user = new sdk.iam.User(
      `${name}-ebs-csi`,
      { tags: nameTag(this.#context, "ebs-csi") },
      { parent: this, dependsOn: unchanged },
    ).name;
    const policyArn = managedPolicy(this.#context, "service-role/AmazonEBSCSIDriverPolicy");
    const rights = new sdk.iam.UserPolicyAttachment(`${name}-ebs-csi`, { user, policyArn }, { parent: this });
    const { id, secret } = new sdk.iam.AccessKey(`${name}-ebs-csi`, { user }, { parent: this, dependsOn: rights });
    const { clusterName, cni } = config.settings;
    // Its pods start only with a CNI, and on a node.
    const wait = cni !== "none" && this.machines.some((machine) => !isGroup(machine) || machine.group.min > 0);
    return new AwsEbsCsi(
      name,
      {
        ...settings.csi,
        clusterName,
        zones: settings.zones,
        isDefault: defaultClass === STORAGE_CLASS,
        wait,
        tolerations: tolerationsFor(config, this.machines),
        accessKey: { id, secret },
      },
      opts,
    );
  }

  #createFirewall(loadBalancer?: pulumi.Input<string>, bastion?: pulumi.Input<string>): SecurityGroup {
    const { config, settings } = this.#context;
    // The cloud controller wants exactly one group with the cluster's tag on an instance.
    const group = new SecurityGroup(
      this.#context,
      "nodes",
      this.network.vpcId,
      clusterTag(config.settings.clusterName),
    );
    group.admit({ protocol: "all" }, "nodes", { referencedSecurityGroupId: group.id });
    group.admitRanges(outsideRules(config.settings.adminCidrs, false, settings.firewallRules));
    // Whether KubeSpan is on is known only once every platform has been declared, too late to decide on a resource.
    const peers = config.fabric.apply(({ kubeSpan }) => (kubeSpan ? ANYWHERE : settings.vpcCidr));
    group.admit({ protocol: "udp", port: "51820" }, "peers", { cidrIpv4: peers });
    if (loadBalancer) group.admit(KUBERNETES_API, "api", { referencedSecurityGroupId: loadBalancer });
    for (const port of bastion ? [KUBERNETES_API.port, "50000"] : [])
      group.admit({ protocol: "tcp", port }, "bastion", { referencedSecurityGroupId: bastion });
    return group;
  }

  #talosImage({ instanceType }: PlannedInstance): pulumi.Output<string> {
    const { config, region } = this.#context;
    const { talosVersion } = config.settings;
    const architecture = architectureOf(instanceType);
    const name = `talos-${talosVersion}-${region}-${architecture}`;
    const message = `is ${talosVersion}, but ${region} has no official ${architecture} AMI of it. Choose another version, or set ami on the ${architecture} pools. For a pool that gets no new instance, its present AMI will do.`;
    return cached(this.#lookups, name, () =>
      newestImage(this.#context, SIDERO_LABS, name, { path: "talosVersion", message }),
    );
  }

  #profileFor({ spec: { role } }: PlannedInstance): pulumi.Output<string> {
    const { config, settings } = this.#context;
    const runsController = settings.cloudController.enabled && (role === "controlplane" || !this.#hasControlPlanes);
    return cached(this.#lookups, role, () =>
      instanceProfile(this.#context, role, nodePolicy(config.settings.clusterName, runsController)),
    );
  }
}

/** A node dials an Elastic IP from its own public address, which its security group does not vouch for. */
function admitToElasticIp(machine: Machine, firewall: SecurityGroup): Machine {
  const rule = firewall.admit(KUBERNETES_API, machine.name, {
    cidrIpv4: pulumi.interpolate`${machine.publicAddress}/32`,
  });
  return { ...machine, id: valueAfter(machine.id, rule.urn) };
}
