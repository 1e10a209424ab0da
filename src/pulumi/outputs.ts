import * as pulumi from "@pulumi/pulumi";
import { changedValues } from "../model/issues.ts";
import type { Data } from "../util/data.ts";
import { abortDeployment } from "./abort.ts";
import { isMocked } from "./engine.ts";

/** A `dependsOn` that holds a resource back until checks have passed, without making any of its inputs unknown. */
export const dependsOnChecks = (...checks: pulumi.Input<unknown>[]): pulumi.Output<pulumi.Resource[]> =>
  pulumi.all(checks).apply((): pulumi.Resource[] => []);

/** Returns `value` once every check has resolved. A resource's URN, as a check, resolves once the resource exists. */
export const valueAfter = <T>(value: pulumi.Input<T>, ...checks: pulumi.Input<unknown>[]): pulumi.Output<T> =>
  pulumi.all([value, ...checks]).apply(([first]) => first as T);

/** Aborts the deployment if a desired value differs from the one that the resource was created with. */
export function checkUnchanged(
  created: pulumi.Input<Data>,
  desired: pulumi.Input<Data>,
  path: string,
  remedy: string,
): pulumi.Output<void> {
  const pathOf = (key: string): string => (path ? `${path}.${key}` : key);
  // Mocks keep no state, and their made-up outputs would look like changes.
  return pulumi
    .all([created, desired])
    .apply(([was, is]) => abortDeployment(isMocked() ? [] : changedValues(was, is, pathOf, remedy)));
}
