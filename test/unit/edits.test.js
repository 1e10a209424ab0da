// Settings compared with a deployed state.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Deployed } from "../../src/model/deployed.ts";
import { awsWarnings, deletions, releasedAtAws } from "../../src/platforms/aws/edits.ts";
import { planZones } from "../../src/platforms/aws/zones.ts";
import { endpointFindings } from "../../src/platforms/edits.ts";
import { hetznerWarnings, networkIssues, releasedAtHetzner } from "../../src/platforms/hetzner/edits.ts";
import * as proxmox from "../../src/platforms/proxmox/edits.ts";

const PREFIX = "urn:pulumi:dev::project::Nodes";

/** Each key is a type and what follows the component's name. */
function deployed(resources, component = "lab") {
  const states = Object.entries(resources).map(([key, outputs]) => {
    const [short, suffix] = key.split(" ");
    const type = short.replace(":", ":module:");
    return [`${PREFIX}$${type}::lab${suffix ? `-${suffix}` : ""}`, { type, outputs }];
  });
  return new Deployed(Object.fromEntries(states), `${PREFIX}::${component}`);
}

const said = (issues) => issues.map(({ path, message }) => `${path}: ${message}`).join("\n");
const node = (name, spec, rest) => ({
  spec: { name, pool: name, path: `pools.${name}`, role: "worker", ...spec },
  ...rest,
});
const ADD_ONS = { cloudController: { enabled: true }, csi: { enabled: true } };

test("a component does not see another's resources", () => {
  assert.equal(deployed({ "hcloud:Network": {} }, "la").all("hcloud:Network").size, 0);
});

test("hetzner.networkId", () => {
  const subnet = { "hcloud:NetworkSubnet": { networkId: 7 } };
  const own = deployed({ ...subnet, "hcloud:Network": { id: "7" } });
  assert.match(said(networkIssues(own, "7")), /networkId: is 7.*would delete it/);
  assert.match(said(networkIssues(deployed(subnet), undefined)), /networkId: is not set, but was "7"/);
  assert.deepEqual([networkIssues(own, undefined), networkIssues(deployed(subnet), "7")], [[], []]);
  const leftByRefusedUp = deployed({ ...subnet, "hcloud:Network": { id: "8" } });
  assert.deepEqual(networkIssues(leftByRefusedUp, "7"), []);
});

test("the endpoint's address is not released", async () => {
  const state = deployed({
    "hcloud:LoadBalancer api": { ipv4: "192.0.2.1" },
    "hcloud:PrimaryIp cp": { ipAddress: "192.0.2.2" },
    "aws:LoadBalancer api": { dnsName: "Api.elb.example" },
  });
  const servers = [node("cp", { role: "controlplane" })];
  const zone = { "old.example": ["192.0.2.1"], "new.example": ["192.0.2.2"], "192.0.2.1": ["192.0.2.1"] };
  const check = (host, released) => endpointFindings(host, released, async (name) => zone[name] ?? []);
  const off = releasedAtHetzner(state, { loadBalancer: false }, servers);
  assert.deepEqual(releasedAtHetzner(state, { loadBalancer: true }, servers), []);
  assert.match(said((await check("192.0.2.1", off)).issues), /loadBalancer: is false.*endpoint is its address/);
  assert.match(said((await check("old.example", off)).issues), /still resolves to 192.0.2.1/);
  assert.deepEqual(await check("new.example", off), { issues: [], warnings: [] });
  assert.match((await check("unknown.example", off)).warnings.join(), /does not resolve/);
  assert.match(said((await check("192.0.2.2", releasedAtHetzner(state))).issues), /no longer have cp/);
  assert.match(said((await check("api.elb.example", releasedAtAws(state))).issues), /no control plane left/);
});

test("what does not reach Hetzner's existing resources is warned of", () => {
  const state = deployed({
    "hcloud:LoadBalancer api": { location: "fsn1" },
    "hcloud:Server a": { image: "1" },
    "kubernetes:Release hcloud-controller": {},
  });
  const warnings = (edit, snapshotId) =>
    hetznerWarnings(state, { ...ADD_ONS, location: "fsn1", loadBalancer: true, ...edit }, [
      { name: "a", pool: "p", snapshotId },
    ]).join();
  assert.equal(warnings({}, "1"), "");
  assert.match(warnings({ location: "hel1" }), /location is hel1.*stays in fsn1/);
  assert.match(warnings({}, "2"), /snapshotId is 2/);
  assert.match(warnings({ cloudController: { enabled: false } }), /cloudController is turned off/);
});

const AWS = {
  ...Object.fromEntries([..."abc"].map((zone) => [`aws:Subnet public-${zone}`, { id: `subnet-${zone}` }])),
  "aws:LoadBalancer api": { subnets: ["subnet-a"], dnsName: "nlb" },
  "aws:Instance cp": { subnetId: "subnet-a", availabilityZone: "a" },
  "aws:Instance w": { subnetId: "subnet-b", availabilityZone: "b", ami: "ami-1" },
  "aws:SecurityGroupEgressRule nodes": { securityGroupId: "sg-1" },
  "aws:InstanceProfile worker": { name: "own", arn: "arn:own" },
  "aws:Group g": { vpcZoneIdentifiers: ["subnet-a"] },
  "aws:LaunchTemplate g": {
    blockDeviceMappings: [{ ebs: { volumeSize: 40 } }],
    iamInstanceProfile: { name: "own" },
    networkInterfaces: [{ securityGroups: ["sg-1"] }],
  },
};
const group = (rest) => node("g", { group: {} }, { zone: "a", pinned: true, diskGb: 40, ...rest });

test("AWS zones", () => {
  const controlPlane = (name, zone) => node(name, { role: "controlplane" }, { zone });
  const plan = (zones, more = [], subnetIds = {}, state = AWS) =>
    planZones(deployed(state), { zones: [...zones], loadBalancer: true, subnetIds }, [
      controlPlane("cp", zones[0]),
      ...more,
    ]);
  assert.deepEqual([plan("ab", [], {}, {}).balanced, plan("ab", [], {}, {}).added], [["a", "b"], []]);
  const { balanced, growingBalancer, added } = plan("dabc");
  assert.deepEqual([balanced, growingBalancer, added], [["a"], undefined, ["d"]]);
  const grown = plan("abc", [controlPlane("cp2", "c")]);
  assert.deepEqual([grown.balanced, grown.growingBalancer], [["a", "c"], "nlb"]);

  const unused = plan("ab", [node("w")]);
  assert.deepEqual([unused.issues, unused.dropped], [[], [{ zone: "c", subnetId: "subnet-c" }]]);
  assert.match(said(plan("ac", [node("w")]).issues), /b cannot be taken away: w is in it/);
  assert.match(said(plan("bc").issues), /a cannot be taken away: the API's load balancer/);
  assert.match(said(plan("a", [], { a: "subnet-x" }).issues), /subnetIds: subnet-a cannot be taken away/);
});

test("AWS keeps a security group, profile or subnet that is in use", () => {
  const found = (id, nodes, dropped = []) => deletions(deployed(AWS), id, nodes, dropped);
  const filters = ({ queries }) => queries.map(({ filter }) => `${filter.name}=${filter.values}`);
  const named = node("w", {}, { instanceProfile: "own" });
  assert.match(said(found("sg-1", []).issues), /securityGroupId: is sg-1.*would delete it/);
  assert.match(said(found(undefined, [named]).issues), /instanceProfile: is own.*would delete it/);
  // The group still has the stack's profile, so it stays.
  assert.deepEqual(found(undefined, [named, group()]), { issues: [], queries: [] });
  assert.deepEqual(found("sg-2", [node("w")]), { issues: [], queries: [] });
  assert.deepEqual(
    filters(found("sg-2", [group({ instanceProfile: "mine" })], [{ zone: "c", subnetId: "subnet-c" }])),
    ["instance.group-id=sg-1", "iam-instance-profile.arn=arn:own", "subnet-id=subnet-c"],
  );
});

test("what reaches only new instances on AWS is warned of", () => {
  const settings = { ...ADD_ONS, subnetIds: { a: "subnet-a", d: "" } };
  const warnings = (one, state = AWS) => awsWarnings(deployed(state), settings, [one]).join();
  assert.equal(warnings(group()), "");
  assert.match(
    warnings(group({ zone: "d", diskGb: 80, ami: "ami-2", instanceProfile: "mine" })),
    /zone.*diskGb.*ami.*instanceProfile: only new/,
  );
  assert.match(warnings(node("w", {}, { ami: "ami-2" })), /ami is ami-2/);
  assert.match(warnings(group(), { "aws:Instance bastion": {} }), /bastion is turned off/);
});

test("a Proxmox is known by the stack's VMs", () => {
  const ours = [100, 101].map((vmId) => ({ vmId, name: `vm-${vmId}`, tags: ["lab"] }));
  const stranger = { vmId: 101, name: "mail" };
  const verdicts = (listed) =>
    [true, false].map((changed) => proxmox.endpointIssues(ours, listed, "lab", changed).length);
  assert.deepEqual(verdicts(ours), [0, 0]);
  assert.deepEqual(verdicts([ours[0]]), [0, 0]);
  assert.deepEqual(verdicts([stranger]), [1, 1]);
  assert.deepEqual(verdicts([{ ...ours[0], tags: ["staging"] }]), [1, 1]);
  assert.deepEqual(verdicts([ours[0], stranger]), [1, 0]);
  assert.deepEqual(
    [verdicts([]), verdicts(undefined)],
    [
      [1, 0],
      [1, 0],
    ],
  );
});

test("no Proxmox volume is detached or swapped", () => {
  const disks = [
    { interface: "scsi0" },
    { interface: "scsi1" },
    { interface: "scsi4", serial: "a", datastoreId: "old" },
  ];
  const state = deployed({
    "proxmoxve:VmLegacy w": { disks },
    "command:Command w-disks": { stdout: '["a (scsi4)"]' },
    "kubernetes:Release proxmox-csi": { values: { storageClass: [{ storage: "ceph" }] } },
  });
  const vm = (...names) => [
    node("w", {}, { dataDisks: names.map((serial) => ({ serial, slot: 4, datastore: "new" })) }),
  ];
  assert.deepEqual(proxmox.driverDatastores(state), ["ceph"]);
  assert.match(said(proxmox.volumeIssues(["ceph:vm-9999-pvc-1"])), /proxmox.csi: .*vm-9999-pvc-1/);
  assert.deepEqual(
    [proxmox.volumeIssues(["ceph:vm-100-disk-0"]).length, proxmox.volumeIssues(undefined).length],
    [0, 1],
  );
  assert.match(said(proxmox.attachedDiskIssues(state, vm("a"))), /w has a disk on scsi1 that/);
  assert.match(said(proxmox.diskSwapIssues(state, vm("b"))), /adds b .* and removes a/);
  assert.deepEqual([proxmox.diskSwapIssues(state, vm()), proxmox.diskSwapIssues(state, vm("a", "b"))], [[], []]);
  assert.match(proxmox.proxmoxWarnings(state, { csi: {} }, vm("a")).join(), /dataDisks.a stays on old/);
});
