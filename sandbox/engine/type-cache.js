// Loaded into the Commands of a rehearsal. Node 22 strips every file's types anew at each start, which is a third of a
// Command's time. This keeps the stripped files, each under the hash of its source.

// An `import` of these would also load all that they load lazily.
const { hash } = process.getBuiltinModule("node:crypto");
const { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } = process.getBuiltinModule("node:fs");
const { registerHooks, stripTypeScriptTypes } = process.getBuiltinModule("node:module");

const folder = `${import.meta.dirname}/../../node_modules/.cache/types-${process.version}`;

/** Node warns that the function is experimental, and a Command's output must not depend on this cache. */
function stripQuietly(source) {
  const { emitWarning } = process;
  process.emitWarning = () => {};
  try {
    return stripTypeScriptTypes(source);
  } finally {
    process.emitWarning = emitWarning;
  }
}

function load(url, context, nextLoad) {
  // Node refuses TypeScript under node_modules, and a rehearsal must too.
  if (context.format !== "module-typescript" || url.includes("/node_modules/")) return nextLoad(url, context);
  const source = readFileSync(new URL(url), "utf8");
  const file = `${folder}/${hash("sha256", source)}.js`;
  if (!existsSync(file)) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(`${file}.${process.pid}`, stripQuietly(source));
    renameSync(`${file}.${process.pid}`, file);
  }
  return { format: "module", source: readFileSync(file), shortCircuit: true };
}

// Not in the program: a hook slows its many CommonJS files by as much as it saves.
if (process.execArgv.includes("-e") || process.argv[1]?.endsWith("/cli.js")) registerHooks({ load });
