import ipaddr from "ipaddr.js";

export const isAddress = (text: string): boolean => ipaddr.IPv4.isValidFourPartDecimal(text);

export const isCidr = (text: string): boolean =>
  /^[^/]+\/\d{1,2}$/.test(text) && ipaddr.IPv4.isValidCIDRFourPartDecimal(text);

export const isDnsName = (text: string): boolean =>
  text.length <= 253 && !/^[\d.]+$/.test(text) && text.split(".").every(isDnsLabel);

export const isDnsLabel = (text: string): boolean => /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(text);

export const prefixLength = (cidr: string): number => ipaddr.IPv4.parseCIDR(cidr)[1];

export const networkAddress = (cidr: string): string => ipaddr.IPv4.networkAddressFromCIDR(cidr).toString();

export const contains = (cidr: string, address: string): boolean =>
  ipaddr.IPv4.parse(address).match(ipaddr.IPv4.parseCIDR(cidr));

export const overlap = (a: string, b: string): boolean =>
  contains(a, networkAddress(b)) || contains(b, networkAddress(a));

/** True for an address that a machine on this network can have. */
export const isHostOf = (cidr: string, address: string): boolean =>
  contains(cidr, address) &&
  (prefixLength(cidr) > 30 ||
    ![networkAddress(cidr), ipaddr.IPv4.broadcastAddressFromCIDR(cidr).toString()].includes(address));

export const API_PORT = 6443;
export const TALOS_API_PORT = 50_000;
export const SSH_PORT = 22;
export const KUBESPAN_PORT = 51_820;
export const KUBE_PRISM_PORT = 7445;

/** The Kubernetes API's URL for a name, an address or a URL. A URL without a port means 443, as it does anywhere. */
export function apiUrl(endpoint: string): string {
  const explicit = endpoint.includes("://");
  const url = new URL(explicit ? endpoint : `https://${endpoint}`);
  const implied = explicit || endpoint.endsWith(":443") ? 443 : API_PORT;
  return `https://${url.hostname}:${url.port || implied}`;
}

export const hostOf = (url: string): string => new URL(url).hostname;

export const within = (inner: string, outer: string): boolean =>
  contains(outer, networkAddress(inner)) && prefixLength(inner) >= prefixLength(outer);

export const capacity = (cidr: string): number => 2 ** (32 - prefixLength(cidr));

export const hostAndPort = (url: string): string => `${hostOf(url)}:${new URL(url).port || 443}`;

export const addressNumber = (address: string): number =>
  Buffer.from(ipaddr.IPv4.parse(address).toByteArray()).readUInt32BE();

export function nthAddress(first: string, index: number): string {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(addressNumber(first) + index);
  return bytes.join(".");
}

/** Splits `cidr` into subnets whose prefix is `bits` longer, and returns the one at `index`. */
export function nthSubnet(cidr: string, bits: number, index: number): string {
  const length = prefixLength(cidr) + bits;
  return `${nthAddress(networkAddress(cidr), index * 2 ** (32 - length))}/${length}`;
}

/** Carrier-grade NAT's range counts too, because VPNs use it. */
export const isPrivate = (address: string): boolean =>
  ["private", "carrierGradeNat"].includes(ipaddr.IPv4.parse(address).range());
