/** Describes a machine that the user's program has created itself. */
import type { ValidationIssue } from "../model/issues.ts";
import type { Machine } from "../model/machine.ts";
import { throwIfAny } from "../pulumi/errors.ts";
import { parseSettings } from "../settings/check.ts";
import { planInstallDisk } from "../settings/install-disk.ts";
import type { OwnMachineArgs } from "../settings/types.generated.ts";
import { loadPatches } from "../talos/patches/load.ts";
import { ownMachineSchema } from "./own-machine-settings.ts";
import { paceOf } from "./pools.ts";

/** A `Machine` for `TalosCluster`, from a machine of your own that boots into Talos maintenance mode. */
export function ownMachine(args: OwnMachineArgs): Machine {
  const { imagePlatform, installDisk, installDiskSelector, ...settings } = parseSettings(ownMachineSchema, args);
  const path = `machines.${settings.name}`;
  const issues: ValidationIssue[] = [];
  const patches = loadPatches(settings.patches, `${path}.patches`, issues);
  // Only the metal image needs an install: other images are already on the disk.
  const installs = imagePlatform === "metal" || installDisk || installDiskSelector;
  const disk = installs && planInstallDisk({ installDisk, installDiskSelector }, path, issues);
  throwIfAny(issues);
  return {
    ...settings,
    ...(imagePlatform !== "metal" && { imagePlatform }),
    ...(disk && { platformPatches: [disk.patch], fixed: { installDisk: disk.fixed } }),
    ...paceOf(settings),
    path,
    patches,
    platform: imagePlatform,
    arrival: "created",
  };
}
