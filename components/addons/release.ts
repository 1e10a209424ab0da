import type * as kubernetes from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { ChartSettings } from "../../src/addons/chart.ts";
import { type Data, mergeDeep } from "../../src/util/data.ts";
import { countOfChanges } from "../internal/commands.ts";
import { sdk } from "../internal/sdks.ts";
import { freeIfPending } from "./pending-release.ts";

interface ReleaseArgs extends Omit<ChartSettings, "version"> {
  version: pulumi.Input<string>;
  /** The chart's name, which is also the release's. */
  chart: string;
  namespace?: string;
  /** False where the pods cannot start yet, because the user has still to install a CNI. */
  wait?: boolean;
  /** This project's values, given the user's that go on top. */
  baseValues: (overrides: Data) => pulumi.Input<Data>;
}

/** Not every engine hands `deletedWith` down from a component to its children. */
export const childOptions = (
  parent: pulumi.Resource,
  opts?: pulumi.ComponentResourceOptions,
): pulumi.CustomResourceOptions => ({
  parent,
  deletedWith: opts?.deletedWith,
});

/** A Helm release of a pinned chart. */
export function release(
  name: string,
  args: ReleaseArgs,
  opts: pulumi.CustomResourceOptions,
): kubernetes.helm.v3.Release {
  const { chart, version, repository, namespace = "kube-system" } = args;
  const source = repository.startsWith("oci://")
    ? { chart: `${repository.replace(/\/$/, "")}/${chart}` }
    : { chart, repositoryOpts: { repo: repository } };
  const values = pulumi
    .output(args.values)
    .apply((overrides) => pulumi.output(args.baseValues(overrides)).apply((base) => mergeDeep(base, overrides)));
  const provider = opts.provider ?? opts.parent?.getProvider("kubernetes:helm.sh/v3:Release");
  // With the API down, the provider hides a change from the preview. This Command shows it.
  const changes = countOfChanges(
    `${name}-chart`,
    { repository, version, values },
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
      ...source,
      name: chart,
      version,
      namespace,
      values,
      description: description as pulumi.Output<string>,
      skipAwait: args.wait === false,
      timeout: 900,
      maxHistory: 10,
    },
    { ...pulumi.mergeOptions(opts, { ignoreChanges }), ...freeIfPending(provider, namespace, chart) },
  );
}
