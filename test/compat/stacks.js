// What users of a release have deployed. Never edit a stack to make a test pass: their stack files do not change either.

const versions = { talosVersion: "v1.12.6", kubernetesVersion: "v1.34.3" };
const network = { cidr: "192.168.10.0/24", gateway: "192.168.10.1" };
const adminCidrs = ["198.51.100.7"];
const ssh = { privateKey: { secure: "x" } };

const metalWorkers = {
  installDisk: "/dev/sda",
  interface: "eth0",
  nodes: { "nuc-2": { address: "192.168.10.42", maintenanceAddress: "192.168.10.188" } },
};

export const PLATFORMS = {
  proxmox: {
    ...versions,
    vip: "192.168.10.10",
    proxmox: {
      endpoint: "https://pve.example.com:8006",
      network,
      csi: { apiToken: { secure: "x" }, datastores: ["ceph"] },
      pools: {
        control: { role: "controlplane", host: "pve", nodes: { "cp-1": { address: "192.168.10.11" } } },
        general: {
          host: "pve",
          nodes: {
            "worker-1": { address: "192.168.10.21", dataDisks: { data: { sizeGb: 50 }, scratch: { sizeGb: 20 } } },
          },
        },
      },
    },
    ubuntu: { ssh, nodes: { "ubuntu-1": { address: "192.168.10.101", gpu: true } } },
    cilium: {
      addressPools: {
        home: { range: "192.168.10.200-192.168.10.220", default: true },
        edge: { range: "172.16.50.0/28", announce: "bgp" },
      },
      bgp: { localAsn: 64512, peers: { core: { address: "192.168.10.2", asn: 64512 } } },
      gateways: { private: { address: "192.168.10.200" } },
    },
    argocd: {
      repoUrl: "https://git.example.com/ops.git",
      token: { secure: "x" },
      route: { gateway: "private", hostname: "argocd.example.com" },
    },
  },

  metal: {
    ...versions,
    vip: "192.168.10.10",
    kernelArgs: ["net.ifnames=0"],
    patches: ["patches/longhorn.yaml"],
    metal: {
      network,
      pools: {
        control: {
          role: "controlplane",
          installDiskSelector: { serial: "S4EVNX0M" },
          nodes: { "nuc-1": { address: "192.168.10.41", maintenanceAddress: "192.168.10.187", interface: "eth0" } },
        },
        physical: metalWorkers,
      },
    },
  },

  hetzner: {
    ...versions,
    adminCidrs,
    hetzner: {
      location: "fsn1",
      pools: {
        control: { role: "controlplane", serverType: "cx33", count: 3 },
        arm: { serverType: "cax21", count: 1 },
      },
    },
  },

  aws: {
    "aws:region": "us-east-1",
    ...versions,
    adminCidrs,
    ubuntu: { ssh },
    aws: {
      zones: ["us-east-1a"],
      pools: {
        control: { role: "controlplane", instanceType: "t3.medium", count: 1 },
        general: { instanceType: "m7g.large", spot: true, autoScaling: { min: 1, max: 3 } },
        rented: { os: "ubuntu", instanceType: "m7i.large", count: 1 },
      },
    },
  },
};

/** Its state holds every kind of `delete`. */
export const HYBRID = {
  ...versions,
  adminCidrs,
  hetzner: { location: "fsn1", pools: { control: { role: "controlplane", serverType: "cx33", count: 1 } } },
  metal: { network, pools: { physical: metalWorkers } },
  ubuntu: { ssh, routed: true, nodes: { "ubuntu-1": { address: "192.168.10.101" } } },
};
