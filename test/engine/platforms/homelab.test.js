import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { assertFailed, assertRefused, passed, rehearse, story, touched } from "../../support/engine.js";
import { host, needsReboot, proxmoxStack, sysctl } from "../../support/stacks.js";

const object = (apiVersion, kind, name, more) => ({ apiVersion, kind, metadata: { name }, ...more });

test("charts and manifests", async (t) => {
  const charts = {
    issuer: { repository: "oci://registry.example/charts", version: "v1.2.3", values: { key: { secure: "x" } } },
    storage: { repository: "https://charts.example", version: "1.0.0", namespace: "disks", privileged: true },
  };
  const issuer = object("issuer.example/v1beta1", "ClusterIssuer", "main");
  const secret = object("v1", "Secret", "login", { stringData: { password: "a-plain-password" } });
  const crd = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "things.shop.example", {
    spec: { group: "shop.example" },
  });
  const manifests = {
    main: { after: ["issuer"], objects: [issuer, secret] },
    shop: {
      objects: [object("shop.example/v1", "Thing", "one"), crd],
      files: [join(import.meta.dirname, "../../fixtures/manifest.yaml")],
    },
  };
  const oidc = { issuerUrl: "https://id.example", clientId: "kubernetes", adminGroups: ["platform"] };
  const stack = proxmoxStack({ workers: 0, charts, manifests, oidc });
  const lab = await rehearse(t, stack);
  const has = (key) => lab.cluster().objects.has(key);

  await t.test("a first preview needs no cluster, and the up leaks no secret", async () => {
    passed(await lab.preview());
    const { output } = await lab.up();
    const { objects } = lab.cluster();
    assert.equal(objects.get("Namespace//disks").metadata.labels["pod-security.kubernetes.io/enforce"], "privileged");
    assert.equal(objects.get("Release/issuer/issuer").chart, "oci://registry.example/charts/issuer");
    const state = await lab.rehearsal.exportState();
    assert.doesNotMatch(output + state, /a-plain-password|placeholder-for-key/);
    assert.match(JSON.parse(state).deployment.resources[0].outputs.oidcKubeconfig, /--oidc-client-id=kubernetes/);
    passed(await lab.preview("--expect-no-changes"));
  });

  await t.test("an object that moves to another manifest and API version is not deleted", async () => {
    delete manifests.main;
    manifests.moved = { after: ["issuer"], objects: [{ ...issuer, apiVersion: "issuer.example/v1" }, secret] };
    assert.deepEqual(touched(await lab.up()), ["update cluster-ClusterIssuer.issuer.example/main"]);
    assert.ok(has("ClusterIssuer//main"));
  });

  await t.test("a chart that owns a CRD is not uninstalled unasked", async () => {
    const annotations = { "meta.helm.sh/release-name": "storage", "meta.helm.sh/release-namespace": "disks" };
    const metadata = { name: "volumes.disks.example", labels: { "app.kubernetes.io/managed-by": "Helm" }, annotations };
    lab.cluster().objects.set("CustomResourceDefinition//volumes", { ...crd, metadata });
    const result = await lab.tryUp((edited) => delete edited.charts.storage);
    assertFailed(result, /would delete customresourcedefinitions\/volumes.disks.example[^]*FORCE_DELETE=storage/);
    assert.ok(has("Release/disks/storage"));
    annotations["helm.sh/resource-policy"] = "keep";
  });

  await t.test("a removal keeps namespaces and CRDs, which can then be declared again", async () => {
    Object.assign(stack, { charts: undefined, manifests: undefined });
    await lab.up();
    const kept = ["Namespace//disks", "Namespace//shop", "CustomResourceDefinition//things.shop.example"];
    const gone = ["Release/disks/storage", "Thing//one", "ConfigMap/shop/settings"];
    assert.deepEqual([...kept, ...gone].filter(has), kept);
    Object.assign(stack, { charts, manifests });
    await lab.up();
    passed(await lab.destroy());
  });
});

test("hardware on Proxmox", async (t) => {
  const stack = proxmoxStack({ workers: 2, imageFactory: "https://factory.example.com" });
  stack.proxmox.apiToken = { secure: "x" };
  const { control, general } = stack.proxmox.pools;
  general.nodes["worker-1"].mac = "02:00:00:00:00:21";
  const lab = await rehearse(t, stack);
  const pending = () =>
    [...lab.world.vms.values()].filter(({ isPending }) => isPending).map(({ machine }) => machine.name);
  const downtime = (result) => story(result, "drain", "reboot", "upgrade");
  await lab.up();

  await t.test("a resize drains and restarts one node at a time, as the plan says", async () => {
    Object.assign(control, { cores: 4 });
    Object.assign(general, { memoryGb: 8 });
    assert.match(passed(await lab.preview()).output, /3 nodes drain and reboot, in this order: cp-1, worker-1/);
    const result = await lab.up();
    assert.deepEqual(
      downtime(result),
      ["cp-1", "worker-1", "worker-2"].flatMap((name) => [`${name} drain`, `${name} reboot`]),
    );
    assert.deepEqual(pending(), []);
    assert.doesNotMatch(result.output + (await lab.rehearsal.exportState()), /placeholder-for-apiToken/i);
    passed(await lab.preview("--expect-no-changes"));
  });

  await t.test("it shares the reboot of a config, and the drain of an upgrade", async () => {
    Object.assign(general.nodes["worker-1"], { cores: 6, patches: [needsReboot("info")] });
    Object.assign(general.nodes["worker-2"], { extensions: ["siderolabs/qemu-guest-agent"] });
    const order = ["worker-2 drain", "worker-2 reboot", "worker-2 upgrade", "worker-1 drain", "worker-1 reboot"];
    assert.deepEqual(downtime(await lab.up()), order);
    assert.deepEqual(pending(), []);
    assert.ok(!lab.node("worker-2").spec.unschedulable);
  });

  await t.test("on Talos 1.13 it shares the reboot of an upgrade with a config", async () => {
    stack.talosVersion = "v1.13.8";
    await lab.up();
    Object.assign(general.nodes["worker-1"], {
      cores: 8,
      extensions: ["siderolabs/iscsi-tools"],
      patches: [needsReboot("warn")],
    });
    assert.match(passed(await lab.preview()).output, /1 node drains and reboots: worker-1\./);
    assert.deepEqual(downtime(await lab.up()), ["worker-1 drain", "worker-1 upgrade"]);
    assert.deepEqual(pending(), []);
    assert.deepEqual(story(await lab.up()), []);
  });

  await t.test("a revert takes back an image that was installed but has not booted", async () => {
    const machine = lab.world.named("worker-1");
    const { image } = machine;
    const failsAfterInstall = { get: () => machine.nextImage !== undefined, configurable: true };
    Object.defineProperty(lab.world.troubles, "proxmoxUnreachable", failsAfterInstall);
    const result = await lab.tryUp(({ proxmox }) =>
      Object.assign(proxmox.pools.general.nodes["worker-1"], { cores: 10, extensions: ["siderolabs/nvme-cli"] }),
    );
    assertFailed(result, /worker-1: upgrade failed/);
    delete lab.world.troubles.proxmoxUnreachable;
    assert.deepEqual(downtime(await lab.up()), ["worker-1 drain", "worker-1 upgrade"]);
    assert.deepEqual([machine.image, machine.nextImage, pending()], [image, undefined, []]);
  });

  await t.test("a VM that does not start stops the rollout, which then goes on where it was", async () => {
    general.memoryGb = 900;
    lab.world.troubles.failsToStart = (name) => name === "worker-2";
    const result = assertFailed(await lab.tryUp(), /worker-2: restart failed[^]*qm start \d+/);
    assert.ok(downtime(result).includes("worker-1 reboot"));
    lab.world.troubles.failsToStart = undefined;
    lab.rehearsal.power("worker-2", true);
    assert.deepEqual(
      downtime(await lab.up()).filter((line) => !line.startsWith("worker-2")),
      [],
    );
  });

  await t.test("a VM with a fixed MAC address can be rebuilt, but a running one takes no other", async () => {
    assert.ok(story(passed(await lab.replace("worker-1"))).includes("worker-1 join"));
    const edit = ({ proxmox }) => (proxmox.pools.general.nodes["worker-2"].mac = "02:00:00:00:00:22");
    assertRefused(await lab.tryUp(edit), /worker-2\.mac: .*cannot change/);
  });

  await t.test("encryption is refused for running nodes, and taken by a new pool", async () => {
    assertRefused(
      await lab.tryUp((edited) => (edited.diskEncryption = "nodeId")),
      /already formatted[^]*diskEncryption/,
    );
    stack.proxmox.pools.safe = { host: "pve", diskEncryption: "nodeId", nodes: { "safe-1": host(41) } };
    await lab.up();
    assert.equal(lab.world.named("safe-1").volumes.get("EPHEMERAL"), true);
  });
});

test("on a Talos that is newer than the provider, the provider gets a finished config", async (t) => {
  const versions = { talosVersion: "v1.14.0", kubernetesVersion: "v1.34.3" };
  const lab = await rehearse(t, proxmoxStack({ workers: 0, ...versions, patches: [sysctl(7)] }));
  await lab.up();
  assert.deepEqual((await lab.inputsOf(":ConfigurationApply"))[0].configPatches, []);
  assert.equal(lab.config("cp-1").get("machine.sysctls")["vm.max_map_count"], "7");
});

test("a VM that boots with its config gets its new device before its new extension", async (t) => {
  const stack = proxmoxStack();
  Object.assign(stack.proxmox, { apiToken: { secure: "x" }, snippets: {} });
  const lab = await rehearse(t, stack);
  await lab.up();
  stack.proxmox.pools.general.extensions = ["siderolabs/qemu-guest-agent"];
  assert.deepEqual(story(await lab.up(), "reboot", "upgrade"), ["worker-1 reboot", "worker-1 upgrade"]);
  assert.ok([...lab.world.vms.values()].every(({ isPending }) => !isPending));
});
