import type * as kubernetes from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { conceal } from "../../src/pulumi/secrets.ts";
import { type Data, mergeDeep } from "../../src/util/data.ts";
import { countOfChanges } from "../internal/commands.ts";
import { sdk } from "../internal/sdks.ts";
import { freeIfPending } from "./pending-release.ts";

export interface ControllerArgs {
  /** For the controller's Deployment. By default it tolerates every `NoSchedule` taint, and so a cordon too. */
  tolerations?: pulumi.Input<object[]>;
}

export interface Chart {
  /** The name of the Release resource. It is part of the URN. */
  resourceName: string;
  chart: string;
  /** By default the chart's name. */
  releaseName?: string;
  version: pulumi.Input<string>;
  repository: string;
  /** The user's values. */
  values: pulumi.Input<Data>;
  namespace?: string;
  /** Whether to wait for the pods. False if they cannot start yet, for example without a CNI. */
  wait?: boolean;
  /** This project's values, or a function from the user's values to them. The user's are merged on top. */
  baseValues: pulumi.Input<Data> | ((overrides: Data) => pulumi.Input<Data>);
  dependsOn?: pulumi.ResourceOptions["dependsOn"];
}

/** Options for a component's children. Not every engine version passes `deletedWith` down by itself. */
export const childOptions = (
  parent: pulumi.Resource,
  opts?: pulumi.ComponentResourceOptions,
): pulumi.CustomResourceOptions => ({ parent, deletedWith: opts?.deletedWith });

/** The base class of every add-on: a component around one Helm release. */
export abstract class HelmChart extends pulumi.ComponentResource {
  readonly release: kubernetes.helm.v3.Release;

  /** `prepare` creates what the chart needs first, with the options that it is given, and describes the chart. */
  protected constructor(
    type: string,
    name: string,
    opts: pulumi.ComponentResourceOptions | undefined,
    prepare: (child: pulumi.CustomResourceOptions) => Chart,
  ) {
    super(type, name, {}, opts);
    const child = childOptions(this, opts);
    const chart = prepare(child);
    this.release = createRelease(chart, { ...child, dependsOn: chart.dependsOn });
  }
}

function createRelease(args: Chart, opts: pulumi.CustomResourceOptions): kubernetes.helm.v3.Release {
  const {
    resourceName: name,
    chart,
    releaseName = chart,
    version,
    repository,
    baseValues,
    namespace = "kube-system",
  } = args;
  const source = repository.startsWith("oci://")
    ? { chart: `${repository.replace(/\/$/, "")}/${chart}` }
    : { chart, repositoryOpts: { repo: repository } };
  const values = pulumi.output(args.values).apply((overrides) => {
    const base = typeof baseValues === "function" ? baseValues(overrides) : baseValues;
    return pulumi.output(base).apply((known) => mergeDeep(known, overrides));
  });
  const provider = opts.parent?.getProvider("kubernetes:helm.sh/v3:Release");
  // With the API down, the provider hides a change from the preview. This Command shows it.
  const { count: changes } = countOfChanges(
    `${name}-chart`,
    conceal({ repository, version, values }),
    pulumi.mergeOptions({ parent: opts.parent, dependsOn: opts.dependsOn }, { dependsOn: provider ?? [] }),
  );
  // A killed upgrade leaves the old inputs in the state, so without this its revert would look like no change.
  const description = changes.apply((count) => (count > 0 ? `Change ${count} by Pulumi` : undefined));
  // The provider checks the chart only if it knows every input, and a preview does not know the count.
  const ignoreChanges = pulumi.runtime.isDryRun() ? ["description"] : [];
  // The timeout covers the first image pulls of every node.
  return new sdk.helm.Release(
    name,
    {
      ...conceal({ ...source, version, values }),
      name: releaseName,
      namespace,
      description: description as pulumi.Output<string>,
      skipAwait: args.wait === false,
      timeout: 900,
      maxHistory: 10,
    },
    { ...pulumi.mergeOptions(opts, { ignoreChanges }), ...freeIfPending(provider, namespace, releaseName) },
  );
}
