import type * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import type { Deployed } from "../../../src/model/deployed.ts";
import { CLUSTER_REMEDY } from "../../../src/model/issues.ts";
import { isGroup, type Machine, type MachineGroup } from "../../../src/model/machine.ts";
import { STORAGE_CLASS } from "../../../src/platforms/aws/charts.ts";
import { architectureOf, clusterTag, regionOf } from "../../../src/platforms/aws/layout.ts";
import { planAws, type PlannedInstance } from "../../../src/platforms/aws/plan.ts";
import { nodePolicy } from "../../../src/platforms/aws/policies.ts";
import { awsSchema } from "../../../src/platforms/aws/settings.ts";
import { routeHint } from "../../../src/platforms/aws/tunnel.ts";
import { adminRule, ANYWHERE, ingressRules, tunnelRules } from "../../../src/platforms/firewall.ts";
import { abortDeployment } from "../../../src/pulumi/abort.ts";
import { orMock } from "../../../src/pulumi/engine.ts";
import { checkUnchanged, dependsOnChecks, valueAfter } from "../../../src/pulumi/outputs.ts";
import type { AwsOptions } from "../../../src/settings/types.generated.ts";
import { cached } from "../../../src/util/data.ts";
import { API_PORT, KUBESPAN_PORT, SSH_PORT, TALOS_API_PORT } from "../../../src/util/network.ts";
import { immutableValue, inOrderOfAddition } from "../../internal/commands.ts";
import type { UbuntuHost } from "../../ubuntu/node.ts";
import { checkNamesFree, deployedUnder } from "../deployed.ts";
import { planPlatform } from "../plan.ts";
import { type Platform, type PlatformArgs, tolerationsFor } from "../platform.ts";
import type { UbuntuLoginArgs } from "../ubuntu.ts";
import { AwsCloudController, AwsEbsCsi } from "./addons.ts";
import { createBastion } from "./bastion.ts";
import { type AwsContext, type CreatedInstance, nameTag } from "./context.ts";
import { checkEdit, instanceNames } from "./edits.ts";
import { createGroup } from "./groups.ts";
import { instanceProfile, managedPolicy } from "./iam.ts";
import { createInstance, type InstanceDeps, newestImage } from "./instances.ts";
import { createLoadBalancer } from "./load-balancer.ts";
import { createNetwork } from "./network.ts";
import { sdk } from "./sdk.ts";
import { SecurityGroup } from "./security-group.ts";
import type { AwsNetwork } from "./types.ts";
import { createUbuntuHosts } from "./ubuntu.ts";

export interface AwsNodesArgs extends PlatformArgs, AwsOptions, UbuntuLoginArgs {}

const SIDERO_LABS = "540036508848";
const KUBERNETES_API = { protocol: "tcp", port: String(API_PORT) };

/** Refuses changes that would replace the VPC or the load balancer, and with it the cluster. */
function checkFixed(
  context: Omit<AwsContext, "fixedChecked">,
  deployed: pulumi.Output<Deployed>,
  nodes: PlannedInstance[],
): pulumi.Output<pulumi.Resource[]> {
  const { name, config, settings, region, parent } = context;
  const providerRegion = orMock(sdk.region.getRegionOutput({}, { parent }).region, () => region);
  const inRegion = providerRegion.apply((actual) => {
    const message = `are in ${region}, but the AWS provider's region is ${actual}. Set aws:region to ${region}. A cluster cannot move to another region.`;
    return abortDeployment(actual === region ? [] : [{ path: "aws.zones", message }]);
  });
  const namesFree = checkNamesFree(deployed, ["aws:Instance", "aws:Group"], nodes, () =>
    instanceNames(nodes, config.settings.clusterName, parent),
  );
  const opts = { parent, dependsOn: dependsOnChecks(config.unchanged, inRegion, namesFree) };
  const { vpcCidr, vpcId = "", loadBalancer, zones, subnetIds } = settings;
  const fixed = pulumi.output({ vpcCidr, vpcId, private: settings.private, loadBalancer });
  // Where the state cannot be read, nothing shows which zones are in use, so none may be taken away.
  const lasting = deployed.apply(({ isKnown }) => !isKnown);
  const keys = pulumi
    .all([subnetIds, lasting])
    .apply(([ids, lasting]) => (lasting ? zones.map((zone) => [zone, ids[zone]].join(" ").trim()).sort() : []));
  const kept = inOrderOfAddition(`${name}-zones`, { path: "aws.zones", keys, lasting }, opts);
  return dependsOnChecks(
    checkUnchanged(immutableValue(`${name}-fixed`, fixed, opts).initial, fixed, "aws", CLUSTER_REMEDY),
    kept.resource.urn,
  );
}

/** Talos instances and autoscaling groups on AWS, with their VPC, security groups, roles and endpoint. */
export class AwsNodes extends pulumi.ComponentResource implements Platform {
  readonly machines: (Machine | MachineGroup)[];
  readonly ubuntuHosts: UbuntuHost[];
  /** Internal: pass it on to `TalosCluster`'s `addOns`, and do not read it. */
  readonly addOns: unknown;
  readonly network: AwsNetwork;
  readonly securityGroupId: pulumi.Output<string>;
  readonly loadBalancer?: aws.lb.LoadBalancer;
  readonly bastion?: aws.ec2.Instance;
  /** The single instances, by node name. */
  readonly instances: Record<string, aws.ec2.Instance> = {};
  /** The autoscaling groups, by pool. */
  readonly groups: Record<string, aws.autoscaling.Group> = {};
  /** The IAM roles in use, under `controlplane`, `worker` and `bastion`. Attach your own policies to them. */
  readonly roles: Record<string, aws.iam.Role> = {};
  /** The subnets, under keys such as `public-us-east-1a` and `private-us-east-1a`. Empty with your own VPC. */
  readonly subnets: Record<string, aws.ec2.Subnet> = {};

  readonly #context: AwsContext;
  readonly #hasControlPlanes: boolean;
  readonly #lookups = new Map<string, pulumi.Output<string>>();

  constructor(name: string, { ubuntuLoginKey, ...args }: AwsNodesArgs, opts?: pulumi.ComponentResourceOptions) {
    const { settings, plan } = planPlatform("aws", awsSchema, planAws, args);
    const { config } = args;
    super("talos-anywhere:index:AwsNodes", name, {}, opts);
    const region = regionOf(settings.zones[0] ?? "");
    const children = { roles: this.roles, subnets: this.subnets };
    const deployed = deployedUnder(config, this);
    const instances = deployed.apply((known) => known.all<CreatedInstance>("aws:Instance"));
    const base = { name, config, settings, region, parent: this, children, instances };
    const allNodes = [...plan.nodes, ...(plan.ubuntu ?? [])];
    const context = (this.#context = { ...base, fixedChecked: checkFixed(base, deployed, allNodes) });
    const { zones, checked } = checkEdit(context, deployed, allNodes);
    this.#hasControlPlanes = plan.nodes.some(({ spec }) => spec.role === "controlplane");
    this.addOns = [settings.cloudController, settings.csi];

    this.network = createNetwork(context, zones);
    const api =
      settings.loadBalancer && this.#hasControlPlanes ? createLoadBalancer(context, this.network, zones) : undefined;
    const bastion = settings.bastion ? createBastion(context, this.network) : undefined;
    const firewall = settings.securityGroupId
      ? undefined
      : this.#createFirewall(api?.securityGroupId, bastion?.securityGroupId);
    const provisionedUbuntu = plan.ubuntu ?? [];
    if (provisionedUbuntu.length > 0)
      firewall?.allowRanges([adminRule("SSH", SSH_PORT, config.settings), ...tunnelRules(config.settings)]);
    this.loadBalancer = api?.loadBalancer;
    this.bastion = bastion?.instance;
    this.securityGroupId = firewall?.ready ?? pulumi.output(settings.securityGroupId ?? "");

    config.beforeCheck.push(this.securityGroupId, checked);

    const hint = settings.private ? pulumi.output(this.bastion?.id).apply((id) => routeHint(region, id)) : undefined;
    const shared = { securityGroupId: this.securityGroupId, subnetIds: this.network.subnetIds, api, routeHint: hint };
    const depsOf = (planned: PlannedInstance): Omit<InstanceDeps, "ami"> => ({
      ...shared,
      instanceProfile: planned.instanceProfile ?? this.#profileFor(planned),
    });
    this.machines = plan.nodes.map((planned) => {
      const deps = { ami: planned.ami ?? this.#talosImage(planned), ...depsOf(planned) };
      if (planned.spec.group) {
        const { group, machine } = createGroup(context, planned, deps);
        this.groups[planned.spec.pool] = group;
        return machine;
      }
      const { instance, machine } = createInstance(context, planned, deps);
      this.instances[planned.spec.name] = instance;
      return this.#hasControlPlanes && !api && firewall ? allowPublicAddress(machine, firewall) : machine;
    });
    this.ubuntuHosts = createUbuntuHosts(context, provisionedUbuntu, depsOf, ubuntuLoginKey);
    this.registerOutputs();
  }

  installCloudController(
    loadBalancers: boolean,
    opts: pulumi.ComponentResourceOptions,
  ): AwsCloudController | undefined {
    const { name, config, settings } = this.#context;
    if (!settings.cloudController.enabled || this.machines.length === 0) return undefined;
    const { clusterName, kubernetesVersion } = config.settings;
    const topology = { clusterName, kubernetesVersion, loadBalancers, onControlPlanes: this.#hasControlPlanes };
    return new AwsCloudController(name, { ...settings.cloudController, ...topology }, opts);
  }

  /** The driver gets its own access key: its controller cannot use the host's network, so it cannot reach a role. */
  installStorage(defaultClass: string | undefined, opts: pulumi.ComponentResourceOptions): AwsEbsCsi | undefined {
    const { name, config, settings, fixedChecked } = this.#context;
    if (!settings.csi.enabled || this.machines.length === 0) return undefined;
    const user = new sdk.iam.User(
      `${name}-ebs-csi`,
      { tags: nameTag(this.#context, "ebs-csi") },
      { parent: this, dependsOn: fixedChecked },
    ).name;
    const policyArn = managedPolicy(this.#context, "service-role/AmazonEBSCSIDriverPolicy");
    const rights = new sdk.iam.UserPolicyAttachment(`${name}-ebs-csi`, { user, policyArn }, { parent: this });
    const { id, secret } = new sdk.iam.AccessKey(`${name}-ebs-csi`, { user }, { parent: this, dependsOn: rights });
    const { clusterName, cni } = config.settings;
    // Its pods start only with a CNI, and on a node.
    const wait = cni !== "none" && this.machines.some((machine) => !isGroup(machine) || machine.group.min > 0);
    const args = {
      ...settings.csi,
      clusterName,
      zones: settings.zones,
      isDefault: defaultClass === STORAGE_CLASS,
      wait,
      tolerations: tolerationsFor(config, this.machines),
      accessKey: { id, secret },
    };
    return new AwsEbsCsi(name, args, opts);
  }

  #createFirewall(loadBalancer?: pulumi.Input<string>, bastion?: pulumi.Input<string>): SecurityGroup {
    const { config, settings } = this.#context;
    // The cloud controller requires exactly one group with the cluster's tag on an instance.
    const tags = clusterTag(config.settings.clusterName);
    const group = new SecurityGroup(this.#context, "nodes", this.network.vpcId, tags);
    group.allow({ protocol: "all" }, "nodes", { referencedSecurityGroupId: group.id });
    group.allowRanges(ingressRules(config.settings, false, settings.firewallRules));
    // Whether KubeSpan is on is known only once every platform has been declared, too late to decide on a resource.
    const peers = config.nodeNetwork.apply(({ kubeSpan }) => (kubeSpan ? ANYWHERE : settings.vpcCidr));
    group.allow({ protocol: "udp", port: String(KUBESPAN_PORT) }, "peers", { cidrIpv4: peers });
    if (loadBalancer) group.allow(KUBERNETES_API, "api", { referencedSecurityGroupId: loadBalancer });
    for (const port of bastion ? [KUBERNETES_API.port, String(TALOS_API_PORT)] : [])
      group.allow({ protocol: "tcp", port }, "bastion", { referencedSecurityGroupId: bastion });
    return group;
  }

  #talosImage({ instanceType }: PlannedInstance): pulumi.Output<string> {
    const { config, region } = this.#context;
    const { talosVersion } = config.settings;
    const architecture = architectureOf(instanceType);
    const name = `talos-${talosVersion}-${region}-${architecture}`;
    const message = `is ${talosVersion}, but ${region} has no official ${architecture} AMI of it. Choose another version, or set ami on the ${architecture} pools. If a pool gets no new instance, you can set ami to the AMI that it already uses.`;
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

/** A node connects to an Elastic IP from its own public address, which the rule for group members does not cover. */
function allowPublicAddress(machine: Machine, firewall: SecurityGroup): Machine {
  const rule = firewall.allow(KUBERNETES_API, machine.name, {
    cidrIpv4: pulumi.interpolate`${machine.publicAddress}/32`,
  });
  return { ...machine, id: valueAfter(machine.id, rule.urn) };
}
