import assert from "node:assert/strict";
import { test } from "node:test";
import { stringify } from "yaml";
import { Rehearsal } from "../../../sandbox/rehearsal.ts";
import { assertRefused } from "../../support/engine.js";
import { host, metalBlock, proxmoxStack, sysctl } from "../../support/stacks.js";

test("slips that the engine passes over in silence, and a config that it cannot pass, stop the run", async (t) => {
  const rehearsal = await Rehearsal.start();
  t.after(() => rehearsal.close());
  const up = (file) => {
    rehearsal.use(stringify(file));
    return rehearsal.run("up", "--yes", "--skip-preview");
  };

  const config = proxmoxStack({ "talos-anywhere:vip": "192.168.10.9", dnsDomain: { secure: "x" } });
  const { warnings } = assertRefused(
    await up({ config, metal: metalBlock({ nuc: host(50) }) }),
    /metal: stands outside config/,
    /talos-anywhere:vip: is in the stack file as vip and as talos-anywhere:vip/,
  );
  assert.match(warnings.join("\n"), /dnsDomain is set as a secret, but is stored in the state as plain text/);

  assertRefused(
    await up({ config: proxmoxStack({ patches: [sysctl("1".repeat(140_000))] }) }),
    /argument list too long/,
  );
});
