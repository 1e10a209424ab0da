import { createHash } from "node:crypto";

/** A short, stable fingerprint of JSON data. */
export const digest = (value: unknown, length = 12): string =>
  createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, length);

/** What a restore's Commands are named after. */
export const restoreId = ({ from }: { from: string }): string => digest(from, 8);
