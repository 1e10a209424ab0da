import { spawn } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** A temporary folder that only this user can read. Key material reaches a tool only through its files. */
export class PrivateFolder {
  readonly #path = mkdtempSync(join(tmpdir(), "talos-anywhere-"));
  #files = 0;

  /** Runs `work` with a folder that is removed when it ends. */
  static async during<T>(work: (folder: PrivateFolder) => Promise<T> | T): Promise<T> {
    const folder = new PrivateFolder();
    // Pulumi cancels a command with SIGKILL, so a second process removes the folder then. That needs `sh`.
    const sweep = ["-c", 'read -r _; rm -rf "$0"', folder.#path];
    const sweeper = spawn("sh", sweep, { stdio: ["pipe", "ignore", "ignore"], detached: true }).on("error", () => {});
    try {
      return await work(folder);
    } finally {
      rmSync(folder.#path, { recursive: true, force: true });
      sweeper.stdin.destroy();
    }
  }

  /** Makes a new folder inside this one, for another process to write to, and returns its path. */
  folder(): string {
    return mkdtempSync(join(this.#path, "in-"));
  }

  /** Writes a new file and returns its path. */
  write(text: string | Buffer): string {
    const file = join(this.#path, `${++this.#files}.yaml`);
    writeFileSync(file, text, { mode: 0o600 });
    return file;
  }
}
