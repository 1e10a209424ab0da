import { gzipSync } from "node:zlib";
import type { ValidationIssue } from "../model/issues.ts";

/** Talos unpacks gzipped user data on every platform. */
export function pack(config: string): Buffer {
  const packed = gzipSync(config, { level: 9 });
  // The header names the operating system, which would show as a change between a laptop and CI.
  packed[9] = 255;
  return packed;
}

export function sizeIssues(path: string, bytes: number, limit = Infinity): ValidationIssue[] {
  const message = `needs ${bytes} bytes of gzipped user data, and the platform allows ${limit}. Shorten its patches, or use count in place of autoScaling.`;
  return bytes > limit ? [{ path, message }] : [];
}
