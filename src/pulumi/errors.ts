import * as pulumi from "@pulumi/pulumi";
import { describeFaults, type Fault } from "../model/issues.ts";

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

