// The declarations that the package publishes. test/package compiles users' programs against them.
import assert from "node:assert/strict";
import { posix } from "node:path";
import { test } from "node:test";
import ts from "typescript";
import { compileDeclarations } from "../../scripts/compile.js";

const declarations = compileDeclarations();

/** A program of these files alone. Types from other packages stay unresolved, which keeps it fast. */
function load(files) {
  const read = (path) => files.get(posix.relative("/", path));
  const options = { module: ts.ModuleKind.Preserve, noLib: true, types: [] };
  const host = {
    ...ts.createCompilerHost(options),
    getCurrentDirectory: () => "/",
    directoryExists: () => true,
    fileExists: (path) => read(path) !== undefined,
    readFile: read,
    getSourceFile: (path, version) => ts.createSourceFile(path, read(path), version, true),
  };
  const program = ts.createProgram(["/components/index.d.ts"], options, host);
  const checker = program.getTypeChecker();
  const resolve = (symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);
  const index = checker.getSymbolAtLocation(program.getSourceFile("/components/index.d.ts"));
  return { checker, resolve, exported: checker.getExportsOfModule(index).map(resolve) };
}

/** The names of our own types that an export refers to, and that are not exported themselves. */
function unexportedTypes(files) {
  const { checker, resolve, exported } = load(files);
  const used = new Set(exported);
  const visit = (node) => {
    const found = ts.isIdentifier(node) && checker.getSymbolAtLocation(node);
    const symbol = found && resolve(found);
    if (symbol && symbol.declarations?.some(({ parent }) => parent && ts.isSourceFile(parent))) used.add(symbol);
    ts.forEachChild(node, visit);
  };
  for (const symbol of used) symbol.declarations.forEach(visit);
  return [...used].filter((symbol) => !exported.includes(symbol)).map(({ name }) => name);
}

test("no published declaration imports zod, whose types do not compile in a stock Pulumi project", () => {
  assert.ok(declarations.has("src/settings/types.generated.d.ts"));
  assert.deepEqual(
    [...declarations].filter(([, text]) => /"zod[/"]/.test(text)).map(([path]) => path),
    [],
  );
});

test("every type that the public API uses is exported", () => {
  assert.deepEqual(unexportedTypes(declarations), []);
});

test("the search for unexported types follows imports and nested types", () => {
  const files = new Map([
    ["components/index.d.ts", 'export type { A } from "./a.ts";'],
    ["components/a.d.ts", 'import type { B } from "./b.ts"; export interface A { b: B[] }'],
    ["components/b.d.ts", "export interface B extends C {} export interface C {} export interface Unused {}"],
  ]);
  assert.deepEqual(unexportedTypes(files), ["B", "C"]);
});

test("an editor shows a setting's description and its default", () => {
  const { checker, exported } = load(declarations);
  const pool = exported.find(({ name }) => name === "HetznerPool");
  const role = checker.getDeclaredTypeOfSymbol(pool).getProperty("role");
  assert.match(ts.displayPartsToString(role.getDocumentationComment(checker)), /pool's nodes/);
  assert.deepEqual(
    role.getJsDocTags().map(({ name, text }) => [name, ts.displayPartsToString(text)]),
    [["default", '"worker"']],
  );
});
