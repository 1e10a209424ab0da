import { planCluster } from "../../src/cluster/plan.ts";
import { clusterWarnings } from "../../src/cluster/warnings.ts";
import { planPlatforms } from "../../src/platforms/index.ts";
import { DEFAULTS } from "../../src/protocol/defaults.ts";
import { SettingsError } from "../../src/pulumi/errors.ts";
import { versionWarnings } from "../../src/talos/plan.ts";

export const planned = (stack) =>
  planCluster(Object.fromEntries(Object.entries(stack).filter(([key]) => !key.includes(":"))), "dev").build;

/** Each fault of a stack as "path: message". */
export function issuesOf(stack) {
  try {
    planned(stack);
    return [];
  } catch (error) {
    if (!(error instanceof SettingsError)) throw error;
    return error.faults.map(({ path, message }) => `${path}: ${message}`);
  }
}

/** The warnings on versions, platforms and add-ons, for a cluster that was created with these defaults. */
export function warningsOf(stack, defaults = DEFAULTS) {
  const build = planned(stack);
  const platforms = planPlatforms(build.settings, build.talos, []).flatMap(({ warnings = [] }) => warnings);
  return [...versionWarnings(build.talos), ...platforms, ...clusterWarnings(build, defaults)];
}
