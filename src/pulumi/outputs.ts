import * as pulumi from "@pulumi/pulumi";
import { changedValues } from "../model/issues.ts";
import type { Data } from "../util/data.ts";
import { abortDeployment } from "./abort.ts";

/** A `dependsOn` that holds a resource back until checks have passed, without making any of its inputs unknown. */
export const dependsOnChecks = (...checks: pulumi.Input<unknown>[]): pulumi.Output<pulumi.Resource[]> =>
  pulumi.all(checks).apply((): pulumi.Resource[] => []);

/** A value that is not to be had until the checks have passed, or the resources whose URNs they are exist. */
export const valueAfter = <T>(value: pulumi.Input<T>, ...checks: pulumi.Input<unknown>[]): pulumi.Output<T> =>
  pulumi.all([value, ...checks]).apply(([first]) => first as T);

/** Resolves once a resource's outputs show that it was created with the values that are wanted now. */
export function unchanged(
  created: pulumi.Input<Data>,
  wanted: pulumi.Input<Data>,
  path: string,
  remedy: string,
): pulumi.Output<void> {
  const pathOf = (key: string): string => (path ? `${path}.${key}` : key);
  return pulumi.all([created, wanted]).apply(([was, is]) => abortDeployment(changedValues(was, is, pathOf, remedy)));
}
