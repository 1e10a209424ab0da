// For each key of the schema, a live stack and another value. The stacks are as small as their keys allow.
import { generateKeyPairSync } from "node:crypto";
import { join } from "node:path";
import { mapKeys, omit } from "es-toolkit/object";
import { newSecrets } from "../support/running.js";
import { backupBlock, host, LAN, sysctl, VERSIONS } from "../support/stacks.js";

const under = (prefix, edits) => mapKeys(edits, (_, key) => `${prefix}.${key}`);
const onPoolAndNode = (pool, edits) => ({ ...under(pool, edits), ...under(`${pool}.nodes.n`, edits) });
const newKey = () => generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" });

const SCHEDULING = { labels: { tier: "web" }, taints: ["a=b:NoSchedule"], gpu: true };
const IMAGE = { extensions: ["siderolabs/iscsi-tools"], kernelArgs: ["quiet"] };
const NODE = { ...SCHEDULING, ...IMAGE, patches: [sysctl(1)], diskEncryption: "nodeId" };
const CHART = { version: "1.18.1", repository: "oci://mirror.example/charts", values: { replicas: 3 } };
const OPTIONAL_CHART = { ...CHART, enabled: false };
const POOL = { role: "controlplane", maxUnavailable: 2 };
const RULE = { web: { port: "443", sourceCidrs: ["0.0.0.0/0"] } };
const RULE_EDITS = under("firewallRules.web", { protocol: "udp", port: "80", sourceCidrs: ["203.0.113.0/24"] });
const LAN_EDITS = { cidr: "192.168.8.0/22", gateway: "192.168.10.2", nameservers: ["192.168.10.3"], mtu: 1400 };

const COMMON = { clusterName: "lab", ...VERSIONS, cni: "flannel" };
const CLOUD = { ...COMMON, adminCidrs: ["198.51.100.7"] };
const SHARED_ENDPOINT = { endpoint: "api.example.com" };

function metal(pool = {}, others = {}) {
  const main = { role: "controlplane", installDisk: "/dev/sda", nodes: { n: host(11) }, ...pool };
  return { ...COMMON, ...SHARED_ENDPOINT, metal: { network: LAN, pools: { main, ...others } } };
}
const METAL_WORKERS = { workers: { installDisk: "/dev/sda", nodes: { w: host(21) } } };

const SELECTOR = { serial: "S2", wwid: "w", model: "m*", size: ">= 1TB", type: "nvme", busPath: "/pci0" };
const BOARD = { installDiskSelector: { serial: "S1" }, overlay: { name: "rpi_generic", image: "siderolabs/a" } };

function proxmox(block = {}, pool = {}, others = {}) {
  const main = { role: "controlplane", host: "pve", nodes: { n: host(11) }, ...pool };
  const settings = { endpoint: "https://pve.example:8006", network: LAN, pools: { main, ...others }, ...block };
  return { ...COMMON, ...SHARED_ENDPOINT, proxmox: settings };
}
const NIC = { bridge: "vmbr2", vlan: 30, mtu: 9000, mac: "02:00:00:00:00:02", address: "10.30.0.1/24" };
const DMZ = { cidr: "192.168.40.0/24", gateway: "192.168.40.1" };
const DISK = { dataDisks: { data: { sizeGb: 10 } } };

function hetzner(block = {}, pool = {}, others = {}) {
  const main = { role: "controlplane", serverType: "cx33", nodes: { n: {} }, ...pool };
  const settings = { location: "fsn1", clusterToken: "token", cloudController: false, csi: false };
  return { ...CLOUD, hetzner: { ...settings, pools: { main, ...others }, ...block } };
}
const HETZNER_CHARTS = { cloudController: {}, csi: {} };

function aws(block = {}, others = {}) {
  const main = { role: "controlplane", instanceType: "t3.medium", nodes: { n: {} } };
  const settings = { zones: ["us-east-1a"], loadBalancer: false, cloudController: false, csi: false };
  return { ...CLOUD, aws: { ...settings, pools: { main, ...others }, ...block } };
}
const TWO_ZONES = { zones: ["us-east-1a", "us-east-1b"] };
const INSTANCE = { instanceType: "t3.large", diskGb: 80, ami: "ami-1", instanceProfile: "own" };

const CILIUM = {
  addressPools: { home: { range: "192.168.10.200-192.168.10.220" } },
  gateways: { web: {} },
  bgp: { localAsn: 64512, peers: { core: { ...host(2), asn: 64513 } } },
};
const withCilium = (cilium) => ({ ...metal(), cni: "cilium", cilium });
const BGP_POOLS = { home: { range: "172.16.50.0/28", announce: "bgp" } };

const HOST_KEY = "ssh-ed25519 AAAA";
const KEY_FILE = join(import.meta.dirname, "../../sandbox/engine/placeholder-key.txt");
const LOGIN = { user: "admin", port: 2222, privateKey: newKey(), privateKeyFile: KEY_FILE, hostKey: HOST_KEY };
const SSH = { ...under("ssh", LOGIN), ...under("ssh.bastion", { ...LOGIN, host: "other.example" }) };
const KUBECONFIG = "clusters: [{cluster: {server: https://a}}]";
const joining = (ubuntu, node) => ({
  existingKubeconfig: KUBECONFIG,
  ubuntu: { nodes: { n: { ...host(60), ...node } }, ...ubuntu },
});
const BASTION = { ssh: { bastion: { host: "jump.example" } } };
const RENTED = { address: "203.0.113.50", tunnelAddress: "10.250.0.1" };
const CONFIG_MAP = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" } };
const CHECK = { resource: "pods", jsonPath: ".status.phase" };

/** Each entry is a stack, and new values by their paths. Each value is one edit of that stack. */
export const EDITS = [
  [
    metal({ interface: "eth0" }),
    {
      clusterName: "other",
      talosVersion: "v1.12.7",
      kubernetesVersion: "v1.34.4",
      vip: "192.168.10.10",
      endpoint: "other.example.com",
      certSans: ["more.example.com"],
      podCidrs: ["10.200.0.0/16"],
      serviceCidrs: ["10.112.0.0/12"],
      dnsDomain: "other.local",
      cni: "none",
      scheduleOnControlPlanes: false,
      kubeSpan: true,
      ...IMAGE,
      patches: [sysctl(1)],
      controlPlanePatches: [sysctl(1)],
      protect: true,
      diskEncryption: "nodeId",
      imageFactory: "https://factory.example.com",
      talosSecrets: newSecrets(),
      configContract: "v1.11",
      "restore.from": "etcd.snapshot",
      ...onPoolAndNode("metal.pools.main", { imagePlatform: "nocloud", adopted: true }),
      ...under("timeouts", { drainMinutes: 5, nodeMinutes: 5 }),
      ...under("metal.network", omit(LAN_EDITS, ["mtu"])),
      ...onPoolAndNode("metal.pools.main", { ...NODE, installDisk: "/dev/sdb", interface: "eth1", secureBoot: true }),
      ...under("metal.pools.main.nodes.n", {
        ...host(12),
        maintenanceAddress: "192.168.10.99",
        mac: "02:00:00:00:00:01",
      }),
    },
  ],
  [metal({ adopted: true }), { "metal.pools.main.nodes.n.nodeName": "n.example.com" }],
  [
    { ...metal(), backup: backupBlock(), restore: { from: "etcd.snapshot" } },
    {
      ...under("backup", { bucket: "other", endpoint: "https://other.example", region: "eu-west-1", prefix: "other" }),
      ...under("backup", { accessKeyId: "other", secretAccessKey: "other", schedule: "@daily" }),
      "backup.ageRecipient": "age1aarp0mudms2wc2u9807hm5qwtq365qz3khm0uf8t9xrmcs30h5vqfghztn",
      "restore.overwrite": "lab",
    },
  ],
  [metal({}, METAL_WORKERS), { skipNodes: ["w"], workerPatches: [sysctl(1)], ...under("metal.pools.workers", POOL) }],
  [{ ...withCilium({}), kubeSpan: true }, { "metal.network.mtu": 1400 }],
  [
    metal({ installDisk: undefined, ...BOARD }),
    under("metal.pools.main", {
      ...under("installDiskSelector", SELECTOR),
      "overlay.name": "b",
      "overlay.image": "a/b",
      "overlay.options": { a: "b" },
    }),
  ],
  [
    metal({ nodes: { n: { ...host(11), ...BOARD } } }),
    under("metal.pools.main.nodes.n", {
      ...under("installDiskSelector", SELECTOR),
      ...under("overlay", { name: "b", image: "a/b", options: { a: "b" } }),
    }),
  ],
  [
    { ...metal(), healthChecks: { a: { ...CHECK, in: ["Running"] }, b: { ...CHECK, notIn: ["Failed"] } } },
    {
      ...under("healthChecks.a", { resource: "jobs", namespace: "a", selector: "a=b", jsonPath: ".a", minutes: 5 }),
      ...under("healthChecks", { "a.in": ["Succeeded"], "b.notIn": ["Pending"] }),
    },
  ],
  [
    {
      ...metal(),
      adminCidrs: ["198.51.100.7"],
      registryMirrors: { localhost: { endpoints: ["https://a.example"] } },
      nodeFirewall: { rules: RULE },
      oidc: { issuerUrl: "https://id.example", clientId: "a" },
    },
    {
      ...under("registryMirrors.localhost", {
        endpoints: ["https://b.example"],
        overridePath: true,
        skipFallback: true,
      }),
      ...under("nodeFirewall", { enabled: false, nodeCidrs: ["192.168.20.0/24"] }),
      ...under("nodeFirewall.rules.web", { protocol: "udp", port: "80", sourceCidrs: ["203.0.113.0/24"] }),
      ...under("oidc", {
        issuerUrl: "https://other.example",
        clientId: "b",
        usernameClaim: "sub",
        groupsClaim: "roles",
      }),
      ...under("oidc", { scopes: ["profile"], adminGroups: ["a"], viewerGroups: ["b"] }),
    },
  ],
  [
    {
      ...metal(),
      charts: { a: omit(CHART, ["values"]), b: CHART },
      manifests: { m: { objects: [CONFIG_MAP] } },
    },
    {
      ...under("charts.a", {
        repository: "https://a.example",
        chart: "c",
        version: "2.0.0",
        namespace: "n",
        values: { a: 1 },
      }),
      ...under("charts.a", { privileged: true, wait: false, valuesFile: "patches/cilium.yaml", after: ["b"] }),
      ...under("manifests.m", { objects: [{ ...CONFIG_MAP, data: { a: "b" } }], urls: ["https://a.example/a.yaml"] }),
      ...under("manifests.m", { files: [join(import.meta.dirname, "../fixtures/manifest.yaml")], after: ["a"] }),
    },
  ],
  [metal({ gpu: true }), under("nvidia", OPTIONAL_CHART)],

  [
    proxmox({}, DISK),
    under("proxmox", {
      endpoint: "https://other.example:8006",
      apiToken: "a@pve!b=c",
      insecure: true,
      datastore: "ceph",
      imageDatastore: "nfs",
      ...under("network", { ...omit(LAN_EDITS, ["mtu"]), bridge: "vmbr1", vlan: 7 }),
      ...onPoolAndNode("pools.main", {
        ...NODE,
        host: "pve2",
        cores: 4,
        cpuType: "host",
        memoryGb: 8,
        diskGb: 80,
        datastore: "ceph",
        pciMappings: ["gpu"],
        tags: ["web"],
        vlan: 8,
      }),
      ...under("pools.main.dataDisks.data", { sizeGb: 20, datastore: "ceph", slot: 30, mount: true }),
      ...under("pools.main.nodes.n", { ...host(12), vmId: 200, mac: "02:00:00:00:00:01" }),
    }),
  ],
  [
    proxmox({}, { nodes: { n: { ...host(11), ...DISK } } }),
    under("proxmox.pools.main.nodes.n.dataDisks.data", { sizeGb: 20, datastore: "ceph", slot: 30, mount: true }),
  ],
  [
    proxmox({}, {}, { workers: { host: "pve", nodes: { w: host(21) } } }),
    under("proxmox.pools.workers", { ...POOL, os: "ubuntu" }),
  ],
  [
    proxmox({}, {}, { gpu: { os: "ubuntu", host: "pve", nodes: { g: host(31) } } }),
    { "proxmox.ubuntuImage": "https://mirror.example/a.img" },
  ],
  [{ ...proxmox(), cni: "cilium", kubeSpan: true }, { "proxmox.network.mtu": 1400 }],
  [
    proxmox({}, { extraNics: { a: { bridge: "vmbr1" } } }),
    { ...under("proxmox.pools.main.extraNics.a", NIC), ...under("proxmox.pools.main.nodes.n.extraNics.a", NIC) },
  ],
  [
    proxmox({}, { network: DMZ, nodes: { n: { address: "192.168.40.5" } } }),
    under("proxmox.pools.main.network", { cidr: "192.168.40.0/25", gateway: "192.168.40.2" }),
  ],
  [proxmox({ snippets: {} }), under("proxmox.snippets", { datastore: "nfs", sshUser: "a", sshPrivateKey: "key" })],
  [
    proxmox({ csi: { apiToken: "a@pve!b=c", datastores: ["ceph"] } }),
    { ...under("proxmox.csi", { ...CHART, apiToken: "a@pve!b=d", datastores: ["nfs"] }), defaultStorageClass: "none" },
  ],

  [
    hetzner({ firewallRules: RULE }),
    {
      adminCidrs: ["198.51.100.8"],
      ...under("hetzner", {
        networkCidr: "10.0.0.0/15",
        subnetCidr: "10.0.2.0/24",
        networkId: "7",
        loadBalancer: false,
        loadBalancerType: "lb21",
        deleteProtection: true,
        ...RULE_EDITS,
        ...onPoolAndNode("pools.main", { ...NODE, serverType: "cx43", location: "hel1", snapshotId: "7" }),
      }),
    },
  ],
  [hetzner({}, { location: "fsn1" }), { "hetzner.location": "hel1" }],
  [hetzner({ location: "new1", networkZone: "eu-north" }), { "hetzner.networkZone": "eu-south" }],
  [
    hetzner({}, {}, { workers: { serverType: "cx33", count: 1 } }),
    under("hetzner.pools.workers", { ...POOL, count: 2, os: "ubuntu" }),
  ],
  [
    hetzner(HETZNER_CHARTS),
    under("hetzner", {
      clusterToken: "other",
      ...under("cloudController", OPTIONAL_CHART),
      ...under("csi", OPTIONAL_CHART),
    }),
  ],

  [
    aws({ firewallRules: RULE }),
    under("aws", {
      ...TWO_ZONES,
      vpcCidr: "10.20.0.0/16",
      loadBalancer: true,
      ...RULE_EDITS,
      ...onPoolAndNode("pools.main", { ...NODE, ...INSTANCE }),
    }),
  ],
  [
    aws({ ...TWO_ZONES, loadBalancer: true }, { workers: { instanceType: "t3.medium", nodes: { n2: {} } } }),
    under("aws", {
      private: true,
      securityGroupId: "sg-1",
      ...under("pools.workers", { ...POOL, os: "ubuntu", spot: true, zone: "us-east-1b" }),
      ...under("pools.workers.nodes.n2", { spot: true, zone: "us-east-1b" }),
    }),
  ],
  [aws({}, { workers: { instanceType: "t3.medium", count: 1 } }), { "aws.pools.workers.count": 2 }],
  [aws({ private: true, loadBalancer: true }), { "aws.bastion": true }],
  [
    aws({ vpcId: "vpc-1", subnetIds: { "us-east-1a": "subnet-1" } }),
    under("aws", { vpcId: "vpc-2", subnetIds: { "us-east-1a": "subnet-2" } }),
  ],
  [
    aws(
      { ...TWO_ZONES, loadBalancer: true },
      { group: { instanceType: "t3.medium", zone: "us-east-1a", autoScaling: { min: 1, max: 3 } } },
    ),
    under("aws.pools.group", {
      ...INSTANCE,
      spot: true,
      zone: "us-east-1b",
      "autoScaling.min": 2,
      "autoScaling.max": 4,
    }),
  ],
  [
    aws({ cloudController: {}, csi: {} }),
    under("aws", { ...under("cloudController", OPTIONAL_CHART), ...under("csi", OPTIONAL_CHART) }),
  ],

  [
    withCilium(omit(CILIUM, ["bgp"])),
    under("cilium", {
      ...CHART,
      version: "1.19.9",
      devices: ["eth+"],
      "addressPools.home.range": "192.168.10.200-192.168.10.230",
      ...under("gateways.web", {
        ...host(201),
        hostname: "a.example",
        tlsSecret: "tls",
        namespaces: ["shop"],
        annotations: { a: "b" },
      }),
      ...under("gatewayApi", { proxyProtocol: true, crdsUrl: "https://mirror.example/crds.yaml" }),
    }),
  ],
  [
    withCilium({ bgp: CILIUM.bgp, addressPools: { ...BGP_POOLS, lan: CILIUM.addressPools.home } }),
    under("cilium", {
      "gatewayApi.enabled": true,
      "addressPools.home.default": true,
      "addressPools.lan.announce": "bgp",
      "bgp.localAsn": 64514,
      ...under("bgp.peers.core", { ...host(3), asn: 64515, multihop: 2, password: "secret" }),
    }),
  ],
  [
    { ...metal(), argocd: { repoUrl: "https://git.example/a.git", token: "token" } },
    under("argocd", {
      ...CHART,
      repoUrl: "https://git.example/b.git",
      path: "apps",
      revision: "main",
      token: "other",
      username: "bot",
    }),
  ],
  [
    {
      ...withCilium({ addressPools: CILIUM.addressPools, gateways: { web: {}, other: {} } }),
      argocd: {
        repoUrl: "git@github.com:a/b.git",
        sshPrivateKey: "key",
        route: { gateway: "web", hostname: "a.example" },
      },
    },
    under("argocd", {
      sshPrivateKey: "other",
      knownHosts: HOST_KEY,
      "route.gateway": "other",
      "route.hostname": "b.example",
    }),
  ],

  [
    joining(BASTION),
    {
      existingKubeconfig: KUBECONFIG.replace("//a", "//b"),
      ...under("ubuntu", {
        ...SSH,
        kubernetesVersion: "v1.34.4",
        apiServers: ["192.168.10.11"],
        nvidiaDriver: "580-server",
        ubuntuMirror: "https://mirror.example/ubuntu",
        kubernetesRepository: "https://mirror.example/kubernetes",
        nvidiaRepository: "https://mirror.example/nvidia",
        pauseImage: "mirror.example/pause:3.10",
        containerdSettings: "a = 1",
        allowUnsupported: true,
        routed: true,
        ...under("nodes.n", { ...SCHEDULING, ...host(61), nodeIp: "192.168.10.62" }),
      }),
    },
  ],
  [joining({}, BASTION), under("ubuntu.nodes.n", SSH)],
  [joining({ nodes: { m: host(61), n: host(60) } }), { "ubuntu.maxUnavailable": 2 }],
  [
    { ...metal(), ubuntu: { tunnel: { cidr: "10.250.0.0/24" }, nodes: { r: RENTED } } },
    under("ubuntu", { "tunnel.cidr": "10.250.0.0/23", "tunnel.port": 4500, "nodes.r.tunnelAddress": "10.250.0.2" }),
  ],
];
