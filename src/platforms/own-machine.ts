/** Describes a machine that the user's program has created itself. */
import type { z } from "zod";
import type { ValidationIssue } from "../model/issues.ts";
import type { Machine } from "../model/machine.ts";
import { throwIfAny } from "../pulumi/errors.ts";
import { parseSettings, strictObject } from "../settings/check.ts";
import { diskSettings, planInstallDisk } from "../settings/install-disk.ts";
import { nodeSettings, poolSettings } from "../settings/node.ts";
import { address, flag, input, name, stringMatching, text } from "../settings/values.ts";
import { loadPatches } from "../talos/patches/load.ts";

const ownMachineSchema = strictObject({
  /** The node's identity and host name. */
  name,
  ...poolSettings,
  /** The group that `maxUnavailable` counts in. */
  pool: name.default("default"),
  /** Something that changes when the machine is rebuilt and only then, such as its resource's id. */
  id: input(text),
  /** The node's own address on the cluster's network. */
  address: input(address),
  /** Where Pulumi reaches the node, if not at `address`. */
  publicAddress: input(address).optional(),
  /** The Image Factory's name for the platform that the machine's image was built for. */
  imagePlatform: stringMatching(/^[a-z0-9-]+$/, "a platform such as metal, nocloud or openstack").default("metal"),
  /** Resets the machine when it leaves the cluster. Set it for one that your program does not delete. */
  resetOnRemoval: flag.default(false),
  ...diskSettings,
  ...nodeSettings,
});

export type OwnMachineArgs = z.input<typeof ownMachineSchema>;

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
    path,
    patches,
    platform: imagePlatform,
    arrival: "created",
  };
}
