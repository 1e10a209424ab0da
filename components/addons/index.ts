/** The component of each add-on in src/addons/index.ts. */
import { mapValues } from "es-toolkit/object";
import type * as pulumi from "@pulumi/pulumi";
import type { AddOnName } from "../../src/addons/index.ts";
import type { ClusterSettings } from "../../src/cluster/settings.ts";
import { ArgoCd } from "./argocd.ts";
import type { Cilium } from "./cilium.ts";
import type { HelmChart } from "./helm-chart.ts";
import { NvidiaDevicePlugin } from "./nvidia.ts";

interface AddOnContext {
  name: string;
  settings: Partial<ClusterSettings>;
  cilium?: Cilium;
  hasGpuNodes: boolean;
  opts: pulumi.ComponentResourceOptions;
}

/** Each returns undefined if the add-on is off. Cilium is not here: as the CNI, it is installed during `networking`. */
const INSTALLERS = {
  argocd: ({ name, settings: { argocd, cni }, cilium, opts }) =>
    argocd && new ArgoCd(name, { ...argocd, cilium, wait: cni !== "none" }, opts),
  nvidia: ({ name, settings: { nvidia }, hasGpuNodes, opts }) =>
    nvidia?.enabled && hasGpuNodes ? new NvidiaDevicePlugin(name, nvidia, opts) : undefined,
} satisfies Record<Exclude<AddOnName, "cilium">, (context: AddOnContext) => HelmChart | undefined>;

type InstalledAddOns = { [Name in keyof typeof INSTALLERS]: ReturnType<(typeof INSTALLERS)[Name]> };

export const installAddOns = (context: AddOnContext): InstalledAddOns =>
  mapValues(INSTALLERS, (install) => install(context)) as InstalledAddOns;
