/**
 * Writes the types that zod infers as plain, named object types, so that the package's declarations need no zod.
 * They use `type` and not `interface`: an interface is not assignable to `Record<string, unknown>`, and cannot be cast
 * from it, so programs that merge or cast their arguments would stop compiling.
 */
import { upperFirst } from "es-toolkit/string";
import ts from "typescript";
import { checker, type Described, type JsonSchema, membersOf, typeAt } from "./describe-settings.ts";
import { RENAMED } from "./public-schemas.ts";

const HEADER = "// Written by `npm run generate` from the schemas in scripts/public-schemas.ts. Do not edit.";

/** Hand-written types, by the text that they stand for. `typesFile` imports them. */
const ALIASES: Record<string, string> = {
  "pulumi.Input<Record<string, unknown> | string>": "Patch",
  "(pulumi.Input<string>)[] | Record<string, pulumi.Input<string>>": "SourceCidrs",
  '"controlplane" | "worker"': "Role",
};

/** Where a type occurs in the settings. */
interface Place {
  /** The start of the names of the types inside it, such as `HetznerPool`. */
  stem: string;
  /** Its name, if it is an object type. */
  name: string;
  settings: JsonSchema;
  isParsed: boolean;
  comment: string;
}

/** The object types written so far, by their body. */
type NamedTypes = Map<string, { name: string; comment: string }>;

const renamed = (stem: string): string => RENAMED[stem] ?? stem;

function propertyPlace({ stem: outer, isParsed }: Place, key: string, settings: JsonSchema): Place {
  const stem = renamed(outer + upperFirst(key));
  const name = stem + (isParsed ? "Settings" : "Options");
  return { stem, name, settings, isParsed, comment: settings.description ?? "" };
}

function entryPlace({ stem: plural, settings, isParsed, comment }: Place): Place {
  const stem = renamed(plural.replace(/s$/, ""));
  const name = isParsed ? `${stem}Settings` : stem;
  const entry = settings.items ?? (settings.additionalProperties || {});
  return { stem, name, settings: entry, isParsed, comment: `One entry of this setting: ${comment}` };
}

/** A TSDoc comment. Prettier does not wrap comments, so this does. */
function tsDoc(text: string, fallback?: unknown): string {
  // "*/" would end the comment.
  const shown = JSON.stringify(fallback)?.replaceAll("*/", "*\\/");
  const tags = shown === undefined || ["[]", "{}", '""'].includes(shown) ? [] : [`@default ${shown}`];
  const lines = [...(text.match(/\S.{0,110}(?= |$)|\S+/g) ?? []), ...tags];
  return lines.length === 1 ? `/** ${lines[0]} */` : ["/**", ...lines.map((line) => ` * ${line}`), " */"].join("\n");
}

function objectName(type: ts.Type, place: Place, named: NamedTypes): string {
  if (!place.settings.properties) throw new Error(`${place.name} is not a strictObject, so it cannot be described.`);
  const body = Object.entries(place.settings.properties)
    .map(([key, settings]) => {
      const optional = (type.getProperty(key) as ts.Symbol).flags & ts.SymbolFlags.Optional ? "?" : "";
      const text = typeText(typeAt(type, key), propertyPlace(place, key, settings), named);
      const comment = tsDoc(settings.description ?? "", place.isParsed ? undefined : settings.default);
      return `${comment}\n${key}${optional}: ${text};`;
    })
    .join("\n");
  const known = named.get(body);
  if (known) return known.name;
  if ([...named.values()].some(({ name }) => name === place.name))
    throw new Error(`Two different types would be named ${place.name}. Add one to RENAMED in public-schemas.ts.`);
  named.set(body, place);
  return place.name;
}

function memberText(type: ts.Type, place: Place, named: NamedTypes): string {
  if (type.flags & ts.TypeFlags.BooleanLiteral) return "boolean";
  if (!(type.flags & ts.TypeFlags.Object)) return checker.typeToString(type);
  const entry = type.getStringIndexType() ?? type.getNumberIndexType();
  if (!entry) return objectName(type, place, named);
  const text = typeText(entry, entryPlace(place), named);
  // Prettier drops the parentheses where they are not needed.
  return checker.isArrayType(type) ? `(${text})[]` : `Record<string, ${text}>`;
}

function typeText(type: ts.Type, place: Place, named: NamedTypes): string {
  const members = membersOf(type).filter(({ flags }) => !(flags & ts.TypeFlags.Undefined));
  // The compiler has expanded `Input<T>` to `T | Promise<T> | OutputInstance<T>`.
  const promise = members.find((member) => member.getSymbol()?.name === "Promise");
  const awaited = promise && checker.getAwaitedType(promise);
  const plain = members.filter(
    (member) =>
      !awaited || !(membersOf(awaited).includes(member) || /^(Promise|OutputInstance)$/.test(member.symbol?.name)),
  );
  const texts = plain.map((member) => memberText(member, place, named));
  if (awaited) texts.push(`pulumi.Input<${typeText(awaited, place, named)}>`);
  // The compiler's own order of a union changes with unrelated edits.
  const text = [...new Set(texts)].sort().join(" | ");
  return ALIASES[text] ?? text;
}

export function typesFile(args: Described[], parsed: Described[]): string {
  const named: NamedTypes = new Map();
  for (const root of [...args, ...parsed]) {
    const { name, type, settings, comment } = root;
    const isParsed = parsed.includes(root);
    const stem = isParsed ? name.replace(/Settings$/, "") : "";
    objectName(type, { stem, name, settings, isParsed, comment }, named);
  }
  return [
    HEADER,
    'import type * as pulumi from "@pulumi/pulumi";',
    'import type { Patch, SourceCidrs } from "../model/inputs.ts";',
    'import type { Role } from "../model/machine.ts";',
    ...[...named].map(([body, { name, comment }]) => `\n${tsDoc(comment)}\nexport type ${name} = {\n${body}\n};`),
  ].join("\n");
}

/** A file that compiles only while each generated type is the type that zod infers for its schema. */
export function typeChecksFile(args: Described[], parsed: Described[]): string {
  return [
    HEADER,
    'import type { z } from "zod";',
    'import type * as types from "../src/settings/types.generated.ts";',
    'import type { ARGUMENTS, PARSED } from "./public-schemas.ts";',
    'import type { Assert, Same } from "./same-type.ts";',
    "\n/** If one of these fails, run `npm run generate`. */",
    "export type Checks = [",
    ...args.map(({ name }) => `Assert<Same<types.${name}, z.input<typeof ARGUMENTS.${name}>>>,`),
    ...parsed.map(({ name }) => `Assert<Same<types.${name}, z.output<typeof PARSED.${name}>>>,`),
    "];",
  ].join("\n");
}
