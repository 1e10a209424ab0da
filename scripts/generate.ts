/** Writes stack.schema.json, docs/settings.md and the public types. With `--check` it only fails if they are stale. */
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { format } from "prettier";
import { describeAll, type Described, type JsonSchema } from "./describe-settings.ts";
import { typeChecksFile, typesFile } from "./write-types.ts";

const INTRODUCTION = `<!-- Written by \`npm run generate\` from the settings' source. -->

# Settings

This page lists every setting. A key that is not listed here is an error.

- In a stack file, the settings go under \`config:\`. You can write a top-level key with or without the prefix
  \`talos-anywhere:\`. In your own program, pass the same settings to \`Cluster\`.
- A heading gives the path of the keys below it. \`NAME\` stands for a name that you choose.
- A flag is \`true\` or \`false\`. You can put flags and numbers in quotes.
- You can leave out the \`v\` of a version. Where a setting takes one of a few words, such as \`role\`, upper and lower case
  are both accepted.
- A node inherits the settings of its pool. If both set the same key, the result depends on the type:
  - Text, number or flag: the node's value is used.
  - Map: the two maps are merged.
  - List: the node's items are added to the pool's.
`;

const LIST = new Intl.ListFormat("en-GB");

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
  const poolOnly = shown.filter((key) => key !== "nodes" && !block.properties?.[key]).map((key) => `\`${key}\``);
  const note = shown.length > 0 ? `A node can set the same keys as its pool, except ${LIST.format(poolOnly)}.\n\n` : "";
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
