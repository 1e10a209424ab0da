/** Finds the slips that only the stack file's text shows, because the engine drops or merges the keys silently. */
import { isDeepStrictEqual } from "node:util";
import { type Document, isMap, isNode, parseDocument, visit } from "yaml";
import type { ValidationIssue } from "../model/issues.ts";
import { type Data, isData } from "../util/data.ts";
import { clusterSchema } from "./settings.ts";

/** The keys of a stack file that Pulumi reads. */
const PULUMI_KEYS = ["config", "secretsprovider", "encryptedkey", "encryptionsalt", "environment"];

export interface StackFileFindings {
  issues: ValidationIssue[];
  warnings: string[];
  /** The project's settings as they are written, by their keys without a prefix. */
  written: Data;
}

/** Pulumi reads `key`, `project:key` and `project:config:key` as the same key. */
function fullKey(key: string, project: string): string {
  return key.includes(":") ? key.replace(":config:", ":") : `${project}:${key}`;
}

/** True if the top-level key holds an anchor, which is the one use of a key that Pulumi does not read. */
function holdsAnchor(document: Document, key: string): boolean {
  const node = document.get(key, true);
  let found = false;
  if (isNode(node)) visit(node, { Value: (_, { anchor }) => void (found ||= anchor !== undefined) });
  return found;
}

function contentOf(document: Document): Data {
  try {
    return isMap(document.contents) ? (document.toJS({ maxAliasCount: 10_000 }) as Data) : {};
  } catch {
    // Pulumi has accepted the file, so a limit of this parser must not stop the run.
    return {};
  }
}

export function checkStackFile(source: string, project: string): StackFileFindings {
  // Pulumi's YAML parser reads a CR as a line break, and this one does not.
  const document = parseDocument(source.replace(/\r\n?/g, "\n"), {
    merge: true,
    uniqueKeys: false,
    logLevel: "silent",
  });
  const file = contentOf(document);
  const config = isData(file.config) ? file.config : {};
  const spellings = Map.groupBy(Object.keys(config), (key) => fullKey(key, project));
  const settingOf = (key: string): string => fullKey(key, project).replace(`${project}:`, "");
  const issues: ValidationIssue[] = [];
  const warnings: string[] = [];

  for (const [key, [first = "", ...others]] of spellings) {
    if (others.length === 0) continue;
    const twice = `is in the stack file as ${[first, ...others].join(" and as ")}`;
    if (others.every((other) => isDeepStrictEqual(config[other], config[first])))
      warnings.push(`${key} ${twice}. Keep one: if they ever differ, Pulumi picks one of them at random.`);
    else issues.push({ path: key, message: `${twice}, and Pulumi picks one of them at random. Merge them into one.` });
  }

  for (const key of Object.keys(file)) {
    if (PULUMI_KEYS.includes(key)) continue;
    const isSetting = Object.hasOwn(clusterSchema.shape, settingOf(key));
    const message =
      "stands outside config in the stack file, where Pulumi ignores it. Indent it under config, or remove it.";
    if (key.startsWith("x-") || holdsAnchor(document, key)) {
      // An anchor that only the block itself uses does not bring the block into the config.
      if (!isSetting || !isData(file[key]) || !("pools" in file[key]) || spellings.has(fullKey(key, project))) continue;
    }
    if (isSetting && !spellings.has(fullKey(key, project))) issues.push({ path: key, message });
    else warnings.push(`${key} ${message}`);
  }

  const written = Object.fromEntries(Object.entries(config).map(([key, value]) => [settingOf(key), value]));
  return { issues, warnings, written };
}
