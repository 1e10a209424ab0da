// Each cluster is made by the real talosctl. `planAdoption` generates its configs again, and lists what still differs.
import assert from "node:assert/strict";
import { test } from "node:test";
import { planAdoption } from "../../../src/adopt/plan.ts";
import { parseConfig } from "../../../src/talos/config-change.ts";
import { PrivateFolder } from "../../../src/util/private-folder.ts";
import { newSecrets, runningConfigs } from "../../support/running.js";

const secrets = newSecrets();

function adopt({ controlPlane = [], worker = [], image = { extensions: [] }, ...cluster }) {
  const roles = {
    "192.168.10.11": ["controlplane", ...controlPlane],
    ...(worker && { "192.168.10.21": ["worker", ...worker] }),
  };
  const nodes = [...runningConfigs({ secrets, endpoint: "https://192.168.10.11:6443", nodes: roles, ...cluster })].map(
    ([address, text]) => {
      const [role] = roles[address];
      return {
        nodeName: `${role}.example.com`,
        role,
        address,
        version: "v1.12.6",
        platform: "metal",
        secureBoot: false,
        image,
        config: parseConfig(text),
      };
    },
  );
  return PrivateFolder.during((folder) => planAdoption({ secrets, nodes }, folder));
}

const document = (kind, fields) => ({ apiVersion: "v1alpha1", kind, ...fields });
const scheduling = (allowSchedulingOnControlPlanes) => ({ cluster: { allowSchedulingOnControlPlanes } });
const bond = {
  interface: "bond0",
  bond: { mode: "802.3ad", interfaces: ["eth0", "eth1"] },
  addresses: ["192.168.10.11/24"],
  routes: [{ gateway: "192.168.10.1" }],
};

const CLUSTERS = {
  "a single node": { worker: null, patches: [scheduling(true)] },
  "a scheduling switch on every node": { contract: "v1.5", patches: [scheduling(true)] },
  "a scheduling switch that is off": { controlPlane: [scheduling(false)] },
  "a bond, a disk selector and KubeSpan": {
    contract: "v1.10",
    flags: ["--with-kubespan"],
    controlPlane: [{ machine: { network: { interfaces: [bond] }, install: { diskSelector: { size: ">= 100GB" } } } }],
  },
  "network documents and a CNI from a URL": {
    controlPlane: [
      document("LinkConfig", {
        name: "eth0",
        addresses: [{ address: "192.168.10.11/24" }],
        routes: [{ gateway: "192.168.10.1" }],
      }),
      document("Layer2VIPConfig", { name: "192.168.10.10", link: "eth0" }),
      { cluster: { network: { cni: { name: "custom", urls: ["https://cni.example.com/all.yaml"] } } } },
    ],
  },
};

for (const [name, cluster] of Object.entries(CLUSTERS))
  test(`nothing stands in the way of ${name}`, async () => assert.deepEqual((await adopt(cluster)).obstacles, []));

test("no secret value is in a plain patch", async () => {
  const provider = { name: "ecr", env: [{ name: "CREDENTIAL", value: "hunter2" }] };
  const machine = {
    logging: { destinations: [{ endpoint: "tcp://192.0.2.1:5044", extraTags: { api_key: "hunter2" } }] },
    kubelet: { credentialProviderConfig: { providers: [provider] } },
    sysctls: { "vm.swappiness": "1" },
  };
  const cluster = {
    apiServer: { env: { CREDENTIAL: "hunter2" } },
    extraManifests: ["https://example.com/a.yaml?v=1&sig=hunter2"],
  };
  const { patches } = await adopt({ patches: [{ machine }], controlPlane: [{ cluster }] });
  assert.deepEqual(
    patches.filter(({ isSecret }) => !isSecret).flatMap(({ fields }) => fields),
    ["machine.sysctls.vm.swappiness"],
  );
});

test("what cannot be carried over is named", async () => {
  const mirrored = { machine: { kubelet: { image: "mirror.example.com/kubelet:v1.34.3" } } };
  const image = {
    id: "a".repeat(64),
    schematic: "customization:\n  meta:\n    - { key: 12, value: x }\n",
    extensions: [],
  };
  const { obstacles, notes } = await adopt({ worker: [mirrored], image });
  assert.deepEqual(obstacles, [
    "worker: No setting or patch gives machine.kubelet.image the value that it has on the node.",
  ]);
  assert.match(notes.join("\n"), /controlplane, worker: The image's schematic has customization\.meta/);
});
