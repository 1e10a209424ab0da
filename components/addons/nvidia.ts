import type * as kubernetes from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { ChartArgs } from "../../src/addons/chart.ts";
import { NVIDIA_VALUES, nvidiaSchema } from "../../src/addons/nvidia.ts";
import { parseSettings } from "../../src/settings/check.ts";
import { sdk } from "../internal/sdks.ts";
import { childOptions, release } from "./release.ts";

export type NvidiaDevicePluginArgs = ChartArgs;

/** The RuntimeClass `nvidia` and the device plugin, once in a cluster, for its Talos and Ubuntu GPU nodes alike. */
export class NvidiaDevicePlugin extends pulumi.ComponentResource {
  readonly release: kubernetes.helm.v3.Release;

  constructor(name: string, args: NvidiaDevicePluginArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    // One GPU node that is down or not yet there must not fail the `up`.
    const chart = { ...parseSettings(nvidiaSchema, args), chart: "nvidia-device-plugin", wait: false };
    super("talos-anywhere:index:NvidiaDevicePlugin", name, {}, opts);
    const child = childOptions(this, opts);
    const runtime = new sdk.node.RuntimeClass(
      `${name}-nvidia`,
      { metadata: { name: "nvidia" }, handler: "nvidia" },
      child,
    );
    this.release = release(
      `${name}-nvidia`,
      { ...chart, baseValues: () => NVIDIA_VALUES },
      { ...child, dependsOn: runtime },
    );
    this.registerOutputs();
  }
}
