/** Every platform's component. Its settings have a matching entry in src/platforms/index.ts. */
import type * as pulumi from "@pulumi/pulumi";
import type { ClusterSettings } from "../../src/cluster/settings.ts";
import { keyOf } from "../../src/ubuntu/login.ts";
import type { TalosConfig } from "../talos/config.ts";
import { AwsNodes } from "./aws/nodes.ts";
import { HetznerNodes } from "./hetzner/nodes.ts";
import { MetalNodes } from "./metal/nodes.ts";
import type { Platform } from "./platform.ts";
import { ProxmoxNodes } from "./proxmox/nodes.ts";

export interface Platforms {
  hetzner?: HetznerNodes;
  aws?: AwsNodes;
  proxmox?: ProxmoxNodes;
  metal?: MetalNodes;
}

export function createPlatforms(
  name: string,
  settings: ClusterSettings,
  config: TalosConfig,
  opts: pulumi.ComponentResourceOptions,
): Platforms {
  return {
    hetzner: settings.hetzner && new HetznerNodes(name, { ...settings.hetzner, config }, opts),
    aws:
      settings.aws &&
      new AwsNodes(
        name,
        { ...settings.aws, config, ubuntuLoginKey: keyOf(settings.ubuntu.ssh, "ubuntu.ssh", []) },
        opts,
      ),
    proxmox: settings.proxmox && new ProxmoxNodes(name, { ...settings.proxmox, config }, opts),
    metal: settings.metal && new MetalNodes(name, { ...settings.metal, config }, opts),
  };
}

export const inUse = (platforms: Platforms): Platform[] =>
  (Object.values(platforms) as (Platform | undefined)[]).filter((platform) => platform !== undefined);
