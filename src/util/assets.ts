import { existsSync, readFileSync } from "node:fs";
import { cached } from "./data.ts";

const texts = new Map<string, string>();

/** Reads a file that ships with the package, by its path from the package's root. */
export function asset(path: string): string {
  return cached(texts, path, () => {
    // The build sits one folder deeper than the source.
    const root = existsSync(new URL("../../package.json", import.meta.url)) ? "../../" : "../../../";
    return readFileSync(new URL(root + path, import.meta.url), "utf8").replaceAll("\r\n", "\n");
  });
}
