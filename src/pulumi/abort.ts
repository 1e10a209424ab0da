import * as pulumi from "@pulumi/pulumi";
import { describeIssues, type ValidationIssue } from "../model/issues.ts";

const reported = new Set<string>();

/**
 * Fails the run from inside an `apply`, where a thrown error would come out wrapped in a stack trace. Whatever waits
 * for the result is never registered. The exit code comes first: a program that stops registering and exits 0 has the
 * engine delete the rest of the stack.
 */
export async function abortDeployment(issues: ValidationIssue[]): Promise<void> {
  if (issues.length === 0) return;
  process.exitCode = 32;
  const message = describeIssues(issues);
  if (!reported.has(message)) {
    reported.add(message);
    // The SDK logs in order, so a line that waits for a resource which now never registers would hold this one back.
    const fallback = setTimeout(() => console.error(message), 3000);
    await pulumi.log.error(message);
    clearTimeout(fallback);
  }
  return new Promise(() => {});
}
