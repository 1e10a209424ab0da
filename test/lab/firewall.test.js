/** The rules of `nodeFirewall` in real nftables, in the order of Talos' ingress chain. */
import assert from "node:assert/strict";
import { createSocket } from "node:dgram";
import { createServer } from "node:net";
import { before, describe, it } from "node:test";
import { render } from "../support/render.js";
import { proxmoxStack } from "../support/stacks.js";
import { batch } from "./support/network.js";
import { run, scratch } from "./support/processes.js";

const stack = proxmoxStack({
  adminCidrs: ["192.168.1.0/24"],
  nodeFirewall: { rules: { metrics: { port: 9100 } } },
  cilium: { addressPools: { lan: { range: "192.168.10.200-192.168.10.220" } }, gateways: { web: {} } },
  ubuntu: { tunnel: { cidr: "10.250.0.0/24" }, nodes: { home: { address: "192.168.20.101" } } },
});

const NODE = "192.168.10.11";
const SOURCES = {
  node: "192.168.10.21",
  ubuntu: "192.168.20.101",
  rented: "10.250.0.1",
  pod: "10.244.3.4",
  admin: "192.168.1.7",
  stranger: "192.168.20.102",
};
const TCP = [22, 443, 2379, 2380, 4240, 4244, 6443, 9100, 10250, 50000, 50001];
const VXLAN = 8472;

const ofAnyNode = [443, 4240, 4244, VXLAN, 9100, 10250, 50000];
const ofPods = [443, 4240, 4244, 9100, 10250, 50000];
const EXPECTED = {
  "cp-1": {
    node: [...ofAnyNode, 2379, 2380, 6443, 50001],
    ubuntu: [...ofAnyNode, 2379, 2380, 6443, 50001],
    rented: [...ofAnyNode, 6443, 50001],
    pod: [...ofPods, 6443],
    admin: [443, 6443, 50000],
    stranger: [443],
  },
  "worker-1": {
    node: ofAnyNode,
    ubuntu: ofAnyNode,
    rented: ofAnyNode,
    pod: ofPods,
    admin: [443, 50000],
    stranger: [443],
  },
};

async function load(node) {
  const { documents } = await render(stack, node);
  const isBlocking = documents.some(
    ({ kind, ingress }) => kind === "NetworkDefaultActionConfig" && ingress === "block",
  );
  const rules = documents
    .filter(({ kind }) => kind === "NetworkRuleConfig")
    .map(
      ({ portSelector: { protocol, ports }, ingress }) =>
        `ip saddr { ${ingress.map(({ subnet }) => subnet)} } ${protocol} dport { ${ports} } accept`,
    );
  const chain = [
    `type filter hook input priority -140; policy ${isBlocking ? "drop" : "accept"};`,
    "iifname lo accept",
    "ct state established,related accept",
    "ct state invalid drop",
    ...rules,
  ];
  await run("nft", ["--file", "-"], `flush ruleset\ntable inet talos {\nchain ingress {\n${chain.join("\n")}\n}\n}\n`);
}

/** Prints the ports that answer from an address. */
const PROBE = `
  const [localAddress, ...ports] = process.argv.slice(1);
  for (const port of ports) net.connect({ host: "${NODE}", port, localAddress }, () => console.log(port)).on("error", () => {});
  const udp = dgram.createSocket("udp4").on("message", () => console.log(${VXLAN}));
  udp.bind(0, localAddress, () => udp.send("x", ${VXLAN}, "${NODE}"));
  setTimeout(process.exit, 1500);`;

const sorted = (ports) => ports.map(Number).sort((a, b) => a - b);

describe("the node firewall", () => {
  before(async () => {
    scratch("");
    const link = [
      "netns add others",
      "link add eth0 type veth peer name eth0 netns others",
      `address add ${NODE}/32 dev eth0`,
    ];
    const up = ["link set lo up", "link set eth0 up", "route add default dev eth0"];
    await batch([], [...link, ...up]);
    await batch(
      ["-netns", "others"],
      [...Object.values(SOURCES).map((address) => `address add ${address}/32 dev eth0`), ...up],
    );
    for (const port of TCP)
      createServer((socket) => socket.on("error", () => {}).unref())
        .listen(port)
        .unref();
    const udp = createSocket("udp4");
    udp
      .on("message", (_, { port, address }) => udp.send("x", port, address))
      .bind(VXLAN)
      .unref();
  });

  for (const [node, expected] of Object.entries(EXPECTED)) {
    it(`admits on ${node} what the cluster needs, and nothing else`, async () => {
      await load(node);
      for (const [source, address] of Object.entries(SOURCES)) {
        const output = await run("ip", [
          "netns",
          "exec",
          "others",
          process.execPath,
          "-e",
          PROBE,
          address,
          ...TCP.map(String),
        ]);
        assert.deepEqual(sorted(output.split("\n")), sorted(expected[source]), source);
      }
    });
  }
});
