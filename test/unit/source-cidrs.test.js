// Outputs as the sources of firewall rules, and as Argo CD's repository.
import assert from "node:assert/strict";
import { test } from "node:test";
import * as pulumi from "@pulumi/pulumi";
import { ArgoCd } from "../../components/addons/argocd.ts";
import { SecurityGroup } from "../../components/platforms/aws/security-group.ts";
import { createFirewall } from "../../components/platforms/hetzner/network.ts";
import { ingressRules } from "../../src/platforms/firewall.ts";
import { issuesOf, planned } from "../support/settings.js";
import { awsStack, hetznerStack } from "../support/stacks.js";

/** The inputs of the resources that `create` declares, by name. */
async function declared(create) {
  const resources = new Map();
  await pulumi.runtime.setMocks({
    newResource: ({ name, type, inputs }) => (resources.set(name, { type, ...inputs }), { id: name, state: inputs }),
    call: () => ({}),
  });
  create();
  await pulumi.runtime.waitForRPCs();
  return resources;
}

const vpn = () => pulumi.output("203.0.113.5");

async function awsRules(stack) {
  const { talos, settings } = planned(stack);
  const group = () => new SecurityGroup({ name: "lab", config: { settings: talos } }, "nodes", "vpc-1");
  const resources = await declared(() => group().allowRanges(ingressRules(talos, false, settings.aws.firewallRules)));
  const rules = [...resources].filter(([, { type }]) => type.endsWith("IngressRule"));
  return Object.fromEntries(rules.map(([name, { cidrIpv4 }]) => [name, cidrIpv4]));
}

test("on AWS an Output's rule is named by its key, and a plain range's as in a list", async () => {
  const listed = await awsRules({ ...awsStack(), adminCidrs: ["198.51.100.7"] });
  assert.deepEqual(Object.keys(listed).sort(), [
    "lab-nodes-tcp-50000-198.51.100.7/32",
    "lab-nodes-tcp-6443-198.51.100.7/32",
  ]);
  const firewallRules = { web: { port: 443, sourceCidrs: { vpn: vpn() } } };
  assert.deepEqual(
    await awsRules({ ...awsStack({ firewallRules }), adminCidrs: { office: "198.51.100.7", vpn: vpn() } }),
    {
      ...listed,
      "lab-nodes-tcp-50000-adminCidrs.vpn": "203.0.113.5/32",
      "lab-nodes-tcp-6443-adminCidrs.vpn": "203.0.113.5/32",
      "lab-nodes-tcp-443-firewallRules.web.vpn": "203.0.113.5/32",
    },
  );
});

test("on AWS an Output in a list is refused", () => {
  const stack = { ...awsStack({ firewallRules: { web: { port: 443, sourceCidrs: [vpn()] } } }), adminCidrs: [vpn()] };
  assert.deepEqual(
    issuesOf(stack).map((issue) => issue.replace(/: is a list with an Output .* Use a map.*/, "")),
    ["adminCidrs", "aws.firewallRules.web.sourceCidrs"],
  );
});

test("on Hetzner an Output works in a list and in a map", async () => {
  for (const adminCidrs of [["198.51.100.7", vpn()], { office: "198.51.100.7", vpn: vpn() }]) {
    const { talos, settings } = planned(hetznerStack({ adminCidrs }));
    assert.deepEqual(talos.adminCidrs, ["198.51.100.7/32"]);
    const network = pulumi.output({ kubeSpan: false });
    const config = { settings: talos, fabric: network, nodeNetwork: network };
    const resources = await declared(() => createFirewall({ name: "lab", config, settings: settings.hetzner }, false));
    const ranges = ["198.51.100.7/32", "203.0.113.5/32"];
    assert.deepEqual(
      resources.get("lab").rules.map(({ sourceIps }) => sourceIps),
      [ranges, ranges],
    );
  }
});

test("a bad source is reported at its own place", () => {
  const first = (adminCidrs) => issuesOf(hetznerStack({ adminCidrs }))[0];
  assert.match(first(["192.0.2.1", "office"]), /^adminCidrs\[1\]: is "office". Use an IPv4 range/);
  assert.match(first({ vpn: "192.0.2.1/24" }), /^adminCidrs.vpn: .* 192.0.2.0\/24/);
  assert.match(first({}), /^adminCidrs: is missing/);
  assert.match(first(vpn()), /^adminCidrs: .* or a map from name to range/);
});

test("Argo CD's repoUrl can be an Output", async () => {
  const url = "https://git.example.com/ops.git";
  const resources = await declared(() => new ArgoCd("lab", { repoUrl: pulumi.output(url) }));
  assert.equal(resources.get("lab-argocd-root").spec.source.repoURL, url);
});
