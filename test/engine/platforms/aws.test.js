import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { test } from "node:test";
import { assertFailed, assertRefused, passed, rehearse, story, touched, typeOf } from "../../support/engine.js";
import { awsStack, sysctl } from "../../support/stacks.js";

const ofType = ({ changes }, type) => changes.filter((change) => typeOf(change).endsWith(type)).map(({ op }) => op);
const versions = ({ world }) => [...new Set([...world.machines].map(({ version }) => version))];

test("single instances, with an Elastic IP", async (t) => {
  const stack = awsStack({ loadBalancer: false });
  const { pools } = stack.aws;
  pools.general = { instanceType: "m7g.large", count: 1, extensions: ["siderolabs/iscsi-tools"] };
  const lab = await rehearse(t, stack);

  await t.test("only a node with further extensions is upgraded on arrival, and nodes have AWS's names", async () => {
    assert.deepEqual(story(await lab.up(), "upgrade"), ["web-general-1 upgrade"]);
    for (const [name, { object }] of lab.cluster().nodes)
      assert.match(`${name} ${object.spec.providerID}`, /^ip-10-10-.*\.ec2\.internal aws:\/\/\/us-east-1a\/i-/);
    for (const { userData, userDataBase64 } of await lab.inputsOf(":Instance"))
      assert.equal(userData ?? userDataBase64, undefined);
  });

  await t.test("a newer AMI, a new zone, a sysctl and an upgrade move no instance or subnet", async () => {
    lab.world.daysPassed = 30;
    stack.aws.zones.unshift("us-east-1c");
    Object.assign(stack, { patches: [sysctl(1)], talosVersion: "v1.12.7" });
    const result = await lab.up();
    assert.deepEqual(
      [ofType(result, ":Instance"), ofType(result, ":Subnet"), versions(lab)],
      [[], ["create"], ["v1.12.7"]],
    );
  });

  await t.test("another instance type, or one zone less, is refused", async () => {
    assertRefused(
      await lab.tryUp((edited) => (edited.aws.pools.general.instanceType = "m7g.xlarge")),
      /instanceType: is "m7g.xlarge"/,
    );
    assertRefused(await lab.tryUp((edited) => edited.aws.zones.pop()), /aws.zones: us-east-1a cannot be taken away/);
  });

  await t.test("a scale-down drains", async () => {
    pools.general.count = 0;
    assert.deepEqual(story(await lab.up(), "drain", "leave", "delete"), [
      "web-general-1 drain",
      "web-general-1 leave",
      "web-general-1 delete",
    ]);
  });

  await t.test("a destroy names a load balancer's Service first, and then releases everything", async () => {
    const metadata = { namespace: "shop", name: "web", finalizers: ["service.kubernetes.io/load-balancer-cleanup"] };
    lab.cluster().objects.set("Service/shop/web", { metadata });
    assert.deepEqual(story(assertFailed(await lab.destroy(), /shop\/web/)), []);
    lab.cluster().objects.delete("Service/shop/web");
    assert.deepEqual(ofType(passed(await lab.destroy()), ":Eip"), ["delete"]);
  });
});

test("autoscaling groups, for control planes too", async (t) => {
  const stack = awsStack({ zones: ["us-east-1a", "us-east-1b"] });
  const pools = (stack.aws.pools = {
    control: { role: "controlplane", instanceType: "t3.medium", autoScaling: { min: 3, max: 3 } },
    general: { instanceType: "m7g.large", spot: true, autoScaling: { min: 1, max: 5 } },
  });
  const lab = await rehearse(t, stack);
  const { world } = lab;

  await t.test("user data over the limit fails the first preview, with both sizes", async () => {
    pools.general.patches = [{ machine: { nodeAnnotations: { noise: randomBytes(20_000).toString("base64") } } }];
    assertRefused(
      await lab.preview(),
      /aws.pools.general: needs 2\d{4} bytes of gzipped user data, and the platform allows 16384/,
    );
    delete pools.general.patches;
  });

  await t.test("exactly one member is bootstrapped", async () => {
    assert.equal(story(await lab.up(), "bootstrap").length, 1);
    assert.deepEqual([lab.members().length, lab.cluster().nodes.size], [3, 4]);
  });

  await t.test(
    "a change reaches running members in place, an autoscaler's included, before the template changes",
    async () => {
      await world.groups.get("web-general").scaleTo(2);
      world.rest();
      Object.assign(stack, { talosVersion: "v1.12.7", patches: [sysctl(1)] });
      const result = await lab.up();
      assert.deepEqual([story(result, "create", "delete"), versions(lab), world.machines.size], [[], ["v1.12.7"], 5]);
      const order = result.changes.map(({ urn }) => urn);
      assert.ok(
        order.findIndex((urn) => urn.endsWith("-rollout")) < order.findIndex((urn) => urn.includes("LaunchTemplate")),
      );
      await world.groups.get("web-general").scaleTo(3);
      assert.equal(lab.config("web-general-3").get("machine.sysctls")["vm.max_map_count"], "1");
    },
  );

  await t.test("the next up prunes what AWS has ended, and lets the replacement into etcd", async () => {
    await world.groups.get("web-control").replace(world.named("web-control-1"));
    pools.general.autoScaling.max = 1;
    assert.deepEqual(story(await lab.up(), "leave-etcd", "bootstrap", "drain"), ["web-control-1 leave-etcd"]);
    assert.deepEqual([lab.members().length, lab.cluster().nodes.size], [3, 4]);
  });

  await t.test("control planes shrink by one, and move to single instances one at a time", async () => {
    pools.control.autoScaling = { min: 5, max: 5 };
    await lab.up();
    assertRefused(
      await lab.tryUp((edited) => (edited.aws.pools.control.autoScaling = { min: 3, max: 3 })),
      /from 5 control planes to 3/,
    );
    pools.control.autoScaling = { min: 4, max: 4 };
    assert.equal(story(await lab.up(), "leave-etcd").length, 1);
    pools.control = { role: "controlplane", instanceType: "t3.medium", nodes: { solo: {} } };
    assert.deepEqual([story(await lab.up(), "drain").length, lab.members().length], [4, 1]);
  });

  await t.test("a destroy works with everything off", async () => {
    lab.rehearsal.power("all", false);
    passed(await lab.destroy());
    assert.equal(world.machines.size, 0);
  });
});

test("a private cluster", async (t) => {
  const stack = awsStack({ private: true, bastion: true });
  stack.aws.pools.general = { instanceType: "m7i.large", autoScaling: { min: 1, max: 2 } };
  const lab = await rehearse(t, stack);

  await t.test("without a route the first up prints the tunnel, and the second finishes through it", async () => {
    lab.world.route = "none";
    const first = assertFailed(
      await lab.tryUp(),
      /no route to the nodes.* \[no-route\]/,
      /HTTPS_PROXY=socks5:\/\/127.0.0.1:1080 pulumi up$/m,
    );
    const bastion = (await lab.rehearsal.resources()).find(
      ({ urn, type }) => type.endsWith(":Instance") && urn.endsWith("-bastion"),
    );
    assert.ok(first.errors.join().includes(`ec2-user@${bastion.id}`));
    lab.world.route = "tunnel";
    assert.deepEqual(
      touched(await lab.up()).filter((step) => !step.startsWith("create")),
      [],
    );
  });

  await t.test("has nothing public but its NAT", async () => {
    const resources = await lab.rehearsal.resources();
    const all = (type) => resources.filter((resource) => resource.type.endsWith(type));
    assert.deepEqual(
      [...lab.world.machines].map(({ publicAddress }) => publicAddress),
      [undefined, undefined],
    );
    assert.deepEqual(
      all(":Instance").map(({ outputs }) => outputs.publicIp),
      ["", ""],
    );
    assert.deepEqual(
      all(":Eip").map(({ id }) => id),
      all(":NatGateway").map(({ inputs }) => inputs.allocationId),
    );
    assert.equal(all(":LoadBalancer")[0].inputs.internal, true);
    assert.deepEqual(
      all("IngressRule").filter(
        ({ urn, inputs }) => inputs.cidrIpv4 === "0.0.0.0/0" || urn.includes("::cluster-bastion"),
      ),
      [],
    );
  });
});

test("official AMIs that lack the schematic, or are missing", async (t) => {
  const stack = { ...awsStack({ cloudController: false, csi: false }), talosVersion: "v1.11.6", cni: "flannel" };
  stack.aws.pools.general = { instanceType: "t3.medium", autoScaling: { min: 1, max: 1 } };
  const lab = await rehearse(t, stack);

  await t.test("a new instance of Talos 1.11 is upgraded once", async () => {
    assert.ok(story(await lab.up(), "upgrade").includes("web-control-1 upgrade"));
  });

  await t.test("a version without an AMI is refused with the way round, before any node is upgraded", async () => {
    stack.talosVersion = lab.world.troubles.withoutAmi = "v1.12.6";
    assertRefused(await lab.tryUp(), /talosVersion: is v1.12.6, but us-east-1 has no official amd64 AMI.*set ami/);
    const [{ ami }] = await lab.inputsOf(":Instance");
    stack.aws.pools.control.ami = ami;
    assertRefused(await lab.tryUp(), /no official amd64 AMI/);
    delete stack.aws.pools.general;
    await lab.up();
    assert.deepEqual(versions(lab), ["v1.12.6"]);
  });
});
