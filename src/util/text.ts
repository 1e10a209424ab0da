import { readFileSync } from "node:fs";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";

/**
 * Reads a user's file as UTF-8, or as its byte order mark says: Windows PowerShell writes UTF-16. Returns undefined if
 * the file is not valid text.
 */
export function readText(path: string): string | undefined {
  const bytes = readFileSync(path);
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}
