/** A cluster lists the checksums of the snapshots that it was restored from, so that a reverted setting restores nothing. */
import type { KubeClient } from "../../clients/kube.ts";
import { valueAt } from "../../util/data.ts";

export const RECORD = { name: "talos-anywhere-restore", namespace: "kube-system" };

/** It throws if the API does not answer. */
export async function restoredSnapshots(kube: KubeClient): Promise<string[]> {
  // The version comes first, because kubectl needs five tries to give up on any other call to an API that is not there.
  await kube.serverVersion();
  const list = valueAt(await kube.get("configmap", RECORD.namespace, RECORD.name), ["data", "snapshots"]);
  return typeof list === "string" ? list.split("\n") : [];
}

export const recordRestores = (kube: KubeClient, checksums: string[]): Promise<void> =>
  kube.apply({ apiVersion: "v1", kind: "ConfigMap", metadata: RECORD, data: { snapshots: checksums.join("\n") } });

export const isKnownToBeRestored = async (kube: KubeClient, checksum: string): Promise<boolean> =>
  (await restoredSnapshots(kube).catch((): string[] => [])).includes(checksum);
