import assert from "node:assert/strict";
import { test } from "node:test";
import { architectureOf, subnetCidr } from "../../src/platforms/aws/layout.ts";
import { nodePolicy } from "../../src/platforms/aws/policies.ts";
import { overlap } from "../../src/util/network.ts";
import { issuesOf } from "../support/settings.js";
import { awsStack, hetznerStack, proxmoxStack } from "../support/stacks.js";

const group = (settings) => ({ instanceType: "m7i.large", autoScaling: { min: 1, max: 2 }, ...settings });

const FAULTS = {
  "zones of two regions": [(aws) => aws.zones.push("eu-west-1a"), /one region/],
  "a VPC without its subnets": [(aws) => (aws.vpcId = "vpc-0a"), /no subnet for us-east-1a/],
  "a bastion in public": [(aws) => (aws.bastion = true), /not private/],
  "a private cluster without a load balancer": [
    (aws) => Object.assign(aws, { private: true, loadBalancer: false }),
    /need a load balancer/,
  ],
  "a spot control plane": [(aws) => (aws.pools.control.spot = true), /control.spot/],
  "a control-plane group that scales": [
    (aws) => (aws.pools.control = group({ role: "controlplane" })),
    /the same number/,
  ],
  "a group with extensions and the stock AMI": [(aws) => (aws.pools.gpu = group({ gpu: true })), /gpu.ami: is missing/],
  "a group with a count": [(aws) => (aws.pools.both = group({ count: 1 })), /Keep one/],
};
for (const [name, [edit, pattern]] of Object.entries(FAULTS)) {
  test(`${name} is a fault`, () => {
    const stack = awsStack();
    edit(stack.aws);
    assert.match(issuesOf(stack).join("\n"), pattern);
  });
}

test("AWS can hold just the workers of a hybrid cluster, but not a second cloud controller", () => {
  const aws = { zones: ["us-east-1a"], pools: { burst: group({ gpu: true, ami: "ami-0a" }) } };
  assert.deepEqual(issuesOf(proxmoxStack({ aws, adminCidrs: ["192.0.2.1"] })), []);
  assert.match(issuesOf(hetznerStack({ aws }))[0], /Set one to false/);
});

test("Hetzner's cloud controller cannot run beside an autoscaling group", () => {
  const aws = { zones: ["us-east-1a"], cloudController: false, pools: { burst: group() } };
  assert.match(issuesOf(hetznerStack({ aws })).join("\n"), /^aws.pools.burst.autoScaling: .* deletes the Nodes[^\n]*$/);
  const stack = hetznerStack({ aws });
  stack.hetzner.cloudController = false;
  assert.deepEqual(issuesOf(stack), []);
});

test("an Ubuntu pool's login key must be readable, also without ubuntu.nodes", () => {
  const stack = { ...awsStack(), ubuntu: { ssh: { privateKeyFile: "no-such-key" } } };
  assert.deepEqual(issuesOf(stack), [], "nothing uses the key");
  stack.aws.pools.gpu = { os: "ubuntu", instanceType: "g5.xlarge", count: 1 };
  assert.match(issuesOf(stack).join("\n"), /^ubuntu.ssh.privateKeyFile: is "no-such-key", which cannot be read[^\n]*$/);
});

test("no two subnets overlap, whichever zones are used", () => {
  const subnets = [..."abcdefgh"].flatMap((letter) =>
    ["public", "private"].map((tier) => subnetCidr("10.20.0.0/16", `eu-west-1${letter}`, tier)),
  );
  assert.deepEqual(subnets.slice(0, 3), ["10.20.0.0/20", "10.20.128.0/20", "10.20.16.0/20"]);
  assert.ok(subnets.every((one) => subnets.filter((other) => overlap(one, other)).length === 1));
});

test("Arm follows from the instance type", () => {
  const arm = ["a1.large", "t4g.small", "c7gn.large", "g5g.xlarge", "im4gn.large"];
  const types = [...arm, "g4dn.xlarge", "g6.xlarge", "m7i-flex.large", "t3a.medium"];
  assert.deepEqual(
    types.filter((type) => architectureOf(type) === "arm64"),
    arm,
  );
});

test("a worker's role can only pull images", () => {
  assert.deepEqual(
    new Set(
      JSON.parse(nodePolicy("web", false))
        .Statement.flatMap(({ Action }) => Action)
        .map((action) => action.split(":")[0]),
    ),
    new Set(["ecr"]),
  );
});
