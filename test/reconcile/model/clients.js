// The reconciler's clients, answered by the cluster in memory. Every write goes through the run, which judges it.
import assert from "node:assert/strict";
import { parse } from "yaml";
import { ToolError } from "../../../src/util/errors.ts";
import { breaks, isControlPlane, knows } from "./stack.js";

/** Errors are made once, because their stack traces would be most of a test's time. */
const [NO_ROUTE, MAINTENANCE, NO_ETCD, NO_API, NOT_READY, NOT_FOUND, UNKNOWN_FIELD] = [
  "dial tcp: no route to host",
  "certificate signed by unknown authority",
  "etcd is not available",
  "Unable to connect to the server",
  "these checks of /readyz fail: etcd",
  "NotFound",
  "rpc error: code = InvalidArgument desc = unknown keys found during decoding",
].map((text) => new ToolError(text));

function fail(error) {
  throw error;
}

const POD = { name: "kube-apiserver", definedAt: 0, status: { ready: true, startedAt: 0, restarts: 0 } };

function machineConfig(config) {
  const { live, boot, network, encrypted, kubelet, api, installer } = config;
  const machine = {
    install: { image: installer },
    sysctls: { live },
    env: { boot },
    network: { interfaces: [{ interface: "eth0", mtu: network }] },
    ...(encrypted && { systemDiskEncryption: { ephemeral: { keys: [{ nodeID: {} }] } } }),
    kubelet: { image: `k:${kubelet}` },
  };
  const main = { machine, cluster: { apiServer: { image: `api:${api}` } } };
  return { text: JSON.stringify(main), main, documents: {} };
}

function configIn(text) {
  // Most texts are JSON, which is many times quicker to read.
  const { machine, cluster } = text.startsWith("{") ? JSON.parse(text) : parse(text);
  const api = cluster.apiServer.image.slice("api:".length);
  return {
    live: machine.sysctls.live,
    boot: machine.env.boot,
    network: machine.network.interfaces[0].mtu,
    encrypted: "systemDiskEncryption" in machine,
    kubelet: machine.kubelet.image.slice("k:".length),
    api: api === "null" ? null : api,
    installer: machine.install.image,
  };
}

export function talosClient(run) {
  const { cluster } = run;
  const booted = (address) => {
    const machine = cluster.machines.get(address);
    return machine && cluster.isUp(machine) ? machine : fail(NO_ROUTE);
  };
  const at = ({ dial }) => (booted(dial).config ? booted(dial) : fail(MAINTENANCE));
  const voter = (node) => (cluster.votes(at(node)) ? at(node) : fail(NO_ETCD));
  const write = (node, work) => run.write(node.name, () => work(at(node)));
  return {
    clientVersion: async () => "v1.14.1",
    patchConfig: async (base) => machineConfig(JSON.parse(base)),
    isValid: async (text) => !text.includes("invalid from the next minor"),
    versionInMaintenance: async (address) => booted(address).talos,
    applyFirstConfig: async (address, _config, how) =>
      void assert.deepEqual([booted(address).config, how], [undefined, "dry-run"]),
    nodeName: async (node) => at(node).name,
    version: async (node) => at(node).talos,
    schematic: async (node) => at(node).schematic,
    // Talos does not notice an API server that runs but does not work.
    async machineStatus(node) {
      const machine = at(node);
      const problems = breaks(machine.config, "kubelet") ? ["kubelet is not healthy"] : [];
      if (isControlPlane(machine) && !cluster.votes(machine)) problems.push("etcd is not healthy");
      return { stage: "running", problems };
    },
    staticPods: async (node) => at(node) && [POD],
    configs: async (node) => ({ active: machineConfig(at(node).config), stored: machineConfig(at(node).stored) }),
    bootId: async (node) => `boot-${at(node).boots}`,
    volumes: async (node) => new Map([["EPHEMERAL", at(node).encrypted]]),
    hasJoined: async (node) => at(node).hasJoined === true,
    hasEtcdData: async (node) => at(node).hasEtcdData,
    members: async (node) =>
      voter(node) &&
      [...cluster.members].map(([name, { machine, learner }]) => ({ id: machine.id, name, address: name, learner })),
    async memberIsHealthy({ dial }) {
      const machine = cluster.machines.get(dial);
      return machine !== undefined && cluster.votes(machine);
    },
    applyConfig: (node, text, mode) =>
      write(node, (machine) => {
        const config = configIn(text);
        if (!knows(machine.talos, config)) fail(UNKNOWN_FIELD);
        run.configure(machine, config, mode);
      }),
    tryConfig: (node, text, seconds) =>
      write(node, (machine) => cluster.tryNetwork(machine, parse(text).machine.network.interfaces[0].mtu, seconds)),
    reboot: (node) => write(node, (machine) => run.reboot(machine)),
    upgrade: (node, installer) => write(node, (machine) => run.upgrade(machine, installer)),
    // talosctl goes through the control planes that are in etcd, and needs each to answer.
    async upgradeKubernetes(node, { version }) {
      run.record("upgrade-k8s", voter(node));
      for (const { machine } of cluster.members.values()) {
        assert.ok(machine.on, `Kubernetes is upgraded while ${machine.name} is down`);
        await write({ name: machine.name, dial: machine.name }, () => cluster.setApi(machine, version));
        run.events.push([machine.name, "upgrade-k8s"]);
      }
    },
    leaveEtcd: (node) => write(node, () => run.leaveEtcd(voter(node))),
    removeMember: (through, id) => run.write(undefined, () => voter(through) && run.removeMember(id)),
  };
}

export function kubeClient(run) {
  const { cluster } = run;
  const nodes = () => (cluster.apiAnswers() ? cluster.nodes : fail(NO_API));
  const write = (name, work) => run.write(name, () => work(nodes().get(name) ?? fail(NOT_FOUND)));

  function kubeNode(name) {
    const { machine, kubelet, labels, annotations, cordoned = false } = cluster.nodes.get(name);
    const record = annotations["talos-anywhere/record"];
    return {
      name,
      role: machine.role,
      address: name,
      isTalos: true,
      ready: cluster.isReady(name),
      alive: cluster.isReady(name),
      kubelet,
      cordoned,
      cordonedByUs: "talos-anywhere/cordoned" in annotations,
      labels: { ...labels },
      taints: [],
      record: record && JSON.parse(record),
      revision: annotations["talos-anywhere/revision"],
      lastApplied: annotations["talos-anywhere/last-applied"],
      restartAsked: annotations["talos-anywhere/restart-asked"],
    };
  }

  return {
    values: async () => cluster.unhealthyVolumes?.() ?? [],
    url: "https://vip:6443",
    checkReady: async () => void nodes(),
    checkReadyAt: async (address) => void (cluster.servesApi(cluster.machines.get(address)) || fail(NOT_READY)),
    nodes: async () => [...nodes().keys()].map(kubeNode),
    node: async (name) => (nodes().has(name) ? kubeNode(name) : undefined),
    heartbeat: async (name) => (nodes() && cluster.reports(name) ? String(Math.floor(cluster.seconds / 10)) : "old"),
    patchNode: (name, { metadata, spec }) =>
      write(name, (node) => {
        for (const part of ["labels", "annotations"])
          for (const [key, value] of Object.entries(metadata[part] ?? {}))
            if (value === null) delete node[part][key];
            else node[part][key] = value;
        if (spec) run.setCordon(node, spec.unschedulable === true);
      }),
    drain: (name) => write(name, (node) => run.drain(node)),
    deleteNode: (name) => run.write(undefined, () => nodes().has(name) && run.deleteNode(name)),
  };
}
