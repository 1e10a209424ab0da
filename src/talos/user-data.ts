import { gzipSync } from "fflate";
import type { ValidationIssue } from "../model/issues.ts";

/** Talos unpacks gzipped user data. Node's own zlib gives other bytes on another processor, which would be a diff. */
export const pack = (config: string): Buffer => Buffer.from(gzipSync(Buffer.from(config), { level: 9, mtime: 0 }));

export function sizeIssues(path: string, bytes: number, limit = Infinity): ValidationIssue[] {
  const message = `needs ${bytes} bytes of gzipped user data, and the platform allows ${limit}. Shorten its patches, or use count in place of autoScaling.`;
  return bytes > limit ? [{ path, message }] : [];
}
