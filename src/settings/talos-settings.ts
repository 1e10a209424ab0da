import type { SourceCidrs } from "../model/inputs.ts";
import type { LoadedPatch, Role } from "../model/machine.ts";
import type { ParsedTalosSettings } from "./types.generated.ts";

/** The parsed settings, with the cluster's name filled in and each role's patches loaded. */
export type TalosSettings = Omit<ParsedTalosSettings, "adminCidrs"> & {
  /** The ranges of the setting `adminCidrs` that are plain strings. */
  adminCidrs: string[];
  /** The setting `adminCidrs` as it was given, Outputs included. */
  adminSources: SourceCidrs;
  clusterName: string;
  loadedPatches: Record<Role, LoadedPatch[]>;
};
