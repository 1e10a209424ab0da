/** Every platform's settings and planner. Its component has a matching entry in components/platforms.ts. */
import type { z } from "zod";
import type { ValidationIssue } from "../model/issues.ts";
import type { TalosSettings } from "../settings/talos.ts";
import { planAws } from "./aws/plan.ts";
import { awsSchema } from "./aws/settings.ts";
import { planHetzner } from "./hetzner/plan.ts";
import { hetznerSchema } from "./hetzner/settings.ts";
import { planMetal } from "./metal/plan.ts";
import { metalSchema } from "./metal/settings.ts";
import type { PlatformPlan } from "./plan.ts";
import { planProxmox } from "./proxmox/plan.ts";
import { proxmoxSchema } from "./proxmox/settings.ts";

export const platformSettings = {
  /** Virtual machines on Proxmox VE 8.4 or later. */
  proxmox: proxmoxSchema.optional(),
  /** Servers on Hetzner Cloud. */
  hetzner: hetznerSchema.optional(),
  /** Instances and autoscaling groups on AWS. */
  aws: awsSchema.optional(),
  /** Machines that you have booted into Talos maintenance mode. */
  metal: metalSchema.optional(),
};

export type PlatformSettings = z.output<z.ZodObject<typeof platformSettings>>;

export function planPlatforms(
  settings: PlatformSettings,
  cluster: TalosSettings,
  issues: ValidationIssue[],
): PlatformPlan[] {
  return [
    settings.hetzner && planHetzner(settings.hetzner, cluster, issues),
    settings.aws && planAws(settings.aws, cluster, issues),
    settings.proxmox && planProxmox(settings.proxmox, cluster, issues),
    settings.metal && planMetal(settings.metal, cluster, issues),
  ].filter((plan) => plan !== undefined);
}
