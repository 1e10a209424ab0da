/** Describes the settings from their one source: the shapes and defaults of the schemas, and the TSDoc beside them. */
import { join } from "node:path";
import { mapValues } from "es-toolkit/object";
import ts from "typescript";
import { z } from "zod";
import { inheritedDefaults } from "../src/settings/node.ts";
import { plainSchemas } from "../src/settings/values.ts";
import * as schemas from "./public-schemas.ts";

export interface JsonSchema {
  type?: string | string[];
  description?: string;
  default?: unknown;
  enum?: string[];
  items?: JsonSchema;
  properties?: Record<string, JsonSchema>;
  additionalProperties?: JsonSchema | false;
  required?: string[];
}

/** One of the public schemas. */
export interface Described {
  name: string;
  comment: string;
  /** The TypeScript type that zod infers for it. */
  type: ts.Type;
  settings: JsonSchema;
}

const SCHEMAS_FILE = join(import.meta.dirname, "public-schemas.ts");
const program = ts.createProgram([SCHEMAS_FILE], {
  module: ts.ModuleKind.NodeNext,
  strict: true,
  allowImportingTsExtensions: true,
  noEmit: true,
});
export const checker = program.getTypeChecker();

export const membersOf = (type: ts.Type): ts.Type[] => (type.isUnion() ? type.types : [type]);

/** The type at a path of properties. Where a type is a union, it follows the member that has the property. */
export function typeAt(type: ts.Type, ...path: string[]): ts.Type {
  return path.reduce((outer, key) => checker.getTypeOfSymbol(propertyOf(outer, key)), type);
}

function propertyOf(type: ts.Type, key: string): ts.Symbol {
  const property = membersOf(type).flatMap((member) => member.getProperty(key) ?? [])[0];
  if (!property) throw new Error(`${checker.typeToString(type)} has no property ${key}.`);
  return property;
}

function commentOf(symbol: ts.Symbol): string {
  const comment = ts.displayPartsToString(symbol.getDocumentationComment(checker)).replace(/\s+/g, " ");
  if (!comment) throw new Error(`${symbol.name} has no TSDoc.`);
  return comment;
}

/** The type of a list's items or of a map's values. */
const entryOf = (type: ts.Type): ts.Type | undefined =>
  membersOf(type)
    .map((member) => (checker.isArrayType(member) ? member.getNumberIndexType() : member.getStringIndexType()))
    .find(Boolean);

/** A whole number is taken for text, as in `port: 443`. */
const TEXT = ["string", "integer"];

/** Walks a schema and its TypeScript type side by side. */
function describe(schema: z.core.$ZodType, type: ts.Type): JsonSchema {
  const inner = (next: z.core.$ZodType, nextType = type): JsonSchema => describe(next, nextType);
  const plain = plainSchemas.get(schema);
  if (plain) {
    const described = inner(plain);
    // What a program may pass as an Output, a stack file may hold as `secure:`.
    return described.type === TEXT ? { type: [...TEXT, "object"] } : described;
  }
  if (schema instanceof z.ZodDefault) return { ...inner(schema.unwrap()), default: schema.parse(undefined) };
  if (schema instanceof z.ZodOptional) return { ...inner(schema.unwrap()), default: inheritedDefaults.get(schema) };
  if (schema instanceof z.ZodPrefault) return inner(schema.unwrap());
  if (schema instanceof z.ZodPipe) return inner(schema.out);
  if (schema instanceof z.ZodArray) return { type: "array", items: inner(schema.element, entryOf(type)) };
  if (schema instanceof z.ZodString) return { type: TEXT };
  if (schema instanceof z.ZodRecord) {
    const entry = inner(schema.valueType, entryOf(type));
    // An entry may be left empty, as in `worker-1:`.
    return {
      type: "object",
      additionalProperties: entry.type ? { ...entry, type: [entry.type, "null"].flat() } : entry,
    };
  }
  if (schema instanceof z.ZodEnum) return { type: "string", enum: schema.options.map(String) };
  if (schema instanceof z.ZodUnion) return { type: schema.options.flatMap((option) => inner(option).type ?? []) };
  if (!(schema instanceof z.ZodObject)) return schema instanceof z.ZodUnknown ? {} : { type: schema._zod.def.type };

  const shape = schema.shape as Record<string, z.ZodType>;
  const properties = mapValues(shape, (property, key) => {
    const symbol = propertyOf(type, key);
    return { description: commentOf(symbol), ...inner(property, checker.getTypeOfSymbol(symbol)) };
  });
  const required = Object.keys(shape).filter((key) => !shape[key]?.safeParse(undefined).success);
  // An optional chart can be turned off with just `false`.
  const kind = schema.shape.enabled && schema.shape.repository ? ["object", "boolean"] : "object";
  return { type: kind, properties, additionalProperties: false, ...(required.length > 0 && { required }) };
}

/** Describes each schema of a table in public-schemas.ts, as its input type or as its output type. */
export function describeAll(table: "ARGUMENTS" | "PARSED"): Described[] {
  const module = checker.getSymbolAtLocation(program.getSourceFile(SCHEMAS_FILE) as ts.SourceFile) as ts.Symbol;
  const tableType = checker.getTypeOfSymbol(checker.tryGetMemberInModuleExports(table, module) as ts.Symbol);
  return Object.entries<z.ZodType>(schemas[table]).map(([name, schema]) => {
    const type = typeAt(tableType, name, "_zod", table === "PARSED" ? "output" : "input");
    return { name, comment: commentOf(propertyOf(tableType, name)), type, settings: describe(schema, type) };
  });
}
