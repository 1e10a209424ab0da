// The components without `Cluster`, each program in a process of its own under Pulumi's mocks.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import { ownMachine } from "../../src/platforms/own-machine.ts";

function runProgram(cni, body) {
  const program = `
    import * as pulumi from "@pulumi/pulumi";
    import { Cilium, ownMachine, TalosCluster, TalosConfig } from "./components/index.ts";
    await pulumi.runtime.setMocks({ newResource: ({ name, inputs }) => ({ id: name, state: inputs }), call: () => ({}) });
    const config = new TalosConfig("lab", { clusterName: "lab", talosVersion: "v1.12.6", kubernetesVersion: "v1.34.3", cni: "${cni}" });
    const machine = { name: "cp", role: "controlplane", id: "1", address: "10.0.0.1", installDisk: "/dev/vda" };
    const machines = [ownMachine(machine)];
    ${body}`;
  const cwd = new URL("../..", import.meta.url);
  return spawnSync(process.execPath, ["--input-type=module", "--eval", program], { cwd, encoding: "utf8" });
}

test("a TalosConfig without a TalosCluster fails the run, before the engine could delete its machines", () => {
  const { status, stderr } = runProgram("cilium", "");
  assert.equal(status, 32);
  assert.match(stderr, /lab was given to no TalosCluster/);
});

test("under mocks, an issue that is found late is thrown", () => {
  const { status, stderr } = runProgram(
    "flannel",
    `const patches = [pulumi.output({ cluster: { clusterName: "other" } })];
    new TalosCluster("lab", { config, machines: [ownMachine({ ...machine, patches })] });`,
  );
  assert.equal(status, 1);
  assert.match(stderr, /SettingsError.*Found 1 issue.*changes cluster.clusterName/s);
});

test("Cilium and the cni setting must agree", () => {
  assert.match(runProgram("cilium", `new TalosCluster("lab", { config, machines });`).stderr, /networking: is missing/);
  const overFlannel = `new TalosCluster("lab", { config, machines, networking: (cluster) => [new Cilium("lab", { cluster })] });`;
  assert.match(runProgram("flannel", overFlannel).stderr, /cilium: is set, but cni is flannel/);
});

test("a machine of one's own installs Talos only to a disk that was named", () => {
  const machine = { name: "nuc", id: "1", address: "10.0.0.1" };
  assert.throws(() => ownMachine(machine), /machines.nuc.installDisk: is missing/);
  assert.equal(ownMachine({ ...machine, imagePlatform: "hcloud" }).platformPatches, undefined);
});
