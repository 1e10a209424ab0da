/** Checks on how the add-ons fit the cluster and each other. */
import { pick } from "es-toolkit/object";
import { ADD_ON_NAMES, type AddOnFacts } from "../addons/index.ts";
import type { ValidationIssue } from "../model/issues.ts";
import type { PlannedNode } from "../model/machine.ts";
import type { NamedPlan } from "../platforms/index.ts";
import type { TalosSettings } from "../settings/talos-settings.ts";
import { isAddress } from "../util/network.ts";
import type { ClusterSettings } from "./settings.ts";

export function cloudControllerIssues(plans: NamedPlan[]): ValidationIssue[] {
  const [first, ...others] = plans.filter(({ cloudController }) => cloudController);
  if (!first) return [];
  const clashes = others.map(({ name }) => ({
    path: `${name}.cloudController`,
    message: `is on, and so is ${first.name}.cloudController. Both would serve every LoadBalancer Service. Set one to false.`,
  }));
  const foreign = first.cloudController?.deletesForeignGroupNodes ? plans.filter((plan) => plan !== first) : [];
  const groups = foreign.flatMap(({ nodes }) => nodes).filter(({ spec }) => spec.group);
  const message = `is set, but the ${first.name} cloud controller deletes the Nodes of an autoscaling group. Use count in place of autoScaling, or set ${first.name}.cloudController to false.`;
  return [...clashes, ...groups.map(({ spec }) => ({ path: `${spec.path}.autoScaling`, message }))];
}

export function addOnFacts(
  { ubuntu, cilium }: ClusterSettings,
  talos: TalosSettings,
  nodes: PlannedNode[],
): AddOnFacts {
  const addresses = Object.entries(ubuntu.nodes).flatMap(([name, { address }]) =>
    typeof address === "string" && isAddress(address) ? [[name, address] as const] : [],
  );
  return { talos, nodes, ubuntuAddresses: Object.fromEntries(addresses), gateways: cilium?.gateways ?? {} };
}

/**
 * The value of `TalosCluster`'s `addOns`. Existing states hold its JSON, so the first five places are frozen, and an
 * add-on that is added to the table later appears only once it is set.
 */
export function addOnRevision(
  settings: ClusterSettings,
  defaultStorageClass: string | undefined,
  ofPlatforms: unknown[],
): unknown[] {
  const { cilium, argocd, nvidia, ...later } = pick(settings, ADD_ON_NAMES);
  const added = Object.entries<unknown>(later).filter(([, value]) => value !== undefined);
  return [cilium, argocd, defaultStorageClass, nvidia, ofPlatforms, ...added];
}

export function storageIssues(chosen: string | undefined, classes: string[]): ValidationIssue[] {
  const choices = [...classes, "none"];
  return chosen && !choices.includes(chosen)
    ? [{ path: "defaultStorageClass", message: `is ${chosen}. Use one of ${choices.join(", ")}.`, missing: true }]
    : [];
}

/** The device plugin stays installed while a pool in the tunnel has no machine, so that a burst changes no chart. */
export const hasBurstGpuPool = ({ ubuntu, aws, hetzner }: ClusterSettings): boolean =>
  ubuntu.tunnel !== undefined &&
  [aws, hetzner]
    .flatMap((cloud) => Object.values<{ os: string; gpu?: boolean }>(cloud?.pools ?? {}))
    .some(({ os, gpu }) => os === "ubuntu" && gpu);
