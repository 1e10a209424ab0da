import { lazyImport } from "../../internal/sdks.ts";

export const sdk = {
  ec2: lazyImport<typeof import("@pulumi/aws/ec2/index.js")>("@pulumi/aws/ec2"),
  vpc: lazyImport<typeof import("@pulumi/aws/vpc/index.js")>("@pulumi/aws/vpc"),
  lb: lazyImport<typeof import("@pulumi/aws/lb/index.js")>("@pulumi/aws/lb"),
  iam: lazyImport<typeof import("@pulumi/aws/iam/index.js")>("@pulumi/aws/iam"),
  autoscaling: lazyImport<typeof import("@pulumi/aws/autoscaling/index.js")>("@pulumi/aws/autoscaling"),
  region: lazyImport<typeof import("@pulumi/aws/getRegion.js")>("@pulumi/aws/getRegion"),
};
