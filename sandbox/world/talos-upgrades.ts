/** `talosctl upgrade` and `upgrade-k8s`, with the checks that Talos makes and no others. */
import { minorOf, refuse } from "../data.ts";
import { routeToApi } from "./access.ts";
import { type Cluster, CONTROL_PLANE } from "./cluster.ts";
import type { CommandLine } from "./command-line.ts";
import { Config } from "./config.ts";
import type { Machine } from "./machine.ts";
import type { World } from "./world.ts";

export function upgrade(world: World, machine: Machine, cluster: Cluster, line: CommandLine, client: string): void {
  const image = world.imageOf(line.flag("image"));
  if (image.platform !== machine.image?.platform)
    world.violate(`${machine.nodeName} got the installer of ${image.platform}`);
  if (minorOf(image.version) - minorOf(machine.version) > 2)
    world.violate(`host version ${machine.version} is too old to upgrade to Talos ${image.version}`);
  world.checkPair(image.version, machine.config?.versionOf("machine.kubelet") ?? "");

  const newApi = minorOf(client) >= 13 && minorOf(machine.version) >= 13;
  const { config } = machine;
  const install = (): void => {
    if (!world.troubles.rollsBack.has(machine.nodeName)) world.install(machine, image, config);
  };
  // The old API knows no such flag, and reboots.
  if (newApi && line.isOn("no-reboot")) return void (machine.nextImage = install);
  if (newApi && line.isOn("drain", true)) routeToApi(world, machine.config?.get("cluster.controlPlane.endpoint") ?? "");
  if (!newApi && machine.config?.isControlPlane && !line.isOn("force")) {
    const prefix = "error performing upgrade: error validating etcd for upgrade:";
    if (cluster.members.length === 2)
      refuse(`${prefix} etcd member count(2) is insufficient to maintain quorum if upgrade commences`);
    if (!cluster.hasQuorum || !cluster.members.every((member) => cluster.isUp(member)))
      refuse(`${prefix} all members must be healthy to perform an upgrade`);
  }
  machine.nextImage = install;
  world.startReboot(machine);
}

export function upgradeKubernetes(
  world: World,
  driver: Machine,
  cluster: Cluster,
  line: CommandLine,
  client: string,
): string {
  const version = `v${line.flag("to").replace(/^v/, "")}`;
  routeToApi(world, line.flag("endpoint", driver.config?.get("cluster.controlPlane.endpoint")));
  const withKubelets = line.isOn("upgrade-kubelet", true);
  const nodes = [...cluster.nodes.values()].filter(
    ({ object }) => withKubelets || CONTROL_PLANE in object.metadata.labels,
  );
  const machines = nodes.map(({ address }) => {
    world.calls.push(`talosctl upgrade-k8s dials ${address}:50000`);
    const machine = world.machineAt(address);
    return machine?.running && machine.cluster === cluster
      ? machine
      : refuse(`error getting Talos version on node "${address}": connection refused`);
  });
  for (const machine of machines) {
    if (minorOf(machine.version) > minorOf(client))
      refuse(`compatibility with version ${machine.version} is not supported`);
    world.checkPair(machine.version, version);
  }
  const lowest = Math.min(
    ...cluster.apiServers.map(({ config }) => minorOf(config?.versionOf("cluster.apiServer") ?? "")),
  );
  if (![0, 1].includes(minorOf(version) - lowest))
    refuse(`unsupported upgrade path 1.${lowest}->1.${minorOf(version)}`);

  const images = new RegExp(
    `(/(?:kube-(?:apiserver|controller-manager|scheduler|proxy)${withKubelets ? "|kubelet" : ""})):v[\\w.-]+`,
    "g",
  );
  for (const machine of machines) {
    machine.config = machine.stored = new Config((machine.config?.text ?? "").replace(images, `$1:${version}`));
    world.record(machine.nodeName, "upgrade-k8s");
  }
  const progress = nodes.map(
    ({ address }) => ` > "${address}": starting update\n < "${address}": successfully updated\n`,
  );
  return `updating "kube-apiserver" to version "${version.slice(1)}"\n${progress.join("")}updating manifests\n`;
}
