import { execFile } from "node:child_process";
import { createInterface } from "node:readline";
import which from "which";
import { ToolError } from "./errors.ts";

interface ToolOptions {
  seconds?: number;
  env?: NodeJS.ProcessEnv;
  stdin?: string;
  onLine?: (line: string) => void;
}

/** Runs a tool such as talosctl, and returns its standard output. */
export function runTool(tool: string, args: string[], options: ToolOptions = {}): Promise<string> {
  const { seconds = 60, env, stdin, onLine } = options;
  const limits = { timeout: seconds * 1000, killSignal: "SIGKILL", maxBuffer: 1 << 28 } as const;
  return new Promise((resolve, reject) => {
    const child = execFile(tool, args, { ...limits, env: { ...process.env, ...env } }, (error, stdout, stderr) => {
      if (!error) return resolve(stdout);
      const output = error.killed ? `no answer within ${seconds} s` : stderr || `${tool} failed (${error.code})`;
      reject(new ToolError(output));
    });
    // A tool may end without reading its input.
    child.stdin?.on("error", () => {}).end(stdin);
    if (onLine && child.stdout) createInterface(child.stdout).on("line", onLine);
  });
}

export const isOnPath = (tool: string): boolean => which.sync(tool, { nothrow: true }) !== null;
