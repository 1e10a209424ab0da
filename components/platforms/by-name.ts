import type { AwsNodes } from "./aws/nodes.ts";
import type { HetznerNodes } from "./hetzner/nodes.ts";
import type { MetalNodes } from "./metal/nodes.ts";
import type { ProxmoxNodes } from "./proxmox/nodes.ts";

/** The component of each platform that has settings. */
export interface Platforms {
  hetzner?: HetznerNodes;
  aws?: AwsNodes;
  proxmox?: ProxmoxNodes;
  metal?: MetalNodes;
}
