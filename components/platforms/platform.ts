import type { z } from "zod";
import * as pulumi from "@pulumi/pulumi";
import { addressIssues } from "../../src/cluster/addresses.ts";
import type { ValidationIssue } from "../../src/model/issues.ts";
import type { Machine, MachineGroup, NodeSpec, PlannedNode } from "../../src/model/machine.ts";
import { controllerTolerations } from "../../src/platforms/cloud.ts";
import type { Planner, PlatformPlan } from "../../src/platforms/plan.ts";
import { throwIfAny } from "../../src/pulumi/errors.ts";
import { parseSettings, strictObject } from "../../src/settings/check.ts";
import type { TalosConfig } from "../talos/config.ts";
import type { UbuntuHost } from "../ubuntu/fleet.ts";

/** What `Cluster` asks of a platform's component. */
export interface Platform extends pulumi.Resource {
  readonly machines: (Machine | MachineGroup)[];
  /** The machines that it has created with Ubuntu, which are still to be joined. */
  readonly ubuntuHosts?: UbuntuHost[];
  /** The settings of its add-ons, for `TalosCluster`. */
  readonly addOns?: unknown;

  /** For `TalosCluster`'s `networking`: until the controller runs, the platform's nodes take no pods. */
  installCloudController?(loadBalancers: boolean, opts: pulumi.ComponentResourceOptions): pulumi.Resource | undefined;
  installStorage?(defaultClass: string | undefined, opts: pulumi.ComponentResourceOptions): pulumi.Resource | undefined;
}

export interface PlatformArgs {
  /** The cluster that the machines are for. */
  config: TalosConfig;
}

/** For the Deployments of a platform's cloud controller and CSI driver. */
export const tolerationsFor = (config: TalosConfig, nodes: NodeSpec[]): pulumi.Output<object[]> =>
  config.defaults.apply((defaults) => controllerTolerations(nodes, defaults));

/** Checks and plans a platform's arguments, with the same messages as for a stack file. */
export function planPlatform<S extends z.ZodType, Node extends PlannedNode>(
  key: string,
  schema: S,
  planner: Planner<z.output<S>, Node>,
  { config, ...args }: PlatformArgs,
): { settings: z.output<S>; plan: PlatformPlan<Node> } {
  const settings = (parseSettings(strictObject({ [key]: schema }), { [key]: args }) as Record<string, z.output<S>>)[
    key
  ] as z.output<S>;
  const issues: ValidationIssue[] = [];
  const plan = planner(settings, config.settings, issues);
  throwIfAny([...issues, ...addressIssues(config.settings, [plan])]);
  for (const warning of plan.warnings ?? []) void pulumi.log.warn(warning);
  return { settings, plan };
}
