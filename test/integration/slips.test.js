// Slips in a stack file that would otherwise lose nodes, and secrets that reach the program as plain text.
import assert from "node:assert/strict";
import { test } from "node:test";
import { set } from "es-toolkit/compat";
import { prepareStackFile } from "../../sandbox/engine/stack-file.ts";
import { findSecrets } from "../../src/cluster/secret-settings.ts";
import { configSizeWarnings } from "../../src/cluster/sizes.ts";
import { readStackConfig } from "../../src/cluster/stack-config.ts";
import { checkStackFile } from "../../src/cluster/stack-file.ts";
import { describeIssues } from "../../src/model/issues.ts";
import { ToolError } from "../../src/util/errors.ts";
import { redactUrls } from "../../src/util/url-credentials.ts";
import { runLive } from "../support/run-live.js";
import { issuesOf, warningsOf } from "../support/settings.js";
import { addOnStack, awsStack, hetznerStack, host, metalBlock, proxmoxStack } from "../support/stacks.js";

const edited = (stack, path, value) => set(structuredClone(stack), path, value);

/** The keys that are refused, and those that are warned of. */
const keysOf = ({ issues, warnings }) => [issues.map(({ path }) => path), warnings.map((text) => text.split(" ")[0])];

test("a setting outside config is refused, and any other unread key is warned of unless it holds an anchor", () => {
  for (const [source, expected] of [
    ["config: {cni: none}\nmetal: {pools: {}}", [["metal"], []]],
    ["config: {}\rp:protect: true", [["p:protect"], []]],
    ["aws: {pools: {a: &a {count: 1}, b: *a}}", [["aws"], []]],
    ["config: {p:cni: none}\ncni: none\nworkers: {count: 2}", [[], ["cni", "workers"]]],
    ["metal: &m {pools: {}}\nshared: {a: &a 1}\nx-old: 1\nencryptionsalt: a\nconfig: {metal: *m}", [[], []]],
  ])
    assert.deepEqual(keysOf(checkStackFile(source, "p")), expected, source);
});

test("a key in two spellings is refused if the values differ", () => {
  for (const [config, expected] of [
    ["{cni: none, p:cni: flannel}", [["p:cni"], []]],
    ["{p:config:cni: none, <<: {cni: flannel}}", [["p:cni"], []]],
    ["{cni: none, p:cni: none}", [[], ["p:cni"]]],
    ["{aws: {}, aws:region: a}", [[], []]],
  ])
    assert.deepEqual(keysOf(checkStackFile(`config: ${config}`, "p")), expected, config);
});

test("a key under a wrong namespace is refused if it holds nodes, and else warned of", () => {
  const keys = [
    "talos:metal",
    "hcloud:pools",
    "aws:zones",
    "cluster:protect",
    "hcloud:endpoint",
    "aws:region",
    "app:db",
  ];
  assert.deepEqual(keysOf(readStackConfig(Object.fromEntries(keys.map((key) => [key, "{}"])), "talos-anywhere")), [
    ["talos:metal", "hcloud:pools"],
    ["aws:zones", "cluster:protect"],
  ]);
});

test("a count or a platform that has slipped into a free map is refused", () => {
  const pool = { serverType: "cx33", labels: { count: 2 } };
  assert.match(issuesOf(edited(hetznerStack(), "hetzner.pools.arm", pool))[0], /^hetzner.pools.arm: has neither count/);
  assert.deepEqual(issuesOf(edited(hetznerStack(), "hetzner.pools.arm", { ...pool, count: 0 })), []);
  const cilium = { values: { metal: metalBlock({ nuc: host(50) }) } };
  assert.match(issuesOf(proxmoxStack({ cilium }))[0], /^cilium.values.metal: has pools/);
});

test("no kind of worker may have the label of a control plane", () => {
  const labels = { "node-role.kubernetes.io/control-plane": "" };
  const onAws = (pool) => edited(awsStack(), "aws.pools.more", { instanceType: "t3.medium", labels, ...pool });
  for (const stack of [
    edited(proxmoxStack(), "proxmox.pools.general.labels", labels),
    onAws({ autoScaling: { min: 1, max: 1 } }),
    onAws({ count: 1, os: "ubuntu" }),
    { existingKubeconfig: "x", ubuntu: { nodes: { a: { ...host(60), labels } } } },
  ])
    assert.match(issuesOf(stack).join(), /labels: has node-role.kubernetes.io\/control-plane/);
  assert.deepEqual(issuesOf(edited(proxmoxStack(), "proxmox.pools.control.labels", labels)), []);
});

test("a size that looks like MiB is warned of, and one that no VM can have is refused", () => {
  const withMemory = (size) => edited(proxmoxStack(), "proxmox.pools.general.memoryGb", size);
  assert.match(warningsOf(withMemory(8192)).join(), /general.memoryGb is 8192 GiB. If you mean MiB, write 8\./);
  assert.deepEqual(warningsOf(withMemory(512)), warningsOf(proxmoxStack()));
  assert.match(issuesOf(withMemory(8e9))[0], /memoryGb: is 8000000000. Use a number from 1 to 262144/);
});

test("deep nesting, a large config and a long list of issues each get a short message", () => {
  const deep = `${'{"a":'.repeat(20_000)}1${"}".repeat(20_000)}`;
  assert.match(issuesOf(proxmoxStack({ cilium: { values: JSON.parse(deep) } }))[0], /^cilium: is nested more than/);
  assert.throws(() => prepareStackFile(`config: ${deep}`, String), /nested more than/);
  assert.match(configSizeWarnings({ "p:a": "a", "p:patches": "x".repeat(100_000) })[0], /98 KiB.* p:patches/);
  const lines = describeIssues(Array.from({ length: 900 }, (_, at) => ({ path: at, message: "is bad." }))).split("\n");
  assert.deepEqual([lines.length, lines.at(-1)], [27, "  ... and 875 more."]);
});

test("a URL's credentials are in no message", () => {
  for (const url of [
    "https://canary@h/a",
    "oci://a:can@ary@h",
    "ssh://a:canary@h",
    "https://a:b/canary@h",
    "https://h?a=b&token=canary",
  ]) {
    assert.doesNotMatch(new ToolError(`cannot get "${url}"`).message, /can@?ary/);
    assert.doesNotMatch(issuesOf(proxmoxStack({ vip: url })).join(), /can@?ary/);
  }
  assert.match(issuesOf(proxmoxStack({ argocd: { repoUrl: "me:canary@h/a" } }))[0], /repoUrl: is not valid/);
  for (const url of ["ssh://git@h/a", "git@h:a.git", "https://h:8443/a@1.0", "https://h/a?ref=main"])
    assert.equal(redactUrls(url), url);
});

test("a secret that names or places a resource is warned of, at any depth", () => {
  const stack = addOnStack();
  const secure = { secure: "x" };
  const written = { vip: secure, proxmox: { endpoint: secure, pools: { general: { host: secure } } } };
  const { texts, warnings } = findSecrets(stack, ["vip", "proxmox", "argocd"], written);
  assert.deepEqual(
    warnings.map((warning) => warning.split(" ")[0]),
    ["vip", "proxmox.pools.general.host"],
  );
  // The file does not show which part of argocd is the secret.
  assert.ok(texts.includes(stack.proxmox.endpoint) && texts.includes(stack.argocd.repoUrl));
});

const URLS = [
  "proxmox.endpoint",
  "proxmox.csi.repository",
  "cilium.repository",
  "cilium.values.source",
  "cilium.gatewayApi.crdsUrl",
  "argocd.repoUrl",
  "argocd.repository",
  "nvidia.repository",
  "ubuntu.ubuntuMirror",
  "ubuntu.kubernetesRepository",
  "ubuntu.nvidiaRepository",
];
const SECURE = {
  ...Object.fromEntries(URLS.map((path) => [path, `https://canary.example/${path}`])),
  "nvidia.repository": "oci://canary.example/charts/",
  "argocd.path": "canary",
  "argocd.revision": "canary-1",
  "argocd.knownHosts": "canary ssh-ed25519 AAAA",
  "argocd.route.hostname": "a.canary.example",
  "cilium.gateways.public.hostname": "*.canary.example",
  "cilium.bgp.peers.core.address": "192.168.10.222",
  "ubuntu.ssh.user": "canary-user",
  "ubuntu.pauseImage": "canary.example/pause:1",
  "certSans.0": "canary.example",
  "proxmox.pools.general.patches.0.machine.env.A": "canary-value",
};

test("no resource input has a URL's credentials or a secure value as plain text", async () => {
  const stack = () => addOnStack(proxmoxStack({ ubuntu: { nodes: { gpu: { ...host(60), gpu: true } } } }));
  const [inUrls, secure, written] = [stack(), stack(), {}];
  for (const path of URLS) set(inUrls, path, "https://canary@mirror.example/a");
  for (const [path, value] of Object.entries(SECURE)) {
    set(secure, path, value);
    set(written, path, { secure: "x" });
  }
  assert.deepEqual(findSecrets(secure, Object.keys(written), written).warnings, []);
  for (const { isComplete, crashes, plainText, warnings } of await runLive([
    { base: inUrls },
    { base: secure, written },
  ])) {
    assert.ok(isComplete, crashes.join());
    assert.deepEqual(`${plainText}\n${warnings}`.match(/.{0,40}(canary|10\.222).*/g), null);
  }
});

test("a pool that loses its size is refused only if it has nodes", async () => {
  const onHetzner = edited(hetznerStack({ cni: "flannel" }), "hetzner.clusterToken", "token");
  const onMetal = proxmoxStack({ cni: "flannel", metal: metalBlock({ nuc: host(50) }) });
  const counted = [undefined, 0].map((count) => edited(onHetzner, "hetzner.pools.arm.count", count));
  const named = [undefined, {}].map((nodes) => edited(onMetal, "metal.pools.physical.nodes", nodes));
  const [hetzner, metal, empty] = await runLive([
    { base: onHetzner, edits: counted },
    { base: onMetal, edits: named },
    { base: counted[1], edits: [counted[0]] },
  ]);
  assert.match(
    hetzner.edits[0].refusals[0],
    /hetzner.pools.arm: has neither count nor nodes, so this edit would remove/,
  );
  assert.match(metal.edits[0].refusals[0], /metal.pools.physical: has no key nodes/);
  assert.deepEqual(
    [hetzner, metal].map(({ edits }) => edits.map(({ isComplete }) => isComplete)),
    Array(2).fill([false, true]),
  );
  assert.ok(empty.edits[0].isComplete);
  assert.match(empty.edits[0].warnings.join(), /hetzner.pools.arm has neither count nor nodes, so it is empty/);
});
