/** Checks and completes the settings that need no knowledge of the nodes. */
import { inRange } from "es-toolkit/math";
import type { z } from "zod";
import type { ValidationIssue } from "../model/issues.ts";
import {
  contractFor,
  describeRange,
  minor,
  NEWEST_TALOS,
  OLDEST_CONTRACT,
  OLDEST_TALOS,
  talosRuns,
} from "../model/versions.ts";
import type { TalosSettings } from "../settings/talos-settings.ts";
import type { talosSchema } from "../settings/talos.ts";
import { isDnsLabel, overlap } from "../util/network.ts";
import { readBundle } from "./bundle.ts";
import { loadPatches } from "./patches/load.ts";

export function planTalos(
  settings: z.output<typeof talosSchema>,
  stack: string,
  issues: ValidationIssue[],
): TalosSettings {
  const { talosVersion, kubernetesVersion, podCidrs, serviceCidrs, clusterName = stack } = settings;
  if (!isDnsLabel(clusterName)) {
    const message = `is missing, and the stack's name ${JSON.stringify(stack)} is not a valid host name. Set a name of lower-case letters, digits and hyphens.`;
    issues.push({ path: "clusterName", message, missing: true });
  }
  if (minor(talosVersion) < OLDEST_TALOS) {
    issues.push({ path: "talosVersion", message: `is ${talosVersion}. Use v1.${OLDEST_TALOS}.0 or later.` });
  } else if (!talosRuns(talosVersion, kubernetesVersion)) {
    issues.push({
      path: "kubernetesVersion",
      message: `is ${kubernetesVersion}, but ${describeRange(talosVersion)}. Choose a version in that range.`,
    });
  }
  for (const pods of podCidrs) {
    for (const services of serviceCidrs.filter((range) => overlap(range, pods))) {
      issues.push({
        path: "podCidrs",
        message: `has ${pods}, which overlaps ${services} of serviceCidrs. Choose separate ranges.`,
      });
    }
  }
  const { talosSecrets, configContract } = settings;
  if (typeof talosSecrets === "string") issues.push(...readBundle(talosSecrets).issues);
  const newest = contractFor(talosVersion);
  if (configContract && !inRange(minor(`${configContract}.0`), OLDEST_CONTRACT, minor(`${newest}.0`) + 1)) {
    const message = `is ${configContract}. With this talosVersion, use one from v1.${OLDEST_CONTRACT} to ${newest}.`;
    issues.push({ path: "configContract", message, missing: true });
  }
  const { overwrite = clusterName } = settings.restore ?? {};
  if (overwrite !== clusterName) {
    const message = `is ${overwrite}, but this cluster is ${clusterName}. Check that this is the right stack, and then set it to ${clusterName}.`;
    issues.push({ path: "restore.overwrite", message });
  }
  const shared = loadPatches(settings.patches, "patches", issues);
  const loadedPatches = {
    controlplane: [...shared, ...loadPatches(settings.controlPlanePatches, "controlPlanePatches", issues)],
    worker: [...shared, ...loadPatches(settings.workerPatches, "workerPatches", issues)],
  };
  const adminSources = settings.adminCidrs;
  const adminCidrs = Object.values(adminSources).filter((range) => typeof range === "string");
  return { ...settings, clusterName, loadedPatches, adminCidrs, adminSources };
}

export function versionWarnings({ talosVersion }: TalosSettings): string[] {
  // siderolabs/talos#13312
  if (talosVersion === "v1.13.1")
    return [
      "talosVersion v1.13.1 was withdrawn as a broken release, so its images may be missing. Use v1.13.2 or later.",
    ];
  if (minor(talosVersion) <= NEWEST_TALOS) return [];
  return [
    `talosVersion ${talosVersion} is newer than this release knows (1.${NEWEST_TALOS}), so kubernetesVersion is not checked against it.`,
  ];
}
