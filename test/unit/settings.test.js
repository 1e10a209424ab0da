import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { readStackConfig } from "../../src/cluster/stack-config.ts";
import { topologyWarnings } from "../../src/cluster/topology.ts";
import { contractFor } from "../../src/model/versions.ts";
import { versionWarnings } from "../../src/talos/plan.ts";
import { apiUrl } from "../../src/util/network.ts";
import { issuesOf, planned } from "../support/settings.js";
import { host, metalBlock, proxmoxStack } from "../support/stacks.js";

const general = (stack) => stack.proxmox.pools.general;

test("one message holds every fault, of form and across settings alike", () => {
  const stack = proxmoxStack({ workers: 3, kubernetesVersion: 1.3, extentions: [], patches: [[{ op: "add" }]] });
  Object.assign(general(stack), { memoryGB: 8, cores: "many" });
  Object.assign(general(stack).nodes, { "worker-2": host(21), "worker-3": { address: "nowhere" } });
  const pool = "proxmox.pools.general";
  assert.deepEqual(
    issuesOf(stack)
      .map((line) => line.split(":")[0])
      .sort(),
    [
      "extentions",
      "kubernetesVersion",
      "patches[0]",
      `${pool}.cores`,
      `${pool}.memoryGB`,
      `${pool}.nodes.worker-2.address`,
      `${pool}.nodes.worker-3.address`,
    ],
  );
});

const FAULTS = {
  "a misspelt key": [(s) => (general(s).memoryGB = 8), /memoryGB: is not a setting. Did you mean memoryGb\?/],
  "a missing version": [(s) => delete s.talosVersion, /talosVersion: is missing/],
  "an old Talos": [(s) => (s.talosVersion = "v1.9.5"), /v1.10.0 or later/],
  "an unsupported pair": [(s) => (s.kubernetesVersion = "v1.36.0"), /Talos 1.12 runs Kubernetes 1.30 to 1.35/],
  "an address off the LAN": [
    (s) => (general(s).nodes["worker-1"].address = "192.168.11.5"),
    /worker-1.address: is 192.168.11.5.*192.168.10.0\/24/,
  ],
  "the broadcast address": [(s) => (general(s).nodes["worker-1"] = host(255)), /not a host address/],
  "a node at the VIP": [(s) => (general(s).nodes["worker-1"] = host(10)), /as is the vip/],
  "a VIP off the LAN": [(s) => (s.vip = "10.0.0.1"), /vip: is 10.0.0.1/],
  "a range with host bits": [(s) => (s.proxmox.network.cidr = "192.168.10.1/24"), /network address: 192.168.10.0\/24/],
  "a LAN inside the pod range": [(s) => (s.podCidrs = ["192.168.0.0/16"]), /network.cidr: .* overlaps .* podCidrs/],
  "pods among the services": [(s) => (s.podCidrs = ["10.100.0.0/16"]), /podCidrs: .* serviceCidrs/],
  "a name on two platforms": [
    (s) => (s.metal = metalBlock({ "cp-1": host(50) })),
    /same name as proxmox.pools.control.nodes.cp-1/,
  ],
  "a node without a host": [(s) => delete general(s).host, /worker-1.host: is missing/],
  "shell syntax in a name": [(s) => (general(s).nodes["$(reboot)"] = host(50)), /\$\(reboot\): is not a valid key/],
  "a taint without an effect": [(s) => (general(s).taints = ["a=b"]), /taints\[0\]: is "a=b"/],
  "two disks in a slot": [
    (s) => (general(s).dataDisks = { a: { sizeGb: 1, slot: 2 }, b: { sizeGb: 1, slot: 2 } }),
    /a and b in slot 2/,
  ],
  "metal without a disk": [
    (s) => (s.metal = metalBlock({ nuc: host(50) }, { installDisk: undefined })),
    /nuc.installDisk: is missing/,
  ],
  "a metal control plane without a link for the VIP": [
    (s) => (s.metal = metalBlock({ nuc: host(50) }, { role: "controlplane" })),
    /no link to put the vip/,
  ],
  "Cilium's settings with flannel": [(s) => Object.assign(s, { cni: "flannel", cilium: {} }), /cni is flannel/],
  "skipping a control plane": [(s) => (s.skipNodes = ["cp-1"]), /not a worker/],
  "a patch to the pod range": [
    (s) => (s.patches = [{ cluster: { network: { podSubnets: [] } } }]),
    /podSubnets, which is \["10.244.0.0\/16"\]. Use the setting podCidrs/,
  ],
  "a patch that deletes around it": [
    (s) => (s.patches = ["cluster:\n  controlPlane: {$patch: delete}"]),
    /controlPlane.endpoint/,
  ],
  "a host name document": [
    (s) => (general(s).patches = [{ kind: "HostnameConfig", hostname: "other" }]),
    /general.patches\[0\]: changes HostnameConfig.hostname/,
  ],
  "a missing patch file": [(s) => (s.patches = ["@nowhere.yaml"]), /"nowhere.yaml", which is not a file/],
  "a huge patch": [(s) => (s.patches = [`a: b\n#${"x".repeat(1e6)}`]), /over 1 MB/],
  "runaway aliases": [
    (s) =>
      (s.patches = [
        Array.from({ length: 12 }, (_, n) => `a${n}: &a${n} [${n ? `*a${n - 1},`.repeat(9) : 0}]`).join("\n"),
      ]),
    /without bound/,
  ],
};
for (const [name, [edit, pattern]] of Object.entries(FAULTS)) {
  test(`${name} is a fault`, () => {
    const stack = proxmoxStack();
    edit(stack);
    assert.match(issuesOf(stack)[0] ?? "", pattern);
  });
}

test("several control planes need an endpoint that outlives each", () => {
  assert.match(issuesOf(proxmoxStack({ controlPlanes: 3, vip: undefined }))[0], /^vip: is missing/);
  assert.match(
    issuesOf(proxmoxStack({ controlPlanes: 3, vip: undefined, endpoint: "192.168.10.12" }))[0],
    /cp-2 alone/,
  );
  assert.deepEqual(issuesOf(proxmoxStack({ controlPlanes: 3, vip: undefined, endpoint: "k8s.example.com" })), []);
});

test("an even number of control planes and a newer Talos only warn", () => {
  const { talos, nodes } = planned(
    proxmoxStack({ controlPlanes: 4, talosVersion: "v1.15.0", kubernetesVersion: "v1.38.0" }),
  );
  assert.match(
    topologyWarnings(
      talos,
      nodes.map((spec) => ({ spec })),
    )[0],
    /odd number/,
  );
  assert.match(versionWarnings(talos)[0], /newer than this release knows/);
  assert.equal(contractFor(talos.talosVersion), "v1.13");
});

test("from pool to node, scalars override, maps merge and lists add", () => {
  const stack = proxmoxStack();
  Object.assign(general(stack), { cores: 4, labels: { a: "1", b: "1" }, extensions: ["siderolabs/a"] });
  Object.assign(general(stack).nodes["worker-1"], { cores: 6, labels: { b: "2" }, extensions: ["siderolabs/b"] });
  const { labels, extensions, hardware } = planned(stack).nodes.at(-1);
  assert.deepEqual([labels, extensions], [{ a: "1", b: "2" }, ["siderolabs/a", "siderolabs/b"]]);
  assert.match(hardware.summary, /^6 cores .* 4 GiB/);
});

test("settings as people spell them give the same plan", () => {
  const clean = proxmoxStack({ protect: true });
  Object.assign(general(clean), { cores: 4, gpu: true, labels: { n: "5", on: "true" } });
  const loose = proxmoxStack({ protect: "yes", talosVersion: "1.12.6" });
  Object.assign(general(loose), { cores: "4", gpu: "True", labels: { n: 5, on: true } });
  loose.proxmox.pools.control.role = "Control-Plane";
  assert.deepEqual(planned(loose), planned(clean));
});

test("patch files as people save them give the same documents", (t) => {
  const folder = mkdtempSync(join(tmpdir(), "patches-"));
  t.after(() => rmSync(folder, { recursive: true }));
  const documentsOf = (content) => {
    writeFileSync(join(folder, "p.yaml"), content);
    return planned(proxmoxStack({ patches: [`@${folder}/p.yaml`] })).talos.loadedPatches.worker[0].documents.map(
      (text) => text.replace("---\n", "").trim(),
    );
  };
  const text = "machine:\n  files:\n    - permissions: 0644";
  assert.deepEqual(documentsOf(`\uFEFF${text.replaceAll("\n", "\r\n")}\r\n`), [text]);
  assert.deepEqual(documentsOf(Buffer.from(`\uFEFF${text}`, "utf16le")), [text]);
  assert.deepEqual(documentsOf(`---\n${text}\n---\n---\n${text}\n`), [text, text]);
  assert.deepEqual([documentsOf(""), documentsOf("# nothing yet\n")], [[], []]);
});

test("an endpoint may be a name, an address or a URL", () => {
  assert.deepEqual(["K8s.example.com", "192.0.2.1:443", "https://a.example", "https://a.example:6443/"].map(apiUrl), [
    "https://k8s.example.com:6443",
    "https://192.0.2.1:443",
    "https://a.example:443",
    "https://a.example:6443",
  ]);
});

test("stack config keeps this project's keys, and only the structure of JSON", () => {
  const config = { "p:kubernetesVersion": "1.3", "p:extensions": '["a/b"]', "p:vip": "", "aws:region": "x" };
  assert.deepEqual(readStackConfig(config, "p"), {
    args: { kubernetesVersion: "1.3", extensions: ["a/b"] },
    issues: [],
    warnings: [],
  });
});
