#!/usr/bin/env node
// The `talos-anywhere` command. Like run.js, it takes the source in a checkout and the build in the package.
import { existsSync } from "node:fs";
import { enableCompileCache } from "node:module";

enableCompileCache();

const source = new URL("./src/cli/main.ts", import.meta.url);
await import(existsSync(source) ? source.href : "./dist/src/cli/main.js");
