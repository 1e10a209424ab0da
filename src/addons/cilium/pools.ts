import type { CiliumSettings } from "../../settings/types.generated.ts";
import { addressNumber, capacity, isCidr, networkAddress } from "../../util/network.ts";

export const ADDRESS_POOL_LABEL = "talos-anywhere/address-pool";

/** The first and the last address of a range, as numbers. */
export type Span = [number, number];

export const spanOfCidr = (cidr: string): Span => [
  addressNumber(networkAddress(cidr)),
  addressNumber(networkAddress(cidr)) + capacity(cidr) - 1,
];

export const spansOverlap = (a: Span, b: Span): boolean => a[0] <= b[1] && b[0] <= a[1];
const holds = ([first, last]: Span, address: string): boolean =>
  first <= addressNumber(address) && addressNumber(address) <= last;

/** The addresses that a pool hands out. */
export function spanOf(range: string): Span {
  if (!isCidr(range)) {
    const [first = "", last = first] = range.split("-");
    return [addressNumber(first), addressNumber(last)];
  }
  const [first, last] = spanOfCidr(range);
  return capacity(range) > 2 ? [first + 1, last - 1] : [first, last];
}

export const poolHolding = ({ addressPools }: CiliumSettings, address: string): string | undefined =>
  Object.entries(addressPools).find(([, { range }]) => holds(spanOf(range), address))?.[0];

export function defaultPool({ addressPools }: CiliumSettings): string | undefined {
  const pools = Object.entries(addressPools);
  return pools.find(([, pool]) => pool.default ?? pools.length === 1)?.[0];
}

/** The Services that take their address from a pool, and are announced its way. */
export function serviceSelector(settings: CiliumSettings, pool: string): object {
  if (pool !== defaultPool(settings)) return { matchLabels: { [ADDRESS_POOL_LABEL]: pool } };
  // NotIn also matches a Service without the label, and needs at least one value.
  const others = ["None", ...Object.keys(settings.addressPools).filter((name) => name !== pool)];
  return { matchExpressions: [{ key: ADDRESS_POOL_LABEL, operator: "NotIn", values: others }] };
}
