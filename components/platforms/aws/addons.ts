import * as pulumi from "@pulumi/pulumi";
import { type ControllerTopology, controllerValues, CSI_SECRET, csiValues } from "../../../src/platforms/aws/charts.ts";
import { controllerSchema, csiSchema } from "../../../src/platforms/aws/settings.ts";
import { parseSettings } from "../../../src/settings/check.ts";
import type { ChartArgs } from "../../../src/settings/types.generated.ts";
import { type ControllerArgs, HelmChart } from "../../addons/helm-chart.ts";
import { sdk } from "../../internal/sdks.ts";

export interface AwsCloudControllerArgs extends ChartArgs, ControllerTopology {}

/** AWS's cloud controller, which runs only on AWS nodes. It needs no CNI. */
export class AwsCloudController extends HelmChart {
  constructor(
    name: string,
    { clusterName, kubernetesVersion, onControlPlanes, loadBalancers, ...rest }: AwsCloudControllerArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    const chart = { ...parseSettings(controllerSchema, rest), chart: "aws-cloud-controller-manager" };
    super("talos-anywhere:index:AwsCloudController", name, opts, () => {
      const baseValues = controllerValues({ clusterName, kubernetesVersion, onControlPlanes, loadBalancers });
      return { ...chart, resourceName: `${name}-aws-controller`, baseValues };
    });
    this.registerOutputs();
  }
}

export interface AwsEbsCsiArgs extends ChartArgs, ControllerArgs {
  /** The cluster's name, which goes into the volumes' tags. */
  clusterName: string;
  /** The availability zones that hold nodes. */
  zones: string[];
  /** Whether its storage class is the cluster's default. */
  isDefault: boolean;
  /** Whether to wait for the pods. By default it does. */
  wait?: boolean;
  /** An access key with the rights of `AmazonEBSCSIDriverPolicy`. */
  accessKey: { id: pulumi.Input<string>; secret: pulumi.Input<string> };
}

/** The EBS CSI driver, which runs only on AWS nodes. */
export class AwsEbsCsi extends HelmChart {
  constructor(
    name: string,
    { clusterName, zones, isDefault, wait, accessKey, tolerations, ...rest }: AwsEbsCsiArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    const chart = { ...parseSettings(csiSchema, rest), chart: "aws-ebs-csi-driver", wait };
    super("talos-anywhere:index:AwsEbsCsi", name, opts, (child) => {
      const metadata = { name: CSI_SECRET, namespace: "kube-system" };
      const stringData = { key_id: accessKey.id, access_key: accessKey.secret };
      const secret = new sdk.core.Secret(`${name}-ebs-csi`, { metadata, stringData }, child);
      const baseValues = pulumi.output(tolerations).apply((known) => csiValues(clusterName, zones, isDefault, known));
      return { ...chart, resourceName: `${name}-ebs-csi`, baseValues, dependsOn: secret };
    });
    this.registerOutputs();
  }
}
