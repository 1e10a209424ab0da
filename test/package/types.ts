// Uses of the public types that must compile, and mistakes that must not. It is never run.
import * as pulumi from "@pulumi/pulumi";
import { Cluster, type ClusterArgs, type HetznerPool, type UbuntuNodeArgs } from "talos-anywhere";

const versions = { talosVersion: "v1.12.6", kubernetesVersion: "v1.34.3" };

const workers = (count: number): HetznerPool => ({ serverType: "cx33", count });

export const chartsOff: ClusterArgs = {
  ...versions,
  nvidia: false,
  hetzner: { location: "fsn1", csi: false, cloudController: false, pools: { workers: workers(3) } },
  aws: { zones: ["us-east-1a"], csi: false, cloudController: { enabled: false }, pools: {} },
};
export const keyedRanges: ClusterArgs = { ...versions, adminCidrs: { vpn: pulumi.output("203.0.113.5") } };
export const joined: ClusterArgs = { existingKubeconfig: "", nvidia: false };

// Each of these would compile if a declaration failed to resolve and became `any`.
// @ts-expect-error: not one of the choices
new Cluster("a", { ...versions, cni: "calico" });
// @ts-expect-error: a count is a number
new Cluster("b", { ...versions, hetzner: { location: "fsn1", pools: { a: { count: "3" } } } });
// @ts-expect-error: it is an Output
export const kubeconfig: string = new Cluster("c", versions).kubeconfig;
// @ts-expect-error: the address is missing
export const node: UbuntuNodeArgs = { gpu: true };
