/** A restored cluster records its snapshot's name, so that a setting that comes back, as in a revert, restores nothing. */
import type { KubeClient } from "../../clients/kube.ts";
import { valueAt } from "../../util/data.ts";

const metadata = { name: "talos-anywhere-restore", namespace: "kube-system" };

/** It throws if the API does not answer. */
export const isRestored = async (kube: KubeClient, from: string): Promise<boolean> =>
  valueAt(await kube.get("configmap", metadata.namespace, metadata.name), ["data", "from"]) === from;

export const recordRestore = (kube: KubeClient, from: string): Promise<void> =>
  kube.apply({ apiVersion: "v1", kind: "ConfigMap", metadata, data: { from } });

/** The version comes first, because kubectl needs five tries to give up on any other call to an API that is not there. */
export const isKnownToBeRestored = (kube: KubeClient, from: string): Promise<boolean> =>
  kube
    .serverVersion()
    .then(() => isRestored(kube, from))
    .catch(() => false);
