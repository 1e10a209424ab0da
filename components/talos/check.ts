import * as pulumi from "@pulumi/pulumi";
import { packInput, unpackInput } from "../../src/protocol/packing.ts";
import type { CheckMemory } from "../../src/protocol/payloads.ts";
import { knownOr } from "../../src/pulumi/engine.ts";
import { actionCommand } from "../internal/commands.ts";

/**
 * Declares the check, which runs before any machine is created or changed. `state` must not depend on a machine.
 * `drains` counts the checks that have drained a node, and is undefined while none has.
 */
export function declareCheck(
  name: string,
  state: object,
  opts: pulumi.CustomResourceOptions,
): { resource: pulumi.Resource; drains: pulumi.Output<number | undefined> } {
  const input = pulumi.output(state).apply(packInput);
  const resource = actionCommand(name, { create: "first-check", update: "check", input, remembers: true }, opts);
  const drains = knownOr(resource.stdout, "").apply(
    (stdout) => (stdout && (unpackInput(stdout) as CheckMemory).drains) || undefined,
  );
  return { resource, drains };
}
