/** The checks on the user's patches that need the settings, but no rendered config. */
import { uniqBy } from "es-toolkit/array";
import { memoize } from "es-toolkit/function";
import type { ValidationIssue } from "../../model/issues.ts";
import type { TalosSettings } from "../../settings/talos-settings.ts";
import { type PatchedNode, userPatches } from "./assemble.ts";
import { contentOf, documentsOf, type ResolvedPatches } from "./content.ts";
import { clusterValues, nodeValues } from "./in-force.ts";
import { tooNewErrors } from "./introduced.ts";
import { withoutRepeats } from "./repeats.ts";
import { reservedFieldErrors } from "./reserved.ts";

/** A node gets its config after its upgrade, so `talosVersion` is the version that must know it. */
export function patchIssues(
  settings: TalosSettings,
  nodes: PatchedNode[],
  resolved?: ResolvedPatches,
): ValidationIssue[] {
  const ofCluster = clusterValues(settings, nodes);
  const tooNew = memoize((text: string) =>
    withoutRepeats(text).flatMap((rest) => tooNewErrors(contentOf(rest), settings.talosVersion)),
  );
  const errors = nodes.flatMap((node) => {
    const inForce = { ...ofCluster, ...nodeValues(settings, node) };
    return userPatches(settings, node).flatMap((patch) =>
      documentsOf(patch, resolved)
        .flatMap((text) => [...reservedFieldErrors(contentOf(text), inForce), ...tooNew(text)])
        .map((error) => ({ ...error, path: patch.path })),
    );
  });
  return uniqBy(errors, ({ path, name }) => `${path} ${name}`).map(({ path, message }) => ({ path, message }));
}
