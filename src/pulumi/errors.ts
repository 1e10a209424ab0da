import * as pulumi from "@pulumi/pulumi";
import { type Data, unique } from "../util/data.ts";
import { changedValues } from "../model/issues.ts";

/** One thing that is wrong with the user's input. */
export interface Fault {
  /** The setting, such as `proxmox.pools.control.cores`. */
  path: string;
  /** What is wrong, with the value, and what to do about it. */
  message: string;
  /** Set where something is missing, which may merely follow from another fault. */
  absence?: boolean;
}

function describeFaults(faults: Fault[]): string {
  const lines = unique(faults.map(({ path, message }) => `  - ${path}: ${message}`));
  return [`The cluster's settings have ${lines.length === 1 ? "a fault" : `${lines.length} faults`}:`, ...lines].join(
    "\n",
  );
}

/** Thrown by constructors. Pulumi prints a `RunError` without a stack trace. */
export class SettingsError extends pulumi.RunError {
  readonly faults: Fault[];

  constructor(faults: Fault[]) {
    super(describeFaults(faults));
    this.faults = faults;
  }
}

export function throwIfAny(faults: Fault[]): void {
  if (faults.length > 0) throw new SettingsError(faults);
}

const reported = new Set<string>();

/**
 * Fails the run from inside an `apply`, where a thrown error would come out wrapped in a stack trace. Whatever waits
 * for the result is never registered. The exit code comes first: a program that stops registering and exits 0 has the
 * engine delete the rest of the stack.
 */
export async function refuseIfAny(faults: Fault[]): Promise<void> {
  if (faults.length === 0) return;
  process.exitCode = 32;
  const message = describeFaults(faults);
  if (!reported.has(message)) {
    reported.add(message);
    // The SDK logs in order, so a line that waits for a resource which now never registers would hold this one back.
    const fallback = setTimeout(() => console.error(message), 3000);
    await pulumi.log.error(message);
    clearTimeout(fallback);
  }
  return new Promise(() => {});
}

/** A `dependsOn` that holds a resource back until checks have passed, without making any of its inputs unknown. */
export const after = (...checks: pulumi.Input<unknown>[]): pulumi.Output<pulumi.Resource[]> =>
  pulumi.all(checks).apply((): pulumi.Resource[] => []);

/** A value that is not to be had until the checks have passed, or the resources whose URNs they are exist. */
export const gated = <T>(value: pulumi.Input<T>, ...checks: pulumi.Input<unknown>[]): pulumi.Output<T> =>
  pulumi.all([value, ...checks]).apply(([first]) => first as T);

/** Resolves once a resource's outputs show that it was created with the values that are wanted now. */
export function unchanged(
  created: pulumi.Input<Data>,
  wanted: pulumi.Input<Data>,
  path: string,
  remedy: string,
): pulumi.Output<void> {
  const pathOf = (key: string): string => (path ? `${path}.${key}` : key);
  return pulumi.all([created, wanted]).apply(([was, is]) => refuseIfAny(changedValues(was, is, pathOf, remedy)));
}

/** Each rule is whether it holds, the key under `path` that it is about, and what to say if it does not. */
export const brokenRules = (path: string, rules: [boolean, string, string][]): Fault[] =>
  rules.filter(([holds]) => !holds).map(([, key, message]) => ({ path: `${path}.${key}`, message }));
