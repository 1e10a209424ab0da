/** Installs the settings `charts` and `manifests`. */
import * as pulumi from "@pulumi/pulumi";
import { partition } from "es-toolkit/array";
import type { Workloads } from "../../src/addons/workloads.ts";
import type { KubernetesObject } from "../../src/model/object.ts";
import type { ClusterSettings } from "../../src/cluster/settings.ts";
import { conceal } from "../../src/pulumi/secrets.ts";
import { actionCommand } from "../internal/commands.ts";
import type { TalosCluster } from "../talos/cluster.ts";
import { HelmRelease } from "./helm-release.ts";
import { kubernetesObject } from "./objects.ts";
import { digest } from "../../src/protocol/digest.ts";

export interface InstalledWorkloads {
  charts: Record<string, HelmRelease>;
  manifests: Record<string, pulumi.Resource[]>;
  namespaces: pulumi.Resource[];
}

/** `first` are the add-ons, whose CRDs and storage classes any of these may use. */
export function installWorkloads(
  prefix: string,
  { charts = {}, manifests = {}, cni }: ClusterSettings,
  { order, objects, namespaces }: Workloads,
  { cluster, first, parent }: { cluster: TalosCluster; first: pulumi.Resource[]; parent: pulumi.Resource },
): InstalledWorkloads {
  const shared = { parent, deletedWith: cluster.secrets };
  const declare = (object: KubernetesObject, dependsOn: pulumi.Resource[]): pulumi.Resource =>
    kubernetesObject(prefix, object, { ...shared, provider: cluster.provider, dependsOn });
  const homes = [...namespaces].map(([name, metadata]) =>
    declare({ apiVersion: "v1", kind: "Namespace", metadata: { ...metadata, name } }, []),
  );
  const installed: InstalledWorkloads = { charts: {}, manifests: {}, namespaces: homes };
  const resourcesOf = new Map<string, pulumi.Resource[]>();

  for (const name of order) {
    const { after, ...chart } = Object.hasOwn(charts, name)
      ? (charts[name] as (typeof charts)[string])
      : { after: manifests[name]?.after ?? [] };
    const dependsOn = [...first, ...homes, ...after.flatMap((other) => resourcesOf.get(other) ?? [])];
    if ("version" in chart) {
      const args = { wait: cni !== "none", ...chart, releaseName: name, cluster, createNamespace: false };
      const release = new HelmRelease(`${prefix}-chart-${name}`, args, {
        ...shared,
        providers: [cluster.provider],
        dependsOn,
      });
      resourcesOf.set(name, [(installed.charts[name] = release), release.release]);
      continue;
    }
    const { urls = [] } = manifests[name] ?? {};
    const apply = { create: "apply-urls", input: { access: cluster.access, urls: conceal(urls) } } as const;
    const applied =
      urls.length > 0
        ? [actionCommand(`${prefix}-manifest-${name}`, apply, { parent, dependsOn: [...dependsOn, cluster.provider] })]
        : [];
    const [definitions, others] = partition(objects.get(name) ?? [], ({ kind }) => kind === "CustomResourceDefinition");
    const crds = definitions.map((object) => declare(object, [...dependsOn, ...applied]));
    const rest = others.map((object) => declare(object, [...dependsOn, ...applied, ...crds]));
    installed.manifests[name] = [...applied, ...crds, ...rest];
    resourcesOf.set(name, [...dependsOn, ...applied, ...crds, ...rest]);
  }
  return installed;
}

/** Changes with any chart, manifest or file of theirs. */
export const workloadRevision = (
  { charts, manifests }: ClusterSettings,
  { order, objects, namespaces, values }: Workloads,
): pulumi.Output<string>[] =>
  order.length > 0
    ? [pulumi.secret<unknown[]>([charts, manifests, [...objects], [...namespaces], values]).apply((all) => digest(all))]
    : [];
