/** What the user's patches say, once they have been loaded. */
import { memoize } from "es-toolkit/function";
import { parse } from "yaml";
import type { LoadedPatch } from "../../model/machine.ts";
import type { Data } from "../../util/data.ts";

/** Many nodes share a document, so it is parsed once. Do not change the result. */
export const contentOf: (document: string) => Data = memoize(
  (document: string) =>
    parse(document, { merge: true, uniqueKeys: false, logLevel: "silent", maxAliasCount: -1 }) as Data,
);

/** The documents of the patches that were Outputs. Any value in them may be a secret. */
export type ResolvedPatches = Map<LoadedPatch, string[]>;

/** A patch that is still an Output has no documents yet. */
export const documentsOf = (patch: LoadedPatch, resolved?: ResolvedPatches): string[] =>
  Array.isArray(patch.documents) ? patch.documents : (resolved?.get(patch) ?? []);

/** Splits a field such as `machine.type` or `KubeSpanConfig.mtu` into its document's kind, if any, and its keys. */
export function parseField(field: string): { kind?: string; keys: string[] } {
  const [first = "", ...rest] = field.split(".");
  return /^[A-Z]/.test(first) ? { kind: first, keys: rest } : { keys: [first, ...rest] };
}

/** The values of a field in one document. A list on the way stands for each of its elements. */
export function valuesIn(document: Data, field: string): unknown[] {
  const { kind, keys } = parseField(field);
  if (document.kind !== kind) return [];
  const step = (values: unknown[], key: string): unknown[] =>
    values.flat().map((value) => (value as Data | null | undefined)?.[key]);
  return keys.reduce(step, [document]).filter((value) => value !== undefined && value !== null);
}
