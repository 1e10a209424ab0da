import {
  configChange,
  imageVersion,
  lacksExtensionConfig,
  type MachineConfig,
  restartsServices,
  textAt,
  usesImageKernelArgs,
} from "../../talos/config-change.ts";
import { changesNetwork } from "../../talos/network.ts";
import { valueAt } from "../../util/data.ts";
import type { ConfigStatus } from "../state.ts";

/** What follows from a node's configs. `ignoresKernelArgs` still depends on the boot loader, which the caller knows. */
export function compareConfigs(
  { active, stored }: { active: MachineConfig; stored: MachineConfig },
  desired: MachineConfig | undefined,
  talosVersion: string,
): ConfigStatus {
  const versionOf = (path: string): string => imageVersion(textAt(active, `${path}.image`));
  return {
    configs: desired && { active, desired },
    installer: textAt(active, "machine.install.image"),
    change: desired ? configChange(active, stored, desired, talosVersion) : "none",
    restartsServices: desired !== undefined && restartsServices(active, desired),
    isStaged: stored !== active && configChange(active, stored, active, talosVersion) !== "none",
    lacksExtensionConfig: desired !== undefined && lacksExtensionConfig(active, desired),
    ignoresKernelArgs: desired !== undefined && usesImageKernelArgs(desired) && !usesImageKernelArgs(active),
    kubelet: versionOf("machine.kubelet"),
    components: ["cluster.apiServer", "cluster.controllerManager", "cluster.scheduler"].map(versionOf).filter(Boolean),
    kubeSpan: valueAt(active.main, ["machine", "network", "kubespan", "enabled"]) === true,
    changesNetwork: desired !== undefined && changesNetwork(active, desired),
  };
}
