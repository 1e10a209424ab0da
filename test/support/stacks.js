// Small stacks that tests start from. Each call gives a fresh copy to edit.

export const VERSIONS = { talosVersion: "v1.12.6", kubernetesVersion: "v1.34.3" };
export const LAN = { cidr: "192.168.10.0/24", gateway: "192.168.10.1" };

export const host = (number) => ({ address: `192.168.10.${number}` });

const numbered = (prefix, count, first) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [`${prefix}-${at + 1}`, host(first + at)]));

export function proxmoxStack({ controlPlanes = 1, workers = 1, ...settings } = {}) {
  const pools = {
    control: { role: "controlplane", host: "pve", nodes: numbered("cp", controlPlanes, 11) },
    general: { host: "pve", nodes: numbered("worker", workers, 21) },
  };
  const proxmox = { endpoint: "https://pve.example.com:8006", network: { ...LAN }, pools };
  return { clusterName: "lab", ...VERSIONS, vip: "192.168.10.10", proxmox, ...settings };
}

export const metalBlock = (nodes, pool = {}) => ({
  network: { ...LAN },
  pools: { physical: { installDisk: "/dev/sda", ...pool, nodes } },
});

export const sysctl = (value) => ({ machine: { sysctls: { "vm.max_map_count": String(value) } } });

/** Talos applies a changed environment only at boot. */
export const needsReboot = (value) => ({ machine: { env: { GRPC_GO_LOG_SEVERITY_LEVEL: value } } });

export function hetznerStack({ controlPlanes = 1, workers = 1, ...settings } = {}) {
  const pools = {
    control: { role: "controlplane", serverType: "cx33", count: controlPlanes },
    arm: { serverType: "cax21", count: workers },
  };
  return {
    clusterName: "shop",
    ...VERSIONS,
    adminCidrs: ["198.51.100.7"],
    hetzner: { location: "fsn1", pools },
    ...settings,
  };
}

/** A control plane and a worker at Hetzner, and a worker on Proxmox. */
export function hybridStack(settings) {
  const { proxmox } = proxmoxStack({ controlPlanes: 0 });
  return hetznerStack({ proxmox, ...settings });
}

/** Every add-on: an L2 and a BGP pool, a gateway on each, Proxmox volumes and Argo CD. */
export function addOnStack(stack = proxmoxStack()) {
  stack.proxmox.csi = { apiToken: "csi@pve!csi=first", datastores: ["ceph", "Fast_NVMe"] };
  const cilium = {
    addressPools: {
      home: { range: "192.168.10.200-192.168.10.220", default: true },
      edge: { range: "172.16.50.0/28", announce: "bgp" },
    },
    bgp: { localAsn: 64512, peers: { core: { ...host(2), asn: 64512 }, isp: { ...host(3), asn: 65001, multihop: 2 } } },
    gateways: {
      private: host(200),
      public: { address: "172.16.50.1", hostname: "*.example.com", tlsSecret: "wildcard" },
    },
  };
  const route = { gateway: "public", hostname: "argocd.example.com" };
  return { ...stack, cilium, argocd: { repoUrl: "https://git.example.com/ops.git", token: "git-token", route } };
}

export function awsStack(aws) {
  const pools = { control: { role: "controlplane", instanceType: "t3.medium", count: 1 } };
  return {
    "aws:region": "us-east-1",
    clusterName: "web",
    ...VERSIONS,
    adminCidrs: ["198.51.100.7"],
    aws: { zones: ["us-east-1a"], pools, ...aws },
  };
}

export const backupBlock = () => ({
  bucket: "etcd-backups",
  endpoint: "https://s3.example.com",
  accessKeyId: "the-access-key-id",
  secretAccessKey: "the-secret-access-key",
});
