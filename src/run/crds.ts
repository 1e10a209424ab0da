import { Kubectl } from "../clients/kubectl.ts";
import type { KubeAccess } from "../protocol/payloads.ts";
import { explaining, waitUntil } from "../reconcile/wait.ts";
import type { PrivateFolder } from "../util/exec.ts";

export interface CrdInput {
  access: KubeAccess;
  /** A manifest to apply first. Nothing ever deletes it, because a CRD takes all of its objects with it. */
  url?: string;
  names: string[];
}

export async function awaitCrds({ access, url, names }: CrdInput, folder: PrivateFolder): Promise<void> {
  const kube = new Kubectl(access, folder);
  const explain = (reason: string): string =>
    `${url} could not be applied: ${reason}. ` +
    (reason.includes("safe-upgrades")
      ? "Newer CRDs are installed. To go back, run `kubectl delete validatingadmissionpolicy safe-upgrades.gateway.networking.k8s.io` first."
      : "If it cannot be reached, set cilium.gatewayApi.crdsUrl to a mirror.");
  if (url) await explaining(explain, () => kube.applyUrl(url));
  await waitUntil(`the CRDs ${names.join(", ")}`, 5, () => kube.checkEstablished(names));
}
