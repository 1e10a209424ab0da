// Builds dist/, which only the package needs. JavaScript, because `npm ci` may run it under a Node without TypeScript.
import { cpSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const root = join(import.meta.dirname, "..");
const dist = join(root, "dist");

// A clone runs from its source, so an install without the dev dependencies is complete as it is.
if (!existsSync(join(root, "node_modules/typescript")) && ["ci", "install"].includes(process.env.npm_command))
  process.exit();

const { compileDeclarations, compileScripts, otherFiles } = await import("./compile.js");
const files = [...compileScripts(), ...compileDeclarations()];

rmSync(dist, { recursive: true, force: true });
for (const [path, text] of files) {
  mkdirSync(dirname(join(dist, path)), { recursive: true });
  writeFileSync(join(dist, path), text);
}
for (const file of otherFiles()) cpSync(join(root, file), join(dist, file));
