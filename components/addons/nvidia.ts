import type * as pulumi from "@pulumi/pulumi";
import { NVIDIA_VALUES, nvidiaSchema } from "../../src/addons/nvidia.ts";
import { parseSettings } from "../../src/settings/check.ts";
import type { ChartArgs } from "../../src/settings/types.generated.ts";
import { sdk } from "../internal/sdks.ts";
import { HelmChart } from "./helm-chart.ts";

export type NvidiaDevicePluginArgs = ChartArgs;

/** The RuntimeClass `nvidia` and device plugin, for both Talos and Ubuntu GPU nodes. Create one per cluster. */
export class NvidiaDevicePlugin extends HelmChart {
  constructor(name: string, args: NvidiaDevicePluginArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    const settings = parseSettings(nvidiaSchema, args);
    super("talos-anywhere:index:NvidiaDevicePlugin", name, opts, (child) => {
      const resourceName = `${name}-nvidia`;
      const runtime = new sdk.node.RuntimeClass(
        resourceName,
        { metadata: { name: "nvidia" }, handler: "nvidia" },
        child,
      );
      // A GPU node that is down or does not exist yet must not fail the `up`.
      const chart = { ...settings, resourceName, chart: "nvidia-device-plugin", wait: false };
      return { ...chart, baseValues: NVIDIA_VALUES, dependsOn: runtime };
    });
    this.registerOutputs();
  }
}
