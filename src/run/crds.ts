import type { Payload } from "../protocol/actions.ts";
import type { Context } from "../reconcile/context.ts";
import { waitUntil } from "../reconcile/wait.ts";
import { withHint } from "../util/errors.ts";

export async function awaitCrds(context: Context<Payload<"await-crds">>): Promise<void> {
  const { url, names } = context.input;
  const hint = (reason: string): string =>
    `${url} could not be applied: ${reason}. ` +
    (reason.includes("safe-upgrades")
      ? "Newer CRDs are installed. To go back, run `kubectl delete validatingadmissionpolicy safe-upgrades.gateway.networking.k8s.io` first."
      : "If it cannot be reached, set cilium.gatewayApi.crdsUrl to a mirror.");
  if (url) await withHint(hint, () => context.kube.applyUrl(url));
  await waitUntil(context, `the CRDs ${names.join(", ")}`, 5, () => context.kube.checkEstablished(names));
}
