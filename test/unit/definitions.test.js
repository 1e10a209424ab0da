// What follows from the tables of platforms and add-ons.
import assert from "node:assert/strict";
import { test } from "node:test";
import { inheritedEnvironment } from "../../sandbox/engine/environment.ts";
import { ADD_ON_NAMES } from "../../src/addons/index.ts";
import { addOnRevision } from "../../src/cluster/addons.ts";
import { clusterSchema } from "../../src/cluster/settings.ts";
import { PLATFORM_NAMES } from "../../src/platforms/index.ts";
import { planned } from "../support/settings.js";
import { addOnStack, awsStack, host, hybridStack, metalBlock, proxmoxStack } from "../support/stacks.js";

test("the order of platforms, which existing stacks depend on", () => {
  assert.deepEqual(PLATFORM_NAMES.slice(0, 4), ["hetzner", "aws", "proxmox", "metal"]);
});

test("the add-ons' revision has only the frozen places while no later add-on is set", () => {
  const { settings } = planned(addOnStack());
  assert.deepEqual(addOnRevision(settings, "fast", ["csi"]), [
    settings.cilium,
    settings.argocd,
    "fast",
    settings.nvidia,
    ["csi"],
  ]);
});

test("every schema accepts its own output and returns it unchanged", () => {
  const ubuntu = { nodes: { gpu: { address: "192.168.10.90", gpu: "yes", labels: { tier: 1 } } }, ssh: { port: "22" } };
  const stacks = [
    addOnStack(hybridStack()),
    {
      ...awsStack({ csi: false, firewallRules: { web: { port: 443, sourceCidrs: { office: "192.0.2.1" } } } }),
      nvidia: false,
    },
    proxmoxStack({ metal: metalBlock({ box: host(80) }), ubuntu }),
  ];
  const parsed = stacks.map((stack) =>
    clusterSchema.parse(Object.fromEntries(Object.entries(stack).filter(([key]) => !key.includes(":")))),
  );
  for (const settings of parsed) assert.deepEqual(clusterSchema.parse(settings), settings);
  const uncovered = [...PLATFORM_NAMES, ...ADD_ON_NAMES].filter((name) => !parsed.some((settings) => settings[name]));
  assert.deepEqual(uncovered, [], "add a stack with these to this test");
});

test("a rehearsal inherits no credential, not even of a provider that it does not know", () => {
  const harmless = { PATH: "/bin", HOME: "/home/me", LC_ALL: "C" };
  const names = ["AWS_PROFILE", "HCLOUD_TOKEN", "PULUMI_ACCESS_TOKEN", "KUBECONFIG", "SSH_AUTH_SOCK", "NEW_CLOUD_KEY"];
  assert.deepEqual(
    inheritedEnvironment({ ...harmless, ...Object.fromEntries(names.map((name) => [name, "x"])) }),
    harmless,
  );
});
