/**
 * Stops a deployment after the constructors have returned. If a program stops registering resources and exits with 0,
 * the engine deletes everything that was not registered. Logging an error does not prevent that: only failing does.
 */
import * as pulumi from "@pulumi/pulumi";
import { describeIssues, type ValidationIssue } from "../model/issues.ts";
import { isMocked, knownOr } from "./engine.ts";
import { SettingsError } from "./errors.ts";

/** Pulumi's Node.js language host reads this exit code as "failed, and the error has been reported". */
const FAILED_AND_REPORTED = 32;

const reported = new Set<string>();

/**
 * Fails the deployment from inside an `apply`, if there are any issues. The result then never resolves, so no resource
 * that waits for it is registered, and the process ends once it is idle. Under mocks it throws instead.
 *
 * It must not throw under an engine. The message would be buried in stack traces, and in an inline Automation API
 * program the SDK would report the program as complete, so that the engine deletes what was not registered.
 */
export async function abortDeployment(issues: ValidationIssue[]): Promise<void> {
  if (issues.length === 0) return;
  if (isMocked()) throw new SettingsError(issues);
  process.exitCode = FAILED_AND_REPORTED;
  const message = describeIssues(issues);
  if (!reported.has(message)) {
    reported.add(message);
    // The SDK logs in order, so an earlier line about a resource that now never registers would block this one.
    const fallback = setTimeout(() => console.error(message), 3000);
    await pulumi.log.error(message);
    clearTimeout(fallback);
  }
  return new Promise(() => {});
}

/** Makes the program fail with `message` when it ends, unless the returned function is called first. */
export function abortAtExit(message: string): () => void {
  const fail = (): void => {
    if (process.exitCode) return;
    process.exitCode = FAILED_AND_REPORTED;
    console.error(message);
  };
  process.once("beforeExit", fail);
  return () => process.off("beforeExit", fail);
}

/**
 * Fails the program if this Command has failed or was skipped, which a program notices only with `--continue-on-error`.
 * The engine then deletes nothing. CLI 3.125 would otherwise delete whatever the edit has taken out of the stack.
 */
export function abortUnlessDone(command: { stdout: pulumi.Output<string> }): void {
  if (pulumi.runtime.isDryRun() || isMocked()) return;
  knownOr<string | undefined>(command.stdout, undefined).apply((stdout) => {
    if (stdout !== undefined) return;
    process.exitCode = FAILED_AND_REPORTED;
    void pulumi.log.error("The change to the cluster was not completed, so nothing is deleted.");
  });
}
