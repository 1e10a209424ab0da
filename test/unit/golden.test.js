// Deployed stacks and nodes hold these values, in names, ids, annotations and triggers. Commit 82713c2 computed them.
// Never edit one to make a test pass: a changed value replaces a resource, restarts pods or upgrades a node.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import * as pulumi from "@pulumi/pulumi";
import { Cluster } from "../../components/index.ts";
import { createLoadBalancer } from "../../components/platforms/aws/load-balancer.ts";
import { schematicId } from "../../sandbox/providers/talos.ts";
import { digest } from "../../src/protocol/digest.ts";
import { packInput, unpackInput } from "../../src/protocol/packing.ts";
import { currentTerm, kubeconfig, talosClient, talosconfig } from "../../src/talos/credentials.ts";

// The SDK takes a stack trace for every promise, which would be most of this test's time.
Error.stackTraceLimit = 0;

const read = (file) => JSON.parse(readFileSync(new URL(`golden/${file}`, import.meta.url), "utf8"));
const golden = read("values.json");
const { os, k8s } = read("throw-away-authorities.json");
const sha256 = (text) => createHash("sha256").update(text).digest("hex");

const machineSecrets = {
  cluster: { id: "id", secret: "secret" },
  secrets: { bootstrapToken: "token", secretboxEncryptionSecret: "secretbox" },
  trustdinfo: { token: "trustd" },
  certs: { os, k8s, etcd: k8s, k8sAggregator: k8s, k8sServiceaccount: { key: k8s.key } },
};

/** What that commit recorded of a cluster's creation. Defaults that later releases record do not apply to it. */
const RECORDED = ["clusterName", "podCidrs", "serviceCidrs", "dnsDomain", "cni", "contract"];
const asRecorded = (fixed) => Object.fromEntries(RECORDED.map((key) => [key, fixed[key]]));

/** Gives the inputs of each resource that the program declares, by name. No provider and no Command runs. */
async function declare(program) {
  const declared = new Map();
  const newResource = ({ type, name, inputs }) => {
    declared.set(name, { type, ...inputs });
    const outputs = {
      ...(type.endsWith(":Secrets") && { machineSecrets }),
      ...(type.endsWith(":VmLegacy") && {
        vmId: 100,
        networkDevices: [{ ...inputs.networkDevices[0], macAddress: name }],
      }),
      ...(name === "lab-fixed" && { triggers: inputs.triggers.map(asRecorded) }),
      ...(inputs.create === "append-only" && { stdout: JSON.stringify(JSON.parse(inputs.stdin).keys) }),
    };
    return {
      id: type.endsWith(":Schematic") ? schematicId(inputs.schematic) : `id-of-${name}`,
      state: { ...inputs, ...outputs },
    };
  };
  const call = ({ inputs }) => ({ machineConfiguration: inputs.machineType });
  await pulumi.runtime.setMocks({ newResource, call });
  program();
  await pulumi.runtime.waitForRPCs();
  return declared;
}

/** What `pick` finds in the resources of a type, by their names. */
const ofType = (declared, type, pick) =>
  Object.fromEntries(
    [...declared].filter(([, inputs]) => inputs.type.endsWith(type)).map(([name, inputs]) => [name, pick(inputs)]),
  );

const check = (name, actual) => assert.deepEqual(actual, golden[name]);

test("the digest itself", () => {
  check("digests", [digest("data"), digest("dätä", 8), digest({ b: [1, null], a: "x" }, 64)]);
});

test("a cluster on Proxmox and metal", async (t) => {
  const network = { cidr: "192.168.10.0/24", gateway: "192.168.10.1" };
  const dataDisks = { data: { sizeGb: 50 }, scratch: { sizeGb: 20 }, longhorn: { sizeGb: 90 } };
  const settings = {
    clusterName: "lab",
    talosVersion: "v1.12.6",
    kubernetesVersion: "v1.34.3",
    vip: "192.168.10.10",
    proxmox: {
      endpoint: "https://pve.example.com:8006",
      network,
      csi: { apiToken: "csi@pve!csi=token", datastores: ["ceph"] },
      pools: {
        control: { role: "controlplane", host: "pve", nodes: { "cp-1": { address: "192.168.10.11" } } },
        general: {
          host: "pve",
          extensions: ["siderolabs/util-linux-tools", "siderolabs/iscsi-tools"],
          kernelArgs: ["net.ifnames=0", "iommu=pt"],
          nodes: { "worker-1": { address: "192.168.10.21", dataDisks } },
        },
      },
    },
    metal: {
      network,
      pools: {
        physical: {
          installDisk: "/dev/sda",
          nodes: {
            nuc: { address: "192.168.10.41", maintenanceAddress: "192.168.10.187" },
            gpu: { address: "192.168.10.42", gpu: true },
            pi: { address: "192.168.10.43", overlay: { image: "siderolabs/sbc-raspberrypi", name: "rpi_generic" } },
          },
        },
      },
    },
  };
  const declared = await declare(() => new Cluster("lab", settings));

  await t.test("the names and ids of its schematics", () => {
    check(
      "schematics",
      ofType(declared, ":Schematic", ({ schematic }) => schematicId(schematic)),
    );
  });

  await t.test("the names of its image files", () => {
    const files = [...declared].filter(([, { fileName }]) => fileName);
    check("imageFiles", Object.fromEntries(files.map(([name, { fileName }]) => [name, fileName])));
  });

  await t.test("the slots of its data disks", () => {
    const disks = declared.get("lab-worker-1").disks.filter(({ serial }) => serial);
    check("diskSlots", Object.fromEntries(disks.map((disk) => [disk.serial, disk.interface])));
  });

  await t.test("the machine's id in each first config", () => {
    check(
      "firstConfigs",
      ofType(declared, ":ConfigurationApply", ({ timeouts }) => timeouts.update),
    );
  });

  await t.test("the revision of each node's image and config", () => {
    const { nodes } = unpackInput(declared.get("lab-settle").stdin.value);
    check("revisions", Object.fromEntries(nodes.map(({ name, revision }) => [name, revision])));
  });

  await t.test("the annotation that restarts the pods that read a credential", () => {
    check("credentials", JSON.stringify([...declared.values()]).match(/(?<="talos-anywhere\/credentials":")\w+/g));
  });
});

test("the name of the API's load balancer on AWS", async () => {
  const config = { settings: { clusterName: "a-cluster-with-a-rather-long-name", adminCidrs: [] } };
  const context = { name: "lab", config, settings: { zones: [] } };
  const network = { vpcId: "vpc-1", subnetIds: {} };
  const declared = await declare(() => createLoadBalancer(context, network, pulumi.output({ balanced: [] })));
  check(
    "loadBalancers",
    ofType(declared, ":LoadBalancer", ({ name }) => name),
  );
});

test("the credentials that are derived from the cluster's authorities", () => {
  const now = Date.UTC(2030, 0, 1);
  const client = talosClient(os, currentTerm(os, now));
  check("derivedCredentials", {
    talosconfig: sha256(talosconfig("lab", client, ["192.0.2.1"], ["192.0.2.1"])),
    kubeconfig: sha256(kubeconfig("lab", k8s, currentTerm(k8s, now), "https://192.0.2.1:6443")),
  });
});

test("the packed input of a Command", () => {
  const input = { cluster: "lab", nodes: [{ name: "worker-1" }, { name: "worker-2" }] };
  check("packedInput", packInput(input));
  assert.deepEqual(unpackInput(JSON.stringify(golden.packedInput)), input);
});
