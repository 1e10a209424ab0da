/** The links between the lab's namespace and the guest's. Neither has a route to anywhere else. */
import { createReadStream } from "node:fs";
import { createServer } from "node:http";
import { CACHE, machineScript, run, scratch } from "./processes.js";

const MIRROR_ADDRESS = "10.77.0.1";
export const MIRROR = `http://${MIRROR_ADDRESS}`;
export const API_ADDRESSES = ["10.77.0.11", "10.77.0.12", "10.77.0.13"];
export const GUEST_ADDRESS = "10.77.0.50";
export const GUEST_NAMESPACE = "/run/netns/guest";

export const PUBLIC = { router: "203.0.113.1", guest: "203.0.113.50" };

export const batch = (options, lines) => run("ip", [...options, "-batch", "-"], `${lines.join("\n")}\n`);

export async function startNetwork() {
  // This throws outside the lab's namespaces, before any link is made.
  scratch("");
  await batch(
    [],
    [
      "netns add guest",
      "link add lab0 type veth peer name eth0 netns guest",
      ...[MIRROR_ADDRESS, ...API_ADDRESSES].map((address) => `address add ${address}/24 dev lab0`),
      "link set lab0 up",
      "link set lo up",
    ],
  );
  await batch(["-netns", "guest"], [`address add ${GUEST_ADDRESS}/24 dev eth0`, "link set eth0 up", "link set lo up"]);
}

/** The lab's namespace is a home behind a router that randomizes ports. Only the mirror can be reached from outside. */
export async function startNetworkBehindNat() {
  scratch("");
  await batch(
    [],
    [
      "netns add guest",
      "netns add router",
      "link add lab0 type veth peer name lan netns router",
      "link add eth0 netns guest type veth peer name wan netns router",
      ...[MIRROR_ADDRESS, API_ADDRESSES[2]].map((address) => `address add ${address}/24 dev lab0`),
      "link set lab0 up",
      "link set lo up",
      "route add default via 10.77.0.254",
    ],
  );
  const up = (link, address) => [`address add ${address}/24 dev ${link}`, `link set ${link} up`];
  await batch(["-netns", "router"], [...up("lan", "10.77.0.254"), ...up("wan", PUBLIC.router)]);
  await batch(
    ["-netns", "guest"],
    [...up("eth0", PUBLIC.guest), "link set lo up", `route add default via ${PUBLIC.router}`],
  );
  const rules = `table ip router {
    chain in { type nat hook prerouting priority -100; iifname wan ip daddr ${PUBLIC.router} tcp dport 80 dnat to ${MIRROR_ADDRESS}; }
    chain out { type nat hook postrouting priority 100; oifname wan masquerade random; }
    chain forward { type filter hook forward priority 0; iifname wan ct state new ct status ! dnat drop; }
  }`;
  await run(
    "ip",
    ["netns", "exec", "router", "sh", "-c", "echo 1 >/proc/sys/net/ipv4/ip_forward && nft --file -"],
    `${rules}\n`,
  );
}

export const mirrorRequests = [];

export async function startMirror() {
  await run("bash", [machineScript("build-repositories.sh"), CACHE, scratch("")]);
  const server = createServer((request, response) => {
    mirrorRequests.push(request.url);
    const file = createReadStream(scratch(`www${decodeURIComponent(new URL(request.url, MIRROR).pathname)}`));
    file.on("error", () => response.writeHead(404).end()).pipe(response);
  });
  server.listen(80, MIRROR_ADDRESS).unref();
}
