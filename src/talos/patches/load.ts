/** Reads the user's patches into YAML documents, and refuses those that Talos cannot read. */
import { existsSync, statSync } from "node:fs";
import * as pulumi from "@pulumi/pulumi";
import { type Document, isScalar, LineCounter, parseAllDocuments, visit } from "yaml";
import type { ValidationIssue } from "../../model/issues.ts";
import type { LoadedPatch } from "../../model/machine.ts";
import { abortDeployment } from "../../pulumi/abort.ts";
import { isLazy } from "../../settings/values.ts";
import { isData } from "../../util/data.ts";
import { readText } from "../../util/text.ts";
import { invalidYaml, yamlProblem } from "../../util/yaml-problems.ts";

const MAX_BYTES = 1_000_000;
const TOO_LARGE = "is over 1 MB. Move large manifests into a Helm chart or cluster.extraManifests.";

class BadPatch extends Error {}

function readFile(path: string): string {
  const stats = existsSync(path) ? statSync(path) : undefined;
  if (!stats?.isFile()) {
    // This is probably one line of YAML. It may hold a secret, so the message does not quote it.
    if (/: |^[{[]/.test(path))
      throw new BadPatch("is one line of text, which is read as a path. Write the patch as a map.");
    throw new BadPatch(`names ${JSON.stringify(path)}, which is not a file. Give a path from the project's folder.`);
  }
  if (stats.size > MAX_BYTES) throw new BadPatch(TOO_LARGE);
  const text = readText(path);
  if (text === undefined)
    throw new BadPatch(`names ${JSON.stringify(path)}, which is not UTF-8 text. Save it as UTF-8.`);
  return text;
}

function sourceOf(patch: unknown): string {
  if (typeof patch !== "string") return JSON.stringify(patch ?? null);
  return patch.includes("\n") ? patch : readFile(patch.replace(/^@/, ""));
}

/** The parser's own check compares each key with every other, which takes minutes on a large map. */
function repeatedKeyAt(document: Document): number | undefined {
  let offset: number | undefined;
  visit(document, {
    Map(_, { items }) {
      const seen = new Set<unknown>();
      for (const { key } of items) {
        if (!isScalar(key)) continue;
        if (seen.has(key.value)) offset ??= key.range?.[0];
        seen.add(key.value);
      }
    },
  });
  return offset;
}

/** Aliases share their value, so a small text can stand for a huge one, or for a cycle. This stops at the limit. */
function expandsTooFar(content: unknown): boolean {
  const pending = [content];
  let bytes = 0;
  while (pending.length > 0 && bytes <= MAX_BYTES) {
    const value = pending.pop();
    if (typeof value === "string") bytes += value.length;
    else if (typeof value === "object" && value !== null) {
      for (const [key, inner] of Object.entries(value)) {
        bytes += Array.isArray(value) ? 1 : key.length + 1;
        pending.push(inner);
      }
    }
  }
  return bytes > MAX_BYTES;
}

function contentOf(document: Document): unknown {
  try {
    const content: unknown = document.toJS({ maxAliasCount: 1000 });
    if (!expandsTooFar(content)) return content;
  } catch (error) {
    if (String(error).includes("Unresolved alias"))
      throw new BadPatch(
        "has an alias without an anchor before it in the same document. Replace the alias with its value.",
      );
  }
  throw new BadPatch("has aliases that expand without bound. Replace the aliases with their values.");
}

/** Documents keep their source text, because parsing and writing them again would change `0644` and `1.30`. */
function split(source: string): { text: string; content: unknown }[] {
  if (Buffer.byteLength(source) > MAX_BYTES) throw new BadPatch(TOO_LARGE);
  // YAML reads CRLF and CR as line breaks, so the text must not depend on them. Files joined with `cat` have a byte
  // order mark before each part, at the start of a line. One inside a block scalar is indented, and stays.
  const text = source.replace(/\r\n?/g, "\n").replace(/^\uFEFF/gm, "");
  const lineCounter = new LineCounter();
  const documents = parseAllDocuments(text, { merge: true, uniqueKeys: false, lineCounter });
  const problem = yamlProblem(text, documents);
  if (problem) throw new BadPatch(problem);
  return documents.map((document) => {
    const repeated = repeatedKeyAt(document);
    if (repeated !== undefined) throw new BadPatch(invalidYaml(text, "duplicate key", repeated));
    // Slice from the start of the line, or an indented document would lose the indent of its first key.
    const [start, end] = document.range;
    const own = text.slice(start - lineCounter.linePos(start).col + 1, end);
    return { content: contentOf(document), text: own.endsWith("\n") ? own : `${own}\n` };
  });
}

function documentsOf(patch: unknown, path: string, issues: ValidationIssue[]): string[] {
  try {
    const documents = split(sourceOf(patch)).filter(({ content }) => content !== null);
    for (const { content } of documents) {
      if (Array.isArray(content)) {
        throw new BadPatch(
          "is a list, as a JSON6902 patch is. Those fail on Talos' multi-document configs: write a strategic merge patch, such as {machine: {...}}.",
        );
      }
      if (!isData(content))
        throw new BadPatch("is not a map. Write a strategic merge patch, such as {machine: {...}}.");
    }
    return documents.filter(({ content }) => Object.keys(content as object).length > 0).map(({ text }) => text);
  } catch (error) {
    if (!(error instanceof BadPatch)) throw error;
    issues.push({ path, message: error.message });
    return [];
  }
}

/** Whether a value has an Output or a promise at any depth. */
export const holdsLazy = (value: unknown): boolean =>
  isLazy(value) || ((isData(value) || Array.isArray(value)) && Object.values(value).some(holdsLazy));

/** Adds to `issues` at once, except for a patch that holds an Output, which is checked when that resolves. */
export function loadPatches(patches: unknown[], listPath: string, issues: ValidationIssue[]): LoadedPatch[] {
  return patches.map((patch, index) => {
    const path = `${listPath}[${index}]`;
    if (!holdsLazy(patch)) return { path, documents: documentsOf(patch, path, issues) };
    const documents = pulumi.output(patch as object).apply(async (resolved) => {
      const late: ValidationIssue[] = [];
      const texts = documentsOf(resolved, path, late);
      await abortDeployment(late);
      return texts;
    });
    return { path, documents };
  });
}
