/** A cluster that other tools have built, from the machine configs of its nodes. */
import { createHash } from "node:crypto";
import { isIPv4 } from "node:net";
import { refuse } from "../data.ts";
import { Config } from "./config.ts";
import { type Image, Machine } from "./machine.ts";
import type { World } from "./world.ts";

/** The node runs what its config would install. */
function imageOf(world: World, config: Config): Image {
  const installer = config.get("machine.install.image") ?? "";
  const [, platform = "metal", schematic = ""] =
    /\/(?:([\w-]+?)-)?installer(?:-secureboot)?\/(\w{64}):/.exec(installer) ?? [];
  return { platform, schematic, version: /:(v1\.[^@]+)/.exec(installer)?.[1] ?? world.snapshot.version };
}

/** `files` are by name without the extension. One that is named after an address is a config, and `schematic*` a schematic. */
export function startRunningCluster(world: World, files: Map<string, string>): void {
  for (const [name, text] of files)
    if (name.startsWith("schematic")) {
      const id = createHash("sha256").update(text).digest("hex");
      world.schematics.set(id, text);
      world.sentToFactories.add(`factory.talos.dev ${id}`);
    }
  const machines = [...files]
    .filter(([address]) => isIPv4(address))
    .map(([address, text]) => {
      const config = new Config(text);
      if (!config.get("machine.type")) refuse(`${address}.yaml is not a machine config.`);
      // Without a host name in its config, Talos makes one up.
      const name = config.hostname?.split(".")[0] ?? `talos-${address.replaceAll(".", "-")}`;
      const machine = new Machine(name, "metal", address, imageOf(world, config));
      machine.disks = [
        {
          name: (config.get("machine.install.disk") ?? "sda").replace("/dev/", ""),
          ...config.get<object>("machine.install.diskSelector"),
        },
      ];
      world.add(machine);
      world.configure(machine, config);
      return machine;
    });
  const first = machines.find(({ config }) => config?.isControlPlane);
  if (!first?.cluster) return refuse("running: no file named ADDRESS.yaml holds the config of a control plane.");
  world.rest();
  first.cluster.hasOwnCni = true;
  world.bootstrap(first, first.cluster);
  world.rest();
}
