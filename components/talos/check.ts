import type * as pulumi from "@pulumi/pulumi";
import { unpackInput } from "../../src/protocol/packing.ts";
import type { CheckMemory } from "../../src/protocol/payloads.ts";
import { knownOr } from "../../src/pulumi/engine.ts";
import { actionCommand } from "../internal/commands.ts";

/** What the rollout takes from the check. Each is undefined where it has nothing to say, to keep that input as it was. */
export type Findings = Partial<Pick<CheckMemory, "drains" | "restoring">>;

/** Declares the check, which runs before any machine is created or changed. `input` must not depend on a machine. */
export function declareCheck(
  name: string,
  input: pulumi.Output<object>,
  opts: pulumi.CustomResourceOptions,
): { resource: pulumi.Resource; findings: pulumi.Output<Findings> } {
  const resource = actionCommand(name, { create: "first-check", update: "check", input, remembers: true }, opts);
  const findings = knownOr(resource.stdout, "").apply((stdout) => {
    const { drains, restoring } = (stdout ? unpackInput(stdout) : {}) as Findings;
    return { drains: drains || undefined, restoring };
  });
  return { resource, findings };
}
