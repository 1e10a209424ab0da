/** The table of platforms. components/platforms/index.ts does not compile without a component for each. */
import { mapValues } from "es-toolkit/object";
import type { z } from "zod";
import type { ValidationIssue } from "../model/issues.ts";
import type { PlannedNode } from "../model/machine.ts";
import type { TalosSettings } from "../settings/talos-settings.ts";
import { planAws } from "./aws/plan.ts";
import { awsSchema } from "./aws/settings.ts";
import { planHetzner } from "./hetzner/plan.ts";
import { hetznerSchema } from "./hetzner/settings.ts";
import { planMetal } from "./metal/plan.ts";
import { metalSchema } from "./metal/settings.ts";
import type { Planner, PlatformPlan } from "./plan.ts";
import { planProxmox } from "./proxmox/plan.ts";
import { proxmoxSchema } from "./proxmox/settings.ts";

interface PlatformDefinition<Schema extends z.ZodType> {
  schema: Schema;
  plan: Planner<z.output<Schema>, PlannedNode>;
  /** Stack config namespaces that look like this platform's but have no effect. Keys in them are refused. */
  strayNamespaces: string[];
}

const platform = <Schema extends z.ZodType>(definition: PlatformDefinition<Schema>): typeof definition => definition;

/** Add new platforms at the end. Existing stacks depend on the order, which also picks the default storage class. */
export const PLATFORMS = {
  /** Servers on Hetzner Cloud. */
  hetzner: platform({ schema: hetznerSchema, plan: planHetzner, strayNamespaces: ["hetzner"] }),
  /** Instances and autoscaling groups on AWS. */
  aws: platform({ schema: awsSchema, plan: planAws, strayNamespaces: [] }),
  /** Virtual machines on Proxmox VE 8.4 or later. */
  proxmox: platform({ schema: proxmoxSchema, plan: planProxmox, strayNamespaces: ["proxmox", "proxmoxve"] }),
  /** Machines that you have booted into Talos maintenance mode. */
  metal: platform({ schema: metalSchema, plan: planMetal, strayNamespaces: ["metal"] }),
};

type Table = typeof PLATFORMS;
export type PlatformName = keyof Table;
export type PlatformSettings = { [Name in PlatformName]: z.output<Table[Name]["schema"]> };
export type NamedPlan = PlatformPlan & { name: PlatformName };

export const PLATFORM_NAMES = Object.keys(PLATFORMS) as PlatformName[];

export const platformSettings = mapValues(PLATFORMS, ({ schema }) => schema.optional()) as {
  [Name in keyof Table]: z.ZodOptional<Table[Name]["schema"]>;
};

/** Plans each platform that has settings. */
export function planPlatforms(
  settings: Partial<PlatformSettings>,
  cluster: TalosSettings,
  issues: ValidationIssue[],
): NamedPlan[] {
  const planners: { [Name in PlatformName]: { plan: Planner<PlatformSettings[Name], PlannedNode> } } = PLATFORMS;
  return PLATFORM_NAMES.flatMap(<Name extends PlatformName>(name: Name) => {
    const own: PlatformSettings[Name] | undefined = settings[name];
    return own ? [{ name, ...planners[name].plan(own, cluster, issues) }] : [];
  });
}
