/** Plain Kubernetes objects that add-ons are made of. */
import * as pulumi from "@pulumi/pulumi";
import type { Manifest } from "../../src/addons/cilium/objects.ts";
import { digest } from "../../src/protocol/digest.ts";
import type { Data } from "../../src/util/data.ts";
import { sdk } from "../internal/sdks.ts";

export const customObject = (
  prefix: string,
  manifest: Manifest,
  opts: pulumi.CustomResourceOptions,
): pulumi.CustomResource => new sdk.custom.CustomResource(`${prefix}-${manifest.metadata.name}`, { ...manifest }, opts);

/**
 * It stays when the add-on goes, since by then it holds the user's own Secrets and objects too. So it may be there
 * already, which only a patch puts up with.
 */
export const namespace = (prefix: string, name: string, opts: pulumi.CustomResourceOptions): pulumi.Resource =>
  new sdk.core.NamespacePatch(`${prefix}-${name}`, { metadata: { name } }, { ...opts, retainOnDelete: true });

/**
 * A Secret in kube-system, and the pod annotations that make its readers wait for it and restart when it changes.
 * A credential is too long to guess from its fingerprint.
 */
export function credentials(
  name: string,
  secretName: string,
  stringData: Record<string, pulumi.Input<string>>,
  opts: pulumi.CustomResourceOptions,
): pulumi.Output<Data> {
  const secret = new sdk.core.Secret(
    name,
    { metadata: { name: secretName, namespace: "kube-system" }, stringData },
    opts,
  );
  return pulumi.unsecret(
    pulumi.all([stringData, secret.urn]).apply(([data]): Data => ({ "talos-anywhere/credentials": digest(data) })),
  );
}
