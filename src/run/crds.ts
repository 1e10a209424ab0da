import type { Payload } from "../protocol/actions.ts";
import type { Context } from "../reconcile/context.ts";
import { waitUntil } from "../reconcile/wait.ts";
import { ToolError, withHint } from "../util/errors.ts";

/** Only the API's own answer counts as missing, so that an outage does not get the user's CRDs overwritten. */
async function exist(context: Context, names: string[]): Promise<boolean> {
  let found = true;
  await waitUntil(context, `the CRDs ${names.join(", ")}`, 5, () =>
    context.kube.checkEstablished(names).catch((error: unknown) => {
      if (!(error instanceof ToolError && error.output.includes("(NotFound)"))) throw error;
      found = false;
    }),
  );
  return found;
}

export async function awaitCrds(context: Context<Payload<"await-crds">>): Promise<void> {
  const { url, names, ifMissing } = context.input;
  if (names.length === 0 || (ifMissing && (await exist(context, names)))) return;
  const hint = (reason: string): string =>
    `${url} could not be applied: ${reason}. ` +
    (reason.includes("safe-upgrades")
      ? "Newer CRDs are installed. To install the older ones, run `kubectl delete validatingadmissionpolicy safe-upgrades.gateway.networking.k8s.io` first."
      : "If it cannot be reached, set cilium.gatewayApi.crdsUrl to a mirror.");
  if (url) await withHint(hint, () => context.kube.applyUrl(url));
  await waitUntil(context, `the CRDs ${names.join(", ")}`, 5, () => context.kube.checkEstablished(names));
}
