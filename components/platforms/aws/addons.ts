import type * as kubernetes from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { ChartArgs, ControllerArgs } from "../../../src/addons/chart.ts";
import { type ControllerTopology, controllerValues, CSI_SECRET, csiValues } from "../../../src/platforms/aws/charts.ts";
import { controllerSchema, csiSchema } from "../../../src/platforms/aws/settings.ts";
import { parseSettings } from "../../../src/settings/check.ts";
import { childOptions, release } from "../../addons/release.ts";
import { sdk } from "../../internal/sdks.ts";

export type AwsCloudControllerArgs = ChartArgs & ControllerTopology;

/** AWS's cloud controller, on AWS's nodes alone. It needs no CNI. */
export class AwsCloudController extends pulumi.ComponentResource {
  readonly release: kubernetes.helm.v3.Release;

  constructor(
    name: string,
    { clusterName, kubernetesVersion, onControlPlanes, loadBalancers, ...rest }: AwsCloudControllerArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    const chart = { ...parseSettings(controllerSchema, rest), chart: "aws-cloud-controller-manager" };
    super("talos-anywhere:index:AwsCloudController", name, {}, opts);
    const values = controllerValues({ clusterName, kubernetesVersion, onControlPlanes, loadBalancers });
    this.release = release(`${name}-aws-controller`, { ...chart, baseValues: () => values }, childOptions(this, opts));
    this.registerOutputs();
  }
}

export type AwsEbsCsiArgs = ChartArgs &
  ControllerArgs & {
    clusterName: string;
    /** The availability zones that hold nodes. */
    zones: string[];
    isDefault: boolean;
    wait?: boolean;
    /** An access key with the rights of `AmazonEBSCSIDriverPolicy`. */
    accessKey: { id: pulumi.Input<string>; secret: pulumi.Input<string> };
  };

/** The EBS CSI driver, on AWS's nodes alone. */
export class AwsEbsCsi extends pulumi.ComponentResource {
  readonly release: kubernetes.helm.v3.Release;

  constructor(
    name: string,
    { clusterName, zones, isDefault, wait, accessKey, tolerations, ...rest }: AwsEbsCsiArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    const chart = { ...parseSettings(csiSchema, rest), chart: "aws-ebs-csi-driver", wait };
    super("talos-anywhere:index:AwsEbsCsi", name, {}, opts);
    const child = childOptions(this, opts);
    const stringData = { key_id: accessKey.id, access_key: accessKey.secret };
    const secret = new sdk.core.Secret(
      `${name}-ebs-csi`,
      { metadata: { name: CSI_SECRET, namespace: "kube-system" }, stringData },
      child,
    );
    const values = pulumi
      .output(tolerations)
      .apply((tolerations) => csiValues(clusterName, zones, isDefault, tolerations));
    this.release = release(`${name}-ebs-csi`, { ...chart, baseValues: () => values }, { ...child, dependsOn: secret });
    this.registerOutputs();
  }
}
