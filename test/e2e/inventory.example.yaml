# Four spare machines for `npm run test:e2e`. The test ERASES their install disks.
# Each must be in Talos maintenance mode at the start, and return to it after a reset.
network: { cidr: 192.168.10.0/24, gateway: 192.168.10.1 }
vip: 192.168.10.10
# The cluster is created with the first of each, and upgraded to the second.
talosVersions: [v1.12.5, v1.12.6]
kubernetesVersions: [v1.33.4, v1.34.3]
# Any other keys of a stack file, such as patches for a registry mirror.
settings: { cni: flannel }
# Besides powerOff and powerOn, a machine has the keys of a node under metal.pools.
machines:
  - address: 192.168.10.11
    maintenanceAddress: 192.168.10.101
    interface: ens18
    installDisk: /dev/sda
    powerOff: ssh root@pve.example.com qm stop 101
    powerOn: ssh root@pve.example.com qm start 101
  - address: 192.168.10.12
    maintenanceAddress: 192.168.10.102
    interface: ens18
    installDisk: /dev/sda
    powerOff: ssh root@pve.example.com qm stop 102
    powerOn: ssh root@pve.example.com qm start 102
  - address: 192.168.10.13
    maintenanceAddress: 192.168.10.103
    interface: ens18
    installDisk: /dev/sda
    powerOff: ssh root@pve.example.com qm stop 103
    powerOn: ssh root@pve.example.com qm start 103
  - address: 192.168.10.14
    maintenanceAddress: 192.168.10.104
    interface: ens18
    installDisk: /dev/sda
    powerOff: ssh root@pve.example.com qm stop 104
    powerOn: ssh root@pve.example.com qm start 104
