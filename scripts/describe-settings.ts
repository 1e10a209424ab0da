/** Describes the stack file from its one source: the shapes and defaults of the schema, and the TSDoc beside them. */
import { join } from "node:path";
import { mapValues } from "es-toolkit/object";
import ts from "typescript";
import { z } from "zod";
import { clusterSchema } from "../src/cluster/settings.ts";
import { inheritedDefaults } from "../src/settings/node.ts";
import { plainSchemas } from "../src/settings/values.ts";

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

function clusterArgsType(): { checker: ts.TypeChecker; type: ts.Type } {
  const file = join(import.meta.dirname, "../components/cluster/cluster.ts");
  const program = ts.createProgram([file], {
    module: ts.ModuleKind.NodeNext,
    strict: true,
    allowImportingTsExtensions: true,
    noEmit: true,
  });
  const checker = program.getTypeChecker();
  const module = checker.getSymbolAtLocation(program.getSourceFile(file) as ts.SourceFile) as ts.Symbol;
  return {
    checker,
    type: checker.getDeclaredTypeOfSymbol(checker.tryGetMemberInModuleExports("BuildArgs", module) as ts.Symbol),
  };
}

/** A whole number is taken for text, as in `port: 443`. */
const TEXT = ["string", "integer"];

/** Walks a schema and its TypeScript type side by side. */
function describe(schema: z.core.$ZodType, optionalType: ts.Type, checker: ts.TypeChecker): JsonSchema {
  const type = optionalType.getNonNullableType();
  const inner = (next: z.core.$ZodType, nextType = type): JsonSchema => describe(next, nextType, checker);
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
  if (schema instanceof z.ZodArray) return { type: "array", items: inner(schema.element, type.getNumberIndexType()) };
  if (schema instanceof z.ZodString) return { type: TEXT };
  if (schema instanceof z.ZodRecord) {
    const entry = inner(schema.valueType, type.getStringIndexType());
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
    const symbol = type.getProperty(key) as ts.Symbol;
    const description = ts.displayPartsToString(symbol.getDocumentationComment(checker)).replace(/\s+/g, " ");
    if (!description) throw new Error(`The setting ${key} has no TSDoc.`);
    return { description, ...inner(property, checker.getTypeOfSymbol(symbol)) };
  });
  const required = Object.keys(shape).filter((key) => !shape[key]?.safeParse(undefined).success);
  // An optional chart can be turned off with just `false`.
  const kind = schema.shape.enabled && schema.shape.repository ? ["object", "boolean"] : "object";
  return { type: kind, properties, additionalProperties: false, ...(required.length > 0 && { required }) };
}

export function describeSettings(): JsonSchema {
  const { checker, type } = clusterArgsType();
  return describe(clusterSchema, type, checker);
}
