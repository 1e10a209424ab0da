# Optional: shares the data disk `longhorn` with the kubelet, for Longhorn. docs/charts.md has the whole recipe.
machine:
  kubelet:
    extraMounts:
      - source: /var/mnt/longhorn
        destination: /var/mnt/longhorn
        type: bind
        options: [bind, rshared, rw]
