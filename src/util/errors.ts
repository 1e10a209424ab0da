import { redactUrls } from "./url-credentials.ts";

/** An expected failure. Its message is written for the operator, and is printed without a stack trace. */
export class UserError extends Error {
  constructor(message: string) {
    super(redactUrls(message));
  }
}

/** A tool failed. The message is one short line that is safe to log. Never log `output`: it may hold keys. */
export class ToolError extends UserError {
  readonly output: string;

  constructor(output: string) {
    super(summarise(output));
    this.output = output;
  }
}

function summarise(output: string): string {
  // Talos follows these words with parts of the machine config.
  const [safe = ""] = redactUrls(output).split(/diff:|(?<=unknown keys found)/i);
  const lines = safe.split("\n").filter((line) => !/^\s*(warning|evicting pod|pod\/|node\/)/i.test(line));
  const line = lines
    .join(" ")
    .replace(/`[^`]*`/g, "...")
    .replace(/[A-Za-z0-9+/=]{80,}/g, "...")
    .replace(/\s+/g, " ")
    .trim();
  return line.length > 600 ? `${line.slice(0, 200)} ... ${line.slice(-400)}` : line;
}

/** For `catch`: returns the message of an expected failure, and rethrows any other error. */
export function messageOf(error: unknown): string {
  if (error instanceof UserError) return error.message;
  throw error;
}

/** Runs `work`. If it fails in an expected way, `hint` rewrites the message. */
export const withHint = <T>(hint: (reason: string) => string, work: () => Promise<T>): Promise<T> =>
  work().catch((error: unknown) => Promise.reject(new UserError(hint(messageOf(error)))));
