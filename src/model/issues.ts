import { isDeepStrictEqual } from "node:util";
import { type Data, unique } from "../util/data.ts";

/** One thing that is wrong with the user's input. */
export interface ValidationIssue {
  /** The setting, such as `proxmox.pools.control.cores`. */
  path: string;
  /** What is wrong, with the value, and what to do about it. */
  message: string;
  /** Set where something is missing, which may merely follow from another fault. */
  missing?: boolean;
}

export function describeIssues(issues: ValidationIssue[]): string {
  const lines = unique(issues.map(({ path, message }) => `  - ${path}: ${message}`));
  return [`The cluster's settings have ${lines.length === 1 ? "a fault" : `${lines.length} faults`}:`, ...lines].join(
    "\n",
  );
}

/** Returns a function that adds an issue about the setting `path.key` to `issues`. */
export const reporter =
  (issues: ValidationIssue[], path: string) =>
  (key: string, message: string, flags?: Pick<ValidationIssue, "missing">): void =>
    void issues.push({ path: `${path}.${key}`, message, ...flags });

const show = (value: unknown): string => (value === undefined ? "not set" : JSON.stringify(value));

/** Compares the values that something was created with to those that are wanted now. */
export function changedValues(
  created: Data,
  wanted: Data,
  pathOf: (key: string) => string,
  remedy: string,
): ValidationIssue[] {
  return Object.keys(wanted)
    .filter((key) => !isDeepStrictEqual(created[key], wanted[key]))
    .map((key) => ({
      path: pathOf(key),
      message: `is ${show(wanted[key])}, but was ${show(created[key])} at creation and cannot change. ${remedy}`,
    }));
}

export const NODE_REMEDY =
  "Put it back, or add a node under a new name and remove this one (for a counted pool, rename the pool), in the same `up` if you wish.";
export const CLUSTER_REMEDY =
  "Put it back, or build a second cluster in a new stack. If this cluster never came up, `pulumi destroy` it first.";
