import * as pulumi from "@pulumi/pulumi";
import { describeIssues, type ValidationIssue } from "../model/issues.ts";

/** Thrown by constructors. Pulumi prints a `RunError` without a stack trace. */
export class SettingsError extends pulumi.RunError {
  readonly faults: ValidationIssue[];

  constructor(issues: ValidationIssue[]) {
    super(describeIssues(issues));
    this.faults = issues;
  }
}

export function throwIfAny(issues: ValidationIssue[]): void {
  if (issues.length > 0) throw new SettingsError(issues);
}
