import type * as pulumi from "@pulumi/pulumi";
import type { Machine, MachineGroup, NodeSpec } from "../../src/model/machine.ts";
import { controllerTolerations } from "../../src/platforms/scheduling.ts";
import type { TalosConfig } from "../talos/config.ts";
import type { UbuntuHost } from "../ubuntu/node.ts";

/** What `Cluster` needs from a platform's component. */
export interface Platform<AddOn extends pulumi.Resource = pulumi.Resource> extends pulumi.Resource {
  readonly machines: (Machine | MachineGroup)[];
  /** The Ubuntu machines that it has created. `Cluster` joins them. */
  readonly ubuntuHosts?: UbuntuHost[];
  /** Internal: the settings of its add-ons. Pass it on to `TalosCluster`'s `addOns`, and do not read it. */
  readonly addOns?: unknown;

  /** Call this in `TalosCluster`'s `networking`: the platform's nodes accept no pods until the controller runs. */
  installCloudController?(loadBalancers: boolean, opts: pulumi.ComponentResourceOptions): AddOn | undefined;
  /** Installs the CSI driver, if it is on. `defaultClass` names the cluster's default storage class. */
  installStorage?(defaultClass: string | undefined, opts: pulumi.ComponentResourceOptions): AddOn | undefined;
}

export interface PlatformArgs {
  /** The cluster that the machines are for. */
  config: TalosConfig;
}

/** The tolerations for the Deployments of a platform's cloud controller and CSI driver. */
export const tolerationsFor = (config: TalosConfig, nodes: NodeSpec[]): pulumi.Output<object[]> =>
  config.defaults.apply((defaults) => controllerTolerations(nodes, defaults));
