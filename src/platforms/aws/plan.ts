import type { Input } from "@pulumi/pulumi";
import { brokenRules, type ValidationIssue } from "../../model/issues.ts";
import type { NodeSpec } from "../../model/machine.ts";
import { ETHERNET_MTU } from "../../model/node-network.ts";
import { minor } from "../../model/versions.ts";
import type { TalosSettings } from "../../settings/talos.ts";
import { extensionsOf, GUEST_AGENT } from "../../talos/image.ts";
import { groupBy, mapValues, unique } from "../../util/data.ts";
import { prefixLength } from "../../util/network.ts";
import { adminIssues, withCountedNodes } from "../cloud.ts";
import { type Planner, subnetPatch } from "../plan.ts";
import { resolveNodes } from "../pools.ts";
import { STORAGE_CLASS } from "./charts.ts";
import { lacksUefi, regionOf } from "./layout.ts";
import { type AwsSettings, instanceSettings } from "./settings.ts";

/** From Talos 1.12 the official AMIs have this extension, so with it alone a new machine needs no upgrade. */
const STOCK_EXTENSION = "siderolabs/ecr-credential-provider";
const USER_DATA_BYTES = 16_384;

/** From this Talos minor on, the official AMIs boot only with UEFI. */
const UEFI_ONLY_FROM = 13;

/** An instance, or with `spec.group` the template of a group's. */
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

function networkIssues(aws: AwsSettings, nodes: PlannedInstance[]): ValidationIssue[] {
  const { zones, vpcCidr, vpcId, subnetIds } = aws;
  const missing = zones.filter((zone) => !(zone in subnetIds));
  const needsLoadBalancer = aws.private || nodes.some(({ spec }) => spec.group);
  const hasControlPlanes = nodes.some(({ spec }) => spec.role === "controlplane");
  return brokenRules("aws", [
    [
      unique(zones.map(regionOf)).length <= 1 && unique(zones).length === zones.length,
      "zones",
      `are ${zones.join(", ")}. Use different zones of one region.`,
    ],
    [
      Boolean(vpcId) || (prefixLength(vpcCidr) >= 16 && prefixLength(vpcCidr) <= 22),
      "vpcCidr",
      `is ${vpcCidr}. Use a range from /16 to /22.`,
    ],
    [
      !vpcId || missing.length === 0,
      "subnetIds",
      `has no subnet for ${missing.join(", ")}. With vpcId, give one for each zone.`,
    ],
    [Boolean(vpcId) || Object.keys(subnetIds).length === 0, "subnetIds", "is set without vpcId. Set that too."],
    [aws.private || !aws.bastion, "bastion", "is true, but the cluster is not private. Remove it, or set private."],
    [
      aws.loadBalancer || !needsLoadBalancer || !hasControlPlanes,
      "loadBalancer",
      "is false, but a private cluster and autoscaling groups need one. Remove that.",
    ],
    [
      !aws.securityGroupId || Object.keys(aws.firewallRules).length === 0,
      "firewallRules",
      "is set, but your own security group is left as it is. Add the rules there.",
    ],
  ]);
}

function poolIssues(
  { spec, os, instanceType, zone, spot, ami }: PlannedInstance,
  aws: AwsSettings,
  cluster: TalosSettings,
): ValidationIssue[] {
  const { group, role } = spec;
  const pool = aws.pools[spec.pool];
  const isStock = extensionsOf(cluster, spec).length === 1 && cluster.kernelArgs.length + spec.kernelArgs.length === 0;
  const size = `is ${group?.min} to ${group?.max}`;
  return [
    ...(instanceType
      ? []
      : [
          {
            path: `aws.pools.${spec.pool}.instanceType`,
            message: "is missing. Set a type such as t3.medium.",
            missing: true,
          },
        ]),
    ...brokenRules(`aws.pools.${spec.pool}`, [
      [aws.zones.includes(zone), "zone", `is ${zone}. Use one of aws.zones, or add it there.`],
      [
        os === "talos" || (role === "worker" && !group),
        "os",
        "is ubuntu, which is for workers with count or nodes. Remove role and autoScaling.",
      ],
      [
        os === "talos" || spec.patches.length + spec.kernelArgs.length + spec.extensions.length === 1,
        "os",
        "is ubuntu, where patches, extensions and kernelArgs have no effect. Remove them.",
      ],
      [
        os !== "talos" || !spec.extensions.includes(GUEST_AGENT),
        "extensions",
        `has ${GUEST_AGENT}, whose device no EC2 instance has, so Talos would never finish booting. Remove it.`,
      ],
      [
        !spot || role === "worker",
        "spot",
        "is true, but AWS could take several control planes away at once. Remove it.",
      ],
      [
        !group || (pool?.count === undefined && Object.keys(pool?.nodes ?? {}).length === 0),
        "autoScaling",
        "is set, and so is count or nodes. Keep one.",
      ],
      [!group || group.min <= group.max, "autoScaling", `${size}. Use a min that is not above max.`],
      [
        !group || role === "worker" || (group.min === group.max && group.min > 1),
        "autoScaling",
        `${size}. For control planes use one size of at least 2, such as 3 and 3.`,
      ],
      [
        !group || isStock || ami !== undefined,
        "ami",
        "is missing. A group's new members boot unattended, so extensions, kernelArgs and gpu need your own AMI with them. Or use count.",
      ],
    ]),
  ];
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
  return unique(warnings);
}

export const planAws: Planner<AwsSettings, PlannedInstance> = (aws, cluster, issues) => {
  // Jumbo frames pass inside a VPC, but not out of it.
  const site = { path: "aws.vpcCidr", cidr: aws.vpcCidr, mtu: ETHERNET_MTU, cloud: true };
  const { enabled } = aws.cloudController;
  // A group is planned as one node, its template.
  const pools = mapValues(withCountedNodes("aws", aws.pools, cluster, issues), (pool, name) =>
    pool.autoScaling ? { ...pool, nodes: { [`${cluster.clusterName}-${name}`]: {} } } : pool,
  );
  const resolved = groupBy(resolveNodes("aws", pools, instanceSettings, issues), ({ spec }) => spec.pool);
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
  issues.push(
    ...adminIssues("aws", cluster),
    ...networkIssues(aws, nodes),
    ...nodes.flatMap((node) => poolIssues(node, aws, cluster)),
  );
  const runs = (os: string): PlannedInstance[] => nodes.filter((node) => node.os === os);
  return {
    nodes: runs("talos"),
    ubuntu: runs("ubuntu"),
    site,
    storageClasses: aws.csi.enabled ? [STORAGE_CLASS] : [],
    frontsApi: aws.loadBalancer,
    warnings: uefiWarnings(cluster, runs("talos")),
  };
};
