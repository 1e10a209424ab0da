/** Shows the difference between two values as YAML, without their secrets. */
import { isDeepStrictEqual } from "node:util";
import { differenceWith, union } from "es-toolkit/array";
import { stringify } from "yaml";
import { type Data, isData, valueAt } from "./data.ts";
import { HIDDEN, redact, redactKey } from "./redact.ts";

/** For each side, the values that the user has marked as secret. A side for which they are not known shows no value. */
export interface Secrets {
  before: string[] | undefined;
  after: string[] | undefined;
}

const yamlLines = (value: unknown): string[] =>
  stringify(value, { lineWidth: 0, version: "1.1", aliasDuplicateObjects: false })
    .replaceAll(`"${HIDDEN}"`, HIDDEN)
    .trimEnd()
    .split("\n");

/** The keys by which Talos, Kubernetes and the providers tell the items of a list apart. */
const IDENTIFYING_KEYS = ["name", "path", "interface"];

/** `path` has the keys that lead to a value. `depth` is its indent, which the items of lists add to. */
interface Position {
  path: string[];
  depth: number;
  secrets: Secrets;
}

const marked = (mark: string, lines: string[], depth: number): string[] =>
  lines.map((line) => `${mark} ${"  ".repeat(depth)}${line}`);

function diffMaps(before: Data, after: Data, { path, depth, secrets }: Position): string[] {
  const [old, current] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  const keys = union([...old.keys()], [...current.keys()]);
  return keys.flatMap((key) => diffEntry(old.get(key), current.get(key), { path: [...path, key], depth, secrets }));
}

/** An item that is in both lists under the same name shows only what has changed in it. */
function diffLists(before: unknown[], after: unknown[], { path, depth, secrets }: Position): string[] {
  const added = new Set(differenceWith(after, before, isDeepStrictEqual));
  const item = (mark: string, value: unknown, known?: string[]): string[] =>
    marked(mark, yamlLines([redact(value, path, known)]), depth);
  const changed = differenceWith(before, after, isDeepStrictEqual).flatMap((old) => {
    const key = IDENTIFYING_KEYS.find((one) => valueAt(old, [one]) !== undefined);
    const successor = key && [...added].find((other) => valueAt(other, [key]) === valueAt(old, [key]));
    if (!key || !isData(old) || !isData(successor)) return item("-", old, secrets.before);
    added.delete(successor);
    const inside = diffMaps(old, successor, { path, depth: depth + 1, secrets });
    return [...item(" ", { [key]: old[key] }, secrets.after), ...inside];
  });
  return [...changed, ...[...added].flatMap((value) => item("+", value, secrets.after))];
}

function diffEntry(before: unknown, after: unknown, position: Position): string[] {
  if (isDeepStrictEqual(before, after)) return [];
  const { path, depth, secrets } = position;
  const key = redactKey(path.at(-1) ?? "", [...(secrets.before ?? []), ...(secrets.after ?? [])]);
  const below = { ...position, depth: depth + 1 };
  const inside = [
    ...(isData(before) && isData(after) ? diffMaps(before, after, below) : []),
    ...(Array.isArray(before) && Array.isArray(after) ? diffLists(before, after, below) : []),
  ];
  if (inside.length > 0) return [...marked(" ", [`${yamlLines(key).join(" ")}:`], depth), ...inside];
  // This also shows a list of which only the order has changed.
  const whole = (mark: string, value: unknown, known?: string[]): string[] =>
    value === undefined ? [] : marked(mark, yamlLines({ [key]: redact(value, path, known) }), depth);
  return [...whole("-", before, secrets.before), ...whole("+", after, secrets.after)];
}

/** The changed lines, which start with `-` or `+`, below the keys that lead to them. */
export const diffLines = (before: Data, after: Data, secrets: Secrets): string[] =>
  diffMaps(before, after, { path: [], depth: 0, secrets });

/** Every value that is not a map with entries, as JSON, by its dotted path. */
export function leavesOf(data: Data, prefix = ""): Map<string, string> {
  const leaves = Object.entries(data).flatMap(([key, value]): [string, string][] => {
    if (isData(value) && Object.keys(value).length > 0) return [...leavesOf(value, `${prefix}${key}.`)];
    return value === undefined ? [] : [[prefix + key, JSON.stringify(value)]];
  });
  return new Map(leaves);
}
