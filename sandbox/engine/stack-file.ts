/** A user's stack file, prepared for a throw-away backend: its secrets become placeholders under our own key. */
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import {
  type Document,
  isAlias,
  isCollection,
  isMap,
  isPair,
  isScalar,
  isSeq,
  type ScalarTag,
  parseDocument,
  visit,
} from "yaml";
import { at, type Data, refuse } from "../data.ts";
import { encrypt, SECRETS_PROVIDER } from "./secrets-provider.ts";

export interface StackFile {
  text: string;
  /** The config without the project's prefix on its keys. */
  config: Data;
}

/** Pulumi also reads UTF-16, which Windows PowerShell writes. */
export function readStackFile(path: string): string {
  const bytes = readFileSync(path);
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes);
  } catch {
    return refuse(`${path} is not UTF-8 text. Save it as UTF-8.`);
  }
}

/** A scalar that is written back exactly as it was. The library would turn 0644 into 644. */
class Verbatim extends String {}

const VERBATIM: ScalarTag = {
  tag: "!verbatim",
  default: true,
  identify: (value) => value instanceof Verbatim,
  resolve: (text) => text,
  stringify: ({ value }) => String(value),
};

function configOf(document: Document): Data {
  try {
    const entries = Object.entries(at<Data>(document.toJS({ maxAliasCount: 10_000 }), "config") ?? {});
    return Object.fromEntries(entries.map(([key, value]) => [key.replace(/^talos-anywhere:/, ""), value]));
  } catch (error) {
    return refuse(`The stack file's aliases cannot be resolved: ${(error as Error).message}.`);
  }
}

/** Deeper than this, rewriting the file could overflow the stack. The program has a lower limit of its own. */
const MAX_DEPTH = 300;

function isTooDeep(node: unknown, depth = 0): boolean {
  if (isPair(node)) return isTooDeep(node.value, depth);
  return isCollection(node) && (depth > MAX_DEPTH || node.items.some((item) => isTooDeep(item, depth + 1)));
}

/** Where a no-break space stands for indentation or follows a key's colon. The file may still be valid YAML. */
function noBreakSpaceAt(document: Document, text: string): number {
  if (document.errors.length > 0) return text.search(/^[^#\n]*\u00A0/m);
  let offset = -1;
  visit(document, {
    Scalar(position, { type, source = "", range }) {
      if (type !== "PLAIN" || !range || !/^(\S+:)?\u00A0/.test(source)) return;
      // A value that follows its key on the same line is the user's own text.
      const startsLine = /^[ -]*$/.test(text.slice(text.lastIndexOf("\n", range[0]) + 1, range[0]));
      if (position !== "key" && !startsLine) return;
      offset = range[0];
      return visit.BREAK;
    },
  });
  return offset;
}

function noBreakSpaceHint(document: Document, text: string): string {
  const offset = noBreakSpaceAt(document, text);
  if (offset < 0) return "";
  const line = text.slice(0, offset).split("\n").length;
  return `Line ${line} has a no-break space, which YAML does not read as a space. Replace it with a normal space.`;
}

const withoutPrefix = (key: unknown): string => String(key).replace(/.*:/, "");

/** Rewrites the paths that settings of these names hold, singly or in a list. */
function movePaths(document: Document, names: RegExp, move: (path: string) => string): void {
  const target = (node: unknown): unknown => (isAlias(node) ? node.resolve(document) : node);
  visit(document, {
    Pair(_, pair) {
      const name = withoutPrefix(pair.key);
      // A chart's values may have keys of the same names.
      if (name === "values") return visit.SKIP;
      const held = names.test(name) && target(pair.value);
      for (const item of isSeq(held) ? held.items.map(target) : [held]) {
        if (isScalar(item) && typeof item.value === "string" && !item.value.includes("\n"))
          item.value = move(item.value);
      }
    },
  });
}

/**
 * Edits the document in place, so that the engine reads every other value exactly as the user wrote it. `checkout` is
 * where its patch files are, if not in this project.
 */
export function prepareStackFile(
  source: string,
  placeholderFor: (key: string) => string,
  checkout?: string,
): StackFile {
  // Pulumi's YAML parser reads a CR as a line break, and this one does not.
  const text = source.replace(/\r\n?/g, "\n");
  const document = parseDocument(text, { merge: true, customTags: [VERBATIM] });
  if (document.errors.some(({ code }) => code === "RESOURCE_EXHAUSTION") || isTooDeep(document.contents))
    refuse(`The stack file is nested more than ${MAX_DEPTH} levels deep. Use fewer levels.`);
  const hint = noBreakSpaceHint(document, text);
  if (document.errors[0]) refuse(`The stack file is not valid YAML: ${document.errors[0].message}${hint}`);
  if (hint) refuse(`The stack file is malformed. ${hint}`);
  if (!isMap(document.contents)) refuse("The stack file is empty or not a map. Its settings go under `config:`.");
  visit(document, {
    Pair(_, pair, path) {
      if (!isScalar(pair.key) || pair.key.value !== "secure") return;
      // Pulumi reads any other map with this key as plain data.
      const map = path.at(-1);
      if (!isMap(map) || map.items.length > 1 || (isScalar(pair.value) && typeof pair.value.value === "boolean"))
        return;
      const owner = path.findLast(isPair);
      pair.value = document.createNode(encrypt(placeholderFor(withoutPrefix(owner?.key))));
    },
  });
  const config = configOf(document);
  visit(document, {
    Scalar(_, scalar, path) {
      if (typeof scalar.value === "number" && !scalar.tag) scalar.value = new Verbatim(scalar.source);
      // The library would write `{ a:, b: 1 }`, where Pulumi takes the colon for a part of the key.
      if (scalar.value === null && path.findLast(isCollection)?.flow) scalar.source = "null";
    },
  });
  // A real key would end up in the state that a rehearsal writes out in plain text.
  movePaths(document, /^privateKeyFile$/, () => placeholderFor("privateKeyFile"));
  if (checkout)
    movePaths(document, /^(p|controlPlaneP|workerP)atches$/, (path) => resolve(checkout, path.replace(/^@/, "")));
  for (const key of ["encryptionsalt", "environment"]) document.delete(key);
  for (const [key, value] of Object.entries(SECRETS_PROVIDER)) document.set(key, value);
  return { text: document.toString({ lineWidth: 0 }), config };
}
