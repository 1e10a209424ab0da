/** The component of each platform in src/platforms/index.ts. */
import type * as pulumi from "@pulumi/pulumi";
import { releasedAtAws } from "../../src/platforms/aws/edits.ts";
import { releasedAtHetzner } from "../../src/platforms/hetzner/edits.ts";
import { PLATFORM_NAMES, type PlatformName, type PlatformSettings } from "../../src/platforms/index.ts";
import { keyOf } from "../../src/ubuntu/login.ts";
import type { UbuntuSettings } from "../../src/ubuntu/settings.ts";
import type { HelmChart } from "../addons/helm-chart.ts";
import type { TalosConfig } from "../talos/config.ts";
import { AwsNodes } from "./aws/nodes.ts";
import type { Platforms } from "./by-name.ts";
import { checkEndpointKept, deployedUnder } from "./deployed.ts";
import { HetznerNodes } from "./hetzner/nodes.ts";
import { MetalNodes } from "./metal/nodes.ts";
import type { Platform } from "./platform.ts";
import { ProxmoxNodes } from "./proxmox/nodes.ts";

interface PlatformContext {
  name: string;
  config: TalosConfig;
  ubuntu: UbuntuSettings;
  opts: pulumi.ComponentResourceOptions;
}

/** planCluster has already reported a key that cannot be read. */
const sharedArgs = ({ config, ubuntu }: PlatformContext) => ({
  config,
  ubuntuLoginKey: keyOf(ubuntu.ssh, "ubuntu.ssh", []),
});

const FACTORIES: {
  [Name in PlatformName]: (
    settings: PlatformSettings[Name],
    context: PlatformContext,
  ) => Platforms[Name] & Platform<HelmChart>;
} = {
  hetzner: (settings, context) => new HetznerNodes(context.name, { ...settings, ...sharedArgs(context) }, context.opts),
  aws: (settings, context) => new AwsNodes(context.name, { ...settings, ...sharedArgs(context) }, context.opts),
  proxmox: (settings, context) => new ProxmoxNodes(context.name, { ...settings, ...sharedArgs(context) }, context.opts),
  metal: (settings, { name, config, opts }) => new MetalNodes(name, { ...settings, config }, opts),
};

/** A cloud that has left the settings has no component to check this. */
function checkRemovedClouds({ hetzner, aws }: Partial<PlatformSettings>, { config, opts }: PlatformContext): void {
  if (!config.settings.endpoint || !opts.parent) return;
  const released = deployedUnder(config, opts.parent).apply((deployed) => [
    ...(hetzner ? [] : releasedAtHetzner(deployed)),
    ...(aws ? [] : releasedAtAws(deployed)),
  ]);
  config.beforeCheck.push(checkEndpointKept(config, released));
}

/** Creates the component of each platform that has settings, in the order of the table. */
export function createPlatforms(
  settings: Partial<PlatformSettings>,
  context: PlatformContext,
): Map<PlatformName, Platform<HelmChart>> {
  checkRemovedClouds(settings, context);
  const created = PLATFORM_NAMES.flatMap(<Name extends PlatformName>(name: Name) => {
    const own: PlatformSettings[Name] | undefined = settings[name];
    return own ? [[name, FACTORIES[name](own, context)] as const] : [];
  });
  return new Map(created);
}
