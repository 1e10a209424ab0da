/** What a running Talos checks before it takes a config, beyond what `talosctl validate` can know. */
import { type Data, minorOf, refuse } from "../data.ts";
import type { Config } from "./config.ts";
import type { Disk, Machine } from "./machine.ts";

// From pkg/machinery/compatibility in Talos: the oldest and the newest Kubernetes minor of each release.
const KUBERNETES: Record<number, [number, number]> = {
  10: [28, 33],
  11: [29, 34],
  12: [30, 35],
  13: [31, 36],
  14: [32, 37],
};

export function incompatibility(talosVersion: string, kubernetesVersion: string): string | undefined {
  const [oldest, newest] = KUBERNETES[minorOf(talosVersion)] ?? [0, Infinity];
  if (minorOf(kubernetesVersion) >= oldest && minorOf(kubernetesVersion) <= newest) return undefined;
  return `version of Kubernetes ${kubernetesVersion} is not compatible with Talos ${talosVersion}`;
}

/** The selector's values are compared as plain text. */
const matches = (disk: Disk, selector: Data): boolean =>
  Object.entries(selector).every(([key, value]) => disk[key] === value);

export function checkAgainstMachine(machine: Machine, config: Config): void {
  const cannotParse = "rpc error: code = Unknown desc = failed to parse config:";
  if (minorOf(machine.version) < 12 && config.documents.some(({ kind }) => kind === "HostnameConfig"))
    refuse(`${cannotParse} "HostnameConfig" "v1alpha1": not registered`);
  if (minorOf(machine.version) < 12 && config.get("machine.install.grubUseUKICmdline") !== undefined)
    refuse(`${cannotParse} unknown keys found during decoding:\nmachine:\n  install:\n    grubUseUKICmdline: true`);
  const selector = config.get<Data>("machine.install.diskSelector");
  if (selector && machine.platform === "metal" && !machine.disks.some((disk) => matches(disk, selector)))
    refuse(
      `rpc error: code = InvalidArgument desc = runtime configuration validation failed: no disks matched the expression: ${JSON.stringify(selector)}`,
    );
}
