import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { planNodeNetwork } from "../../src/model/node-network.ts";
import { asset } from "../../src/util/assets.ts";
import { commandLine } from "../../src/util/shell.ts";
import { render } from "../support/render.js";
import { issuesOf, planned } from "../support/settings.js";
import { hetznerStack, host, hybridStack, metalBlock, proxmoxStack } from "../support/stacks.js";

const FAULTS = {
  "no admin range": [(s) => delete s.adminCidrs, /^adminCidrs: is missing/],
  "a network around the pod range": [(s) => (s.hetzner.networkCidr = "10.0.0.0/8"), /networkCidr: .* podCidrs/],
  "a subnet outside the network": [(s) => (s.hetzner.subnetCidr = "10.1.0.0/24"), /outside networkCidr/],
  "the home LAN inside the network": [
    (s) => Object.assign(s.hetzner, { networkCidr: "192.168.0.0/16", subnetCidr: "192.168.1.0/24" }),
    /^proxmox.network.cidr: .* overlaps hetzner.networkCidr/,
  ],
  "a pool in another zone": [(s) => (s.hetzner.pools.arm.location = "ash"), /arm.location: is ash, in us-east/],
  "count beside nodes": [(s) => (s.hetzner.pools.arm.nodes = { a: {} }), /Keep one/],
  "a VIP in the cloud": [(s) => (s.vip = "10.0.1.5"), /^vip:/],
  "three control planes with no lasting endpoint": [
    (s) =>
      Object.assign(s.hetzner, { loadBalancer: false }, { pools: hetznerStack({ controlPlanes: 3 }).hetzner.pools }),
    /Turn hetzner.loadBalancer on/,
  ],
  "a rule without a port": [
    (s) => (s.hetzner.firewallRules = { web: { sourceCidrs: ["0.0.0.0/0"] } }),
    /a rule with a port/,
  ],
  "BPF masquerading over KubeSpan": [
    (s) => (s.cilium = { values: { bpf: { masquerade: true } } }),
    /cilium.values.bpf.masquerade: is true/,
  ],
  "an MTU that does not fit": [(s) => (s.cilium = { values: { MTU: 1420 } }), /only 1370 bytes/],
};
for (const [name, [edit, pattern]] of Object.entries(FAULTS)) {
  test(`${name} is a fault`, () => {
    const stack = hybridStack();
    edit(stack);
    assert.match(issuesOf(stack).join("\n"), pattern);
  });
}

test("KubeSpan and the MTU follow from the sites", () => {
  const fabric = (stack) => Object.values(planNodeNetwork(planned(stack).talos, planned(stack).nodes));
  const otherLan = {
    ...metalBlock({ nuc: { address: "192.168.20.5" } }),
    network: { cidr: "192.168.20.0/24", gateway: "192.168.20.1", mtu: 1492 },
  };
  assert.deepEqual(fabric(proxmoxStack({ metal: metalBlock({ nuc: host(50) }) })), [false, 1500]);
  assert.deepEqual(fabric(proxmoxStack({ metal: otherLan })), [true, 1412]);
  assert.deepEqual(fabric(hetznerStack()), [false, 1450]);
  assert.deepEqual(fabric(hetznerStack({ metal: { pools: otherLan.pools } })), [true, 1370]);
  assert.deepEqual(fabric(hybridStack({ kubeSpan: false })), [false, 1450]);
});

test("KubeSpan never offers a pod's address as an endpoint", async () => {
  assert.ok(
    (await render(hybridStack(), "worker-1"))
      .get("machine.network.kubespan.filters.endpoints")
      .includes("!10.244.0.0/16"),
  );
});

test("the script that writes the image", async (t) => {
  const folder = mkdtempSync(join(tmpdir(), "rescue-"));
  const image = randomBytes(300_000);
  const packed = execFileSync("xz", ["-c"], { input: image });
  const server = createServer((request, response) => {
    if (request.url.startsWith("/whole")) response.end(packed);
    else if (request.url === "/truncated") response.end(packed.subarray(0, 150_000));
    else response.writeHead(404).end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => [server.close(), rmSync(folder, { recursive: true })]);

  const [disk, rebooted] = [join(folder, "disk"), join(folder, "rebooted")];
  const old = Buffer.alloc(400_000, 7);
  writeFileSync(join(folder, "reboot"), `#!/bin/sh\ntouch '${rebooted}'\n`, { mode: 0o755 });
  async function write(hostname, path) {
    writeFileSync(disk, old);
    writeFileSync(join(folder, "uname"), `#!/bin/sh\necho ${hostname}\n`, { mode: 0o755 });
    const command = commandLine("bash", "-s", "--", `http://127.0.0.1:${server.address().port}${path}`, disk);
    const env = { PATH: `${folder}:${process.env.PATH}` };
    return new Promise((resolve) => {
      execFile("sh", ["-c", command], { env, cwd: folder }, (error, _, stderr) =>
        resolve(error ? stderr : ""),
      ).stdin.end(asset("machine-scripts/hetzner-write-image.sh"));
    });
  }

  for (const [name, hostname, path, pattern] of [
    ["outside the rescue system", "shop-control-1", "/whole", /not Hetzner's rescue system/],
    ["after a truncated download", "rescue", "/truncated", /is broken/],
    ["after a missing image", "rescue", "/missing", /failed/],
  ]) {
    await t.test(`leaves the disk alone ${name}`, async () => {
      assert.match(await write(hostname, path), pattern);
      assert.ok(readFileSync(disk).equals(old));
    });
  }

  await t.test("writes the image and then reboots, whatever the URL holds", async () => {
    assert.equal(await write("rescue", "/whole?'$(touch injected)"), "");
    assert.ok(readFileSync(disk).subarray(0, image.length).equals(image));
    for (let tries = 0; tries < 300 && !existsSync(rebooted); tries++) await setTimeout(100);
    assert.deepEqual([existsSync(rebooted), existsSync(join(folder, "injected"))], [true, false]);
  });
});
