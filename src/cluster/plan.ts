/** Checks a whole cluster's settings at once, before any resource exists. */
import { partition } from "es-toolkit/array";
import { omit } from "es-toolkit/object";
import { addOnIssues } from "../addons/index.ts";
import { planWorkloads, type Workloads } from "../addons/workloads.ts";
import type { ValidationIssue } from "../model/issues.ts";
import type { PlannedNode } from "../model/machine.ts";
import { planNodeNetwork } from "../model/node-network.ts";
import { planPlatforms, PLATFORM_NAMES } from "../platforms/index.ts";
import { SettingsError, throwIfAny } from "../pulumi/errors.ts";
import { salvageSettings } from "../settings/check.ts";
import type { TalosSettings } from "../settings/talos-settings.ts";
import type { PatchedNode } from "../talos/patches/assemble.ts";
import { patchIssues } from "../talos/patches/check.ts";
import { planTalos } from "../talos/plan.ts";
import { ubuntuIssues } from "../ubuntu/plan.ts";
import { tunnelIssues, usesTunnel } from "../ubuntu/tunnel.ts";
import type { Data } from "../util/data.ts";
import { addOnFacts, cloudControllerIssues, storageIssues } from "./addons.ts";
import { addressIssues } from "./addresses.ts";
import { completeFirewall } from "./firewall.ts";
import { misplacedKeyIssues } from "./lost-nodes.ts";
import { rangeSizeIssues } from "./ranges.ts";
import { clusterSchema, type ClusterSettings, joinSchema, type JoinSettings } from "./settings.ts";
import { nestingIssues } from "./sizes.ts";
import { nodeCountIssues, topologyIssues } from "./topology.ts";

export interface BuildPlan {
  settings: ClusterSettings;
  talos: TalosSettings;
  nodes: PatchedNode[];
  /** The Ubuntu machines that platforms create. */
  provisionedUbuntu: PlannedNode[];
  /** The names of those among them that join through the tunnel. */
  tunnelled: string[];
  workloads: Workloads;
  defaultStorageClass?: string;
  /** Issues that apply when a cluster is created on this `talosVersion`, but not when it is upgraded to it. */
  creationIssues: ValidationIssue[];
}

export interface ClusterPlan {
  /** The settings that apply with `existingKubeconfig` too. */
  settings: Omit<JoinSettings, "existingKubeconfig"> & Pick<ClusterSettings, "existingKubeconfig">;
  /** Missing with `existingKubeconfig`. */
  build?: BuildPlan;
}

/** Stand-ins for an invalid version, so that the other checks can still run. */
const ANY_VERSIONS = { talosVersion: "v1.12.0", kubernetesVersion: "v1.34.0" };

const PRIVATE_TUNNEL = {
  path: "aws.private",
  message:
    "is true, so the Ubuntu instances have no public address for the tunnel to connect to. Remove it, or route to the VPC and set ubuntu.routed.",
};

function planBuild(settings: ClusterSettings, stack: string, issues: ValidationIssue[]): ClusterPlan {
  const nodeFirewall = completeFirewall(settings, issues);
  const workloads = planWorkloads(settings.charts ?? {}, settings.manifests ?? {}, issues);
  const talos = planTalos({ ...settings, nodeFirewall, tunnel: settings.ubuntu.tunnel }, stack, issues);
  const platforms = planPlatforms(settings, talos, issues);
  const planned = platforms.flatMap(({ nodes, behindLoadBalancer }) =>
    nodes.map((node) => ({ ...node, behindLoadBalancer })),
  );
  const provisionedUbuntu = platforms.flatMap(({ ubuntu }) => ubuntu ?? []);
  const nodes = planned.map(({ spec, address }) => ({ ...spec, address }));
  const withUbuntu = [...nodes, ...provisionedUbuntu.map(({ spec }) => spec)];
  const [tunnelled, direct] = partition(provisionedUbuntu, ({ spec }) => usesTunnel(settings.ubuntu, spec, nodes));
  const hasDirect =
    direct.length > 0 || Object.values(settings.ubuntu.nodes).some(({ tunnelAddress }) => !tunnelAddress);
  const needsRoutes = hasDirect && planNodeNetwork(talos, [...nodes, ...direct.map(({ spec }) => spec)]).kubeSpan;
  const storageClasses = platforms.flatMap((platform) => (platform.nodes.length > 0 && platform.storageClasses) || []);
  const isUbuntu = (name: string): boolean =>
    name in settings.ubuntu.nodes || provisionedUbuntu.some(({ spec }) => spec.name === name);
  const skippedTalosNodes = settings.skipNodes.filter((name) => !isUbuntu(name));
  issues.push(
    ...topologyIssues(talos, planned, skippedTalosNodes),
    ...patchIssues(talos, nodes),
    ...addressIssues(talos, platforms),
    ...rangeSizeIssues(settings, talos, withUbuntu),
    ...ubuntuIssues(settings.ubuntu, planned, provisionedUbuntu, needsRoutes),
    ...tunnelIssues(settings.ubuntu, talos, planned, provisionedUbuntu),
    ...(settings.aws?.private && tunnelled.some(({ spec }) => spec.platform === "aws") ? [PRIVATE_TUNNEL] : []),
    ...addOnIssues(settings, addOnFacts(settings, talos, planned)),
    ...cloudControllerIssues(platforms),
    ...storageIssues(settings.defaultStorageClass, storageClasses),
  );
  const defaultStorageClass = settings.defaultStorageClass ?? storageClasses[0];
  const creationIssues = platforms.flatMap((platform) => platform.creationIssues ?? []);
  return {
    settings,
    build: {
      settings,
      talos,
      nodes,
      provisionedUbuntu,
      tunnelled: tunnelled.map(({ spec }) => spec.name),
      workloads,
      defaultStorageClass,
      creationIssues,
    },
  };
}

function planJoin(settings: JoinSettings, issues: ValidationIssue[]): ClusterPlan {
  issues.push(...ubuntuIssues(settings.ubuntu, [], [], false), ...tunnelIssues(settings.ubuntu, undefined, [], []));
  return { settings };
}

/** Separates out the settings that only building a cluster uses, so that they are not reported as misspelt. */
function splitForJoin(args: Data): { own: Data; issues: ValidationIssue[] } {
  const stray = Object.keys(args).filter((key) => key in clusterSchema.shape && !(key in joinSchema.shape));
  const message = "is set, but with existingKubeconfig no cluster is built. Remove one of the two.";
  return { own: omit(args, stray), issues: stray.map((path) => ({ path, message })) };
}

/** Counts from the settings alone, so that a cluster that is far too large is refused without being planned. */
function countNodes(settings: Partial<ClusterSettings>): number {
  type Pool = { nodes: object; count?: number; autoScaling?: { min: number } };
  return PLATFORM_NAMES.flatMap((name) => Object.values<Pool>(settings[name]?.pools ?? {}))
    .concat(settings.ubuntu ?? [])
    .reduce((sum, { nodes, count, autoScaling }) => sum + (autoScaling?.min ?? count ?? Object.keys(nodes).length), 0);
}

/** Throws one error that lists every issue, including the `earlier` ones. */
export function planCluster(args: Data, stack: string, earlier: ValidationIssue[] = []): ClusterPlan {
  throwIfAny(nestingIssues(args));
  const issues: ValidationIssue[] = [];
  const joining = args.existingKubeconfig === undefined ? undefined : splitForJoin(args);
  const join = joining && salvageSettings(joinSchema, joining.own, {});
  const build = joining ? undefined : salvageSettings(clusterSchema, args, ANY_VERSIONS);
  issues.push(...nodeCountIssues(countNodes((join ?? build)?.rest ?? {})));
  const plan =
    issues.length === 0 &&
    ((join?.rest && planJoin(join.rest, issues)) ?? (build?.rest && planBuild(build.rest, stack, issues)));

  // What was dropped as malformed would otherwise be reported again, as missing.
  const malformed = (join ?? build)?.issues ?? [];
  const all = [
    ...earlier,
    ...(joining?.issues ?? []),
    ...malformed,
    ...misplacedKeyIssues(args),
    ...issues.filter(({ missing }) => !missing || malformed.length === 0),
  ];
  if (!plan || all.length > 0) throw new SettingsError(all);
  return plan;
}
