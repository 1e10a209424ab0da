import * as pulumi from "@pulumi/pulumi";
import { helmReleaseSchema } from "../../src/addons/charts.ts";
import { namespaceFor, readValues } from "../../src/addons/workloads.ts";
import type { ClusterAccess } from "../../src/model/access.ts";
import type { ValidationIssue } from "../../src/model/issues.ts";
import { throwIfAny } from "../../src/pulumi/errors.ts";
import { parseSettings } from "../../src/settings/check.ts";
import type { HelmReleaseOptions } from "../../src/settings/types.generated.ts";
import { actionCommand } from "../internal/commands.ts";
import { childOptions, HelmChart } from "./helm-chart.ts";
import { kubernetesObject } from "./objects.ts";

export interface HelmReleaseArgs extends HelmReleaseOptions {
  /** With a `TalosCluster`, the release's removal is refused while that would delete a CRD, a namespace or a volume claim. */
  cluster?: { access: pulumi.Input<ClusterAccess> };
  /** Whether to create the namespace. Set it to false if something else does. */
  createNamespace?: boolean;
}

/** Any Helm chart, in a namespace that outlives it. It recovers from a killed `up`, like the built-in add-ons. */
export class HelmRelease extends HelmChart {
  constructor(
    name: string,
    { cluster, createNamespace = true, ...args }: HelmReleaseArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    const settings = parseSettings(helmReleaseSchema, { releaseName: name, ...args });
    const { releaseName = name, chart = releaseName, namespace = releaseName } = settings;
    const issues: ValidationIssue[] = [];
    const baseValues = readValues(settings.valuesFile, "valuesFile", issues);
    throwIfAny(issues);
    // With the namespace in the names, a move installs first and uninstalls last, behind the guard. A replacement would not.
    const resourceName = `${name}-in-${namespace}`;
    super("talos-anywhere:index:HelmRelease", name, opts, (child) => {
      const metadata = createNamespace && namespaceFor(namespace, settings.privileged);
      const dependsOn = metadata
        ? kubernetesObject(
            name,
            { apiVersion: "v1", kind: "Namespace", metadata: { ...metadata, name: namespace } },
            child,
          )
        : [];
      return { ...settings, resourceName, releaseName, chart, namespace, baseValues, dependsOn };
    });
    const guard = {
      delete: "guard-release",
      input: { access: cluster?.access, name: releaseName, namespace },
    } as const;
    if (cluster)
      actionCommand(`${resourceName}-guard`, guard, { ...childOptions(this, opts), dependsOn: this.release });
    this.registerOutputs();
  }
}
