/**
 * Commands that run side by side also wait side by side. So the world's time skips ahead only when all of them wait, and
 * then to the end of the shortest wait.
 */
import { randomUUID } from "node:crypto";
import type { World } from "../world/world.ts";

/** In real time. It is less than any tool's timeout, which a slow neighbour must not use up. */
const PATIENCE_MS = 8000;

interface Wait {
  command: string;
  ahead: number;
  end: () => void;
}

export class Turns {
  readonly #world: World;
  readonly #running = new Set<string>();
  #waits: Wait[] = [];

  constructor(world: World) {
    this.#world = world;
  }

  /** `run` gets the variable by which its process is known. */
  async during<T>(run: (env: NodeJS.ProcessEnv) => Promise<T>): Promise<T> {
    const command = randomUUID();
    this.#running.add(command);
    try {
      return await run({ REHEARSAL_COMMAND: command });
    } finally {
      this.#running.delete(command);
      this.#advance();
    }
  }

  /** Ends when the world has caught up with a caller whose clock is this many milliseconds ahead of the real one. */
  reach(command: string, ahead: number): Promise<void> {
    if (!this.#running.has(command)) this.#world.keepUpWith(ahead);
    return new Promise((end) => {
      const giveUp = setTimeout(() => (this.#world.keepUpWith(ahead), this.#advance()), PATIENCE_MS);
      this.#waits.push({ command, ahead, end: () => (clearTimeout(giveUp), end()) });
      this.#advance();
    });
  }

  #advance(): void {
    const waiting = new Set(this.#waits.map(({ command }) => command));
    if (this.#waits.length > 0 && [...this.#running].every((command) => waiting.has(command)))
      this.#world.keepUpWith(Math.min(...this.#waits.map(({ ahead }) => ahead)));
    // The margin is for rounding.
    const over = this.#waits.filter(({ ahead }) => ahead <= this.#world.ahead + 1);
    this.#waits = this.#waits.filter((wait) => !over.includes(wait));
    for (const { end } of over) end();
    // A command may have a second call waiting.
    if (over.length > 0) setImmediate(() => this.#advance());
  }
}
