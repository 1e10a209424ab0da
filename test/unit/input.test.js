// Stack files and patch files as people really write and save them.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { parse, stringify } from "yaml";
import { readValues } from "../../src/addons/workloads.ts";
import { prepareStackFile, readStackFile } from "../../sandbox/engine/stack-file.ts";
import { misreadNumbers } from "../../src/cluster/misread-numbers.ts";
import { readStackConfig } from "../../src/cluster/stack-config.ts";
import { render } from "../support/render.js";
import { issuesOf, planned } from "../support/settings.js";
import { awsStack, hetznerStack, host, metalBlock, proxmoxStack } from "../support/stacks.js";

const folder = mkdtempSync(join(tmpdir(), "input-"));
after(() => rmSync(folder, { recursive: true }));

function saved(name, content) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

const withPatch = (content) => proxmoxStack({ patches: [saved("patch.yaml", content)] });
const documentsOf = (content) =>
  planned(withPatch(content)).talos.loadedPatches.worker[0].documents.map((text) =>
    parse(text, { merge: true, maxAliasCount: -1 }),
  );
const general = (stack) => stack.proxmox.pools.general;
const numbered = (count, entry) => Array.from({ length: count }, (_, at) => entry(at));

test("versions, roles and admin addresses in any spelling give the same plan", () => {
  const clean = planned(hetznerStack({ adminCidrs: ["198.51.100.7/32"] })).settings;
  for (const [role, prefix, adminCidrs] of [
    ["control-plane", "", ["198.51.100.7"]],
    ["CONTROLPLANE", "V", "198.51.100.7"],
    ["Control Plane", " v", "198.51.100.7/32"],
  ]) {
    const stack = hetznerStack({ talosVersion: `${prefix}1.12.6`, kubernetesVersion: `${prefix}1.34.3`, adminCidrs });
    Object.assign(stack.hetzner.pools.control, { role, count: "1" });
    Object.assign(stack.hetzner.pools.arm, { role: "Worker", gpu: "false" });
    const { settings } = planned(stack);
    delete settings.hetzner.pools.arm.gpu;
    assert.deepEqual(settings, clean);
  }
});

test("a number that YAML reads otherwise than it looks is named", () => {
  const source = `config:
    p:ubuntu: {nodes: {01: {labels: {a: 1.0, b: 007, c: 12e3, d: "007", e: 7, f: 1.5, g: !!str 007}}}}
    patches: [{machine: {files: [{permissions: 0644}]}}]
    diskGb: 040`;
  assert.deepEqual(
    misreadNumbers(source).map((warning) => warning.replace(/\. Write.*/, "")),
    [
      "ubuntu.nodes.1: YAML reads 01 as the number 1",
      "ubuntu.nodes.1.labels.a: YAML reads 1.0 as the number 1",
      "ubuntu.nodes.1.labels.b: YAML reads 007 as the number 7",
      "ubuntu.nodes.1.labels.c: YAML reads 12e3 as the number 12000",
      "diskGb: YAML reads 040 as the number 32",
    ],
  );
  const stack = proxmoxStack();
  general(stack).labels = { release: 1.1 };
  assert.match(issuesOf(stack)[0], /labels.release: is 1.1\..*in quotes/);
});

test("a misspelt project prefix is an issue, and a provider's is not", () => {
  const keys = ["talos-anywere:protect", "Talos_Anywhere:vip", "talos:imageFactoryUrl", "aws:region"];
  const { issues } = readStackConfig(Object.fromEntries(keys.map((key) => [key, "x"])), "talos-anywhere");
  assert.deepEqual(
    issues.map(({ message }) => message.split(". ")[1]),
    ["Did you mean talos-anywhere:protect?", "Did you mean talos-anywhere:vip?"],
  );
});

const SYNTAX = ["$(id)", "`id`", "a;b", "a'b", 'a"b', "a: b", "a\nb: c", "a\n", "*a", "{a}", "a #b", "../a", "-a"];

test("shell or YAML syntax in a name or a label is refused", () => {
  // Each place has the setting that the issue must name.
  const places = [
    ["clusterName", (stack, text) => (stack.clusterName = text)],
    ["proxmox.pools.", (stack, text) => (stack.proxmox.pools[text] = {})],
    ["proxmox.pools.general.nodes.", (stack, text) => (general(stack).nodes[text] = host(50))],
    ["proxmox.pools.general.host", (stack, text) => (general(stack).host = text)],
    ["proxmox.pools.general.labels.", (stack, text) => (general(stack).labels = { [text]: "a" })],
    ["proxmox.pools.general.labels.a", (stack, text) => (general(stack).labels = { a: text })],
    ["proxmox.pools.general.taints[0]", (stack, text) => (general(stack).taints = [`a=${text}:NoSchedule`])],
    ["ubuntu.nodes.", (stack, text) => (stack.ubuntu = { nodes: { [text]: host(50) } })],
    ["ubuntu.nodes.a.address", (stack, text) => (stack.ubuntu = { nodes: { a: { address: text } } })],
    ["ubuntu.ssh.user", (stack, text) => (stack.ubuntu = { ssh: { user: text } })],
  ];
  for (const [path, put] of places) {
    for (const text of SYNTAX) {
      const stack = proxmoxStack();
      put(stack, text);
      const [issue = ""] = issuesOf(stack);
      const refusal = path.endsWith(".") ? /: is not a valid key\. Use / : /: is ".*"\. Use /;
      assert.ok(issue.startsWith(path) && refusal.test(issue), `${path} with ${JSON.stringify(text)}: ${issue}`);
    }
  }
  for (const ubuntuMirror of ["http://mirror.example/#x", "http://mirror.example/a&b", "http://mirror.example/$(id)"])
    assert.match(issuesOf(proxmoxStack({ ubuntu: { ubuntuMirror } }))[0], /^ubuntu.ubuntuMirror/);
});

test("shell or YAML syntax in a path stays text", async () => {
  const installDisk = "/dev/$(id)'\"#{a:*b}";
  const patch = saved("$(id); a: 'b' *.yaml", "machine: {env: {A: b}}\n");
  const config = await render(
    proxmoxStack({ patches: [patch], metal: metalBlock({ nuc: host(50) }, { installDisk }) }),
    "nuc",
  );
  assert.deepEqual([config.get("machine.install.disk"), config.get("machine.env.A")], [installDisk, "b"]);
});

test("more than 2,000 nodes are refused, of whatever kind", () => {
  const counted = hetznerStack();
  for (let at = 0; at < 500; at++) counted.hetzner.pools[`p${at}`] = { serverType: "cx33", count: 2000 };
  const grouped = awsStack();
  grouped.aws.pools.group = { instanceType: "t3.medium", autoScaling: { min: 2000, max: 2000 } };
  const nodes = Object.fromEntries(numbered(2001, (at) => [`u${at}`, { address: `u${at}.example` }]));
  const stacks = [
    counted,
    grouped,
    proxmoxStack({ ubuntu: { nodes } }),
    { existingKubeconfig: "x", ubuntu: { nodes } },
  ];
  assert.deepEqual(
    stacks.map(issuesOf),
    [1_000_002, 2001, 2003, 2001].map((count) => [`pools: have ${count} nodes. Use at most 2000 in one cluster.`]),
  );
});

const PATCH = "machine:\n  env:\n    A: |+\n      b\ncluster:\n  etcd:\n    extraArgs: {c: d}\n";
const SAVED_PATCHES = {
  "with CR line ends": PATCH.replaceAll("\n", "\r"),
  "in big-endian UTF-16": Buffer.from(`\uFEFF${PATCH}`, "utf16le").swap16(),
  "with the indent of the page it was copied from": PATCH.replace(/^(?=.)/gm, "    "),
  "between a directive and an end mark": `%YAML 1.2\n---\n${PATCH}...\n`,
  "after another file, both with a BOM": `\uFEFF# empty\n---\n\uFEFF${PATCH}`,
  "with anchors and a merge key": PATCH.replace("{c: d}", "{<<: [&x {c: d}, *x]}"),
};
for (const [how, content] of Object.entries(SAVED_PATCHES))
  test(`a patch file ${how} reads as the clean one`, () => assert.deepEqual(documentsOf(content), [parse(PATCH)]));

test("a patch keeps the empty lines at the end of a text, and gets no more", () => {
  const text = "machine:\n  env:\n    A: |+\n      b\n\n";
  assert.deepEqual(documentsOf(text), [parse(text)]);
});

test("a byte order mark inside a text is kept", () => {
  assert.equal(documentsOf("machine:\n  env:\n    A: |\n      \uFEFFb\n")[0].machine.env.A, "\uFEFFb\n");
});

test("a patch may use one anchor many times", () => {
  const [{ machine }] = documentsOf(
    `machine:\n  env:\n    A: &a x\n${numbered(300, (at) => `    K${at}: *a\n`).join("")}`,
  );
  assert.deepEqual(Object.values(machine.env), Array(301).fill("x"));
});

const BAD_PATCHES = {
  "a file over 1 MB": [`#${"x".repeat(1e6)}`, /over 1 MB/],
  "a few aliases of a large value": [`a: &a ${"x".repeat(5e5)}\nb: [*a, *a]\n`, /without bound/],
  "an alias inside its anchor": ["a: &a [*a]\n", /without bound/],
  "runaway merge keys": [
    numbered(30, (at) => `a${at}: &a${at} {${at ? `<<: [*a${at - 1}, *a${at - 1}]` : "b: c"}}\n`).join(""),
    /without bound/,
  ],
  "an alias to another document": ["a: &a b\n---\nc: *a\n", /in the same document/],
  "a key that is there twice": ["machine:\n  env: {}\n  env: {}\n", /duplicate key at line 3/],
  "Latin-1 text": [Buffer.from("# Müller\nmachine: {}\n", "latin1"), /which is not UTF-8 text/],
  "a no-break space": ["machine:\n  a:\u00A0b\n  c: d\n", /Line 2 has a no-break space/],
  "a code fence": ["```yaml\nmachine: {}\n```\n", /Remove the ``` lines/],
  "a tab": ["machine:\n\tenv: {}\n", /tab as indent at line 2/],
};
for (const [what, [content, pattern]] of Object.entries(BAD_PATCHES))
  test(`a patch with ${what} is refused`, () => assert.match(issuesOf(withPatch(content))[0] ?? "", pattern));

test("a no-break space that leaves a patch or Helm values valid YAML is refused with its line", () => {
  const readers = [
    (text) => issuesOf(withPatch(text)),
    (text) => {
      const issues = [];
      readValues(saved("values.yaml", text), "valuesFile", issues);
      return issues.map(({ message }) => message);
    },
  ];
  const env = (line) => `machine:\n  env:\n${line}\n`;
  for (const read of readers) {
    for (const line of ["    A:\u00A0b", "\u00A0\u00A0A: b", "    { A:\u00A0b }", "    -\u00A0b", "    - A:\u00A0b"])
      assert.match(read(env(line))[0] ?? "", /has a no-break space at line 3/, line);
    for (const line of ["    A: b:\u00A0c", '    A: "\u00A0"', "    A: |\n      b:\u00A0c", "    A: b # c:\u00A0d"])
      assert.deepEqual(read(env(line)), [], line);
  }
});

test("a patch path that the system rejects is an issue like any other", () => {
  for (const path of [`${saved("file", "")}/below`, "x".repeat(300), "a\0b", folder])
    assert.match(issuesOf(proxmoxStack({ patches: [path] }))[0], /which is not a file/);
});

const prepared = (source, checkout) => prepareStackFile(source, () => "secret", checkout);

test("a rehearsal reads a stack file however it was saved", () => {
  const clean = stringify({ config: proxmoxStack() });
  const crlf = `\uFEFF${clean.replaceAll("\n", "\r\n")}`;
  for (const content of [crlf, clean.replaceAll("\n", "\r"), Buffer.from(crlf, "utf16le")])
    assert.deepEqual(prepared(readStackFile(saved("stack.yaml", content))), prepared(clean));
  assert.match(prepared("config: {a: 0644, b: 1.10, c: , d: 1e3}").text, /a: 0644, b: 1.10, c: null, d: 1e3/);
  assert.throws(() => readStackFile(saved("stack.yaml", Buffer.from("# ü\n", "latin1"))), /is not UTF-8 text/);
  assert.throws(() => prepared(""), /is empty/);
  assert.throws(() => prepared("config: *a"), /aliases cannot be resolved/);
});

test("a rehearsal names the line of a no-break space that stands for a space", () => {
  for (const lines of [
    "\u00A0\u00A0a: b",
    "\u00A0 a: b\n  c: d",
    "  a:\u00A0b",
    "  a:\u00A0b\n  c: d",
    "  a:\u00A0{ b: c }",
    "  a: { b:\u00A0c }",
  ])
    assert.throws(() => prepared(`# a\u00A0comment\r\nconfig:\r\n${lines}\n`), /Line 3 has a no-break space/, lines);
  const { config } = prepared('config:\n  a: b:\u00A0c\n  d: "\u00A0"\n  e: |\n    \u00A0f:\u00A0g\n');
  assert.deepEqual(config, { a: "b:\u00A0c", d: "\u00A0", e: "\u00A0f:\u00A0g\n" });
});

test("another checkout's stack file goes with that checkout's patch files", () => {
  const source = `
    x: &shared ["@a.yaml", /b.yaml, "c: d\\n"]
    config: {p:workerPatches: *shared, patches: *shared, cilium: {values: {patches: [e]}}}`;
  const moved = ["/base/a.yaml", "/b.yaml", "c: d\n"];
  assert.deepEqual(parse(prepared(source, "/base").text).config, {
    "p:workerPatches": moved,
    patches: moved,
    cilium: { values: { patches: ["e"] } },
  });
});

test("a list or a map whose entries are all commented out is empty", () => {
  const stack = proxmoxStack({ cilium: { addressPools: null } });
  Object.assign(stack.proxmox.pools.control, { patches: null, labels: null, taints: null, extensions: null });
  assert.deepEqual(planned(stack).nodes, planned(proxmoxStack()).nodes);
});
