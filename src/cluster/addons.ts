/** Checks on how the add-ons fit the cluster and each other. */
import { argoCdIssues } from "../addons/argocd.ts";
import { ciliumIssues, cniIssues } from "../addons/cilium/checks.ts";
import { ciliumConflicts } from "../addons/cilium/values.ts";
import { brokenRules, type ValidationIssue } from "../model/issues.ts";
import type { PlannedNode } from "../model/machine.ts";
import { planNodeNetwork } from "../model/node-network.ts";
import type { TalosSettings } from "../settings/talos.ts";
import { isData } from "../util/data.ts";
import { isAddress } from "../util/network.ts";
import type { ClusterSettings } from "./settings.ts";

function controllerIssues({ hetzner, aws }: ClusterSettings): ValidationIssue[] {
  if (!hetzner?.cloudController.enabled || !aws) return [];
  const deleted =
    "is set, but Hetzner's cloud controller deletes the Nodes of a group. Use count, or set hetzner.cloudController to false.";
  return brokenRules("aws", [
    [
      !aws.cloudController.enabled,
      "cloudController",
      "is on, and so is hetzner.cloudController. Both would serve every LoadBalancer Service. Set one to false.",
    ],
    ...Object.entries(aws.pools).map(([name, pool]): [boolean, string, string] => [
      !pool.autoScaling,
      `pools.${name}.autoScaling`,
      deleted,
    ]),
  ]);
}

export function addOnIssues(settings: ClusterSettings, talos: TalosSettings, nodes: PlannedNode[]): ValidationIssue[] {
  const { cilium, cni, argocd, ubuntu } = settings;
  const others = Object.entries(ubuntu.nodes).flatMap(([name, { address }]) =>
    typeof address === "string" && isAddress(address) ? [[name, address] as const] : [],
  );
  return [
    ...(cilium ? [...cniIssues(cni), ...ciliumIssues(cilium, talos, nodes, Object.fromEntries(others))] : []),
    ...(isData(cilium?.values)
      ? ciliumConflicts(
          planNodeNetwork(
            talos,
            nodes.map(({ spec }) => spec),
          ),
          cilium.values,
        )
      : []),
    ...(argocd ? argoCdIssues(argocd, cilium?.gateways ?? {}) : []),
    ...controllerIssues(settings),
  ];
}

export function storageIssues(chosen: string | undefined, classes: string[]): ValidationIssue[] {
  const choices = [...classes, "none"];
  return chosen && !choices.includes(chosen)
    ? [{ path: "defaultStorageClass", message: `is ${chosen}. Use one of ${choices.join(", ")}.`, missing: true }]
    : [];
}
