/** A node may have to take a config before the API has the Kubernetes version that the config names. */
import set from "es-toolkit/compat/set";
import { valueAt } from "../util/data.ts";
import { type MachineConfig, parseConfig } from "./config-change.ts";
import { configText, writtenMain } from "./network.ts";

const SECTIONS = [
  ["machine", "kubelet"],
  ["cluster", "apiServer"],
  ["cluster", "controllerManager"],
  ["cluster", "scheduler"],
  ["cluster", "proxy"],
];

/** These name the machine's volumes and addresses, which the same edit may change. */
const FOLLOW_THE_MACHINE = ["extraMounts", "nodeIP"].map((key) => ["machine", "kubelet", key]);

/** What a node keeps of its Kubernetes components: all their settings, which may depend on the version, or only their images. */
export type Kept = "settings" | "images";

/** The desired config, with the Kubernetes components as the active config has them. */
export function withKubernetesOf(active: MachineConfig, desired: MachineConfig, kept: Kept): MachineConfig {
  const main = writtenMain(desired);
  for (const section of SECTIONS) {
    const path = kept === "images" ? [...section, "image"] : section;
    const value = valueAt(active.main, path);
    if (value !== undefined) set(main, path, structuredClone(value));
  }
  for (const path of FOLLOW_THE_MACHINE) set(main, path, valueAt(desired.main, path));
  return parseConfig(configText([main, ...Object.values(desired.documents)]));
}
