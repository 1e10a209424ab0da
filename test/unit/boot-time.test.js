// What reaches a node only when it boots.
import assert from "node:assert/strict";
import { test } from "node:test";
import { parse, stringify } from "yaml";
import { configChange, parseConfig } from "../../src/talos/config-change.ts";
import { schematicOf } from "../../src/talos/image.ts";
import { planned } from "../support/settings.js";
import { proxmoxStack } from "../support/stacks.js";

const config = ({ type = "controlplane", machine, cluster, documents = [] }) =>
  parseConfig([{ machine: { type, ...machine }, cluster }, ...documents].map((one) => stringify(one)).join("---\n"));
const modules = (...list) => ({ machine: { kernel: { modules: list } } });
const etcdFlag = { cluster: { etcd: { extraArgs: { "election-timeout": "5000" } } } };
const volume = (kind, ...keys) => ({ documents: [{ kind, name: "a", encryption: { keys } }] });
const auth = { machine: { registries: { config: { "r.example.com": { auth: { username: "u" } } } } } };

for (const [what, before, after, expected, version = "v1.12.6"] of [
  ["an etcd flag", {}, etcdFlag, "reboot"],
  ["an etcd flag on a worker", { type: "worker" }, { type: "worker", ...etcdFlag }, "live"],
  ["a new kernel module", modules({ name: "a" }), modules({ name: "b" }, { name: "a" }), "live"],
  ["a removed kernel module", modules({ name: "a" }), {}, "reboot"],
  ["a module's parameters", modules({ name: "a" }), modules({ name: "a", parameters: ["x=1"] }), "reboot"],
  ["the environment", {}, { documents: [{ kind: "EnvironmentConfig", variables: { A: "b" } }] }, "reboot", "v1.13.9"],
  ["a new encrypted user volume", {}, volume("UserVolumeConfig", 1), "live"],
  ["a volume's keys", volume("UserVolumeConfig", 1), volume("UserVolumeConfig", 1, 2), "reboot"],
  ["a system volume's encryption", {}, volume("VolumeConfig", 1), "reboot"],
  ["a registry's credentials", {}, auth, "reboot"],
  ["a registry's credentials in a document", {}, { documents: [{ kind: "RegistryAuthConfig", name: "r" }] }, "reboot"],
  ["a registry's credentials on 1.14", {}, auth, "live", "v1.14.1"],
  [
    "grubUseUKICmdline alone",
    { machine: { install: { disk: "a" } } },
    { machine: { install: { disk: "a", grubUseUKICmdline: true } } },
    "none",
  ],
]) {
  test(`the change for ${what} is ${expected}`, () => {
    assert.equal(configChange(config(before), config(before), config(after), version), expected);
  });
}

test("kernel arguments keep the repeats that mean something, and no others", () => {
  const argsOf = (kernelArgs, ofPool = []) => {
    const stack = proxmoxStack({ kernelArgs });
    stack.proxmox.pools.control.kernelArgs = ofPool;
    const { talos, nodes } = planned(stack);
    return parse(schematicOf(talos, nodes[0])).customization.extraKernelArgs.join(" ");
  };
  const hugePages = "hugepagesz=1G hugepages=8 hugepagesz=2M hugepages=8";
  assert.equal(argsOf(hugePages.split(" ")), hugePages);
  assert.equal(
    argsOf(["console=ttyS0", "console=tty0"], ["console=ttyS0"]),
    "console=ttyS0 console=tty0 console=ttyS0",
  );
  // Another schematic would upgrade the nodes of a deployed stack.
  assert.equal(argsOf(["quiet", "iommu=pt"], ["quiet", "iommu=pt"]), "quiet iommu=pt");
});
