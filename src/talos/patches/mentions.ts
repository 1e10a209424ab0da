import type { LoadedPatch, NodeSpec } from "../../model/machine.ts";
import type { TalosSettings } from "../../settings/talos.ts";

/** A patch that is still an Output cannot be read, and is trusted. */
export const mentions = (patches: LoadedPatch[], text: string): boolean =>
  patches.some(({ documents }) => !Array.isArray(documents) || documents.some((document) => document.includes(text)));

/** The user's patches that reach any control plane. */
export const controlPlanePatches = ({ loadedPatches }: TalosSettings, nodes: NodeSpec[]): LoadedPatch[] => [
  ...loadedPatches.controlplane,
  ...nodes.flatMap(({ role, patches }) => (role === "controlplane" ? patches : [])),
];
