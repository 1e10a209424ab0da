/** The services of system extensions that wait for something, and hold Talos' boot until they have it. */
import { parse } from "yaml";
import { at, listAt } from "../data.ts";
import type { Config } from "./config.ts";

const loads = (config: Config, module: string): boolean =>
  listAt(config.main, "machine.kernel.modules").some(({ name }) => name === module);

/** From the `depends` of each service in siderolabs/extensions. */
const NEED_A_MODULE = [
  {
    extension: /nvidia-container-toolkit/,
    name: "nvidia-persistenced",
    module: "nvidia",
    file: "/sys/bus/pci/drivers/nvidia",
  },
  { extension: /\/zfs$/, name: "zfs-service", module: "zfs", file: "/dev/zfs" },
];
const NEED_A_CONFIG = [
  "tailscale",
  "cloudflared",
  "netbird",
  "newt",
  "nebula",
  "zerotier",
  "bird2",
  "lldpd",
  "nut-client",
];

export function waitingServices(schematic: string, config: Config): { service: string; event: string }[] {
  const extensions = listAt<string>(parse(schematic), "customization.systemExtensions.officialExtensions");
  const isConfigured = (name: string): boolean =>
    config.documents.some((document) => document.kind === "ExtensionServiceConfig" && at(document, "name") === name);
  return [
    ...NEED_A_MODULE.filter(
      ({ extension, module }) => extensions.some((one) => extension.test(one)) && !loads(config, module),
    ).map(({ name, file }) => ({ service: `ext-${name}`, event: `Waiting for file "${file}" to exist` })),
    ...NEED_A_CONFIG.filter((name) => extensions.includes(`siderolabs/${name}`) && !isConfigured(name)).map((name) => ({
      service: `ext-${name}`,
      event: "Waiting for extension service config",
    })),
  ];
}
