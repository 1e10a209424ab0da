/** The library. Importing it reads no config and has no effect. */
export { SettingsError } from "../src/pulumi/errors.ts";
export type { Machine, MachineGroup, NodeSpec, Role } from "../src/model/machine.ts";
export { ownMachine, type OwnMachineArgs } from "../src/platforms/own-machine.ts";
export type { Patch } from "../src/settings/node.ts";
export { Cilium, type CiliumArgs } from "./addons/cilium.ts";
export { Cluster, type ClusterArgs } from "./cluster/cluster.ts";
export { MetalNodes, type MetalNodesArgs } from "./platforms/metal/nodes.ts";
export type { Platform } from "./platforms/platform.ts";
export { ProxmoxNodes, type ProxmoxNodesArgs } from "./platforms/proxmox/nodes.ts";
export { TalosCluster, type TalosClusterArgs, type BootstrappedCluster, type YoungCluster } from "./talos/cluster.ts";
export { TalosConfig, type TalosConfigArgs } from "./talos/config.ts";
export {
  HetznerCloudController,
  type HetznerCloudControllerArgs,
  HetznerCsi,
  type HetznerCsiArgs,
} from "./platforms/hetzner/addons.ts";
export { HetznerNodes, type HetznerNodesArgs } from "./platforms/hetzner/nodes.ts";
export {
  AwsCloudController,
  type AwsCloudControllerArgs,
  AwsEbsCsi,
  type AwsEbsCsiArgs,
} from "./platforms/aws/addons.ts";
export { AwsNodes, type AwsNodesArgs } from "./platforms/aws/nodes.ts";
export type { NodeRow } from "./cluster/node-table.ts";
export { NvidiaDevicePlugin, type NvidiaDevicePluginArgs } from "./addons/nvidia.ts";
export type { UbuntuHost } from "./ubuntu/fleet.ts";
export { UbuntuNode, type UbuntuNodeArgs } from "./ubuntu/node.ts";
export { ArgoCd, type ArgoCdArgs } from "./addons/argocd.ts";
export { ProxmoxCsi, type ProxmoxCsiArgs } from "./platforms/proxmox/addons.ts";
