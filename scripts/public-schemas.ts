/** The schemas that the public types are generated from. Each key is the name of an exported type. */
import { chartSettings } from "../src/addons/chart.ts";
import { helmReleaseSchema } from "../src/addons/charts.ts";
import { ciliumSchema } from "../src/addons/cilium/settings.ts";
import { clusterSchema, joinSchema } from "../src/cluster/settings.ts";
import { ownMachineSchema } from "../src/platforms/own-machine-settings.ts";
import { strictObject } from "../src/settings/check.ts";
import { rolloutSettings, talosSchema } from "../src/settings/talos.ts";
import { hostSettings, ubuntuNodeSchema } from "../src/ubuntu/settings.ts";

/** What a program passes in. The blocks inside these get their own types. */
export const ARGUMENTS = {
  /** The arguments of a `Cluster` that builds a cluster. A stack file's config has the same keys. */
  BuildClusterArgs: clusterSchema,
  /** The arguments of a `Cluster` that only joins Ubuntu machines to a cluster that was built elsewhere. */
  JoinClusterArgs: joinSchema,
  /** The settings that apply to every Talos node of a cluster. */
  TalosConfigArgs: talosSchema,
  /** How changes are rolled out to running nodes. */
  RolloutOptions: strictObject(rolloutSettings),
  /** The settings of one Ubuntu machine, and how to reach its cluster. */
  UbuntuNodeOptions: ubuntuNodeSchema,
  /** A machine that your program creates, and that boots into Talos maintenance mode. */
  OwnMachineArgs: ownMachineSchema,
  /** Which Helm chart to install, and with what values. Each component has its own default version and repository. */
  ChartArgs: strictObject(chartSettings("", "")),
  /** Any Helm chart, and where to install it. */
  HelmReleaseOptions: helmReleaseSchema,
};

/** What a component's public fields hold: the settings after parsing, with their defaults filled in. */
export const PARSED = {
  /** `TalosConfigArgs` with the defaults filled in. */
  ParsedTalosSettings: talosSchema,
  /** `CiliumOptions` with the defaults filled in. */
  CiliumSettings: ciliumSchema,
  /** An Ubuntu machine's own settings, with the defaults filled in. */
  HostSettings: strictObject(hostSettings),
};

/**
 * A nested type is named after its path: `cilium.bgp` is `CiliumBgpOptions`, and an entry of `hetzner.pools` is
 * `HetznerPool`. This table replaces such a name, without its `Options` or `Settings`, where it would mislead or clash.
 * A block that is used in several places is named after the first.
 */
export const RENAMED: Record<string, string> = {
  Argocd: "ArgoCd",
  Chart: "ChartEntry",
  Manifest: "ManifestEntry",
  ProxmoxPoolExtraNic: "ProxmoxNic",
  ProxmoxPoolDataDisk: "ProxmoxDataDisk",
  HetznerFirewallRule: "CloudFirewallRule",
  AwsPoolAutoScaling: "AwsAutoScaling",
  MetalPoolInstallDiskSelector: "InstallDiskSelector",
  MetalPoolOverlay: "Overlay",
  Timeouts: "Timeout",
  UbuntuSsh: "Ssh",
  UbuntuNode: "UbuntuMachine",
};
