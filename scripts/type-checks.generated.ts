// Written by `npm run generate` from the schemas in scripts/public-schemas.ts. Do not edit.
import type { z } from "zod";
import type * as types from "../src/settings/types.generated.ts";
import type { ARGUMENTS, PARSED } from "./public-schemas.ts";
import type { Assert, Same } from "./same-type.ts";

/** If one of these fails, run `npm run generate`. */
export type Checks = [
  Assert<Same<types.BuildClusterArgs, z.input<typeof ARGUMENTS.BuildClusterArgs>>>,
  Assert<Same<types.JoinClusterArgs, z.input<typeof ARGUMENTS.JoinClusterArgs>>>,
  Assert<Same<types.TalosConfigArgs, z.input<typeof ARGUMENTS.TalosConfigArgs>>>,
  Assert<Same<types.RolloutOptions, z.input<typeof ARGUMENTS.RolloutOptions>>>,
  Assert<Same<types.UbuntuNodeOptions, z.input<typeof ARGUMENTS.UbuntuNodeOptions>>>,
  Assert<Same<types.OwnMachineArgs, z.input<typeof ARGUMENTS.OwnMachineArgs>>>,
  Assert<Same<types.ChartArgs, z.input<typeof ARGUMENTS.ChartArgs>>>,
  Assert<Same<types.HelmReleaseOptions, z.input<typeof ARGUMENTS.HelmReleaseOptions>>>,
  Assert<Same<types.ParsedTalosSettings, z.output<typeof PARSED.ParsedTalosSettings>>>,
  Assert<Same<types.CiliumSettings, z.output<typeof PARSED.CiliumSettings>>>,
  Assert<Same<types.HostSettings, z.output<typeof PARSED.HostSettings>>>,
];
