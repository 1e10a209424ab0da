import * as pulumi from "@pulumi/pulumi";
import type { z } from "zod";
import { addressIssues } from "../../src/cluster/addresses.ts";
import type { ValidationIssue } from "../../src/model/issues.ts";
import type { PlannedNode } from "../../src/model/machine.ts";
import type { Planner, PlatformPlan } from "../../src/platforms/plan.ts";
import { throwIfAny } from "../../src/pulumi/errors.ts";
import { parseSettings, strictObject } from "../../src/settings/check.ts";
import type { Data } from "../../src/util/data.ts";
import type { PlatformArgs } from "./platform.ts";

/** Checks and plans a platform's arguments, with the same messages as for a stack file. */
export function planPlatform<S extends z.ZodType, Node extends PlannedNode>(
  key: string,
  schema: S,
  planner: Planner<z.output<S>, Node>,
  { config, ...args }: PlatformArgs,
): { settings: z.output<S>; plan: PlatformPlan<Node> } {
  const parsed = parseSettings(strictObject({ [key]: schema }), { [key]: args }) as Data;
  const settings = parsed[key] as z.output<S>;
  const issues: ValidationIssue[] = [];
  const plan = planner(settings, config.settings, issues);
  throwIfAny([...issues, ...addressIssues(config.settings, [plan])]);
  for (const warning of plan.warnings ?? []) void pulumi.log.warn(warning);
  return { settings, plan };
}
