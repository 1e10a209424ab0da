import * as pulumi from "@pulumi/pulumi";
import type { z } from "zod";
import type { ControllerArgs } from "../../../src/addons/chart.ts";
import { CONFIG_SECRET, driverConfig, driverValues } from "../../../src/platforms/proxmox/charts.ts";
import { csiSchema } from "../../../src/platforms/proxmox/settings.ts";
import { parseSettings } from "../../../src/settings/check.ts";
import { HelmChart } from "../../addons/helm-chart.ts";
import { credentials } from "../../addons/objects.ts";

export type ProxmoxCsiArgs = z.input<typeof csiSchema> &
  ControllerArgs & {
    endpoint: pulumi.Input<string>;
    insecure: boolean;
    /** The value of the nodes' `topology.kubernetes.io/region` label. */
    region: string;
    defaultClass?: string;
    wait?: boolean;
  };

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
