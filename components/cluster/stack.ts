import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { planCluster } from "../../src/cluster/plan.ts";
import { keepSecret, misreadNumbers, readStackConfig } from "../../src/cluster/stack-config.ts";
import type { ClusterArgs } from "./cluster.ts";

function warnOfMisreadNumbers(): void {
  // An older CLI does not name the project's folder, and runs the program in it.
  const file = join(process.env.PULUMI_NODEJS_ROOT_DIRECTORY ?? ".", `Pulumi.${pulumi.getStack()}.yaml`);
  if (!existsSync(file)) return;
  for (const warning of misreadNumbers(readFileSync(file, "utf8"))) void pulumi.log.warn(warning);
}

/** The arguments of `Cluster` for a stack's config. `secretKeys` are the keys that hold a `secure:` value. */
export function argsFromConfig(config: Record<string, string>, secretKeys: string[]): ClusterArgs {
  const project = pulumi.getProject();
  warnOfMisreadNumbers();
  const { args, issues } = readStackConfig(config, project);
  // Once a value is an Output, its faults could no longer be reported together with the others.
  if (issues.length > 0 || secretKeys.length > 0) planCluster(args, pulumi.getStack(), issues);
  const hidden = keepSecret(args, (key) => secretKeys.includes(`${project}:${key}`));
  for (const warning of hidden.warnings) void pulumi.log.warn(warning);
  return hidden.args as ClusterArgs;
}
