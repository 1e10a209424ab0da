// A stack file in miniature, and the desired state that the program would make of it.

export const minor = (version) => Number(version.split(".")[1]);

/** Talos' support matrix: the oldest and newest Kubernetes minor of each release. */
export const SUPPORT = { 10: [28, 33], 11: [29, 34], 12: [30, 35], 13: [31, 36], 14: [32, 37] };
export function supports(talos, kubernetes) {
  const [oldest, newest] = SUPPORT[minor(talos)] ?? [];
  return minor(kubernetes) >= oldest && minor(kubernetes) <= newest;
}

export const isControlPlane = ({ role }) => role === "controlplane";

/** A config has a `live`, a `boot` and a `network` value. Some break a service for as long as the node holds them. */
export const isHarmful = (value) => String(value).startsWith("breaks");
export const breaks = (config, service) => [config.live, config.boot, config.network].includes(`breaks ${service}`);

/** A `boot` value such as "since v1.12.0" stands for a field that an older Talos rejects. */
export const knows = (talos, { boot }) => !String(boot).startsWith("since") || minor(talos) >= minor(boot);

export function newStack({ controlPlanes = 3, workers = 2, talos = "v1.11.0", kubernetes = "v1.32.0" } = {}) {
  const nodes = {};
  for (let n = 1; n <= controlPlanes; n++) nodes[`cp-${n}`] = { role: "controlplane", pool: "control" };
  for (let n = 1; n <= workers; n++) nodes[`worker-${n}`] = { role: "worker", pool: "a" };
  const config = { live: 0, boot: 0, network: 0, encrypted: false };
  const configs = { controlplane: { ...config }, worker: { ...config } };
  const maxUnavailable = { control: 1, a: 1, b: 2 };
  return { talos, kubernetes, schematic: "s0", configs, nodes, maxUnavailable, maxWave: { b: 2 }, skipNodes: [] };
}

export function configFor(stack, role) {
  const { talos, kubernetes, schematic } = stack;
  const api = role === "controlplane" ? kubernetes : null;
  return { ...stack.configs[role], kubelet: kubernetes, api, installer: `factory/${schematic}:${talos}` };
}

export const SECRET = "the cluster's key";

/** A node's name is its address too. `machines` gives each its id. */
export function desiredState(stack, machines) {
  const nodes = Object.entries(stack.nodes).map(([name, { role, pool, dataDisks }]) => ({
    dataDisks,
    target: { name, address: name, dial: name, firstContact: name },
    name,
    address: name,
    dial: name,
    firstContact: name,
    path: name,
    role,
    pool,
    arrival: "created",
    fixed: {},
    labels: { "talos-anywhere/cluster": "lab", "talos-anywhere/pool": pool },
    taints: [],
    patches: [SECRET],
    maxUnavailable: stack.maxUnavailable[pool],
    maxWave: stack.maxWave[pool],
    machineId: machines.get(name)?.id,
    installer: configFor(stack, role).installer,
    schematic: stack.schematic,
    revision: Object.values(configFor(stack, role)).join(),
    hardware: stack.hardware,
  }));
  const baseConfig = (role) => JSON.stringify(configFor(stack, role));
  return {
    cluster: "lab",
    authorities: { os: { key: SECRET } },
    sync: stack.sync,
    bootstrapped: true,
    timeouts: { drainMinutes: 1, nodeMinutes: 5 },
    talosVersion: stack.talos,
    kubernetesVersion: stack.kubernetes,
    hasCni: true,
    kubeSpan: false,
    skipNodes: stack.skipNodes,
    baseConfigs: { controlplane: baseConfig("controlplane"), worker: baseConfig("worker") },
    nodes,
    groups: [],
  };
}
