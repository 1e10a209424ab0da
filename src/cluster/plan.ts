/** Checks a whole cluster's settings at once, before any resource exists. */
import type { ValidationIssue } from "../model/issues.ts";
import type { NodeSpec, PlannedNode } from "../model/machine.ts";
import { planNodeNetwork } from "../model/node-network.ts";
import { planPlatforms } from "../platforms/index.ts";
import { SettingsError } from "../pulumi/errors.ts";
import { salvageSettings } from "../settings/check.ts";
import type { TalosSettings } from "../settings/talos.ts";
import { planTalos } from "../talos/plan.ts";
import { ubuntuIssues } from "../ubuntu/plan.ts";
import type { Data } from "../util/data.ts";
import { addOnIssues, storageIssues } from "./addons.ts";
import { addressIssues } from "./addresses.ts";
import { rangeSizeIssues } from "./ranges.ts";
import { clusterSchema, type ClusterSettings, joinSchema, type JoinSettings } from "./settings.ts";
import { sizeIssues, topologyIssues } from "./topology.ts";

export interface BuildPlan {
  settings: ClusterSettings;
  talos: TalosSettings;
  nodes: NodeSpec[];
  /** The Ubuntu machines that platforms create. */
  provisionedUbuntu: PlannedNode[];
  defaultStorageClass?: string;
  /** What is wrong for a cluster that is created on this `talosVersion`, but not for one that is upgraded to it. */
  creationIssues: ValidationIssue[];
}

export interface ClusterPlan {
  /** The settings that count with `existingKubeconfig` too. */
  settings: Omit<JoinSettings, "existingKubeconfig"> & Pick<ClusterSettings, "existingKubeconfig">;
  /** Missing with `existingKubeconfig`. */
  build?: BuildPlan;
}

/** Lets the other checks go on when a version is faulty. */
const ANY_VERSIONS = { talosVersion: "v1.12.0", kubernetesVersion: "v1.34.0" };

function planBuild(settings: ClusterSettings, stack: string, issues: ValidationIssue[]): ClusterPlan {
  const talos = planTalos(settings, stack, issues);
  const platforms = planPlatforms(settings, talos, issues);
  const placed = platforms.flatMap(({ nodes, frontsApi }) =>
    nodes.map((node) => ({ ...node, behindLoadBalancer: frontsApi })),
  );
  const provisionedUbuntu = platforms.flatMap(({ ubuntu }) => ubuntu ?? []);
  const nodes = placed.map(({ spec }) => spec);
  const withUbuntu = [...nodes, ...provisionedUbuntu.map(({ spec }) => spec)];
  const storageClasses = platforms.flatMap((platform) => (platform.nodes.length > 0 && platform.storageClasses) || []);
  const isUbuntu = (name: string): boolean =>
    name in settings.ubuntu.nodes || provisionedUbuntu.some(({ spec }) => spec.name === name);
  issues.push(
    ...topologyIssues(
      talos,
      placed,
      settings.skipNodes.filter((name) => !isUbuntu(name)),
    ),
    ...addressIssues(talos, platforms),
    ...rangeSizeIssues(settings, talos, withUbuntu),
    ...ubuntuIssues(settings.ubuntu, placed, provisionedUbuntu, planNodeNetwork(talos, withUbuntu).kubeSpan),
    ...addOnIssues(settings, talos, placed),
    ...storageIssues(settings.defaultStorageClass, storageClasses),
  );
  const defaultStorageClass = settings.defaultStorageClass ?? storageClasses[0];
  const creationIssues = platforms.flatMap((platform) => platform.creationIssues ?? []);
  return { settings, build: { settings, talos, nodes, provisionedUbuntu, defaultStorageClass, creationIssues } };
}

function planJoin(settings: JoinSettings, issues: ValidationIssue[]): ClusterPlan {
  issues.push(...ubuntuIssues(settings.ubuntu, [], [], false));
  return { settings };
}

/** With `existingKubeconfig`, a setting for building a cluster is no misspelling, and needs other words. */
function splitForJoin(args: Data): { own: Data; issues: ValidationIssue[] } {
  const stray = Object.keys(args).filter((key) => key in clusterSchema.shape && !(key in joinSchema.shape));
  const message = "is set, but with existingKubeconfig no cluster is built. Remove one of the two.";
  return {
    own: Object.fromEntries(Object.entries(args).filter(([key]) => !stray.includes(key))),
    issues: stray.map((path) => ({ path, message })),
  };
}

/** From the settings alone, so that a cluster that is far too large is not planned first. */
function countNodes({ ubuntu, proxmox, hetzner, aws, metal }: Partial<ClusterSettings>): number {
  type Pool = { nodes: object; count?: number; autoScaling?: { min: number } };
  return [proxmox, hetzner, aws, metal]
    .flatMap((platform) => Object.values<Pool>(platform?.pools ?? {}))
    .concat(ubuntu ?? [])
    .reduce((sum, { nodes, count, autoScaling }) => sum + (autoScaling?.min ?? count ?? Object.keys(nodes).length), 0);
}

/** Throws one error with every fault, `earlier` ones included. */
export function planCluster(args: Data, stack: string, earlier: ValidationIssue[] = []): ClusterPlan {
  const issues: ValidationIssue[] = [];
  const joining = args.existingKubeconfig === undefined ? undefined : splitForJoin(args);
  const join = joining && salvageSettings(joinSchema, joining.own, {});
  const build = joining ? undefined : salvageSettings(clusterSchema, args, ANY_VERSIONS);
  issues.push(...sizeIssues(countNodes((join ?? build)?.rest ?? {})));
  const plan =
    issues.length === 0 &&
    ((join?.rest && planJoin(join.rest, issues)) ?? (build?.rest && planBuild(build.rest, stack, issues)));

  // What was dropped as malformed would otherwise be reported again, as missing.
  const malformed = (join ?? build)?.issues ?? [];
  const all = [
    ...earlier,
    ...(joining?.issues ?? []),
    ...malformed,
    ...issues.filter(({ missing }) => !missing || malformed.length === 0),
  ];
  if (!plan || all.length > 0) throw new SettingsError(all);
  return plan;
}
