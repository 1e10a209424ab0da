/** The settings `charts` and `manifests`: what the user installs, and in which order. */
import type { z } from "zod";
import type { ValidationIssue } from "../model/issues.ts";
import { strictObject } from "../settings/check.ts";
import { flag, freeMap, input, listOf, mapOf, name, stringMatching, text, url } from "../settings/values.ts";
import { chartRepository } from "./chart.ts";

const releaseSettings = {
  /**
   * The URL of the chart's repository. It starts with `https://` or `oci://`. Leave the chart's name out of an `oci://`
   * URL.
   */
  repository: chartRepository,
  /** The chart's name in the repository. The default is the release's name. */
  chart: stringMatching(/^[\w.-]+$/, "a chart's name, without its repository").optional(),
  /** The chart's version, exactly as the repository lists it. */
  version: stringMatching(/^v?\d+\.\d+\.\d+([-+][\w.+-]+)?$/, "a complete chart version, such as 1.10.1"),
  /**
   * The namespace to install the chart in. The stack creates the namespace and never deletes it. The default is the
   * release's name.
   */
  namespace: name.optional(),
  /** Gives the namespace the Pod Security level `privileged`. Talos' default is `baseline`. */
  privileged: flag.default(false),
  /** The path of a YAML file of Helm values, relative to the project's folder. */
  valuesFile: text.optional(),
  /** Helm values. They are merged into those of `valuesFile` at every level, and take precedence. */
  values: input(freeMap).default({}),
  /** Whether `pulumi up` waits until the chart's pods are ready. By default it waits, unless `cni` is `none`. */
  wait: flag.optional(),
};

const objectSettings = {
  /** Kubernetes objects, each written as a map. */
  objects: listOf(freeMap).default([]),
  /** The paths of YAML files with Kubernetes objects, relative to the project's folder. */
  files: listOf(text).default([]),
  /**
   * The URLs of manifests, such as a project's CRDs. They are applied before `objects` and `files`. The stack never
   * deletes their objects.
   */
  urls: listOf(url).default([]),
};

const ordering = {
  /** The names of the entries in `charts` and `manifests` that must be installed before this one. */
  after: listOf(name).default([]),
};

const releaseName = stringMatching(
  (value) => name.safeParse(value).success && value.length <= 53,
  "a name of at most 53 lower-case letters, digits and inner hyphens",
);

export const helmReleaseSchema = strictObject({
  /** The Helm release's name. The default is the Pulumi resource's name. */
  releaseName: releaseName.optional(),
  ...releaseSettings,
});

export const chartsSchema = mapOf(releaseName, strictObject({ ...releaseSettings, ...ordering }));
export const manifestsSchema = mapOf(name, strictObject({ ...objectSettings, ...ordering }));

export type Charts = z.output<typeof chartsSchema>;
export type Manifests = z.output<typeof manifestsSchema>;

/** The names, each after those that it waits for. */
export function installOrder(charts: Charts, manifests: Manifests, issues: ValidationIssue[]): string[] {
  const entries = new Map<string, { after: string[] }>(Object.entries({ ...charts, ...manifests }));
  for (const key of Object.keys(manifests).filter((one) => Object.hasOwn(charts, one)))
    issues.push({
      path: `manifests.${key}`,
      message: `has the name of charts.${key}, so \`after\` could mean either. Rename the manifest.`,
    });
  const order = new Set<string>();
  function visit(key: string, waiting: string[]): void {
    const path = `${Object.hasOwn(manifests, key) ? "manifests" : "charts"}.${key}.after`;
    if (order.has(key)) return;
    for (const other of entries.get(key)?.after ?? []) {
      const chain = [...waiting, key];
      if (!entries.has(other))
        issues.push({
          path,
          message: `has ${other}, which is not the name of a chart or a manifest. Use one of ${[...entries.keys()].join(", ")}.`,
          missing: true,
        });
      else if (chain.includes(other))
        issues.push({
          path,
          message: `makes a cycle: ${[...chain.slice(chain.indexOf(other)), other].join(" after ")}. Remove one of these.`,
        });
      else visit(other, chain);
    }
    order.add(key);
  }
  for (const key of entries.keys()) visit(key, []);
  return [...order];
}
