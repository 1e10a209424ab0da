import * as pulumi from "@pulumi/pulumi";
import { CONTROLLER_SECRET, controllerValues, CSI_SECRET, csiValues } from "../../../src/platforms/hetzner/charts.ts";
import { controllerSchema, csiSchema } from "../../../src/platforms/hetzner/settings.ts";
import { parseSettings } from "../../../src/settings/check.ts";
import type { ChartArgs } from "../../../src/settings/types.generated.ts";
import { type ControllerArgs, HelmChart } from "../../addons/helm-chart.ts";
import { credentials } from "../../addons/objects.ts";

export interface HetznerTokenArgs {
  /** A Hetzner Cloud API token with read and write access. */
  token: pulumi.Input<string>;
}

export interface HetznerCloudControllerArgs extends HetznerTokenArgs, ChartArgs, ControllerArgs {
  /** The private network that the servers are on. */
  networkId: pulumi.Input<string>;
  /** Where it creates load balancers, such as `fsn1`. */
  location: string;
  /** The range that pods take their addresses from. */
  podCidr: string;
  /** Whether it gives Services of type LoadBalancer a Hetzner load balancer. */
  loadBalancers: boolean;
}

/** Hetzner's cloud controller, which runs only on Hetzner nodes. It needs no CNI. */
export class HetznerCloudController extends HelmChart {
  constructor(
    name: string,
    { token, networkId, location, podCidr, loadBalancers, tolerations, ...rest }: HetznerCloudControllerArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    const chart = { ...parseSettings(controllerSchema, rest), chart: "hcloud-cloud-controller-manager" };
    super("talos-anywhere:index:HetznerCloudController", name, opts, (child) => {
      const annotations = credentials(`${name}-hcloud`, CONTROLLER_SECRET, { token, network: networkId }, child);
      const baseValues = pulumi
        .all([annotations, tolerations])
        .apply(([annotations, tolerations]) =>
          controllerValues(podCidr, location, loadBalancers, annotations, tolerations),
        );
      return { ...chart, resourceName: `${name}-hcloud-controller`, baseValues };
    });
    this.registerOutputs();
  }
}

export interface HetznerCsiArgs extends HetznerTokenArgs, ChartArgs, ControllerArgs {
  /** Whether its storage class is the cluster's default. */
  isDefault: boolean;
  /** Whether Hetzner's cloud controller is installed too. */
  hasController: boolean;
  /** Whether to wait for the pods. By default it does. */
  wait?: boolean;
}

/** Hetzner's CSI driver, which runs only on Hetzner nodes. */
export class HetznerCsi extends HelmChart {
  constructor(
    name: string,
    { token, isDefault, hasController, wait, tolerations, ...rest }: HetznerCsiArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    const chart = { ...parseSettings(csiSchema, rest), chart: "hcloud-csi", wait };
    super("talos-anywhere:index:HetznerCsi", name, opts, (child) => {
      const annotations = credentials(`${name}-hcloud-csi`, CSI_SECRET, { token }, child);
      const baseValues = pulumi
        .all([annotations, tolerations])
        .apply(([annotations, tolerations]) => csiValues(isDefault, hasController, annotations, tolerations));
      return { ...chart, resourceName: `${name}-hcloud-csi`, baseValues };
    });
    this.registerOutputs();
  }
}
