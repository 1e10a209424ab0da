import { existsSync, readFileSync } from "node:fs";
import { memoize } from "es-toolkit/function";

/** Reads a file that ships with the package, by its path from the package's root. */
export const asset: (path: string) => string = memoize((path: string) => {
  // The build sits one folder deeper than the source.
  const root = existsSync(new URL("../../package.json", import.meta.url)) ? "../../" : "../../../";
  return readFileSync(new URL(root + path, import.meta.url), "utf8");
});
