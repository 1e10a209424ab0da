import * as pulumi from "@pulumi/pulumi";
import type { Machine } from "../../src/model/machine.ts";
import { digest } from "../../src/protocol/digest.ts";
import type { Timeouts } from "../../src/protocol/payloads.ts";
import { actionCommand } from "../internal/commands.ts";
import * as talos from "./binding.ts";
import { type ConfigInputs, targetOf } from "./desired-state.ts";
import { dialAddress } from "./endpoint.ts";

/**
 * Takes a machine with a `maintenanceAddress` to its own address, where the provider can reach it on every try. It
 * runs once for each machine.
 */
export function moveToOwnAddress(
  name: string,
  machine: Machine,
  { baseConfig, patches }: ConfigInputs,
  access: object,
  opts: pulumi.CustomResourceOptions,
): pulumi.Resource {
  const node = pulumi
    .all([targetOf(machine), machine.maintenanceAddress])
    .apply(([target, firstContact]) => ({ ...target, firstContact }));
  const input = { ...access, node, baseConfig, patches, machineId: machine.id };
  const args = { create: "deliver-first-config" as const, input, triggers: [machine.id] };
  return actionCommand(name, args, { ...opts, ignoreChanges: ["stdin"] });
}

/** Only ever a machine's first config: the provider would send a change to all nodes at once, and hang on a dead one. */
export function firstConfig(
  name: string,
  machine: Machine,
  configInputs: ConfigInputs,
  { client, timeouts }: { client: pulumi.Input<talos.ClientConfiguration>; timeouts: Timeouts },
  opts: pulumi.CustomResourceOptions,
): pulumi.CustomResource {
  // No input of the provider's names the machine, so the decimals of a timeout that is never used carry its id.
  const update = pulumi.output(machine.id).apply((id) => `600.${parseInt(digest(id, 7), 16)}s`);
  const args = {
    node: machine.address,
    endpoint: dialAddress(machine),
    clientConfiguration: client,
    machineConfigurationInput: configInputs.baseConfig,
    configPatches: configInputs.patches,
    // Maintenance mode accepts no other mode in every release.
    applyMode: "auto",
    // The provider fails after the delivery unless all three are set (pulumiverse/pulumi-talos#208).
    timeouts: { create: `${Math.max(10, timeouts.nodeMinutes)}m`, update, delete: "10m" },
  };
  const ignoreChanges = [
    ...["node", "endpoint", "clientConfiguration", "machineConfigurationInput", "configPatches"],
    ...["timeouts.create", "timeouts.delete"],
  ];
  return new talos.machine.ConfigurationApply(name, args, { ...opts, ignoreChanges, replaceOnChanges: ["timeouts"] });
}
