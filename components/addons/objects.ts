/** Plain Kubernetes objects that add-ons are made of. */
import * as pulumi from "@pulumi/pulumi";
import type { Manifest } from "../../src/addons/cilium/objects.ts";
import { digest } from "../../src/protocol/digest.ts";
import { conceal } from "../../src/pulumi/secrets.ts";
import type { Data } from "../../src/util/data.ts";
import { sdk } from "../internal/sdks.ts";

export const customObject = (
  prefix: string,
  manifest: Manifest,
  opts: pulumi.CustomResourceOptions,
): pulumi.CustomResource =>
  new sdk.custom.CustomResource(
    `${prefix}-${manifest.metadata.name}`,
    { ...manifest, spec: conceal(manifest.spec) },
    opts,
  );

/**
 * A namespace that is kept when the add-on is removed, because it may hold the user's own objects by then. It may
 * therefore exist already, which a NamespacePatch accepts and a Namespace does not.
 */
export const namespace = (prefix: string, name: string, opts: pulumi.CustomResourceOptions): pulumi.Resource =>
  new sdk.core.NamespacePatch(`${prefix}-${name}`, { metadata: { name } }, { ...opts, retainOnDelete: true });

/**
 * A Secret in kube-system, and the pod annotations that make its readers wait for it and restart when it changes.
 * The annotation is a hash, and need not be secret: a credential is too long to guess from it.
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
