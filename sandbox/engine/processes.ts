import { type ChildProcess, spawn } from "node:child_process";
import { createInterface } from "node:readline";

export interface Outcome {
  code: number;
  stdout: string;
  /** Both streams, in the order they came. */
  output: string;
}

interface Options {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  stdin?: string;
  onLine?: (line: string, stream: "stdout" | "stderr") => void;
}

/** Starts the engine, the program and its commands in the rehearsal's environment, and can end them all at once. */
export class Processes {
  env: NodeJS.ProcessEnv = {};
  /** The variables that the running engine has beyond `env`. */
  fromEngine?: () => NodeJS.ProcessEnv;
  readonly #running = new Set<ChildProcess>();

  run(command: string, args: string[], { cwd, env, stdin, onLine }: Options = {}): Promise<Outcome> {
    const child = spawn(command, args, { cwd, env: { ...this.env, ...this.fromEngine?.(), ...env } });
    this.#running.add(child);
    const outcome = { code: 0, stdout: "", output: "" };
    for (const stream of [child.stdout, child.stderr]) {
      createInterface(stream).on("line", (line) => {
        if (stream === child.stdout) outcome.stdout += `${line}\n`;
        outcome.output += `${line}\n`;
        onLine?.(line, stream === child.stdout ? "stdout" : "stderr");
      });
    }
    // A process may end without reading its input.
    child.stdin.on("error", () => {}).end(stdin);
    return new Promise((resolve, reject) => {
      child.on("error", reject).on("close", (code) => {
        this.#running.delete(child);
        resolve({ ...outcome, code: code ?? 137 });
      });
    });
  }

  killAll(): void {
    for (const child of this.#running) child.kill("SIGKILL");
  }
}
