/** What the running Pulumi engine can do, and what it knows in a preview. The SDK has no public way to ask either. */
import { createRequire } from "node:module";
import * as pulumi from "@pulumi/pulumi";
import { MockMonitor } from "@pulumi/pulumi/runtime/mocks.js";

const require = createRequire(import.meta.url);

/** True in a unit test that has called `pulumi.runtime.setMocks`. */
export const isMocked = (): boolean => pulumi.runtime.getMonitor() instanceof MockMonitor;

/**
 * For an output that a real provider always sets. If a mock leaves it empty, it becomes the placeholder. It cannot
 * be unknown instead: outside a preview the SDK's mocks crash on an input that is both secret and unknown.
 */
export const orMock = <T>(value: T, placeholder: () => pulumi.Unwrap<T>): T =>
  isMocked() && pulumi.Output.isInstance(value) ? (value.apply((known) => known || placeholder()) as T) : value;

/** The SDK asks the engine before the program starts. An SDK that is older than a feature has no such key. */
function supports(feature: "supportsResourceHooks" | "supportsReplaceWith"): boolean {
  const state = require("@pulumi/pulumi/runtime/state") as { getStore?: () => Record<string, unknown> };
  return state.getStore?.()[feature] === true;
}

/** From CLI 3.182. The mocks claim to support hooks, but cannot register one. */
export const hasResourceHooks = (): boolean => supports("supportsResourceHooks") && !isMocked();

/**
 * Whether `ignoreChanges` may name a path inside a list element that is being added. Before CLI 3.190 that fails the run.
 * `replaceWith`, from 3.207, is the first later feature that the engine announces.
 */
export const ignoresInNewElements = (): boolean => supports("supportsReplaceWith");

/** `value`, or `fallback` where a preview does not know it. */
export function knownOr<T>(value: pulumi.Output<T>, fallback: pulumi.Input<T>): pulumi.Output<T> {
  const { isKnown } = value as unknown as { isKnown: Promise<boolean> };
  return pulumi.output(isKnown).apply((known) => (known ? value : fallback)) as pulumi.Output<T>;
}
