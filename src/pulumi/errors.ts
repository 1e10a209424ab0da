import * as pulumi from "@pulumi/pulumi";
import { describeIssues, type ValidationIssue } from "../model/issues.ts";
import { redactUrls } from "../util/url-credentials.ts";

/** The settings are not valid. Pulumi prints a `RunError` without a stack trace. */
export class SettingsError extends pulumi.RunError {
  /** Every issue that was found. */
  readonly faults: ValidationIssue[];

  constructor(issues: ValidationIssue[]) {
    super(describeIssues(issues));
    this.faults = issues;
    // Pulumi inspects an uncaught error, and Node can take a minute over the frames of this one.
    this.stack = `${this.name}: ${this.message}`;
  }
}

export function throwIfAny(issues: ValidationIssue[]): void {
  if (issues.length > 0) throw new SettingsError(issues);
}

const warned = new Set<string>();

/** Logs the warnings that have not been logged yet. Many nodes may cause the same one. */
export function warnOnce(...warnings: string[]): void {
  for (const warning of warnings) {
    if (!warned.has(warning)) void pulumi.log.warn(redactUrls(warning));
    warned.add(warning);
  }
}
