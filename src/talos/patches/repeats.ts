/**
 * Takes the reserved fields out of a patch, once it is known to only repeat them. Left in, a list would be appended to
 * itself, and a spelling that the contract does not use would conflict with the one that it does.
 */
import { isDeepStrictEqual } from "node:util";
import { memoize } from "es-toolkit/function";
import { omit } from "es-toolkit/object";
import { type Document, isMap, parseDocument } from "yaml";
import { type Data, isData } from "../../util/data.ts";
import { contentOf } from "./content.ts";
import { reservedIn } from "./reserved.ts";

/** Talos needs the CNI's name beside its options. Deployed stacks have KubePrism's fields in their patches' text. */
const LEFT_IN = /^(cluster\.network\.cni\.name|machine\.features\.kubePrism\.)/;

/** Also removes the maps that this leaves empty. */
function without(data: Data, [key = "", ...rest]: string[]): Data {
  const inner = rest.length > 0 && isData(data[key]) ? without(data[key], rest) : {};
  return Object.keys(inner).length > 0 ? { ...data, [key]: inner } : omit(data, [key]);
}

function remove(document: Document, keys: string[]): void {
  document.deleteIn(keys);
  const parent = document.getIn(keys.slice(0, -1));
  if (keys.length > 1 && isMap(parent) && parent.items.length === 0) remove(document, keys.slice(0, -1));
}

/** The document without its reserved fields, or nothing if it has no others. */
export const withoutRepeats: (text: string) => string[] = memoize((text: string) => {
  const paths = reservedIn(contentOf(text)).flatMap(({ name, keys }) => (LEFT_IN.test(name) ? [] : [keys]));
  if (paths.length === 0) return [text];
  const rest = paths.reduce(without, contentOf(text));
  if (Object.keys(omit(rest, ["apiVersion", "kind"])).length === 0) return [];
  try {
    // This schema reads every scalar as text, so `0644` and `1.30` are written as they were.
    const document = parseDocument(text, { schema: "failsafe", uniqueKeys: false });
    for (const keys of paths) remove(document, keys);
    const edited = document.toString({ lineWidth: 0, doubleQuotedAsJSON: true });
    return [isDeepStrictEqual(contentOf(edited), rest) ? edited : text];
  } catch {
    // The field is shared through an alias, and cannot be taken out alone.
    return [text];
  }
});
