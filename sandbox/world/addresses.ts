import ipaddr from "ipaddr.js";

export const inRange = (cidr: string, address: string): boolean =>
  ipaddr.IPv4.parse(address).match(ipaddr.IPv4.parseCIDR(cidr));

export function nthAddress(cidr: string, index: number): string {
  const bytes = Buffer.from(ipaddr.IPv4.networkAddressFromCIDR(cidr).toByteArray());
  bytes.writeUInt32BE(bytes.readUInt32BE() + index);
  return bytes.join(".");
}

/** Stands for the public side of any NAT. */
export const ANYONE = "192.0.2.200";
