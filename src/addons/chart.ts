/** What every Helm add-on has in common. */
import type { z } from "zod";
import { strictObject } from "../settings/check.ts";
import { coerce, flag, freeMap, input, stringMatching } from "../settings/values.ts";

export const chartRepository = stringMatching(/^(https?|oci):\/\/\S+$/, "an https:// or oci:// URL");

export const chartVersion = coerce(
  stringMatching(/^\d+\.\d+\.\d+(-[\w.-]+)?$/, "a complete chart version, such as 1.19.6"),
  (value) => (typeof value === "string" ? value.replace(/^v/, "") : value),
);

// eslint-disable-next-line @typescript-eslint/explicit-module-boundary-types -- the inferred type is the definition
export function chartSource(repository: string) {
  return {
    /**
     * The URL of the chart's repository, or of a mirror. It starts with `https://` or `oci://`. Leave the chart's name
     * out of an `oci://` URL.
     */
    repository: chartRepository.default(repository),
    /**
     * Helm values. They are merged into the values that talos-anywhere sets, and yours take precedence. Maps are merged
     * at every level, and a list replaces the whole list.
     */
    values: input(freeMap).default({}),
  };
}

// eslint-disable-next-line @typescript-eslint/explicit-module-boundary-types -- the inferred type is the definition
export function chartSettings(version: string, repository: string) {
  return {
    /**
     * The chart's version. The default stays the same in later releases of talos-anywhere, so the chart is upgraded
     * only when you set a version.
     */
    version: chartVersion.default(version),
    ...chartSource(repository),
  };
}

/** A chart that is installed unless it is turned off, with `enabled: false` or just `false`. */
// eslint-disable-next-line @typescript-eslint/explicit-module-boundary-types -- the inferred type is the definition
export function optionalChart(version: string, repository: string) {
  const settings = strictObject({
    /** Whether to install the chart. You can also write `false` in place of the whole block. */
    enabled: flag.default(true),
    ...chartSettings(version, repository),
  });
  const either: z.ZodType<z.output<typeof settings>, z.input<typeof settings> | boolean> = coerce(settings, (value) =>
    flag.safeParse(value).success ? { enabled: value } : value,
  );
  return either.prefault({});
}
