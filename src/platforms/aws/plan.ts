import type { Input } from "@pulumi/pulumi";
import { mapValues } from "es-toolkit/object";
import { uniq } from "es-toolkit/array";
import type { SourceCidrs } from "../../model/inputs.ts";
import { reporter, type ValidationIssue } from "../../model/issues.ts";
import type { NodeSpec } from "../../model/machine.ts";
import { ETHERNET_MTU } from "../../model/node-network.ts";
import { minor } from "../../model/versions.ts";
import type { TalosSettings } from "../../settings/talos-settings.ts";
import { isLazy } from "../../settings/values.ts";
import { extensionsOf, GUEST_AGENT } from "../../talos/image.ts";
import { prefixLength } from "../../util/network.ts";
import { withCountedNodes } from "../counted-pools.ts";
import { adminIssues } from "../firewall.ts";
import { checkUbuntuPool } from "../os.ts";
import { type Planner, subnetPatch } from "../plan.ts";
import { resolveNodes } from "../pools.ts";
import { STORAGE_CLASS } from "./charts.ts";
import { lacksUefi, regionOf } from "./layout.ts";
import { type AwsSettings, instanceSettings } from "./settings.ts";

/** From Talos 1.12 the official AMIs have this extension, so a new machine that has no other needs no upgrade. */
const STOCK_EXTENSION = "siderolabs/ecr-credential-provider";
const USER_DATA_BYTES = 16_384;

/** From this Talos minor on, the official AMIs boot only with UEFI. */
const UEFI_ONLY_FROM = 13;

/** An instance or, if `spec.group` is set, the template for an autoscaling group's instances. */
export interface PlannedInstance {
  spec: NodeSpec;
  os: string;
  instanceType: string;
  zone: string;
  /** The settings name the zone, so it is compared with the instance's. */
  pinned: boolean;
  diskGb: number;
  spot: boolean;
  ami?: Input<string>;
  instanceProfile?: Input<string>;
}

function checkNetwork(aws: AwsSettings, nodes: PlannedInstance[], issues: ValidationIssue[]): void {
  const { zones, vpcCidr, vpcId, subnetIds } = aws;
  const report = reporter(issues, "aws");
  if (uniq(zones.map(regionOf)).length > 1 || uniq(zones).length < zones.length)
    report("zones", `are ${zones.join(", ")}. Use different zones of one region.`);
  if (!vpcId && (prefixLength(vpcCidr) < 16 || prefixLength(vpcCidr) > 22))
    report("vpcCidr", `is ${vpcCidr}. Use a range from /16 to /22.`);

  const missing = zones.filter((zone) => !(zone in subnetIds));
  if (vpcId && missing.length > 0)
    report("subnetIds", `has no subnet for ${missing.join(", ")}. With vpcId, give one for each zone.`);
  if (!vpcId && Object.keys(subnetIds).length > 0)
    report("subnetIds", "is set without vpcId. Set aws.vpcId too, or remove subnetIds.");
  if (aws.bastion && !aws.private)
    report("bastion", "is true, but the cluster is not private. Remove it, or set private.");

  const needsLoadBalancer = aws.private || nodes.some(({ spec }) => spec.group);
  if (!aws.loadBalancer && needsLoadBalancer && nodes.some(({ spec }) => spec.role === "controlplane"))
    report(
      "loadBalancer",
      "is false, but a private cluster and autoscaling groups need a load balancer. Remove the setting.",
    );
  if (aws.securityGroupId && Object.keys(aws.firewallRules).length > 0)
    report("firewallRules", "is set, but no rules are added to your own security group. Add them there yourself.");
}

/** Each range becomes a resource, whose name must be known in a preview. An Output in a list has no such name. */
function unnamedOutputIssues(path: string, sources: SourceCidrs): ValidationIssue[] {
  const message =
    "is a list with an Output in it, but on AWS each range needs a name. Use a map, such as { vpn: output }.";
  return Array.isArray(sources) && sources.some(isLazy) ? [{ path, message }] : [];
}

function checkPool(node: PlannedInstance, aws: AwsSettings, cluster: TalosSettings, issues: ValidationIssue[]): void {
  const { spec, os, instanceType, zone, spot, ami } = node;
  const { group, role } = spec;
  const report = reporter(issues, `aws.pools.${spec.pool}`);
  if (!instanceType) report("instanceType", "is missing. Set a type such as t3.medium.", { missing: true });
  if (!aws.zones.includes(zone)) report("zone", `is ${zone}. Use one of aws.zones, or add it there.`);
  // planAws has put STOCK_EXTENSION first.
  const [, ...ownExtensions] = spec.extensions;
  if (os === "ubuntu") checkUbuntuPool(spec, issues, ownExtensions);
  if (os === "talos" && ownExtensions.includes(GUEST_AGENT))
    report(
      "extensions",
      `has ${GUEST_AGENT}, which needs a device that EC2 does not have, so Talos would never finish booting. Remove it.`,
    );
  if (spot && role !== "worker")
    report("spot", "is true, but AWS could reclaim several control planes at once. Remove it.");
  if (!group) return;

  const pool = aws.pools[spec.pool];
  if (pool?.count !== undefined || Object.keys(pool?.nodes ?? {}).length > 0)
    report("autoScaling", "is set, and so is count or nodes. Keep one.");
  const size = `is ${group.min} to ${group.max}`;
  if (group.min > group.max) report("autoScaling", `${size}. Use a min that is not above max.`);
  if (role === "controlplane" && (group.min !== group.max || group.min < 2))
    report(
      "autoScaling",
      `${size}. For control planes set min and max to the same number, which must be at least 2, such as 3.`,
    );
  const needsOwnImage =
    extensionsOf(cluster, spec).some((extension) => extension !== STOCK_EXTENSION) ||
    cluster.kernelArgs.length + spec.kernelArgs.length > 0;
  if (needsOwnImage && ami === undefined)
    report(
      "ami",
      "is missing. An autoscaling group starts instances without Pulumi, so the AMI must already have the pool's extensions, kernelArgs and gpu support. Set ami to your own AMI that has them, or use count in place of autoScaling.",
    );
}

/** Instances that exist are upgraded in place, and keep their boot mode. */
function uefiWarnings({ talosVersion }: TalosSettings, nodes: PlannedInstance[]): string[] {
  if (minor(talosVersion) < UEFI_ONLY_FROM) return [];
  const warnings = nodes
    .filter(({ instanceType, ami }) => ami === undefined && lacksUefi(instanceType))
    .map(
      ({ spec, instanceType }) =>
        `aws.pools.${spec.pool}.instanceType is ${instanceType}, which has no UEFI, and the official AMI of Talos ${talosVersion} needs it. No new instance of this pool can start. Use a type with UEFI, such as t3.medium, or set ami to an image that boots with BIOS.`,
    );
  return uniq(warnings);
}

export const planAws: Planner<AwsSettings, PlannedInstance> = (aws, cluster, issues) => {
  // Jumbo frames pass inside a VPC, but not out of it.
  const site = { path: "aws.vpcCidr", cidr: aws.vpcCidr, mtu: ETHERNET_MTU, cloud: true };
  const { enabled } = aws.cloudController;
  // A group is planned as one node, its template.
  const pools = mapValues(withCountedNodes("aws", aws.pools, cluster, issues), (pool, name) =>
    pool.autoScaling ? { ...pool, nodes: { [`${cluster.clusterName}-${name}`]: {} } } : pool,
  );
  const resolved = Map.groupBy(resolveNodes("aws", pools, instanceSettings, issues), ({ spec }) => spec.pool);
  const nodes = [...resolved.values()].flatMap((pool) =>
    pool.map(({ spec, settings }, at): PlannedInstance => {
      const { instanceType = "", diskGb, spot, ami, instanceProfile } = settings;
      const group = aws.pools[spec.pool]?.autoScaling;
      const platformPatches = [
        {
          machine: { kubelet: { registerWithFQDN: true } },
          ...(enabled && { cluster: { externalCloudProvider: { enabled } } }),
        },
        subnetPatch(spec, aws.vpcCidr),
      ];
      const own = {
        site,
        link: "eth0",
        imagePlatform: "aws",
        platformPatches,
        extensions: [STOCK_EXTENSION, ...spec.extensions],
        namedByPlatform: true,
      };
      const asGroup = group && { group, path: `aws.pools.${spec.pool}`, userDataLimit: USER_DATA_BYTES };
      const zone = settings.zone ?? aws.zones[at % aws.zones.length] ?? "";
      return {
        spec: { ...spec, ...own, ...asGroup },
        os: aws.pools[spec.pool]?.os ?? "talos",
        instanceType,
        zone,
        pinned: settings.zone !== undefined,
        diskGb,
        spot,
        ami,
        instanceProfile,
      };
    }),
  );
  issues.push(...adminIssues("aws", cluster));
  // With the user's own security group, only an internal load balancer has rules for adminCidrs.
  if (!aws.securityGroupId || aws.private) issues.push(...unnamedOutputIssues("adminCidrs", cluster.adminSources));
  for (const [name, { sourceCidrs }] of Object.entries(aws.firewallRules))
    issues.push(...unnamedOutputIssues(`aws.firewallRules.${name}.sourceCidrs`, sourceCidrs));
  checkNetwork(aws, nodes, issues);
  for (const node of nodes) checkPool(node, aws, cluster, issues);
  const runs = (os: string): PlannedInstance[] => nodes.filter((node) => node.os === os);
  return {
    nodes: runs("talos"),
    ubuntu: runs("ubuntu"),
    site,
    storageClasses: aws.csi.enabled ? [STORAGE_CLASS] : [],
    behindLoadBalancer: aws.loadBalancer,
    cloudController: enabled ? { deletesForeignGroupNodes: false } : undefined,
    warnings: uefiWarnings(cluster, runs("talos")),
  };
};
