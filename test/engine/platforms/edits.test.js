// Edits that are compared with the deployed state. A preview makes the same refusals as an `up`, and is cheaper.
import assert from "node:assert/strict";
import { test } from "node:test";
import { assertRefused, passed, rehearse, touched } from "../../support/engine.js";
import { awsStack, hetznerStack, proxmoxStack } from "../../support/stacks.js";

const WITHOUT_ADD_ONS = { cloudController: false, csi: false };

const resourceOf = async (lab, type) => (await lab.rehearsal.resources()).find((one) => one.type.endsWith(type));

test("Hetzner keeps its own network, and the load balancer that the endpoint names", async (t) => {
  const stack = hetznerStack({ workers: 0, cni: "flannel" });
  Object.assign(stack.hetzner, WITHOUT_ADD_ONS);
  const lab = await rehearse(t, stack);
  await lab.up();

  stack.endpoint = (await resourceOf(lab, ":LoadBalancer")).outputs.ipv4;
  Object.assign(stack.hetzner, { loadBalancer: false, networkId: (await resourceOf(lab, ":Network")).id });
  const result = assertRefused(await lab.preview(), /hetzner.networkId: .*would delete it/, /hetzner.loadBalancer: /);
  assert.deepEqual(touched(result), []);
});

test("a refused up adds no zone on AWS, even for a control plane, and can be reverted", async (t) => {
  const stack = { ...awsStack(WITHOUT_ADD_ONS), cni: "flannel" };
  stack.aws.pools.general = { instanceType: "t3.medium", zone: "us-east-1a", autoScaling: { min: 1, max: 1 } };
  const lab = await rehearse(t, stack);
  await lab.up();

  const refused = await lab.tryUp((edited) => {
    edited.kubernetesVersion = "v1.32.4";
    edited.aws.zones.push("us-east-1b");
    edited.aws.pools.control.count = 3;
    Object.assign(edited.aws.pools.general, { zone: "us-east-1b", diskGb: 80 });
  });
  assert.deepEqual(touched(assertRefused(refused, /kubernetesVersion/)), []);
  assert.match(refused.output, /general.zone, aws.pools.general.diskGb: only new members/);
  assert.deepEqual(touched(passed(await lab.preview())), []);
});

test("proxmox.endpoint may be another name for the same Proxmox, but not another Proxmox", async (t) => {
  const stack = proxmoxStack({ workers: 0, cni: "flannel" });
  const lab = await rehearse(t, stack);
  await lab.up();

  const endpoint = "https://office.example.com:8006";
  lab.world.troubles.otherProxmox = { endpoint, vms: [{ vmId: 100, name: "mail", nodeName: "pve", tags: [] }] };
  const refused = await lab.tryUp((edited) => (edited.proxmox.endpoint = endpoint));
  assertRefused(refused, /proxmox.endpoint: .*VM 100 is mail/);
  assert.deepEqual(touched(refused), ["create cluster-probe"]);

  stack.proxmox.endpoint = "https://192.168.10.2:8006";
  assert.deepEqual(touched(passed(await lab.preview())).sort(), ["update cluster", "update cluster-probe"]);
});
