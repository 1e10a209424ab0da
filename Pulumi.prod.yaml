# yaml-language-server: $schema=stack.schema.json
# Three control planes at Hetzner, and workers there and on Proxmox, joined by KubeSpan. See docs/hybrid.md.
config:
  talos-anywhere:talosVersion: v1.12.11
  talos-anywhere:kubernetesVersion: v1.35.4
  talos-anywhere:protect: true
  # Where you run Pulumi from. Nobody else reaches the servers' APIs.
  talos-anywhere:adminCidrs: [198.51.100.7/32]
  talos-anywhere:hetzner:
    location: fsn1
    pools:
      control: { role: controlplane, serverType: cx33, count: 3 }
      cloud: { serverType: cpx32, count: 2 }
  talos-anywhere:proxmox:
    endpoint: https://pve.example.com:8006
    network:
      cidr: 192.168.10.0/24
      gateway: 192.168.10.1
    pools:
      home:
        host: pve
        cores: 4
        memoryGb: 8
        nodes:
          worker-1: { address: 192.168.10.51 }
          worker-2: { address: 192.168.10.52 }
  talos-anywhere:cilium:
    # Free addresses on the home LAN, announced by the nodes there.
    addressPools:
      home: { range: 192.168.10.200-192.168.10.220, announce: l2, default: true }
    gateways:
      private: { address: 192.168.10.200 }
  talos-anywhere:argocd:
    # For a private repository: pulumi config set --secret --path argocd.token
    repoUrl: https://git.example.com/ops/cluster.git
    path: apps
    route: { gateway: private, hostname: argocd.example.com }
