// A cluster as Talos' own guide builds it: apply the configs, bootstrap, and wait for the Nodes.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { newSecrets, runningConfigs } from "../support/running.js";
import { eventually } from "./cluster.js";

/** The last machine becomes a worker, and the others control planes. Gives the path of the talosconfig. */
export async function buildWithTalosctl(cluster, machines) {
  const { inventory, stack, initial } = cluster;
  const { network, settings } = inventory;
  const patchOf = ({ address, interface: link, mac, installDisk }) => {
    const named = mac ? { deviceSelector: { hardwareAddr: mac } } : { interface: link };
    const device = {
      ...named,
      addresses: [`${address}/${network.cidr.split("/")[1]}`],
      routes: [{ network: "0.0.0.0/0", gateway: network.gateway }],
    };
    return { machine: { install: { disk: installDisk }, ...((link ?? mac) && { network: { interfaces: [device] } }) } };
  };
  const secrets = newSecrets(initial.talosVersion);
  const endpoint = `https://${machines[0].address}:6443`;
  const configs = runningConfigs({
    secrets,
    endpoint,
    contract: initial.talosVersion,
    flags: [
      "--kubernetes-version",
      initial.kubernetesVersion.slice(1),
      "--install-image",
      `ghcr.io/siderolabs/installer:${initial.talosVersion}`,
    ],
    patches: [
      ...(settings.cni === "none" ? [{ cluster: { network: { cni: { name: "none" } } } }] : []),
      ...(settings.patches ?? []),
      { machine: { sysctls: { "vm.swappiness": "17" } } },
    ],
    nodes: Object.fromEntries(
      machines.map((machine, at) => [
        machine.address,
        [at < machines.length - 1 ? "controlplane" : "worker", patchOf(machine)],
      ]),
    ),
  });
  const [bundle, config, talosconfig] = ["secrets.yaml", "config.yaml", "talosconfig"].map((name) =>
    join(stack.folder, name),
  );
  writeFileSync(bundle, secrets, { mode: 0o600 });
  execFileSync("talosctl", [
    "gen",
    "config",
    "home",
    endpoint,
    "--with-secrets",
    bundle,
    "--output-types",
    "talosconfig",
    "--output",
    talosconfig,
    "--force",
  ]);
  for (const { address, maintenanceAddress = address } of machines) {
    writeFileSync(config, configs.get(address), { mode: 0o600 });
    execFileSync("talosctl", ["apply-config", "--insecure", "--nodes", maintenanceAddress, "--file", config]);
  }
  await eventually(() => cluster.talosctl(machines[0], "bootstrap"));
  await eventually(() =>
    cluster.talosctl(machines[0], "kubeconfig", join(stack.folder, "kubeconfig"), "--merge=false", "--force"),
  );
  // Without a CNI, no Node gets Ready.
  const counts = ({ status }) =>
    settings.cni === "none" || status.conditions.some(({ type, status }) => type === "Ready" && status === "True");
  await eventually(async () => assert.equal((await cluster.nodes()).filter(counts).length, machines.length));
  for (const file of [bundle, config]) rmSync(file);
  return talosconfig;
}
