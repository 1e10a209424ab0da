import { optionalChart } from "./chart.ts";

export const nvidiaSchema = optionalChart("0.20.0", "https://nvidia.github.io/k8s-device-plugin");

/** The chart's own affinity picks the nodes that have the GPU label, which may have any taint. */
export const NVIDIA_VALUES = {
  runtimeClassName: "nvidia",
  tolerations: [{ operator: "Exists", effect: "NoSchedule" }],
};
