/** The real programs on the PATH. They are only ever asked to do what needs no network. */
import { execFile, execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { Refusal, remembered } from "./data.ts";

export function find(tool: string): string | undefined {
  return (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, tool))
    .find((file) => existsSync(file));
}

/** An argument given as `{ file }` becomes the path of a file with that text, after an optional `prefix`. */
export async function real(tool: string, ...args: (string | { file: string; prefix?: string })[]): Promise<string> {
  const folder = mkdtempSync(join(tmpdir(), "rehearsal-tool-"));
  const words = args.map((arg, index) => {
    if (typeof arg === "string") return arg;
    writeFileSync(join(folder, String(index)), arg.file);
    return (arg.prefix ?? "") + join(folder, String(index));
  });
  try {
    return await new Promise((resolve, reject) => {
      const env = { ...process.env, KUBECONFIG: "/dev/null", TALOSCONFIG: join(folder, "none") };
      execFile(tool, words, { env }, (error, stdout, stderr) =>
        error ? reject(new Refusal(stderr || error.message)) : resolve(stdout),
      );
    });
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const parsed = new Map<string, Promise<string>>();

/** With `--help` a tool parses its flags, fails on one that it does not know, and does nothing else. */
export async function checkFlags(tool: string, args: string[]): Promise<void> {
  const shape = [tool, args[0], ...args.filter((arg) => arg.startsWith("-"))].join(" ");
  await remembered(parsed, shape, () => real(tool, ...args, "--help"));
}

/** `talosctl gen secrets`, for a new cluster or from a control plane's config. Before 1.12 it can write only to a file. */
export function realSecrets(from: { contract: string } | { config: string }): string {
  const folder = mkdtempSync(join(tmpdir(), "rehearsal-tool-"));
  const [input, output] = [join(folder, "config"), join(folder, "secrets")];
  try {
    if ("config" in from) writeFileSync(input, from.config);
    const flags = "config" in from ? ["--from-controlplane-config", input] : ["--talos-version", from.contract];
    execFileSync("talosctl", ["gen", "secrets", ...flags, "--output-file", output]);
    return readFileSync(output, "utf8");
  } finally {
    rmSync(folder, { recursive: true });
  }
}
