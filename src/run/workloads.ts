/** The actions behind the settings `charts` and `manifests`. */
import type { Payload } from "../protocol/actions.ts";
import type { Context } from "../reconcile/context.ts";
import { FORCE_VARIABLE } from "../reconcile/guards.ts";
import { UserError, withHint } from "../util/errors.ts";
import { listed } from "../util/prose.ts";

export async function applyUrls({ kube, input }: Context<Payload<"apply-urls">>): Promise<void> {
  const hint = (url: string) => (reason: string) => `${url} could not be applied: ${reason}`;
  for (const url of input.urls) await withHint(hint(url), () => kube.applyUrl(url));
}

const HOLDING_DATA = ["customresourcedefinitions", "namespaces", "persistentvolumeclaims"];

/** Helm's own annotations: the release that an object belongs to, and whether an uninstall leaves it. */
const OWNER = ["meta.helm.sh/release-namespace", "meta.helm.sh/release-name", "helm.sh/resource-policy"];

/** Helm has no way to keep an object that its chart does not mark, so this refuses the uninstall. */
export async function guardRelease({
  kube,
  input: { name, namespace },
}: Context<Payload<"guard-release">>): Promise<void> {
  const jsonPath = OWNER.map((key) => `.metadata.annotations.${key.replaceAll(".", "\\.")}`).join('}{" "}{');
  const doomed = [];
  for (const resource of HOLDING_DATA) {
    const found = await kube.values({ resource, selector: "app.kubernetes.io/managed-by=Helm", jsonPath, minutes: 1 });
    doomed.push(
      ...found.filter(({ value }) => value.trim() === `${namespace} ${name}`).map((one) => `${resource}/${one.name}`),
    );
  }
  if (doomed.length === 0) return;
  throw new UserError(
    `Uninstalling the chart ${name} would delete ${listed(doomed)}, and all data in them. Put the chart back, or confirm with:\n${FORCE_VARIABLE}=${name} pulumi up`,
  );
}
