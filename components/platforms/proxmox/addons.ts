import * as pulumi from "@pulumi/pulumi";
import { CONFIG_SECRET, driverConfig, driverValues } from "../../../src/platforms/proxmox/charts.ts";
import { csiSchema } from "../../../src/platforms/proxmox/settings.ts";
import { parseSettings } from "../../../src/settings/check.ts";
import type { ProxmoxCsiOptions } from "../../../src/settings/types.generated.ts";
import { type ControllerArgs, HelmChart } from "../../addons/helm-chart.ts";
import { credentials } from "../../addons/objects.ts";

export interface ProxmoxCsiArgs extends ProxmoxCsiOptions, ControllerArgs {
  /** The Proxmox API's URL. */
  endpoint: pulumi.Input<string>;
  /** Accepts a self-signed certificate. */
  insecure: boolean;
  /** The value of the nodes' `topology.kubernetes.io/region` label. */
  region: string;
  /** The name of the cluster's default storage class. */
  defaultClass?: string;
  /** Whether to wait for the pods. By default it does. */
  wait?: boolean;
}

/** The Proxmox CSI driver on the Proxmox nodes, with a storage class for each datastore. */
export class ProxmoxCsi extends HelmChart {
  constructor(
    name: string,
    { endpoint, insecure, region, defaultClass, wait, tolerations, ...rest }: ProxmoxCsiArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    const settings = parseSettings(csiSchema, rest);
    super("talos-anywhere:index:ProxmoxCsi", name, opts, (child) => {
      const config = pulumi
        .secret(pulumi.all([endpoint, settings.apiToken]))
        .apply(([url, token]) => driverConfig(url, token, insecure, region));
      const annotations = credentials(`${name}-proxmox-csi`, CONFIG_SECRET, { "config.yaml": config }, child);
      const baseValues = pulumi
        .all([annotations, tolerations])
        .apply(([annotations, tolerations]) =>
          driverValues(settings.datastores, defaultClass, annotations, tolerations),
        );
      return { ...settings, chart: "proxmox-csi-plugin", wait, resourceName: `${name}-proxmox-csi`, baseValues };
    });
    this.registerOutputs();
  }
}
