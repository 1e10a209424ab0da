/**
 * The providers' SDKs, each loaded when a stack first uses it. They load their classes lazily too, but an `import`
 * would read every export and so load them all.
 */
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);

export const sdk = {
  get proxmox(): typeof import("@muhlba91/pulumi-proxmoxve") {
    return require("@muhlba91/pulumi-proxmoxve") as never;
  },
  get hcloud(): typeof import("@pulumi/hcloud") {
    return require("@pulumi/hcloud") as never;
  },
  get tls(): typeof import("@pulumi/tls") {
    return require("@pulumi/tls") as never;
  },
  get kubernetes(): typeof import("@pulumi/kubernetes/provider.js") {
    return require("@pulumi/kubernetes/provider") as never;
  },
  get helm(): typeof import("@pulumi/kubernetes/helm/v3/release.js") {
    return require("@pulumi/kubernetes/helm/v3/release") as never;
  },
  get core(): typeof import("@pulumi/kubernetes/core/v1/index.js") {
    return require("@pulumi/kubernetes/core/v1") as never;
  },
  get node(): typeof import("@pulumi/kubernetes/node/v1/index.js") {
    return require("@pulumi/kubernetes/node/v1") as never;
  },
  get custom(): typeof import("@pulumi/kubernetes/apiextensions/customResource.js") {
    return require("@pulumi/kubernetes/apiextensions/customResource") as never;
  },
  get ec2(): typeof import("@pulumi/aws/ec2/index.js") {
    return require("@pulumi/aws/ec2") as never;
  },
  get vpc(): typeof import("@pulumi/aws/vpc/index.js") {
    return require("@pulumi/aws/vpc") as never;
  },
  get lb(): typeof import("@pulumi/aws/lb/index.js") {
    return require("@pulumi/aws/lb") as never;
  },
  get iam(): typeof import("@pulumi/aws/iam/index.js") {
    return require("@pulumi/aws/iam") as never;
  },
  get autoscaling(): typeof import("@pulumi/aws/autoscaling/index.js") {
    return require("@pulumi/aws/autoscaling") as never;
  },
  get region(): typeof import("@pulumi/aws/getRegion.js") {
    return require("@pulumi/aws/getRegion") as never;
  },
};
