// What `plan`, `status` and a preview print: diffs without secrets, Markdown that stays text, and progress.
import assert from "node:assert/strict";
import { test } from "node:test";
import { asMarkdown, asText } from "../../src/cli/plan/format.ts";
import { stepsOf } from "../../src/cli/plan/resources.ts";
import { groupLikeNodes, NO_SECRETS } from "../../src/reconcile/preview/differences.ts";
import { progressReporter } from "../../src/run/progress.ts";
import { rbacObjects } from "../../src/talos/roles.ts";
import { diffLines } from "../../src/util/diff.ts";

test("a diff has the changed lines, below the keys that lead to them", () => {
  const config = (mtu, sysctls) => ({
    machine: { type: "worker", sysctls, network: { interfaces: [{ interface: "eth0", dhcp: true, mtu }] } },
  });
  assert.deepEqual(
    diffLines(config(1500, { "vm.swappiness": "10" }), config(9000, { "fs.file-max": "1" }), NO_SECRETS),
    [
      "  machine:",
      "    sysctls:",
      '-     vm.swappiness: "10"',
      '+     fs.file-max: "1"',
      "    network:",
      "      interfaces:",
      "        - interface: eth0",
      "-         mtu: 1500",
      "+         mtu: 9000",
    ],
  );
});

test("a diff shows a list of which only the order has changed", () => {
  const lines = diffLines({ servers: ["a", "b"] }, { servers: ["b", "a"] }, NO_SECRETS);
  assert.deepEqual(lines, ["- servers:", "-   - a", "-   - b", "+ servers:", "+   - b", "+   - a"]);
});

const UNMARKED_SECRETS = {
  "a registry's password": { machine: { registries: { config: { "r.example": { auth: { password: "hunter2" } } } } } },
  "a file": { machine: { files: [{ path: "/var/a", content: "hunter2" }] } },
  "an inline manifest": { cluster: { inlineManifests: [{ name: "a", contents: "hunter2" }] } },
  "a variable": { machine: { env: { DB: "hunter2" } } },
  "an extension's variable": { "ExtensionServiceConfig tailscale": { environment: ["TS=hunter2"] } },
  "a URL's password": { machine: { logging: { destinations: [{ endpoint: "tcp://u:hunter2@log:1/" }] } } },
  "a URL as a key": { mirrors: { "https://u:hunter2@r.example": true } },
  "a flag": { cluster: { apiServer: { extraArgs: { "oidc-client-secret": "hunter2" } } } },
  "an assignment": { machine: { install: { extraKernelArgs: ["vpn.token=hunter2"] } } },
  "a WireGuard key": { "WireguardConfig wg0": { privateKey: "hunter2" } },
  "a token under any name": { machine: { nodeAnnotations: { note: "hunter2aB3dE5fG7hI9jK1lM" } } },
};

for (const [what, config] of Object.entries(UNMARKED_SECRETS))
  test(`a diff hides ${what}, whether it comes or goes`, () => {
    for (const lines of [diffLines({}, config, NO_SECRETS), diffLines(config, {}, NO_SECRETS)]) {
      assert.ok(lines.length > 0);
      assert.doesNotMatch(lines.join("\n"), /hunter2/);
    }
  });

test("a diff hides a marked secret under any key, and every value where the marks are not known", () => {
  const [before, after] = [{ server: "ntp.old.example" }, { server: "ntp.hidden.example", port: 123 }];
  assert.deepEqual(diffLines(before, after, { before: undefined, after: ["hidden.example"] }), [
    "- server: [secret]",
    "+ server: [secret]",
    "+ port: 123",
  ]);
});

test("nodes with the same difference share one diff", () => {
  const having = (line) => [{ title: "Machine config", lines: [line] }];
  const grouped = groupLikeNodes([
    ["a", having("+ x")],
    ["b", having("+ y")],
    ["c", having("+ x")],
    ["d", []],
  ]);
  assert.deepEqual(
    grouped.map(({ title }) => title),
    ["Machine config of a, c", "Machine config of b"],
  );
});

const planWith = (text) => ({
  summary: text,
  differences: [{ title: text, lines: [`+ ${text}`] }],
  warnings: [text],
  refusals: [{ code: "preview-failed", message: text }],
});

/** The lines outside fenced code blocks, by CommonMark's rule: only a fence at least as long closes one. */
function outsideCode(markdown) {
  let fence = "";
  const lines = markdown.split(/\r\n?|\n/).filter((line) => {
    const found = /^ {0,3}(`{3,})/.exec(line)?.[1];
    if (!fence && !found) return true;
    if (!fence) fence = found;
    else if (found?.length >= fence.length && line.trim() === found) fence = "";
    return false;
  });
  assert.equal(fence, "", "a code block is not closed");
  return lines.filter(Boolean);
}

test("a user's text cannot break out of the Markdown", () => {
  for (const fence of ["```", "````", "`".repeat(300)]) {
    const text = `x\n${fence}\r${fence}\n</details> @everyone [a](https://a.example) **b** <img src=x>`;
    const [summary, ...rest] = outsideCode(asMarkdown(planWith(text)));
    assert.deepEqual(rest, ["Refused:", "Changes:", "Warnings:"]);
    assert.doesNotMatch(summary.slice(2, -2), /[<>@[\]*`]/);
  }
});

test("a huge plan fits in a comment", () => {
  const markdown = asMarkdown({ ...planWith("long\n".repeat(100_000)), summary: "A summary." });
  assert.ok(markdown.length < 65_000);
  assert.equal(outsideCode(markdown).length, 4);
});

test("a user's text cannot control the terminal", () => {
  assert.ok(!asText(planWith("a\u001b[2Jb")).includes("\u001b[2J"));
});

test("a silent step is reported at least every 30 seconds", (t) => {
  t.mock.timers.enable({ apis: ["setInterval"] });
  const lines = [];
  progressReporter((line) => lines.push(line))("[upgrade, node 2 of 6] cp-2: upgrading");
  for (const count of [2, 3, 4]) {
    t.mock.timers.tick(30_000);
    assert.equal(lines.length, count);
  }
  assert.match(lines.at(-1), /^\[upgrade, node 2 of 6\] cp-2: upgrading \(\d+ s ago/);
});

test("a reader writes nothing, and neither role reads Secrets or starts pods", () => {
  const grants = (role) =>
    rbacObjects(role)
      .flatMap(({ rules = [] }) => rules)
      .flatMap(({ resources, verbs }) => resources.flatMap((resource) => verbs.map((verb) => `${verb} ${resource}`)));
  assert.deepEqual(
    grants("reader").filter((grant) => !/^(get|list|watch) /.test(grant)),
    [],
  );
  assert.ok(grants("operator").includes("create pods/eviction"));
  assert.deepEqual(
    grants("operator").filter((grant) => /secrets|\*|^create pods$|escalate|bind/.test(grant)),
    [],
  );
});

test("a step of a default provider is no change, and a step of the program's own provider is one", () => {
  const names = ["pulumi::default", "command::default_1_2_1", "kubernetes::cluster"];
  const urns = names.map((name) => `urn:pulumi:dev::shop::pulumi:providers:${name}`);
  const events = urns.map((urn) => ({ resourcePreEvent: { metadata: { op: "create", urn } } }));
  assert.deepEqual(stepsOf(events), [{ op: "create", urn: urns[2] }]);
});
