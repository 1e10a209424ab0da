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

export function cached<K, V>(cache: Map<K, V>, key: K, make: () => V): V {
  if (!cache.has(key)) cache.set(key, make());
  return cache.get(key) as V;
}

const collator = new Intl.Collator("en", { numeric: true });

/** Orders `cp-2` before `cp-10`. */
export const byName = (a: { name: string }, b: { name: string }): number => collator.compare(a.name, b.name);
