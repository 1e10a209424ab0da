import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { announcementObjects } from "../../src/addons/cilium/objects.ts";
import { planNodeNetwork } from "../../src/model/node-network.ts";
import { firewallRefusals } from "../../src/reconcile/plan/firewall.ts";
import { schematicOf } from "../../src/talos/image.ts";
import { issuesOf, planned } from "../support/settings.js";
import { host, metalBlock, proxmoxStack } from "../support/stacks.js";

const MANIFEST = join(import.meta.dirname, "../fixtures/manifest.yaml");
const chart = (more) => ({ repository: "https://charts.example.com", version: "1.0.0", ...more });
const map = (name) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name } });
const DMZ = { vlan: 40, network: { cidr: "192.168.40.0/24", gateway: "192.168.40.1" } };

function withPool(pool, node = host(31), settings) {
  const stack = proxmoxStack(settings);
  stack.proxmox.pools.extra = { host: "pve", ...pool, nodes: { extra: node } };
  return stack;
}

const box = (pool) => ({ metal: { pools: metalBlock({ box: { address: "192.168.30.5" } }, pool).pools } });
const admins = { adminCidrs: ["192.168.1.0/24"] };

for (const [stack, message] of [
  [proxmoxStack({ nodeFirewall: true }), /^adminCidrs: is missing. With nodeFirewall/],
  [proxmoxStack({ nodeFirewall: true, ...admins, ...box() }), /^nodeFirewall.nodeCidrs: lacks the network of box/],
  [
    proxmoxStack({ nodeFirewall: true, ...admins, ubuntu: { nodes: { a: { address: "a.lan" } } } }),
    /^ubuntu.nodes.a.nodeIp/,
  ],
  [proxmoxStack({ oidc: { issuerUrl: "http://id.example", clientId: "a" } }), /^oidc.issuerUrl: .*https:/],
  [proxmoxStack({ diskEncryption: "tpm" }), /^diskEncryption: is tpm, which needs Secure Boot/],
  [proxmoxStack({ imageFactory: "http://factory.example" }), /^imageFactory: .*https:/],
  [proxmoxStack({ registryMirrors: { "docker.io": { endpoints: ['https://a"b'] } } }), /endpoints\[0\]/],
  [
    proxmoxStack({ charts: { a: chart({ after: ["b"] }) } }),
    /^charts.a.after: has b, which is not the name of a chart/,
  ],
  [
    proxmoxStack({ charts: { a: chart({ after: ["b"] }) }, manifests: { b: { objects: [map("x")], after: ["a"] } } }),
    /cycle: a after b after a/,
  ],
  [proxmoxStack({ charts: { a: chart({ valuesFile: "nowhere.yaml" }) } }), /^charts.a.valuesFile: .*not a file/],
  [proxmoxStack({ manifests: { a: { objects: [{ kind: "Pod" }] } } }), /objects\[0\]: .*apiVersion and metadata.name/],
  [proxmoxStack({ manifests: { a: { objects: [map("x")] }, b: { objects: [map("x")] } } }), /ConfigMap\/x, as does/],
  [withPool({ extraNics: { a: {} } }), /extraNics.a.bridge: is missing/],
  [withPool({ extraNics: { a: { bridge: "b", address: "192.168.10.99/24" } } }), /first card's network/],
  [withPool({}, { ...host(31), mac: "01:00:00:00:00:01" }), /multicast/],
  [withPool(DMZ), /is 192.168.10.31, which is not a host address in proxmox.pools.extra.network.cidr/],
  [withPool({ ...DMZ, role: "controlplane" }, { address: "192.168.40.5" }), /^vip: .*192.168.40.0\/24/],
]) {
  test(`refuses with ${message.source}`, () => assert.match(issuesOf(stack)[0], message));
}

test("a manifest gives the same objects however it was saved, as kubectl reads them", (t) => {
  const folder = mkdtempSync(join(tmpdir(), "manifest-"));
  t.after(() => rmSync(folder, { recursive: true }));
  const text = readFileSync(MANIFEST, "utf8");
  const file = join(folder, "a.yaml");
  for (const bytes of [text, `\uFEFF${text.replaceAll("\n", "\r\n")}`, Buffer.from(`\uFEFF${text}`, "utf16le")]) {
    writeFileSync(file, bytes);
    const { objects, namespaces } = planned(proxmoxStack({ manifests: { a: { files: [file] } } })).workloads;
    assert.deepEqual([...namespaces.keys()], ["shop"]);
    assert.deepEqual(
      objects.get("a").map(({ immutable, data }) => [immutable, data]),
      [[true, { since: "2026-01-01" }]],
    );
  }
  for (const [bad, message] of [
    ["", /has no object/],
    ["a:\n\tb: c", /tab as indent at line 2/],
  ]) {
    writeFileSync(file, bad);
    assert.match(issuesOf(proxmoxStack({ manifests: { a: { files: [file] } } })).join(), message);
  }
});

test("a pool in a VLAN of its own needs no KubeSpan, and answers no ARP for the LAN", () => {
  const cilium = { addressPools: { lan: { range: "192.168.10.200-192.168.10.220" } } };
  const { settings, nodes } = planned(withPool(DMZ, { address: "192.168.40.5" }, { cilium }));
  assert.equal(planNodeNetwork({}, nodes).kubeSpan, false);
  const { nodeSelector } = announcementObjects(settings.cilium, nodes).at(-1).spec;
  assert.deepEqual(nodeSelector.matchExpressions.at(-1), {
    key: "talos-anywhere/pool",
    operator: "NotIn",
    values: ["extra"],
  });
});

test("an overlay's options are in the schematic, in the factory's order", () => {
  const { talos, nodes } = planned(
    proxmoxStack(box({ overlay: { name: "rpi", image: "a/b", options: { z: 1, a: "x=on" } } })),
  );
  const text = schematicOf(
    talos,
    nodes.find(({ name }) => name === "box"),
  );
  assert.equal(
    text,
    "overlay:\n    image: a/b\n    name: rpi\n    options:\n        a: x=on\n        z: 1\ncustomization: {}\n",
  );
});

test("the firewall admits an Ubuntu pool's own network, and the tunnel that Cilium's values choose", () => {
  const settings = { ...admins, nodeFirewall: true, cilium: { values: { tunnelProtocol: "geneve" } } };
  const { nodeFirewall } = planned(withPool({ ...DMZ, os: "ubuntu" }, { address: "192.168.40.5" }, settings)).talos;
  assert.deepEqual(
    [nodeFirewall.nodeCidrs, Object.values(nodeFirewall.rules)],
    [["192.168.40.0/24"], [{ protocol: "udp", port: "6081" }]],
  );
});

test("the firewall's ranges cannot change under a node that is leaving", () => {
  const [lan, dmz] = ["192.168.10.0/24", DMZ.network.cidr];
  const refused = (role, before, after) => firewallRefusals([{ name: "a", role, ...host(11) }], before, after).length;
  assert.deepEqual([refused("worker", [lan, dmz], [dmz]), refused("controlplane", [lan], [lan, dmz])], [1, 1]);
  assert.deepEqual(
    [refused("worker", [lan], [lan, dmz]), refused("controlplane", undefined, [lan]), refused("controlplane", [lan])],
    [0, 0, 0],
  );
});
