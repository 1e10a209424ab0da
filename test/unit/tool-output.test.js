import assert from "node:assert/strict";
import { test } from "node:test";
import { parseTable } from "../../src/clients/talosctl.ts";
import { ToolError } from "../../src/util/errors.ts";

test("a tool's error leaves out the config that Talos quotes", () => {
  assert.equal(
    new ToolError("cannot be applied in immediate mode\ndiff:\n+ key: abc").message,
    "cannot be applied in immediate mode",
  );
  assert.doesNotMatch(new ToolError(`bad ${"QUJD".repeat(40)} and \`hunter2...\``).message, /QUJD|hunter/);
});

test("an etcd member that has not started has empty cells", () => {
  const [row] = parseTable(
    "ID   HOSTNAME   PEER URLS               CLIENT URLS   LEARNER\n0a              https://10.0.0.2:2380                 true\n",
  );
  assert.deepEqual(row, {
    ID: "0a",
    HOSTNAME: "",
    "PEER URLS": "https://10.0.0.2:2380",
    "CLIENT URLS": "",
    LEARNER: "true",
  });
});
