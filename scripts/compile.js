// Compiles each file on its own and checks no types; `npm run check` does that. The build runs at every install from
// git, and a whole-program build spends most of its time reading the provider SDKs' declarations.
import { readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import ts from "typescript";

const root = join(import.meta.dirname, "..");

const compilerOptions = {
  target: ts.ScriptTarget.ES2024,
  module: ts.ModuleKind.ESNext,
  strict: true,
  verbatimModuleSyntax: true,
  rewriteRelativeImportExtensions: true,
};

/** Returns the output, and adds what is wrong to `errors`. */
function compile(transpile, fileName, errors, advice = "") {
  const source = readFileSync(join(root, fileName), "utf8");
  const { outputText, diagnostics } = transpile(source, { fileName, compilerOptions, reportDiagnostics: true });
  const host = { getCurrentDirectory: () => root, getCanonicalFileName: (name) => name, getNewLine: () => "\n" };
  if (diagnostics.length > 0) errors.push(ts.formatDiagnostics(diagnostics, host) + advice);
  return outputText;
}

const sourceFiles = () =>
  ["components", "src", "sandbox"].flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true }).map((name) => join(folder, name)),
  );

/** The sandbox's files that are not compiled. */
export const otherFiles = () => sourceFiles().filter((file) => /\.(js|sh|txt)$/.test(file));

/** The JavaScript of the product and of the sandbox, by its path in dist/. */
export function compileScripts() {
  const files = sourceFiles().filter((file) => file.endsWith(".ts"));
  const errors = [];
  const scripts = files.map((file) => [file.replace(/\.ts$/, ".js"), compile(ts.transpileModule, file, errors)]);
  if (errors.length > 0) throw new Error(errors.join("\n"));
  return new Map(scripts);
}

/** The declarations of components/index.ts and of every file that they import, by their path in dist/. */
export function compileDeclarations() {
  const declarations = new Map();
  const errors = [];
  const importers = new Map([["components/index.ts", "package.json"]]);
  for (const [file, importer] of importers) {
    const advice = `${file} is part of the public types, through ${importer}, so its exports need explicit types.`;
    const text = compile(ts.transpileDeclaration, file, errors, advice);
    declarations.set(file.replace(/\.ts$/, ".d.ts"), text);
    for (const { fileName } of ts.preProcessFile(text).importedFiles) {
      const imported = posix.join(posix.dirname(file), fileName);
      if (fileName.startsWith(".") && !importers.has(imported)) importers.set(imported, file);
    }
  }
  if (errors.length > 0) throw new Error(errors.join("\n"));
  return declarations;
}
