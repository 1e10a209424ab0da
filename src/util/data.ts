/** Helpers for plain JSON-like data. */

export type Data = Record<string, unknown>;

/** True for an object literal, and false for lists and class instances such as Outputs. */
export function isData(value: unknown): value is Data {
  if (typeof value !== "object" || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null;
}

export function valueAt(root: unknown, path: readonly PropertyKey[]): unknown {
  let value = root;
  for (const key of path) {
    if (!isData(value) && !Array.isArray(value)) return undefined;
    value = (value as Record<PropertyKey, unknown>)[key];
  }
  return value;
}

/** Maps merge at every depth. `lists` says how two lists combine. For any other value, `top` wins. */
export function mergeDeep(bottom: Data, top: Data, lists: "add" | "replace" = "replace"): Data {
  const merged = { ...bottom };
  for (const [key, value] of Object.entries(top)) {
    const below = merged[key];
    if (isData(below) && isData(value)) merged[key] = mergeDeep(below, value, lists);
    else if (lists === "add" && Array.isArray(below) && Array.isArray(value)) merged[key] = below.concat(value);
    else if (value !== undefined) merged[key] = value;
  }
  return merged;
}

export const unique = <T>(items: Iterable<T>): T[] => [...new Set(items)];

export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) cached(groups, keyOf(item), () => []).push(item);
  return groups;
}

export function cached<K, V>(cache: Map<K, V>, key: K, make: () => V): V {
  if (!cache.has(key)) cache.set(key, make());
  return cache.get(key) as V;
}

export const mapValues = <A, B>(map: Record<string, A>, convert: (value: A, key: string) => B): Record<string, B> =>
  Object.fromEntries(Object.entries(map).map(([key, value]) => [key, convert(value, key)]));

const collator = new Intl.Collator("en", { numeric: true });

/** Orders `cp-2` before `cp-10`. */
export const byName = (a: { name: string }, b: { name: string }): number => collator.compare(a.name, b.name);
