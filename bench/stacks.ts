import { parse, parseDocument, stringify } from "yaml";

// The default pod range has room for 256 nodes.
const CLUSTER = {
  clusterName: "bench",
  talosVersion: "v1.12.6",
  kubernetesVersion: "v1.34.3",
  podCidrs: ["10.240.0.0/13"],
};
const HOSTS = 10;

const vms = (prefix: string, count: number, firstSubnet: number): object =>
  Object.fromEntries(
    Array.from({ length: count }, (_, at) => [
      `${prefix}-${at + 1}`,
      { host: `pve-${at % HOSTS}`, address: `172.20.${firstSubnet + Math.floor(at / 200)}.${(at % 200) + 10}` },
    ]),
  );

/** Proxmox, because a Hetzner network takes only 100 servers. */
export function proxmoxStack(nodes: number): string {
  const pools = {
    control: { role: "controlplane", nodes: vms("cp", 3, 0) },
    general: { nodes: vms("worker", nodes - 3, 1) },
  };
  const proxmox = {
    endpoint: "https://pve.example.com:8006",
    network: { cidr: "172.20.0.0/16", gateway: "172.20.0.1" },
    pools,
  };
  return stringify({ config: { ...CLUSTER, vip: "172.20.0.2", proxmox } });
}

export function awsStack(workers: number): string {
  const pools = {
    control: { role: "controlplane", instanceType: "t3.medium", count: 3 },
    general: { instanceType: "t3.medium", count: workers },
  };
  const aws = { zones: ["us-east-1a", "us-east-1b"], pools };
  return stringify({ config: { "aws:region": "us-east-1", ...CLUSTER, adminCidrs: ["198.51.100.7"], aws } });
}

/** The stack after an edit that concerns every node. */
export function withSysctl(stackFile: string): string {
  const file = parseDocument(stackFile);
  file.setIn(["config", "talos-anywhere:patches"], [{ machine: { sysctls: { "vm.max_map_count": "262144" } } }]);
  return file.toString();
}

/** A cluster at home, and this many Ubuntu GPU instances on AWS behind the tunnel. */
export function burstStack(count: number): string {
  const { config } = parse(proxmoxStack(4)) as { config: object };
  const aws = { zones: ["us-east-1a"], pools: { gpu: { os: "ubuntu", gpu: true, instanceType: "g6.xlarge", count } } };
  const burst = {
    "aws:region": "us-east-1",
    adminCidrs: ["198.51.100.7"],
    aws,
    ubuntu: { tunnel: { cidr: "10.250.0.0/24" } },
  };
  return stringify({ config: { ...config, ...burst } });
}
