/** Refuses what works on a running cluster, but not in the `up` that creates one. */
import { randomUUID } from "node:crypto";
import type * as pulumi from "@pulumi/pulumi";
import type { ValidationIssue } from "../../src/model/issues.ts";
import { abortDeployment } from "../../src/pulumi/abort.ts";
import { isMocked } from "../../src/pulumi/engine.ts";
import { immutableValue } from "../internal/commands.ts";

/** A value that is recorded at the cluster's creation equals this only in the run that has recorded it. */
export const THIS_RUN = randomUUID();

/**
 * The answer is recorded, so that a second try is refused too. The first `up` without the issues deletes the record,
 * and after that they are accepted.
 */
export function refuseInFirstUp(
  name: string,
  issues: ValidationIssue[],
  createdIn: pulumi.Output<string | undefined>,
  opts: pulumi.CustomResourceOptions,
): pulumi.Output<void> | undefined {
  // Mocks keep no state, so every run would look like the first.
  if (issues.length === 0 || isMocked()) return undefined;
  const record = createdIn.apply((run) => ({ isFirstUp: run === THIS_RUN }));
  return immutableValue(name, record, opts).initial.apply(({ isFirstUp }) => abortDeployment(isFirstUp ? issues : []));
}
