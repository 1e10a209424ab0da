/** Plain Kubernetes objects that add-ons are made of. */
import * as pulumi from "@pulumi/pulumi";
import { mapValues, pick } from "es-toolkit/object";
import type { Manifest } from "../../src/addons/cilium/objects.ts";
import { identityOf } from "../../src/addons/workloads.ts";
import type { KubernetesObject } from "../../src/model/object.ts";
import { digest } from "../../src/protocol/digest.ts";
import { conceal } from "../../src/pulumi/secrets.ts";
import { type Data, mergeDeep } from "../../src/util/data.ts";
import { sdk } from "../internal/sdks.ts";

/** Deleting one of these deletes data. */
const KEPT_KINDS = /^(Namespace|CustomResourceDefinition\.apiextensions\.k8s\.io|PersistentVolume(Claim)?)\//;

class AnyObject extends pulumi.CustomResource {}

/** By default each resource has a field manager of its own, which would conflict with that of a kept object. */
const ONE_MANAGER = { metadata: { annotations: { "pulumi.com/patchFieldManager": "talos-anywhere" } } };

const API_VERSIONS = ["v1", "v2", "v3"].flatMap((major) =>
  ["", "alpha1", "alpha2", "alpha3", "beta1", "beta2", "beta3"].map((level) => major + level),
);

/** Any object. It is named after its identity, or a move to another manifest would create it again and then delete it. */
export function kubernetesObject(
  prefix: string,
  object: KubernetesObject,
  opts: pulumi.CustomResourceOptions,
): pulumi.CustomResource {
  const identity = identityOf(object);
  const [version, group = "core"] = object.apiVersion.split("/").reverse();
  // A kept object may exist already, which only a Patch accepts.
  const isKept = KEPT_KINDS.test(identity);
  const typeAt = (one?: string): string => `kubernetes:${group}/${one}:${object.kind}${isKept ? "Patch" : ""}`;
  const aliases =
    group === "core" ? [] : API_VERSIONS.filter((one) => one !== version).map((one) => ({ type: typeAt(one) }));
  const secrets = identity.startsWith("Secret/")
    ? mapValues(pick(object, ["data", "stringData"]), (value) => pulumi.secret(value))
    : {};
  const options = { ...opts, aliases, retainOnDelete: isKept };
  return new AnyObject(
    typeAt(version),
    `${prefix}-${identity.replaceAll("::", ":_:")}`,
    { ...conceal(isKept ? mergeDeep(object, ONE_MANAGER) : object), ...secrets },
    options,
  );
}

export const customObject = (
  prefix: string,
  manifest: Manifest,
  opts: pulumi.CustomResourceOptions,
): pulumi.CustomResource =>
  new sdk.custom.CustomResource(`${prefix}-${manifest.metadata.name}`, conceal(manifest), opts);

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
