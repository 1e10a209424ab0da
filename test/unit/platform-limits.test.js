import assert from "node:assert/strict";
import { test } from "node:test";
import { lacksUefi } from "../../src/platforms/aws/layout.ts";
import { extensionsOf, GUEST_AGENT } from "../../src/talos/image.ts";
import { render } from "../support/render.js";
import { issuesOf, planned, warningsOf } from "../support/settings.js";
import { awsStack, hetznerStack, host, metalBlock, proxmoxStack } from "../support/stacks.js";

const extensions = [GUEST_AGENT];

test("the cluster's guest agent passes over AWS, and is refused on an AWS pool", () => {
  const aws = { zones: ["us-east-1a"], pools: { burst: { instanceType: "t3.medium", count: 1 } } };
  const { talos, nodes } = planned(proxmoxStack({ extensions, aws, adminCidrs: ["192.0.2.1"] }));
  const withAgent = nodes.filter((node) => extensionsOf(talos, node).includes(GUEST_AGENT));
  assert.deepEqual(
    withAgent.map(({ name }) => name),
    ["cp-1", "worker-1"],
  );

  const stack = awsStack();
  stack.aws.pools.control.extensions = extensions;
  assert.match(issuesOf(stack).join(), /^aws.pools.control.extensions: .*never finish booting/);
});

test("a metal machine keeps the cluster's guest agent, with a warning unless its pool names it", () => {
  const stack = (pool) => proxmoxStack({ extensions, metal: metalBlock({ nuc: host(50) }, pool) });
  const { talos, nodes } = planned(stack());
  assert.deepEqual(extensionsOf(talos, nodes.at(-1)), extensions);
  assert.match(warningsOf(stack()).join(), /metal.pools.physical gets it too/);
  assert.deepEqual(warningsOf(stack({ extensions })), []);
});

test("Hetzner servers cannot be created on a Talos that needs user data, unless from a snapshot", () => {
  const stack = (talosVersion) => hetznerStack({ talosVersion, kubernetesVersion: "v1.33.4" });
  const versions = ["v1.10.0", "v1.10.7", "v1.10.8", "v1.11.0", "v1.11.1", "v1.12.0"];
  assert.deepEqual(
    versions.filter((version) => planned(stack(version)).creationIssues.length > 0),
    ["v1.10.0", "v1.10.7", "v1.11.0"],
  );
  const old = stack("v1.11.0");
  assert.match(warningsOf(old).join(), /^talosVersion is v1.11.0.*maintenance mode/);
  for (const pool of Object.values(old.hetzner.pools)) pool.snapshotId = 4711;
  assert.deepEqual([planned(old).creationIssues, warningsOf(old)], [[], []]);
});

test("a Hetzner network takes 100 servers", () => {
  assert.deepEqual(issuesOf(hetznerStack({ workers: 99 })), []);
  assert.match(issuesOf(hetznerStack({ workers: 100 })).join(), /^hetzner.pools: have 101 nodes/);
});

test("an instance type without UEFI gets a warning with the official AMIs of Talos 1.13", () => {
  const bios = ["t2.medium", "m4.large", "p3.2xlarge", "g4ad.xlarge", "p4d.24xlarge", "m5.metal"];
  assert.deepEqual(
    [...bios, "t3.medium", "m5.large", "i3en.large", "g4dn.xlarge", "c7g.metal"].filter(lacksUefi),
    bios,
  );
  const warnings = (talosVersion, ami) => {
    const pools = { control: { role: "controlplane", instanceType: "t2.medium", count: 3, ami } };
    return warningsOf({ ...awsStack({ pools }), talosVersion });
  };
  assert.match(warnings("v1.13.9").join("\n"), /^aws.pools.control.instanceType is t2.medium, which has no UEFI.*$/);
  assert.deepEqual([warnings("v1.12.11"), warnings("v1.13.9", "ami-0a")], [[], []]);
});

test("the withdrawn Talos release gets a warning", () => {
  assert.match(warningsOf(proxmoxStack({ talosVersion: "v1.13.1" })).join(), /withdrawn/);
  assert.deepEqual(warningsOf(proxmoxStack({ talosVersion: "v1.13.2" })), []);
});

test("the device plugin gets a warning on the GPU nodes of Talos 1.13, and not on Ubuntu's", () => {
  const warnings = (talosVersion, settings) => {
    const stack = proxmoxStack({ talosVersion, ...settings });
    stack.proxmox.pools.general.gpu = !settings?.ubuntu;
    return warningsOf(stack);
  };
  assert.match(warnings("v1.13.9").join(), /GPU Operator/);
  assert.deepEqual(warnings("v1.12.11"), []);
  assert.deepEqual(warnings("v1.13.9", { nvidia: false }), []);
  assert.deepEqual(warnings("v1.13.9", { ubuntu: { nodes: { gpu: { ...host(99), gpu: true } } } }), []);
});

test("the optional patches for ECR and for load balancer targets make valid configs", async () => {
  const EXCLUDED = "node.kubernetes.io/exclude-from-external-load-balancers";
  const stack = awsStack();
  stack.aws.pools.general = { instanceType: "t3.medium", count: 1 };
  assert.ok(EXCLUDED in (await render(stack, "web-control-1")).get("machine.nodeLabels"));
  stack.aws.pools.control.patches = ["patches/ecr.yaml", "patches/load-balancer-targets.yaml"];
  const config = await render(stack, "web-control-1");
  assert.ok(!(EXCLUDED in config.get("machine.nodeLabels")));
  // The kubelet runs the program of that name, which the extension brings.
  const provider = config.get("machine.kubelet.credentialProviderConfig.providers.0.name");
  assert.ok(planned(stack).nodes[0].extensions.includes(`siderolabs/${provider}`));
});
