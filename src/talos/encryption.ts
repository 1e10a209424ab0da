/** Talos encrypts a volume only when it formats it. A node whose config disagrees with its disk hangs at its next boot. */
import { isDeepStrictEqual } from "node:util";
import type { ValidationIssue } from "../model/issues.ts";
import type { NodeSpec } from "../model/machine.ts";
import type { Data } from "../util/data.ts";
import type { MachineConfig } from "./config-change.ts";
import { listAt } from "./network.ts";

type Encrypted = Pick<NodeSpec, "diskEncryption">;

export const encryptionOf = (cluster: Encrypted, node: Encrypted): string =>
  node.diskEncryption ?? cluster.diskEncryption ?? "none";

export const volumeEncryption = (method: string): Data | undefined =>
  method === "none" ? undefined : { provider: "luks2", keys: [{ slot: 0, [method === "tpm" ? "tpm" : "nodeID"]: {} }] };

/** Talos 1.10 has only this form for its own volumes. */
export function encryptionPatches(cluster: Encrypted, node: Encrypted): Data[] {
  const volume = volumeEncryption(encryptionOf(cluster, node));
  return volume ? [{ machine: { systemDiskEncryption: { state: volume, ephemeral: volume } } }] : [];
}

/** Talos seals a key to the TPM under a policy that only its Secure Boot images carry. */
export const encryptionIssues = (cluster: Encrypted, nodes: NodeSpec[]): ValidationIssue[] =>
  nodes
    .filter((node) => encryptionOf(cluster, node) === "tpm" && !node.secureBoot)
    .map(({ path, diskEncryption }) => ({
      path: diskEncryption ? `${path}.diskEncryption` : "diskEncryption",
      message: `is tpm, which needs Secure Boot, but ${path} lacks it. Use nodeId for that node, or use a metal machine with secureBoot: true.`,
    }));

/** The prefix that each kind of document gives to its volume's id. */
const VOLUME_KINDS = new Map([
  ["VolumeConfig", ""],
  ["UserVolumeConfig", "u-"],
  ["RawVolumeConfig", "r-"],
  ["SwapVolumeConfig", "s-"],
]);

/** The keys of each volume that the config names, by the volume's id. A volume without keys is not encrypted. */
function keysByVolume({ main, documents }: MachineConfig): Map<string, Data[]> {
  const system = (name: string) => listAt(main, "machine", "systemDiskEncryption", name.toLowerCase(), "keys");
  const volumes = new Map(["STATE", "EPHEMERAL"].map((name) => [name, system(name)]));
  for (const document of Object.values(documents)) {
    const prefix = VOLUME_KINDS.get(String(document.kind));
    const [id, keys] = [`${prefix}${String(document.name)}`, listAt(document, "encryption", "keys")];
    if (prefix !== undefined && (keys.length > 0 || !volumes.has(id))) volumes.set(id, keys);
  }
  return volumes;
}

export const usesEncryption = (config: MachineConfig): boolean =>
  [...keysByVolume(config).values()].some((keys) => keys.length > 0);

/** Why the node could not open its volumes with the desired config. `isEncrypted` has the volumes that exist. */
export function encryptionProblems(
  active: MachineConfig,
  desired: MachineConfig,
  isEncrypted: Map<string, boolean>,
): string[] {
  const activeKeys = keysByVolume(active);
  return [...keysByVolume(desired)].flatMap(([id, keys]) => {
    if (!isEncrypted.has(id)) return [];
    if (!isEncrypted.get(id)) return keys.length > 0 ? `encrypts the volume ${id}, which is already formatted` : [];
    if (keys.length === 0) return `has no key for the encrypted volume ${id}`;
    const old = activeKeys.get(id) ?? [];
    const keepsOne = old.length === 0 || keys.some((key) => old.some((other) => isDeepStrictEqual(key, other)));
    return keepsOne
      ? []
      : `replaces every key of the volume ${id} (add the new key first, and remove the old one in a later \`up\`)`;
  });
}

/** Whether each volume is encrypted on a node that has booted with this config. */
export const volumesOf = (config: MachineConfig): Map<string, boolean> =>
  new Map([...keysByVolume(config)].map(([id, keys]) => [id, keys.length > 0]));
