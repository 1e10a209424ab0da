import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { ciliumSchema } from "../../src/addons/cilium/settings.ts";
import { ciliumValues } from "../../src/addons/cilium/values.ts";
import { configChange, parseConfig } from "../../src/talos/config-change.ts";
import { extensionsOf, schematicOf } from "../../src/talos/image.ts";
import { mergeDeep } from "../../src/util/data.ts";
import { render } from "../support/render.js";
import { host, metalBlock, needsReboot, proxmoxStack, sysctl } from "../support/stacks.js";

for (const contract of ["v1.10", "v1.11", "v1.12", "v1.13"]) {
  test(`contract ${contract} gives valid configs with one source of the host name`, async () => {
    for (const name of ["cp-1", "worker-1"]) {
      const config = await render(proxmoxStack(), name, contract);
      const sources = [config.get("machine.network.hostname"), ...config.documents.map(({ hostname }) => hostname)];
      assert.deepEqual(sources.filter(Boolean), [name]);
    }
  });
}

test("patches apply in the order product, cluster, role, pool, node", async () => {
  const servers = (name) => [{ machine: { network: { nameservers: [name] } } }];
  const stack = proxmoxStack({
    patches: servers("10.0.0.2"),
    workerPatches: servers("10.0.0.3"),
    controlPlanePatches: servers("10.9.9.9"),
  });
  const { general } = stack.proxmox.pools;
  stack.proxmox.network.nameservers = ["10.0.0.1"];
  general.patches = servers("10.0.0.4");
  general.nodes["worker-1"].patches = servers("10.0.0.5");
  assert.deepEqual(
    (await render(stack, "worker-1")).get("machine.network.nameservers"),
    [1, 2, 3, 4, 5].map((n) => `10.0.0.${n}`),
  );
});

test("only control planes hold the VIP, and they run workloads only without workers", async () => {
  const [alone, withWorker, worker] = await Promise.all([
    render(proxmoxStack({ workers: 0 }), "cp-1"),
    render(proxmoxStack(), "cp-1"),
    render(proxmoxStack(), "worker-1"),
  ]);
  assert.deepEqual([alone.vips, worker.vips], [["192.168.10.10"], []]);
  assert.deepEqual(
    [alone, withWorker].map((config) => config.get("cluster.allowSchedulingOnControlPlanes")),
    [true, undefined],
  );
});

test("only Cilium takes kube-proxy away", async () => {
  const network = async (cni) => {
    const config = await render(proxmoxStack({ cni }), "cp-1");
    return [config.get("cluster.network.cni.name"), config.get("cluster.proxy.disabled")];
  };
  assert.deepEqual(await Promise.all(["cilium", "flannel", "none"].map(network)), [
    ["none", true],
    [undefined, undefined],
    ["none", undefined],
  ]);
});

test("a metal node's own disk selector leaves no default disk to overwrite", async () => {
  const metal = metalBlock({
    nuc: { ...host(50), mac: "02-00-00-00-00-0A", installDiskSelector: { serial: "S1" }, secureBoot: true },
  });
  const config = await render(proxmoxStack({ metal }), "nuc");
  assert.equal(config.get("machine.install.disk"), undefined);
  assert.match(config.get("machine.install.image"), /metal-installer-secureboot/);
  assert.equal(config.get("machine.network.interfaces.0.deviceSelector.hardwareAddr"), "02:00:00:00:00:0a");
});

test("a GPU node loads the driver, whose branch the toolkit follows", async () => {
  const stack = proxmoxStack();
  stack.proxmox.pools.general.gpu = true;
  assert.equal((await render(stack, "worker-1")).get("machine.kernel.modules").length, 4);
  const extensions = (chosen) =>
    extensionsOf({ extensions: [] }, { gpu: true, extensions: chosen }).map((name) => name.split("/")[1]);
  assert.deepEqual(extensions([]), [
    "nvidia-container-toolkit-production",
    "nvidia-open-gpu-kernel-modules-production",
  ]);
  assert.deepEqual(extensions(["siderolabs/nonfree-kmod-nvidia-lts"]), [
    "nonfree-kmod-nvidia-lts",
    "nvidia-container-toolkit-lts",
  ]);
});

test("schematics hash to the Image Factory's published ids, in any order of extensions", () => {
  const id = (extensions, kernelArgs = []) =>
    createHash("sha256")
      .update(schematicOf({ extensions, kernelArgs }, { extensions, kernelArgs }))
      .digest("hex")
      .slice(0, 16);
  assert.equal(id([]), "376567988ad37013");
  assert.equal(id([], ["noapic", "nolapic"]), "9cba8e32753f91a1");
  assert.equal(id(["siderolabs/util-linux-tools", "siderolabs/iscsi-tools"]), "613e1592b2da41ae");
});

test("a config change is told apart by what it costs", async () => {
  const configOf = async (settings) => parseConfig((await render(proxmoxStack(settings), "worker-1")).text);
  const [base, newer, tuned, rebooted] = await Promise.all(
    [{}, { talosVersion: "v1.12.7" }, { patches: [sysctl(1)] }, { patches: [needsReboot("a")] }].map(configOf),
  );
  assert.deepEqual(
    [base, newer, tuned, rebooted].map((wanted) => configChange(base, base, wanted, "v1.12.6")),
    ["none", "install-only", "live", "reboot"],
  );
  assert.equal(
    configChange(base, rebooted, base, "v1.12.6"),
    "install-only",
    "a staged config that was reverted is overwritten",
  );
});

test("the user's Cilium values go deeply on top", () => {
  const overrides = { operator: { replicas: 3 }, bpf: { masquerade: true } };
  const { operator, bpf } = mergeDeep(ciliumValues(ciliumSchema.parse({}), { nodeNetwork: {} }, overrides), overrides);
  assert.deepEqual(
    [operator, bpf],
    [
      { rollOutPods: true, replicas: 3 },
      { hostLegacyRouting: true, masquerade: true },
    ],
  );
});

test("the optional patches are valid together", async () => {
  const config = await render(
    proxmoxStack({ patches: ["patches/user-namespaces.yaml", "patches/longhorn.yaml"] }),
    "worker-1",
  );
  assert.ok(config.get("machine.sysctls")["user.max_user_namespaces"] > 0);
  assert.ok(config.get("machine.kubelet.extraMounts.0.options").includes("rshared"));
});
