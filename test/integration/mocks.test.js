// `Cluster` under Pulumi's stock mocks, with no tool on the PATH. Mocks are global, so each mode has its own process.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { join } from "node:path";
import { describe, test } from "node:test";
import { promisify } from "node:util";
import { omit } from "es-toolkit/object";
import { addOnStack, awsStack, hetznerStack, host, metalBlock, proxmoxStack } from "../support/stacks.js";

async function construct(stacks, preview) {
  const args = [join(import.meta.dirname, "../support/mocked-cluster.js"), JSON.stringify({ stacks, preview })];
  const env = { PATH: "", NODE_COMPILE_CACHE: join(import.meta.dirname, "../../node_modules/.cache/node") };
  const { stdout } = await promisify(execFile)(process.execPath, args, { env, timeout: 300_000 });
  return JSON.parse(stdout);
}

const privateKey = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" });
const ubuntu = { ssh: { privateKey }, nodes: { gpu: { ...host(60), gpu: true } } };

function onPremises() {
  const metal = metalBlock({ nuc: { ...host(50), maintenanceAddress: "192.168.10.150" } });
  const stack = addOnStack(proxmoxStack({ metal, ubuntu }));
  stack.proxmox.pools.general.dataDisks = { data: { sizeGb: 50 } };
  return stack;
}

function onHetzner(controlPlanes) {
  const stack = hetznerStack({ controlPlanes });
  Object.assign(stack.hetzner, { clusterToken: "token", loadBalancer: controlPlanes > 1 });
  return stack;
}

function onAws(loadBalancer) {
  const stack = { ...omit(awsStack({ loadBalancer }), ["aws:region"]), ubuntu: { ssh: { privateKey } } };
  if (loadBalancer) stack.aws.pools.group = { instanceType: "t3.medium", autoScaling: { min: 1, max: 2 } };
  stack.aws.pools.spot = { instanceType: "t3.medium", count: 1, spot: true };
  stack.aws.pools.ubuntu = { instanceType: "t3.medium", count: 1, os: "ubuntu" };
  return stack;
}

const STACKS = {
  premises: onPremises(),
  hetzner: onHetzner(1),
  "hetzner-balanced": onHetzner(3),
  aws: onAws(false),
  "aws-balanced": onAws(true),
  existing: { existingKubeconfig: "clusters: [{cluster: {server: https://a}}]", ubuntu },
};

/** The endpoints that follow from the settings. A provider computes the others. */
const ENDPOINTS = { premises: "https://192.168.10.10:6443", existing: "https://a" };

describe("under stock mocks", { concurrency: 2 }, () => {
  test("every cluster is declared in full, and all of its outputs resolve", async () => {
    const { resources, outputs } = await construct(STACKS, false);
    for (const name of Object.keys(STACKS)) {
      const { endpoint, kubeconfig, nodes } = outputs[name];
      // It depends on every other resource.
      assert.ok(resources.includes(`${name}-protect`), name);
      assert.equal(endpoint, ENDPOINTS[name] ?? "https://192.0.2.1:6443");
      assert.ok(kubeconfig.includes(endpoint) && nodes.length > 0, name);
      assert.ok(!Object.values(outputs[name]).includes("unknown"), name);
    }
  });

  test("in a preview, what a provider computes stays unknown", async () => {
    const { resources, outputs } = await construct(STACKS, true);
    for (const [name, { existingKubeconfig }] of Object.entries(STACKS)) {
      assert.ok(resources.includes(`${name}-protect`), name);
      assert.equal(outputs[name].endpoint, ENDPOINTS[name] ?? "unknown");
      assert.equal(outputs[name].kubeconfig, existingKubeconfig ?? "unknown");
    }
  });
});
