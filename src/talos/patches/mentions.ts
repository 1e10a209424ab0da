import type { LoadedPatch, NodeSpec } from "../../model/machine.ts";
import type { TalosSettings } from "../../settings/talos-settings.ts";

/** Whether any patch contains `text`. A patch that is still an Output cannot be read, and is assumed to. */
export const mentions = (patches: LoadedPatch[], text: string): boolean =>
  patches.some(({ documents }) => !Array.isArray(documents) || documents.some((document) => document.includes(text)));

/** The user's patches that apply to any control plane. */
export const controlPlanePatches = ({ loadedPatches }: TalosSettings, nodes: NodeSpec[]): LoadedPatch[] => [
  ...loadedPatches.controlplane,
  ...nodes.flatMap(({ role, patches }) => (role === "controlplane" ? patches : [])),
];
