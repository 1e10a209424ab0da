/** The one place that decides which patches a node gets, and in which order. */
import type { Input } from "@pulumi/pulumi";
import type { LoadedPatch, Machine, NodeSpec } from "../../model/machine.ts";
import type { TalosSettings } from "../../settings/talos-settings.ts";
import { encryptionPatches } from "../encryption.ts";
import { planGrub } from "../grub.ts";
import { installerImage } from "../image.ts";
import { nodePatches } from "./generated.ts";
import { withoutRepeats } from "./repeats.ts";

export type PatchedNode = NodeSpec & Pick<Machine, "publicAddress" | "latePatches"> & Partial<Pick<Machine, "address">>;

/** The user's patches for a node: the cluster's, the role's, the pool's and its own. */
export const userPatches = (settings: TalosSettings, node: NodeSpec): LoadedPatch[] => [
  ...settings.loadedPatches[node.role],
  ...node.patches,
];

/** The patches that may hold Outputs of the node's machine. */
export function latePatches({ role, publicAddress, latePatches = [] }: PatchedNode): Input<object>[] {
  // Talos may not see an address that is behind NAT, or that is attached after it has booted.
  const certSANs = [publicAddress];
  const names = { machine: { certSANs }, ...(role === "controlplane" && { cluster: { apiServer: { certSANs } } }) };
  return publicAddress ? [names, ...latePatches] : latePatches;
}

/** What goes on top of the base config of the node's role. `late` and `user` are the resolved results of the above. */
export function assemblePatches(
  settings: TalosSettings,
  node: NodeSpec,
  { contract, schematic, late, user }: { contract: string; schematic: string; late: object[]; user: string[] },
): string[] {
  return [
    ...nodePatches(node, settings.clusterName, contract, installerImage(settings, node, schematic)),
    ...encryptionPatches(settings, node).map((patch) => JSON.stringify(patch)),
    ...planGrub(settings, node, contract, user).patches,
    ...late.map((patch) => JSON.stringify(patch)),
    ...user.flatMap((document) => withoutRepeats(document)),
  ];
}
