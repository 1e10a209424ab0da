/** Which addresses an Ubuntu machine can connect to: those that are public, on its own network, or behind its tunnel. */
import { createPrivateKey, createPublicKey } from "node:crypto";
import { isIPv4 } from "node:net";
import { at, type Data, listAt } from "../data.ts";
import { inRange } from "./addresses.ts";
import type { Machine } from "./machine.ts";
import type { World } from "./world.ts";

const isPrivate = (address: string): boolean =>
  ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10"].some((range) => inRange(range, address));

/** As `wg pubkey`. */
function publicKeyOf(privateKey: string): string {
  const key = Buffer.concat([
    Buffer.from("302e020100300506032b656e04220420", "hex"),
    Buffer.from(privateKey, "base64"),
  ]);
  const spki = createPublicKey(createPrivateKey({ key, format: "der", type: "pkcs8" })).export({
    format: "der",
    type: "spki",
  });
  return spki.subarray(-32).toString("base64");
}

/** The Talos node dials, so it must know the machine's key, address and port. Each side must allow the other's address. */
function hasTunnel(machine: Machine, node: Machine, target: string): boolean {
  const { WIREGUARD = "", ADDRESS = "", ROUTES = "" } = machine.ubuntu?.tunnel ?? {};
  const [own = "", ...peers] = WIREGUARD.split("[Peer]");
  const field = (section: string, name: string): string => new RegExp(`^${name} = (.*)$`, "m").exec(section)?.[1] ?? "";
  const link = listAt<Data>(node.config?.main, "machine.network.interfaces").find(({ wireguard }) => wireguard);
  if (!link || !WIREGUARD) return false;
  const port = field(own, "ListenPort");
  const isDialled = listAt<Data>(link, "wireguard.peers").some(
    (peer) =>
      peer.publicKey === publicKeyOf(field(own, "PrivateKey")) &&
      peer.endpoint === `${machine.publicAddress ?? machine.addresses[0]}:${port}` &&
      listAt<string>(peer, "allowedIPs").some((range) => inRange(range, ADDRESS)),
  );
  const back = peers.find((peer) => field(peer, "PublicKey") === publicKeyOf(at(link, "wireguard.privateKey") ?? ""));
  const isRouted = listAt<Data>(link, "routes").some(({ network }) => inRange(String(network), ADDRESS));
  const allows = (ranges: string): boolean => ranges.split(/[ ,]+/).includes(`${target}/32`);
  return (
    isDialled &&
    isRouted &&
    machine.admitsUdp(Number(port)) &&
    allows(field(back ?? "", "AllowedIPs")) &&
    allows(ROUTES)
  );
}

export function canReach(world: World, machine: Machine, target: string): boolean {
  if (!isIPv4(target) || !isPrivate(target) || world.ubuntuIsRouted) return true;
  const node = world.machineAt(target);
  if (machine.ubuntu?.tunnel?.LISTENS === "true") return node !== undefined && hasTunnel(machine, node, target);
  if (["aws", "hetzner"].includes(machine.platform)) return node?.platform === machine.platform;
  // A name, or a private address, is taken to be on the cluster's network.
  return [...machine.addresses, machine.secondAddress ?? []].flat().some((own) => !isIPv4(own) || isPrivate(own));
}
