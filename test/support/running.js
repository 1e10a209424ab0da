// Machine configs as people make them with plain talosctl, by address.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stringify } from "yaml";

export function talosctl(...args) {
  const folder = mkdtempSync(join(tmpdir(), "talosctl-"));
  const words = args.map((arg, at) => {
    if (typeof arg === "string") return arg;
    writeFileSync(join(folder, `${at}`), arg.file);
    return (arg.prefix ?? "") + join(folder, `${at}`);
  });
  try {
    return execFileSync("talosctl", words, { encoding: "utf8", stdio: "pipe" });
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** The default contract has an ECDSA service account key, which is quick to make. */
export const newSecrets = (contract = "v1.6") =>
  talosctl("gen", "secrets", "--talos-version", contract, "--output-file", "-");

/** `nodes` has each node's role and patches, by address. */
export function runningConfigs({
  secrets = newSecrets(),
  contract = "v1.12",
  endpoint,
  flags = [],
  patches = [],
  nodes,
}) {
  const configs = Object.entries(nodes).map(([address, [role, ...own]]) => {
    const texts = [...patches, ...own].map((patch) => (typeof patch === "string" ? patch : stringify(patch)));
    const inputs = ["--with-secrets", { file: secrets }, "--talos-version", contract, "--kubernetes-version", "1.34.3"];
    const patchFlags = texts.flatMap((file) => [
      role === "worker" ? "--config-patch-worker" : "--config-patch-control-plane",
      { file, prefix: "@" },
    ]);
    return [
      address,
      talosctl(
        "gen",
        "config",
        "home",
        endpoint,
        ...inputs,
        ...flags,
        ...patchFlags,
        "--output-types",
        role,
        "--output",
        "-",
      ),
    ];
  });
  return new Map(configs);
}

const staticNode = (hostname, number, link) => ({
  machine: {
    network: {
      hostname,
      interfaces: [
        {
          interface: "enp1s0",
          addresses: [`192.168.10.${number}/24`],
          routes: [{ network: "0.0.0.0/0", gateway: "192.168.10.1" }],
          dhcp: false,
          ...link,
        },
      ],
    },
  },
});

export const SCHEMATIC =
  "customization:\n    systemExtensions:\n        officialExtensions:\n            - siderolabs/util-linux-tools\n            - siderolabs/iscsi-tools\n";

/** Three control planes behind a VIP and two workers, in the style of talhelper. */
export function homelab(schematicId, secrets) {
  const etcd = {
    cluster: {
      etcd: { advertisedSubnets: ["192.168.10.0/24"] },
      apiServer: { admissionControl: { $patch: "delete" } },
    },
  };
  const controlPlane = (number) => [
    "controlplane",
    staticNode(`cp-${number}`, 10 + number, { vip: { ip: "192.168.10.10" } }),
    etcd,
  ];
  const mounts = {
    machine: {
      kubelet: {
        extraMounts: [
          {
            destination: "/var/lib/longhorn",
            type: "bind",
            source: "/var/lib/longhorn",
            options: ["bind", "rshared", "rw"],
          },
        ],
      },
    },
  };
  const big = {
    machine: {
      nodeLabels: { "example.com/size": "big" },
      install: { disk: "/dev/nvme0n1" },
      sysctls: { "vm.nr_hugepages": "1024" },
    },
  };
  return runningConfigs({
    secrets,
    contract: "v1.9",
    endpoint: "https://192.168.10.10:6443",
    flags: [
      "--install-image",
      `factory.talos.dev/installer/${schematicId}:v1.12.6`,
      "--additional-sans",
      "k8s.example.com,127.0.0.1",
    ],
    patches: [
      { cluster: { network: { cni: { name: "none" } }, proxy: { disabled: true } } },
      {
        machine: {
          time: { servers: ["time.example.com"] },
          network: { nameservers: ["192.168.10.1"] },
          features: { hostDNS: { forwardKubeDNSToHost: false } },
        },
      },
      {
        machine: {
          registries: {
            mirrors: { "docker.io": { endpoints: ["https://mirror.example.com"] } },
            config: { "mirror.example.com": { auth: { username: "pull", password: "hunter2-registry" } } },
          },
        },
      },
      "machine:\n  files:\n    - path: /var/etc/note\n      op: create\n      permissions: 0o644\n      content: |\n        on\n        hunter2-file\n",
    ],
    nodes: {
      "192.168.10.11": controlPlane(1),
      "192.168.10.12": controlPlane(2),
      "192.168.10.13": controlPlane(3),
      "192.168.10.21": ["worker", staticNode("worker-1", 21), mounts],
      "192.168.10.22": ["worker", staticNode("worker-2", 22, { mtu: 9000 }), mounts, big],
    },
  });
}

export const readAll = (files) => files.map((file) => readFileSync(file, "utf8")).join("\n");
