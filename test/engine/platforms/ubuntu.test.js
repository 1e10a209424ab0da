import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { Machine } from "../../../sandbox/world/machine.ts";
import { assertFailed, assertRefused, passed, rehearse, story } from "../../support/engine.js";
import { awsStack, hetznerStack, host, proxmoxStack } from "../../support/stacks.js";

const ssh = { privateKey: { secure: "x" } };
const ofUbuntu = (result, ...actions) => story(result, ...actions).filter((line) => /^(gpu|plain)-/.test(line));
const kubeletOf = (lab, name) => lab.world.named(name).ubuntu?.kubelet.values;

test("Ubuntu machines in a cluster of ours", async (t) => {
  const nodes = {
    "gpu-1": {
      address: "192.168.20.101",
      gpu: true,
      taints: ["nvidia.com/gpu=present:NoSchedule"],
      labels: { "node-role.kubernetes.io/gpu": "" },
    },
    "plain-1": { address: "192.168.20.102" },
  };
  const stack = proxmoxStack({ kubernetesVersion: "v1.33.4", serviceCidrs: ["10.43.0.0/16"], ubuntu: { ssh, nodes } });
  const lab = await rehearse(t, stack);

  await t.test(
    "they join with tokens of their own that are gone afterwards, and only the GPU one reboots",
    async () => {
      const result = await lab.up();
      assert.deepEqual(ofUbuntu(result).sort(), ["gpu-1 join", "gpu-1 ready", "gpu-1 reboot", "plain-1 join"]);
      const [gpu, plain] = [kubeletOf(lab, "gpu-1"), kubeletOf(lab, "plain-1")];
      assert.equal(new Set([gpu.TOKEN, plain.TOKEN, lab.config("cp-1").get("cluster.token")]).size, 3);
      assert.ok(!result.output.includes(gpu.TOKEN) && !(await lab.rehearsal.exportState()).includes(gpu.TOKEN));
      assert.deepEqual([gpu.CLUSTER_DNS, gpu.API_SERVERS], ["10.43.0.10", "192.168.10.11:6443 192.168.10.10:6443"]);
      assert.deepEqual(
        [...lab.cluster().objects.keys()].filter((key) => /^(Secret|RuntimeClass)|nvidia/.test(key)).sort(),
        ["Release/kube-system/nvidia-device-plugin", "RuntimeClass//nvidia"],
      );
      const { labels } = lab.node("gpu-1").metadata;
      assert.deepEqual([labels["node-role.kubernetes.io/gpu"], labels["nvidia.com/gpu.present"]], ["", "true"]);
    },
  );

  await t.test(
    "a Kubernetes upgrade reaches them last, drained and one at a time, and never dials Talos on them",
    async () => {
      stack.kubernetesVersion = "v1.34.3";
      const result = await lab.up();
      const order = [
        "cp-1 upgrade-k8s",
        "cp-1 configure",
        "worker-1 configure",
        "gpu-1 drain",
        "gpu-1 upgrade-k8s",
        "plain-1 drain",
        "plain-1 upgrade-k8s",
      ];
      assert.deepEqual(story(result), order);
      assert.deepEqual(
        result.calls.filter((call) => /^talosctl.*192\.168\.20\./.test(call)),
        [],
      );
      assert.deepEqual(
        [lab.node("gpu-1").spec.unschedulable, lab.node("plain-1").spec.unschedulable],
        [undefined, undefined],
      );
    },
  );

  await t.test("HAProxy follows the control planes, past a machine that is skipped", async () => {
    lab.rehearsal.power("gpu-1", false);
    stack.skipNodes = ["gpu-1"];
    stack.proxmox.pools.control.nodes = { "cp-2": host(12) };
    assert.deepEqual(ofUbuntu(await lab.up()), []);
    assert.equal(kubeletOf(lab, "plain-1").API_SERVERS, "192.168.10.12:6443 192.168.10.10:6443");
  });

  await t.test("after 400 days a machine that has vanished can still be removed", async () => {
    lab.world.daysPassed = 400;
    delete stack.skipNodes;
    delete nodes["gpu-1"];
    const result = await lab.up();
    assert.deepEqual(ofUbuntu(result), ["gpu-1 leave"]);
    assert.match(result.notes.join("\n"), /gpu-1: could not be reset/);
  });

  await t.test("existingKubeconfig cannot take the cluster's place", async () => {
    const swap = (edited) =>
      Object.assign(edited, Object.fromEntries(Object.keys(edited).map((key) => [key, undefined])), {
        existingKubeconfig: { secure: "x" },
      });
    assertRefused(await lab.tryUp(swap), /existingKubeconfig: cannot be added/);
  });

  await t.test("a destroy wipes without a drain", async () => {
    assert.deepEqual(ofUbuntu(passed(await lab.destroy())), []);
    assert.equal(kubeletOf(lab, "plain-1"), undefined);
  });
});

test("Ubuntu machines in a cluster that was built elsewhere", async (t) => {
  const stack = {
    existingKubeconfig: { secure: "x" },
    ubuntu: { ssh, apiServers: ["192.0.2.99"], nodes: { "plain-1": { address: "192.168.20.102" } } },
  };
  const lab = await rehearse(t, stack);

  await t.test("a join that fails shows the kubelet's log, and leaves no token", async () => {
    assertFailed(await lab.tryUp(), /plain-1: .*has not registered[^]*Unauthorized/);
    assert.deepEqual([...lab.cluster().objects.keys()], []);
  });

  await t.test("it succeeds days later, from what the cluster tells", async () => {
    lab.world.daysPassed = 3;
    delete stack.ubuntu.apiServers;
    assert.deepEqual(story(await lab.up()), ["plain-1 join"]);
    assert.equal(kubeletOf(lab, "plain-1").KUBERNETES_VERSION, "v1.34.3");
  });

  await t.test("a machine that has moved to another address stays the node", async () => {
    stack.ubuntu.nodes["plain-1"].address = "192.168.20.103";
    assert.deepEqual(story(await lab.up()), []);
  });

  await t.test("another machine cannot take a live node's name", async () => {
    lab.world.add(Object.assign(new Machine("spare", "ubuntu", "192.168.20.104"), { system: "linux" }));
    const result = await lab.tryUp((edited) => (edited.ubuntu.nodes["plain-1"].address = "192.168.20.104"));
    assertRefused(result, /plain-1: .*the machine at 192\.168\.20\.104 is a different machine/);
  });

  await t.test("a destroy takes the node out of the cluster, which lives on", async () => {
    assert.deepEqual(story(passed(await lab.destroy())), ["plain-1 drain", "plain-1 leave"]);
  });
});

test("a rehearsal neither reads nor needs the user's key files", async (t) => {
  const folder = mkdtempSync(join(tmpdir(), "key-"));
  t.after(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "key"), "the-users-own-key");
  const bastion = { host: "192.168.20.1", privateKeyFile: join(folder, "absent") };
  const lab = await rehearse(t, {
    existingKubeconfig: { secure: "x" },
    ubuntu: {
      ssh: { privateKeyFile: join(folder, "key"), bastion },
      nodes: { "plain-1": { address: "192.168.20.102" } },
    },
  });
  assert.deepEqual(story(await lab.up()), ["plain-1 join"]);
  assert.ok(!(await lab.rehearsal.exportState("--show-secrets")).includes("the-users-own-key"));
});

test("Ubuntu machines rented from AWS", async (t) => {
  const stack = { ...awsStack(), ubuntu: { ssh } };
  stack.aws.pools.gpu = { os: "ubuntu", gpu: true, instanceType: "g6.xlarge", nodes: { "gpu-1": {} } };
  const lab = await rehearse(t, stack);
  assert.deepEqual(ofUbuntu(await lab.up(), "create", "join"), ["gpu-1 create", "gpu-1 join"]);
  stack.aws.pools.gpu.nodes = {};
  assert.deepEqual(ofUbuntu(await lab.up()), ["gpu-1 drain", "gpu-1 leave", "gpu-1 delete"]);
});

for (const [platform, stack, pool] of [
  ["proxmox", proxmoxStack({ workers: 0 }), { host: "pve", nodes: { "gpu-1": { ...host(31), pciMappings: ["rtx"] } } }],
  ["hetzner", hetznerStack({ workers: 0 }), { serverType: "cx43", nodes: { "gpu-1": {} } }],
]) {
  test(`Ubuntu machines that the stack creates on ${platform}`, async (t) => {
    const { pools } = stack[platform];
    pools.gpu = { os: "ubuntu", gpu: true, ...pool };
    const lab = await rehearse(t, stack);
    assert.deepEqual(ofUbuntu(await lab.up(), "create", "join"), ["gpu-1 create", "gpu-1 join"]);
    passed(await lab.preview("--expect-no-changes"));
    assertRefused(await lab.tryUp((edited) => delete edited[platform].pools.gpu.os), /gpu.*os/);

    await t.test("another host key than at first contact is refused", async () => {
      const machine = lab.world.named("gpu-1");
      const { hostKey } = machine;
      machine.hostKey = "ssh-ed25519 c29tZW9uZSBlbHNl";
      assertFailed(await lab.tryUp((edited) => (edited.ubuntu = { pauseImage: "pause:9" })), /Host key/);
      machine.hostKey = hostKey;
    });

    pools.gpu.nodes = {};
    assert.deepEqual(ofUbuntu(await lab.up()), ["gpu-1 drain", "gpu-1 leave", "gpu-1 delete"]);
    passed(await lab.destroy());
  });
}
