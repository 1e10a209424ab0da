/** The library. Importing it reads no config and has no effect. */
export { SettingsError } from "../src/pulumi/errors.ts";
export type { Machine, MachineGroup, NodeSpec } from "../src/model/machine.ts";
export { ownMachine, type OwnMachineArgs } from "../src/platforms/own-machine.ts";
export type { Patch, Role } from "../src/settings/node.ts";
export { Cilium, type CiliumArgs } from "./cilium.ts";
export { Cluster, type ClusterArgs } from "./cluster.ts";
export { MetalNodes, type MetalNodesArgs } from "./metal-nodes.ts";
export type { Platform } from "./platform.ts";
export { ProxmoxNodes, type ProxmoxNodesArgs } from "./proxmox-nodes.ts";
export { TalosCluster, type TalosClusterArgs, type YoungCluster } from "./talos-cluster.ts";
export { TalosConfig, type TalosConfigArgs } from "./talos-config.ts";
export {
  HetznerCloudController,
  type HetznerCloudControllerArgs,
  HetznerCsi,
  type HetznerCsiArgs,
} from "./hetzner/addons.ts";
export { HetznerNodes, type HetznerNodesArgs } from "./hetzner/nodes.ts";
export { AwsCloudController, type AwsCloudControllerArgs, AwsEbsCsi, type AwsEbsCsiArgs } from "./aws/addons.ts";
export { AwsNodes, type AwsNodesArgs } from "./aws/nodes.ts";
export type { NodeRow } from "../src/cluster/node-table.ts";
export { NvidiaDevicePlugin, type NvidiaDevicePluginArgs } from "./nvidia-device-plugin.ts";
export type { UbuntuHost } from "./ubuntu-fleet.ts";
export { UbuntuNode, type UbuntuNodeArgs } from "./ubuntu-node.ts";
export { ArgoCd, type ArgoCdArgs } from "./argocd.ts";
export { ProxmoxCsi, type ProxmoxCsiArgs } from "./proxmox-csi.ts";
