/** What the running Pulumi engine can do, and what it knows in a preview. The SDK has no public way to ask either. */
import { createRequire } from "node:module";
import * as pulumi from "@pulumi/pulumi";

const require = createRequire(import.meta.url);

/** The SDK has asked the engine before the program starts. An SDK that is older than a feature has no such key. */
function supports(feature: "supportsResourceHooks" | "supportsReplaceWith"): boolean {
  const state = require("@pulumi/pulumi/runtime/state") as { getStore?: () => Record<string, unknown> };
  return state.getStore?.()[feature] === true;
}

/** From CLI 3.182. */
export const hasResourceHooks = (): boolean => supports("supportsResourceHooks");

/**
 * Whether `ignoreChanges` may lead through a list element that is being added. Before CLI 3.190 that fails the run.
 * `replaceWith`, from 3.207, is the first later feature that the engine announces.
 */
export const ignoresInNewElements = (): boolean => supports("supportsReplaceWith");

/** `value`, or `fallback` where a preview does not know it. */
export function knownOr<T>(value: pulumi.Output<T>, fallback: pulumi.Input<T>): pulumi.Output<T> {
  const { isKnown } = value as unknown as { isKnown: Promise<boolean> };
  return pulumi.output(isKnown).apply((known) => (known ? value : fallback)) as pulumi.Output<T>;
}
