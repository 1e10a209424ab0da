import assert from "node:assert/strict";
import { test } from "node:test";
import { privateKeyOf, publicKeyOf } from "../../src/talos/tunnel.ts";
import { allocateAddresses } from "../../src/ubuntu/tunnel.ts";
import { issuesOf } from "../support/settings.js";
import { awsStack, host, hybridStack, proxmoxStack } from "../support/stacks.js";

const rented = (tunnelAddress, number = 50) => ({ address: `203.0.113.${number}`, tunnelAddress });
const ubuntu = (cidr = "10.250.0.0/24", nodes = { a: rented("10.250.0.1") }) => ({ tunnel: { cidr }, nodes });
const atHome = (...args) => proxmoxStack({ ubuntu: ubuntu(...args) });

const withGroup = { ...awsStack(), ubuntu: ubuntu() };
withGroup.aws.pools.group = { instanceType: "t3.medium", autoScaling: { min: 1, max: 2 } };

for (const [what, stack, message] of [
  ["the LAN's range", atHome("192.168.0.0/16", {}), /^ubuntu.tunnel.cidr: .*overlaps 192.168.10.0\/24/],
  ["the pods' range", atHome("10.244.9.0/24", {}), /^ubuntu.tunnel.cidr: .*of podCidrs/],
  ["an address outside its range", atHome("10.251.0.0/24"), /^ubuntu.nodes.a.tunnelAddress: is 10.250.0.1/],
  ["one address twice", atHome(undefined, { a: rented("10.250.0.1"), b: rented("10.250.0.1", 51) }), /also uses/],
  ["a DNS name", atHome(undefined, { a: { ...rented("10.250.0.1"), address: "a.example" } }), /address: is a.example/],
  ["a machine on the LAN", atHome(undefined, { a: { ...rented("10.250.0.1"), ...host(50) } }), /needs no tunnel/],
  ["an autoscaling group", withGroup, /^ubuntu.tunnel: .*count in place of autoScaling/],
  ["existingKubeconfig", { existingKubeconfig: "text", ubuntu: ubuntu() }, /^ubuntu.tunnel: .*adopt/],
]) {
  test(`the tunnel is refused with ${what}`, () => assert.match(issuesOf(stack).join("\n"), message));
}

test("a tunnelAddress needs the tunnel", () => {
  assert.match(issuesOf(proxmoxStack({ ubuntu: { nodes: ubuntu().nodes } }))[0], /Set ubuntu.tunnel.cidr/);
});

test("the tunnel works beside KubeSpan", () => assert.deepEqual(issuesOf(hybridStack({ ubuntu: ubuntu() })), []));

test("a new machine gets the highest free address, and never one of a machine that is leaving", () => {
  const taken = new Map(Object.entries({ leaving: "10.250.0.254", staying: "10.250.0.252" }));
  const addresses = allocateAddresses("10.250.0.0/24", ["a", "staying", "b"], taken);
  assert.deepEqual([...addresses.values()], ["10.250.0.253", "10.250.0.252", "10.250.0.251"]);
});

test("the keys of a running tunnel never change", () => {
  const tunnel = { secret: Buffer.alloc(32, 1).toString("base64") };
  assert.deepEqual(
    [privateKeyOf(tunnel, "cp-1"), publicKeyOf(tunnel, "cp-1")],
    ["4BqGrw+gzDIjpx+JNBiyAigtkXAh3MM8f/eNJ1g1S2E=", "vYkY3+G54OM4RPARtKHxMWtw5lzRNaqP9/zgqFPG/G4="],
  );
});
