/** Writes stack.schema.json, docs/settings.md and the public types. With `--check` it only fails if they are stale. */
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { format } from "prettier";
import { describeAll, type Described, type JsonSchema } from "./describe-settings.ts";
import { typeChecksFile, typesFile } from "./write-types.ts";

const INTRODUCTION = `<!-- Written by \`npm run generate\` from the settings' source. -->

# Settings

A stack file holds these under \`config:\`, each top-level key with or without the prefix \`talos-anywhere:\`. \`Cluster\`
takes the same object. From pool to node, scalars override, maps merge and lists add. A key that is not listed here is
an error. Numbers and booleans may be quoted, versions may leave out the \`v\`, and words such as a role may be in any case.
`;

function stackFileSchema({ properties = {} }: JsonSchema): object {
  const keys = Object.keys(properties).flatMap((key) =>
    [key, `talos-anywhere:${key}`].map((name) => [name, { $ref: `#/definitions/${key}` }] as const),
  );
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "A talos-anywhere stack file",
    type: "object",
    // Other namespaces belong to providers.
    properties: {
      config: {
        type: "object",
        properties: Object.fromEntries(keys),
        patternProperties: { "^(?!talos-anywhere:).+:": {} },
        additionalProperties: false,
      },
    },
    definitions: properties,
  };
}

function typeName(schema: JsonSchema): string {
  if (schema.enum) return schema.enum.map((word) => `\`${word}\``).join(", ");
  if (schema.items) return "list";
  if (String(schema.type) === "array,object") return "list or map";
  return { object: "map", boolean: "flag", number: "number" }[[schema.type].flat()[0] ?? ""] ?? "text";
}

/** One table for each block. `shown` holds the keys that a pool's table has already explained for its nodes. */
function tables(block: JsonSchema, path: string, shown: string[] = []): string[] {
  const entries = Object.entries(block.properties ?? {}).filter(([key]) => !shown.includes(key));
  const rows = entries.map(([key, setting]) => {
    const given = JSON.stringify(setting.default);
    const fallback = block.required?.includes(key)
      ? "required"
      : given && !["[]", "{}"].includes(given)
        ? `\`${given.replaceAll('"', "")}\``
        : "";
    return `| \`${key}\` | ${typeName(setting)} | ${fallback} | ${setting.description?.replaceAll("|", "\\|")} |`;
  });
  const nested = entries.flatMap(([key, setting]) => {
    const [inner, suffix] = setting.items
      ? [setting.items, "[]"]
      : setting.additionalProperties
        ? [setting.additionalProperties, ".NAME"]
        : [setting, ""];
    const inherited = key === "nodes" && path.includes(".pools.") ? Object.keys(block.properties ?? {}) : [];
    return inner.properties ? tables(inner, `${path}${path && "."}${key}${suffix}`, inherited) : [];
  });
  const heading = path ? `${path.includes(".") ? "###" : "##"} \`${path}\`` : "## Cluster";
  const note =
    shown.length > 0 ? "A node also takes its pool's settings, except those of the pool as a whole.\n\n" : "";
  const table = rows.length > 0 ? ["| Key | Type | Default | Meaning |", "|-|-|-|-|", ...rows].join("\n") : "";
  return [`${heading}\n\n${note}${table}\n`, ...nested];
}

const args = describeAll("ARGUMENTS");
const parsed = describeAll("PARSED");
const { settings } = args.find(({ name }) => name === "BuildClusterArgs") as Described;
const files = {
  "stack.schema.json": JSON.stringify(stackFileSchema(settings)),
  "docs/settings.md": [INTRODUCTION, ...tables(settings, "")].join("\n"),
  "src/settings/types.generated.ts": typesFile(args, parsed),
  "scripts/type-checks.generated.ts": typeChecksFile(args, parsed),
};
for (const [name, text] of Object.entries(files)) {
  const filepath = join(import.meta.dirname, "..", name);
  // Aligned tables would be mostly padding.
  const formatted = name.endsWith(".md") ? text : await format(text, { filepath, printWidth: 120 });
  if (!process.argv.includes("--check")) writeFileSync(filepath, formatted);
  else if (!existsSync(filepath) || readFileSync(filepath, "utf8") !== formatted) {
    console.error(`${name} is stale. Run \`npm run generate\`.`);
    process.exitCode = 1;
  }
}
