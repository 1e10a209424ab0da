// `Cluster` under Pulumi's stock mocks, with no tool on the PATH. Mocks are global, so each case has its own process.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { join } from "node:path";
import { describe, test } from "node:test";
import { promisify } from "node:util";
import { addOnStack, awsStack, hetznerStack, host, metalBlock, proxmoxStack } from "../support/stacks.js";

async function construct(stack, preview) {
  const settings = Object.fromEntries(Object.entries(stack).filter(([key]) => !key.includes(":")));
  const args = [join(import.meta.dirname, "../support/mocked-cluster.js"), JSON.stringify({ settings, preview })];
  const env = { PATH: "", NODE_COMPILE_CACHE: join(import.meta.dirname, "../../node_modules/.cache/node") };
  const { stdout } = await promisify(execFile)(process.execPath, args, { env, timeout: 120_000 });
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
  const stack = { ...awsStack({ loadBalancer }), ubuntu: { ssh: { privateKey } } };
  stack.aws.pools.group = { instanceType: "t3.medium", autoScaling: { min: 1, max: 2 } };
  stack.aws.pools.spot = { instanceType: "t3.medium", count: 1, spot: true };
  stack.aws.pools.ubuntu = { instanceType: "t3.medium", count: 1, os: "ubuntu" };
  return stack;
}

/** Each stack, and the endpoint that it has under mocks. */
const STACKS = {
  "Proxmox, metal, Ubuntu and every add-on": [onPremises(), "https://192.168.10.10:6443"],
  Hetzner: [onHetzner(1), "unknown"],
  "Hetzner with a load balancer": [onHetzner(3), "unknown"],
  AWS: [onAws(false), "unknown"],
  "AWS with a load balancer": [onAws(true), "unknown"],
  "an existing cluster": [{ existingKubeconfig: "clusters: [{cluster: {server: https://a}}]", ubuntu }, "https://a"],
};

describe("under stock mocks", { concurrency: 2 }, () => {
  for (const [name, [stack, endpoint]] of Object.entries(STACKS)) {
    for (const preview of [false, true]) {
      test(`${name}${preview ? ", in a preview" : ""}`, async () => {
        const { resources, outputs } = await construct(stack, preview);
        // It depends on every other resource.
        assert.ok(resources.includes("lab-protect"));
        assert.equal(outputs.endpoint, endpoint);
        assert.equal(outputs.kubeconfig, stack.existingKubeconfig ?? "unknown");
      });
    }
  }
});
