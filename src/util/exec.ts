/** Runs talosctl and kubectl. Key material reaches them only in files that are removed afterwards. */
import { execFile, spawn } from "node:child_process";
import { accessSync, constants, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";

/** A tool failed. The message is one short line that is safe to log; `output` may hold keys and is not. */
export class ToolError extends Error {
  readonly output: string;

  constructor(output: string) {
    super(summarise(output));
    this.output = output;
  }
}

function summarise(output: string): string {
  // Talos follows these words with parts of the machine config.
  const [safe = ""] = output.split(/diff:|(?<=unknown keys found)/i);
  const lines = safe.split("\n").filter((line) => !/^\s*(warning|evicting pod|pod\/|node\/)/i.test(line));
  const line = lines
    .join(" ")
    .replace(/`[^`]*`/g, "...")
    .replace(/[A-Za-z0-9+/=]{80,}/g, "...")
    .replace(/\s+/g, " ")
    .trim();
  return line.length > 600 ? `${line.slice(0, 200)} ... ${line.slice(-400)}` : line;
}

export function runTool(
  tool: string,
  args: string[],
  seconds = 60,
  env: NodeJS.ProcessEnv = {},
  stdin?: string,
  onLine?: (line: string) => void,
): Promise<string> {
  const options = {
    timeout: seconds * 1000,
    killSignal: "SIGKILL",
    maxBuffer: 1 << 28,
    env: { ...process.env, ...env },
  } as const;
  return new Promise((resolve, reject) => {
    const child = execFile(tool, args, options, (error, stdout, stderr) => {
      if (!error) resolve(stdout);
      else
        reject(
          new ToolError(error.killed ? `no answer within ${seconds} s` : stderr || `${tool} failed (${error.code})`),
        );
    });
    // A tool may end without reading its input.
    child.stdin?.on("error", () => {}).end(stdin);
    if (onLine && child.stdout) createInterface(child.stdout).on("line", onLine);
  });
}

export function isOnPath(tool: string): boolean {
  const file = process.platform === "win32" ? `${tool}.exe` : tool;
  return (process.env.PATH ?? "").split(delimiter).some((folder) => {
    try {
      accessSync(join(folder, file), constants.X_OK);
      return true;
    } catch {
      return false;
    }
  });
}

/** A folder that only this user can read. */
export class PrivateFolder {
  readonly #path = mkdtempSync(join(tmpdir(), "talos-anywhere-"));
  #files = 0;

  /** Runs `work` with a folder that is removed when it ends. */
  static async during<T>(work: (folder: PrivateFolder) => Promise<T>): Promise<T> {
    const folder = new PrivateFolder();
    // Pulumi cancels a command with SIGKILL, so a second process waits for this one's end. Windows has no `sh` for it.
    const sweep = ["-c", 'read -r _; rm -rf "$0"', folder.#path];
    const sweeper = spawn("sh", sweep, { stdio: ["pipe", "ignore", "ignore"], detached: true }).on("error", () => {});
    try {
      return await work(folder);
    } finally {
      rmSync(folder.#path, { recursive: true, force: true });
      sweeper.stdin.destroy();
    }
  }

  /** Writes a new file and returns its path. */
  write(text: string): string {
    const file = join(this.#path, `${++this.#files}.yaml`);
    writeFileSync(file, text, { mode: 0o600 });
    return file;
  }
}

/** Applies patches to a machine config with Talos' own code. */
export function patchConfig(folder: PrivateFolder, base: string, patches: string[]): Promise<string> {
  const flags = patches.flatMap((patch) => ["--patch", `@${folder.write(patch)}`]);
  return runTool("talosctl", ["machineconfig", "patch", folder.write(base), ...flags]);
}
