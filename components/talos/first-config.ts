import * as pulumi from "@pulumi/pulumi";
import type { Machine } from "../../src/model/machine.ts";
import { digest } from "../../src/protocol/digest.ts";
import type { Timeouts } from "../../src/protocol/payloads.ts";
import type { TalosSettings } from "../../src/settings/talos-settings.ts";
import type { ClientConfiguration } from "../../src/talos/credentials.ts";
import { actionCommand } from "../internal/commands.ts";
import * as talos from "./binding.ts";
import { type Desired, targetOf } from "./desired-state.ts";
import { dialAddress } from "./endpoint.ts";
import { needsTalosctl, renderWithTalosctl } from "./render.ts";

/**
 * Moves a machine from its `maintenanceAddress` to its own address, by sending it its config. The provider retries at
 * one address only, so it could not do that. This runs once for each machine.
 */
export function moveToOwnAddress(
  name: string,
  { machine, baseConfig, patches }: Desired<Machine, unknown>,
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

/** Sends a machine's first config only. The provider would send a change to all nodes at once, and hang on a dead one. */
export function firstConfig(
  name: string,
  { machine, baseConfig, patches }: Desired<Machine, unknown>,
  {
    client,
    timeouts,
    settings,
  }: { client: pulumi.Input<ClientConfiguration>; timeouts: Timeouts; settings: TalosSettings },
  opts: pulumi.CustomResourceOptions,
): pulumi.CustomResource {
  // A rebuilt machine must replace this resource, but no input identifies the machine. So a digest of its id goes into
  // the decimals of the update timeout, which is never used.
  const update = pulumi.output(machine.id).apply((id) => `600.${parseInt(digest(id, 7), 16)}s`);
  const args = {
    node: machine.address,
    endpoint: dialAddress(machine),
    clientConfiguration: client,
    ...(needsTalosctl(settings, machine)
      ? { machineConfigurationInput: renderWithTalosctl(baseConfig, patches), configPatches: [] }
      : { machineConfigurationInput: baseConfig, configPatches: patches }),
    // Maintenance mode accepts no other mode in every release.
    applyMode: "auto",
    // The provider fails after the delivery unless all three are set (pulumiverse/pulumi-talos#208).
    timeouts: { create: `${Math.max(10, timeouts.nodeMinutes)}m`, update, delete: "10m" },
  };
  const sentOnce = ["node", "endpoint", "clientConfiguration", "machineConfigurationInput", "configPatches"];
  const ignoreChanges = [...sentOnce, "timeouts.create", "timeouts.delete"];
  return new talos.ConfigurationApply(name, args, { ...opts, ignoreChanges, replaceOnChanges: ["timeouts"] });
}
