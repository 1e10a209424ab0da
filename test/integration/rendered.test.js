// The checks on the user's patches, and on the configs that the real talosctl renders from them.
import assert from "node:assert/strict";
import { test } from "node:test";
import { withoutRepeats } from "../../src/talos/patches/repeats.ts";
import { checkConfigs, samplesOf } from "../../src/talos/patches/samples.ts";
import { validateConfig } from "../../src/talos/patches/validate.ts";
import { issuesOf, planned } from "../support/settings.js";
import { awsStack, host, LAN, metalBlock, proxmoxStack, sysctl, VERSIONS } from "../support/stacks.js";

const document = (kind, fields) => ({ apiVersion: "v1alpha1", kind, ...fields });
const links = (...interfaces) => ({ machine: { network: { interfaces } } });
const files = (...list) => ({
  machine: { files: list.map(([op, path]) => ({ op, path, content: "x", permissions: 420 })) },
});
const BLOCK = document("NetworkDefaultActionConfig", { ingress: "block" });
const rule = (ports, ingress = { subnet: LAN.cidr }, protocol = "tcp") =>
  document("NetworkRuleConfig", {
    name: `${protocol}-${ports[0]}`,
    portSelector: { ports, protocol },
    ingress: [ingress],
  });

const vm = (...patches) => proxmoxStack({ workers: 0, patches });
const metal = (patches, { nodes = { "cp-1": host(11) }, pool, ...settings } = {}) => ({
  clusterName: "lab",
  ...VERSIONS,
  patches,
  metal: metalBlock(nodes, { role: "controlplane", ...pool }),
  ...settings,
});
const VIP = { vip: "192.168.10.10" };

/** Each stack, with one pattern for each line that the checks give. */
const CASES = {
  "an IPv6 flag that stops the controller manager": [
    vm({ cluster: { controllerManager: { extraArgs: { "node-cidr-mask-size-ipv6": "80" } } } }),
    /^refused patches\[0\] .*does not start in an IPv4 cluster/,
  ],
  "a firewall without the Talos API": [
    vm(sysctl(1), BLOCK, rule([6443])),
    /^refused patches\[1\] .*no rule admits TCP port 50000/,
  ],
  "a firewall with only the Talos API": [
    proxmoxStack({ controlPlanes: 3, controlPlanePatches: [BLOCK, rule([50000])] }),
    /^refused controlPlanePatches\[0\] .*6443/,
    /^refused .*50001/,
    /^refused .*2380/,
    /^warned .*2379/,
    /^warned .*10250/,
    /^warned .*UDP port 8472/,
  ],
  "a complete firewall": [
    proxmoxStack({
      controlPlanes: 3,
      patches: [BLOCK, rule(["50000-50001", 6443, "2379-2380", 10250]), rule([8472], undefined, "udp")],
    }),
  ],
  "a rule that leaves out the first of three etcd peers": [
    proxmoxStack({ controlPlanes: 3, workers: 0, patches: [rule([2380], { subnet: "192.168.10.12/30" })] }),
    /^refused patches\[0\] shuts cp-1 out of TCP port 2380/,
  ],
  "a link document on a DHCP machine": [
    metal([document("DummyLinkConfig", { name: "dummy0" })]),
    /^refused patches\[0\] has a DummyLinkConfig.*DHCP/,
  ],
  "a link document on EC2": [
    { ...awsStack(), patches: [document("LinkConfig", { name: "eth0", mtu: 1500 })] },
    /^refused patches\[0\] .*DHCP/,
  ],
  "a link document beside DHCP": [
    metal([document("LinkConfig", { name: "eno1", mtu: 9000 }), document("DHCPv4Config", { name: "eno1" })]),
  ],
  "a link document beside a static address": [vm(document("DummyLinkConfig", { name: "dummy0" }))],
  "a link without DHCP": [metal([links({ interface: "eno1", mtu: 9000 })]), /^warned patches\[0\] .*dhcp: true/],
  "the node's link turned off": [
    vm(document("LinkConfig", { name: "eth0", up: false })),
    /^refused patches\[0\] turns off the link "eth0" of cp-1/,
  ],
  "one address for a whole pool": [
    metal([links({ interface: "eno1", dhcp: true, addresses: ["192.168.10.11/24"] })], {
      nodes: { "cp-1": host(11), "cp-2": host(12), "cp-3": host(13) },
      endpoint: "api.example.com",
    }),
    /^refused patches\[0\] gives cp-2 the address 192.168.10.11/,
  ],
  "a VIP that is only a name in a certificate": [
    metal([{ machine: { certSANs: [VIP.vip] } }, sysctl(1)], VIP),
    /^refused patches\[0\] leaves the vip 192.168.10.10 on no link/,
  ],
  "a VIP on a link": [metal([links({ interface: "eno1", dhcp: true, vip: { ip: VIP.vip } })], VIP)],
  "a VIP in a document": [metal([document("Layer2VIPConfig", { name: VIP.vip, link: "eno1" })], VIP)],
  "files that stop the boot": [
    vm(files(["create", "/etc/motd"]), files(["create", "/variable"], ["append", "/var/etc/new"])),
    /^refused patches\[0\] creates \/etc\/motd/,
    /^refused patches\[1\] creates \/variable/,
    /^warned patches\[1\] has op: append/,
  ],
  "files that Talos can write": [
    vm(
      files(
        ["create", "/var/etc/a"],
        ["append", "/var/etc/a"],
        ["create", "/etc/kubernetes/manifests/a.yaml"],
        ["create", "/etc/cri/conf.d/20-customization.part"],
        ["overwrite", "/etc/nfsmount.conf"],
      ),
    ),
  ],
  "a selector over installDisk": [
    metal([{ machine: { install: { diskSelector: { type: "hdd" } } } }]),
    /^refused patches\[0\] .*overrides metal.pools.physical.nodes.cp-1.installDisk/,
  ],
  "a disk that is only the first node's": [
    metal([{ machine: { install: { disk: "/dev/sda" } } }], {
      nodes: { "cp-1": host(11), "cp-2": { ...host(12), installDisk: "/dev/sdb" }, "cp-3": host(13) },
      endpoint: "api.example.com",
    }),
    /^refused patches\[0\] .*cp-2.installDisk/,
  ],
  "a disk beside the setting's selector": [
    metal([{ machine: { install: { disk: "/dev/sdb" } } }], {
      nodes: { "cp-1": { ...host(11), installDiskSelector: { size: ">= 500GB", type: "ssd" } } },
    }),
    /^warned patches\[0\] .*no effect when installDiskSelector/,
  ],
  "a denied flag": [
    vm({ cluster: { etcd: { extraArgs: { "data-dir": "/var/etcd", "quota-backend-bytes": "1" } } } }),
    /^refused patches\[0\] sets cluster.etcd.extraArgs.data-dir/,
  ],
  "kernel arguments that a UKI ignores": [
    vm({ machine: { install: { extraKernelArgs: ["quiet"] } } }),
    /^warned patches\[0\] .*Use the setting kernelArgs/,
  ],
  "other spellings of settings": [
    {
      ...vm(
        { cluster: { allowSchedulingOnMasters: true } },
        {
          machine: {
            kubelet: { extraArgs: { "cluster-domain": "cluster.local", "register-with-taints": "a=b:NoSchedule" } },
          },
        },
      ),
      scheduleOnControlPlanes: false,
    },
    /^warned patches\[0\] .*scheduleOnControlPlanes/,
    /^warned patches\[1\] .*the setting taints/,
  ],
  "lists that append": [
    metal(
      [
        {
          machine: { network: { nameservers: ["9.9.9.9"] } },
          cluster: { etcd: { advertisedSubnets: ["10.0.0.0/24"] } },
        },
      ],
      {
        metal: {
          ...metalBlock({ "cp-1": host(11) }, { role: "controlplane" }),
          network: { ...LAN, nameservers: [LAN.gateway] },
        },
      },
    ),
    /^warned patches\[0\] .*metal.network.nameservers comes first.*\$patch: delete/,
    /^warned patches\[0\] .*advertisedSubnets.*metal.network.cidr/,
  ],
  "a list that is replaced as the warning says": [
    vm(
      ...[{ $patch: "delete" }, ["192.168.10.8/29"]].map((validSubnets) => ({
        machine: { kubelet: { nodeIP: { validSubnets } } },
      })),
    ),
  ],
};

const linesOf = ({ issues, warnings }) => [
  ...issues.map(({ path, message }) => `refused ${path} ${message}`),
  ...warnings.map((warning) => `warned ${warning}`),
];

for (const [name, [stack, ...patterns]] of Object.entries(CASES)) {
  test(`${patterns.length > 0 ? "caught" : "accepted"}: ${name}`, async () => {
    const { talos, nodes } = planned(stack);
    const lines = linesOf(await checkConfigs(talos, nodes, "v1.12"));
    assert.equal(lines.length, patterns.length, lines.join("\n"));
    for (const [at, pattern] of patterns.entries()) assert.match(lines[at], pattern);
  });
}

test("a refusal does not quote a patch that may be a secret", async () => {
  const { talos, nodes } = planned(vm(files(["create", "/etc/hunter2"])));
  const resolved = new Map(talos.loadedPatches.controlplane.map((patch) => [patch, patch.documents]));
  const [line] = linesOf(await checkConfigs(talos, nodes, "v1.12", resolved));
  assert.match(line, /creates \[secret\], but/);
});

test("a kind or field is refused until talosVersion knows it", () => {
  const excluded = { machine: { network: { kubespan: { filters: { excludeAdvertisedNetworks: ["10.0.0.0/8"] } } } } };
  for (const [patch, before, since, name] of [
    [document("ResolverConfig", { nameservers: [host(53)] }), "v1.11.6", "v1.12.0", "ResolverConfig"],
    [document("UserVolumeConfig", { name: "a", volumeType: "directory" }), "v1.11.6", "v1.12.0", "volumeType"],
    [excluded, "v1.12.1", "v1.12.4", "excludeAdvertisedNetworks"],
    [{ machine: { kubelet: { extraArgs: { v: ["1"] } } } }, "v1.12.6", "v1.13.0", "a list"],
    [document("SysctlConfig", { params: { a: "b" } }), "v1.13.2", "v1.14.0", "SysctlConfig"],
  ]) {
    const issues = (talosVersion) => issuesOf({ ...vm(patch), talosVersion });
    assert.match(issues(before).join(), new RegExp(`^patches\\[0\\]: has .*${name}.* only from ${since}`));
    assert.deepEqual(issues(since), []);
  }
});

test("a reserved field is refused in its document's spelling too", () => {
  const stack = { ...vm(document("KubeNetworkConfig", { dnsDomain: "other.local" })), talosVersion: "v1.14.0" };
  assert.match(
    issuesOf(stack).join(),
    /changes KubeNetworkConfig.dnsDomain, which is "cluster.local". Use the setting dnsDomain/,
  );
});

test("patches that repeat the values in force leave the config as it is", async () => {
  const configWith = async (patches, contract) => {
    const stack = { ...vm(...patches), podCidrs: ["10.50.0.0/16"] };
    stack.proxmox.pools.control.taints = ["a=b:NoSchedule"];
    const { talos, nodes } = planned(stack);
    const { config, issues } = await validateConfig(samplesOf(talos, nodes, contract)[0]);
    assert.deepEqual(issues, []);
    return config;
  };
  const repeats = [
    {
      machine: {
        type: "controlplane",
        network: { hostname: "cp-1" },
        kubelet: { extraConfig: { registerWithTaints: [{ key: "a", value: "b", effect: "NoSchedule" }] } },
      },
      cluster: {
        allowSchedulingOnControlPlanes: true,
        controlPlane: { endpoint: "https://192.168.10.10:6443" },
        network: { cni: { name: "none" }, podSubnets: ["10.50.0.0/16"] },
        proxy: { disabled: true },
      },
    },
    document("HostnameConfig", { hostname: "cp-1", auto: "off" }),
    document("KubeSpanConfig", { enabled: false }),
  ];
  for (const contract of ["v1.11", "v1.12"])
    assert.equal(await configWith(repeats, contract), await configWith([], contract));
});

test("taking a repeat out of a patch keeps the notation of the rest", () => {
  const rest = "machine:\n  files:\n    - permissions: 0644\n      content: |\n        a\n  sysctls:\n    b: 1.30\n";
  assert.deepEqual(withoutRepeats(`${rest}cluster:\n  network:\n    dnsDomain: cluster.local\n`), [rest]);
  const prism = "machine: {features: {kubePrism: {enabled: true,  port: 7445}}}\n";
  assert.deepEqual(withoutRepeats(prism), [prism]);
});
