/**
 * The WireGuard tunnel to Ubuntu machines at other sites. Every node at home dials each of those machines, so home needs
 * no inbound port. A node that dials keeps its own address, and a machine that listens has one in the tunnel's range.
 */
import { hkdfSync } from "node:crypto";
import { x25519 } from "@noble/curves/ed25519.js";
import type { Data } from "../util/data.ts";

export const TUNNEL_LINK = "talos-tunnel";

/** Short enough for any NAT to keep its mapping. */
export const KEEPALIVE_SECONDS = 25;

export interface Tunnel {
  cidr: string;
  port: number;
  mtu: number;
  /** The cluster's key for Secrets. No worker holds it, and a rotation of the CAs leaves it alone. */
  secret: string;
}

export interface TunnelPeer {
  name: string;
  /** Its node address. */
  address: string;
  /** Where it listens. Missing for a node that dials. */
  endpoint?: string;
  /** See `linkLocalOf`. */
  linkLocal?: string;
}

/**
 * Running tunnels depend on these arguments. The key is clamped as the kernel stores it. Otherwise Talos would find it
 * changed at every link event, and set it again.
 */
function keyOf({ secret }: Tunnel, name: string): Uint8Array {
  const key = Buffer.from(hkdfSync("sha256", Buffer.from(secret, "base64"), "talos-anywhere", `wireguard ${name}`, 32));
  key.writeUInt8(key.readUInt8(0) & 248, 0);
  key.writeUInt8((key.readUInt8(31) & 127) | 64, 31);
  return key;
}

const base64 = (bytes: Uint8Array): string => Buffer.from(bytes).toString("base64");

export const privateKeyOf = (tunnel: Tunnel, name: string): string => base64(keyOf(tunnel, name));
export const publicKeyOf = (tunnel: Tunnel, name: string): string => base64(x25519.getPublicKey(keyOf(tunnel, name)));

/**
 * Pod traffic is masqueraded to an address of the link that it leaves by, or else of the first link. Where that one is
 * public, the tunnel's link needs an address, and Talos never takes a link-local one for the node's.
 */
export const linkLocalOf = (address: string): string => ["169", "254", ...address.split(".").slice(2)].join(".");

/** A `WireguardConfig` document would end the default DHCP on every link, so this uses the older form. */
export function tunnelPatch(
  tunnel: Tunnel,
  node: Partial<TunnelPeer> & { name: string },
  listeners: TunnelPeer[],
): Data {
  const peers = listeners.map(({ name, address, endpoint }) => ({
    publicKey: publicKeyOf(tunnel, name),
    endpoint: `${endpoint}:${tunnel.port}`,
    allowedIPs: [`${address}/32`],
    persistentKeepaliveInterval: `${KEEPALIVE_SECONDS}s`,
  }));
  const link = {
    interface: TUNNEL_LINK,
    mtu: tunnel.mtu,
    addresses: node.linkLocal && [`${node.linkLocal}/32`],
    routes: [{ network: tunnel.cidr, source: node.address }],
    wireguard: { privateKey: privateKeyOf(tunnel, node.name), peers },
  };
  return { machine: { network: { interfaces: [link] } } };
}
