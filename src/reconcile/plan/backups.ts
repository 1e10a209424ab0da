import { uniqBy } from "es-toolkit/array";
import type { Batch, Step } from "./steps.ts";

/** A repair must not depend on the storage, nor on an etcd that may be down. */
function changeOf({ action, node, repair }: Step): string | undefined {
  if (repair) return undefined;
  if (action === "upgrade") return "the Talos upgrade";
  if (action === "upgrade-k8s") return "the Kubernetes upgrade";
  return (action === "remove" || action === "force-remove") && node.member ? `the removal of ${node.name}` : undefined;
}

/** The changes that a backup must come before, by the index of each one's first batch. */
export function changesNeedingBackup(batches: Batch[]): Map<number, string> {
  const changes = batches.flatMap((batch, at) =>
    batch.flatMap((step) => changeOf(step) ?? []).map((change) => ({ at, change })),
  );
  return new Map(uniqBy(changes, ({ change }) => change).map(({ at, change }) => [at, change]));
}
