# yaml-language-server: $schema=stack.schema.json
# Three control planes and two workers on Proxmox. Every setting is described in docs/settings.md.
config:
  talos-anywhere:talosVersion: v1.12.11
  talos-anywhere:kubernetesVersion: v1.35.4
  # A free address on the LAN. The control planes share it, and it is the Kubernetes API's endpoint for good.
  talos-anywhere:vip: 192.168.10.10
  talos-anywhere:proxmox:
    endpoint: https://pve.example.com:8006
    # Set this while Proxmox still has its self-signed certificate.
    insecure: false
    datastore: local-lvm
    imageDatastore: local
    network:
      cidr: 192.168.10.0/24
      gateway: 192.168.10.1
    pools:
      control:
        role: controlplane
        host: pve
        nodes:
          cp-1: { address: 192.168.10.11 }
          cp-2: { address: 192.168.10.12 }
          cp-3: { address: 192.168.10.13 }
      general:
        host: pve
        cores: 4
        memoryGb: 8
        nodes:
          worker-1: { address: 192.168.10.21 }
          worker-2: { address: 192.168.10.22 }
  # An Ubuntu machine with an NVIDIA GPU, joined over SSH with your agent. Remove this block if you have none.
  talos-anywhere:ubuntu:
    nodes:
      gpu-1: { address: 192.168.10.101, gpu: true }
