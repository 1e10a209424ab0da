/** A stack that is up in a rehearsal, and what can be measured on it. */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { refuse } from "../sandbox/data.ts";
import { Rehearsal, type Resource, type Result } from "../sandbox/rehearsal.ts";

export interface Sample {
  seconds: number;
  megabytes: number;
}

export interface Footprint {
  resources: number;
  kilobytes: number;
  /** The length of the longest dependency chain. */
  chain: number;
}

const passed = (result: Result): Result => (result.ok ? result : refuse(result.output));

async function secondsOf(run: () => Promise<Result>): Promise<number> {
  const start = performance.now();
  passed(await run());
  return (performance.now() - start) / 1000;
}

/** A state lists every resource after those that it depends on. */
function longestChain(resources: Resource[]): number {
  const lengths = new Map<string, number>();
  for (const { urn, dependencies = [] } of resources)
    lengths.set(urn, 1 + Math.max(0, ...dependencies.map((other) => lengths.get(other) ?? 0)));
  return Math.max(...lengths.values());
}

export class Deployment {
  readonly #rehearsal: Rehearsal;

  private constructor(rehearsal: Rehearsal) {
    this.#rehearsal = rehearsal;
  }

  /** Without `asUser` the simulated clock stays, which a further `up` needs. */
  static async during<T>(
    stackFile: string,
    measure: (deployment: Deployment) => Promise<T>,
    asUser = true,
  ): Promise<T> {
    const rehearsal = await Rehearsal.start();
    try {
      rehearsal.use(stackFile);
      passed(await rehearsal.run("up", "--yes", "--skip-preview"));
      if (!asUser) return await measure(new Deployment(rehearsal));
      const { folder, processes } = rehearsal.engine;
      Object.assign(processes.env, {
        BENCH_STATE: join(folder, "state.json"),
        BENCH_MEMORY: join(folder, "memory"),
        // A user's preview has neither the rehearsal's cache nor its preload.
        NODE_COMPILE_CACHE: undefined,
        NODE_OPTIONS: `--import=${new URL("peak-memory.ts", import.meta.url).href}`,
      });
      writeFileSync(join(folder, "state.json"), await rehearsal.exportState("--show-secrets"));
      return await measure(new Deployment(rehearsal));
    } finally {
      rehearsal.close();
    }
  }

  /** Previews the stack with this file as its program. It must find nothing to create or delete. */
  async preview(main: string): Promise<Sample> {
    const { folder } = this.#rehearsal.engine;
    const manifest = join(folder, "Pulumi.yaml");
    writeFileSync(manifest, readFileSync(manifest, "utf8").replace(/^main: .*/m, `main: ${JSON.stringify(main)}`));
    const start = performance.now();
    const { changes } = passed(await this.#rehearsal.run("preview"));
    const seconds = (performance.now() - start) / 1000;
    const stray = changes.find(({ op }) => op !== "update");
    if (stray) refuse(`${main} would ${stray.op} ${stray.urn}`);
    return { seconds, megabytes: Number(readFileSync(join(folder, "memory"), "utf8")) / 1024 };
  }

  /** The seconds of `pulumi preview --diff` and of `talos-anywhere plan` with this stack file. */
  async previewAndPlan(stackFile: string): Promise<[number, number]> {
    const rehearsal = this.#rehearsal;
    rehearsal.use(stackFile);
    return [await secondsOf(() => rehearsal.run("preview", "--diff")), await secondsOf(() => rehearsal.cli("plan"))];
  }

  /** The simulated minutes of an `up` with this stack file. */
  async minutesOfUp(stackFile: string): Promise<number> {
    this.#rehearsal.use(stackFile);
    return passed(await this.#rehearsal.run("up", "--yes", "--skip-preview")).minutes;
  }

  async callsOfStatus(): Promise<number> {
    return passed(await this.#rehearsal.cli("status")).calls.length;
  }

  async footprint(): Promise<Footprint> {
    const resources = await this.#rehearsal.resources();
    const kilobytes = (await this.#rehearsal.exportState()).length / 1024;
    return { resources: resources.length, kilobytes, chain: longestChain(resources) };
  }
}
