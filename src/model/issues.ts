import { isDeepStrictEqual } from "node:util";
import { uniq } from "es-toolkit/array";
import type { Data } from "../util/data.ts";
import { redactUrls } from "../util/url-credentials.ts";

/** One thing that is wrong with the user's input. */
export interface ValidationIssue {
  /** The setting, such as `proxmox.pools.control.cores`. */
  path: string;
  /** What is wrong, with the value, and what to do about it. */
  message: string;
  /** Something is missing. That may be only a consequence of another issue. */
  missing?: boolean;
}

/** One slip in a large pool makes an issue for each of its nodes. */
const MAX_LISTED = 25;

export function describeIssues(issues: ValidationIssue[]): string {
  const lines = uniq(issues.map(({ path, message }) => `  - ${path}: ${message}`));
  const listed = lines.slice(0, MAX_LISTED).map(redactUrls);
  if (lines.length > MAX_LISTED) listed.push(`  ... and ${lines.length - MAX_LISTED} more.`);
  return `Found ${lines.length} ${lines.length === 1 ? "issue" : "issues"} in the settings:\n${listed.join("\n")}`;
}

/** Returns a function that adds an issue about the setting `path.key` to `issues`. */
export const reporter =
  (issues: ValidationIssue[], path: string) =>
  (key: string, message: string, flags?: Pick<ValidationIssue, "missing">): void =>
    void issues.push({ path: `${path}.${key}`, message, ...flags });

const show = (value: unknown): string => (value === undefined ? "not set" : JSON.stringify(value));

/** Compares the values that something was created with with the desired ones. */
export function changedValues(
  created: Data,
  desired: Data,
  pathOf: (key: string) => string,
  remedy: string,
): ValidationIssue[] {
  return Object.keys(desired)
    .filter((key) => !isDeepStrictEqual(created[key], desired[key]))
    .map((key) => ({
      path: pathOf(key),
      message: `is ${show(desired[key])}, but was ${show(created[key])} at creation and cannot change. ${remedy}`,
    }));
}

export const NODE_REMEDY =
  "Restore the old value, or add a node with a new name and remove this one (for a pool with a count, rename the pool). One `up` can do both.";
export const CLUSTER_REMEDY =
  "Restore the old value, or build a second cluster in a new stack. If this cluster never came up, `pulumi destroy` it first.";

export const LOST_STATE = 'If this stack has lost its state, follow "A lost state" in the manual (docs/lost-state.md).';
