/** The real Pulumi CLI on a throw-away backend, with simulated providers and tools in place of the real ones. */
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { stringify } from "yaml";
import { at, type Data, refuse } from "../data.ts";
import type { LiveSsh } from "../providers/command.ts";
import { simulatedProviders } from "../providers/index.ts";
import { find } from "../real-tools.ts";
import type { World } from "../world/world.ts";
import { inheritedEnvironment } from "./environment.ts";
import type { Listener } from "./grpc.ts";
import { serveLanguageHost } from "./language-host.ts";
import { type Outcome, Processes } from "./processes.ts";
import { type Program, readProgram } from "./program.ts";
import { serveProvider } from "./provider-server.ts";
import { serveSecrets } from "./secrets-provider.ts";
import { serveStorage } from "./storage-server.ts";
import { serveTools } from "./tool-server.ts";
import { Turns } from "./turns.ts";

export interface Change {
  op: string;
  urn: string;
}

export interface Run extends Outcome {
  changes: Change[];
  /** The engine's diagnostics, by severity. */
  errors: string[];
  warnings: string[];
  /** What the resources' commands have printed. */
  notes: string[];
}

const preload = (file: string): string => `--import=${new URL(file, import.meta.url).href}`;

/** Pulumi neither shows nor counts the steps of a default provider. CLI 3.260 logs them, and 3.125 does not. */
const isChange = ({ op, urn }: Change): boolean => op !== "same" && !/::pulumi:providers:[^:]+::default/.test(urn);

function readEvents(file: string): Omit<Run, keyof Outcome> {
  // An interrupted run may leave half a line.
  const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1) : [];
  const events = lines.map((line) => JSON.parse(line) as Data);
  const steps = events.flatMap((event) => at<Change>(event, "resourcePreEvent.metadata") ?? []);
  const said = (...severities: string[]): string[] =>
    events.flatMap((event) =>
      severities.includes(at(event, "diagnosticEvent.severity") ?? "")
        ? [at(event, "diagnosticEvent.message")?.trimEnd() ?? ""]
        : [],
    );
  return {
    changes: steps.filter(isChange).map(({ op, urn }) => ({ op, urn })),
    errors: said("error"),
    warnings: said("warning").filter((warning) => !warning.startsWith("using pulumi-language-nodejs")),
    notes: said("info"),
  };
}

export class Engine {
  readonly processes = new Processes();
  /** The project's folder as the engine sees it. Stack files are written here, never beside the user's. */
  readonly folder = realpathSync(mkdtempSync(join(tmpdir(), "rehearsal-")));
  readonly #world: World;
  readonly #listeners: Listener[] = [];
  #program: Program;
  #programOutput = "";

  private constructor(world: World, program: Program) {
    this.#world = world;
    this.#program = program;
  }

  /** `project` is a folder with a Pulumi.yaml. With `live`, the tools, the clock and the remote machines are real. */
  static async start(world: World, project: string, live?: LiveSsh): Promise<Engine> {
    const engine = new Engine(world, readProgram(project));
    await engine.#setUp(live);
    return engine;
  }

  get program(): Program {
    return this.#program;
  }

  /** From now on the stack runs this program. So do the Commands in its state, as after an update in place. */
  use(program: Program): void {
    this.#program = program;
    const main = join(program.folder, at(program.manifest, "main") ?? ".");
    writeFileSync(
      join(this.folder, "Pulumi.yaml"),
      stringify({ ...program.manifest, main, stackConfigDir: undefined, backend: undefined }),
    );
  }

  async #setUp(live?: LiveSsh): Promise<void> {
    const { folder, processes } = this;
    const world = this.#world;
    const bin = join(folder, "bin");
    for (const made of [bin, join(folder, "backend"), join(folder, "tmp")]) mkdirSync(made);
    this.use(this.#program);
    for (const tool of live ? [] : ["talosctl", "kubectl", "ssh"])
      symlinkSync(join(import.meta.dirname, "tool.sh"), join(bin, tool));

    const pulumi = find("pulumi") ?? refuse("pulumi is not on the PATH");
    if (!find("pulumi-language-nodejs") && !existsSync(join(dirname(realpathSync(pulumi)), "pulumi-language-nodejs")))
      await this.#standInForLanguageHost(bin);
    const turns = new Turns(this.#world);
    const tools = await serveTools(this.#world, turns);
    const models = simulatedProviders(this.#world, processes, turns, () => this.#program.folder, live);
    const providers = await Promise.all(models.map(serveProvider));
    const secrets = await serveSecrets();
    const storage = await serveStorage(this.#world);
    this.#listeners.push(tools, secrets, storage, ...providers);

    processes.env = {
      ...inheritedEnvironment(process.env),
      PATH: bin + delimiter + process.env.PATH,
      TMPDIR: join(folder, "tmp"),
      NODE_OPTIONS: live
        ? ""
        : ["type-cache.js", "tool-shortcut.js", "storage-redirect.js", "clock.js"].map(preload).join(" "),
      // Most of pulumi's short life would go into collecting garbage.
      GOGC: "400",
      NODE_COMPILE_CACHE: join(
        createRequire(import.meta.url).resolve("@pulumi/pulumi/package.json"),
        "../../../.cache/node",
      ),
      PULUMI_HOME: join(folder, "home"),
      // A kill can leave a metadata file empty, and the backend then cannot read the state beside it.
      PULUMI_BACKEND_URL: `file://${join(folder, "backend")}?metadata=skip`,
      PULUMI_CONFIG_PASSPHRASE: "rehearsal",
      REHEARSAL_STORAGE_PORT: String(storage.port),
      VAULT_SERVER_URL: `http://127.0.0.1:${secrets.port}`,
      VAULT_SERVER_TOKEN: "placeholder-for-token",
      PULUMI_DEBUG_PROVIDERS: models.map(({ name }, index) => `${name}:${providers[index]?.port}`).join(","),
      PULUMI_DEBUG_COMMANDS: "true",
      PULUMI_SKIP_UPDATE_CHECK: "true",
      PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
      PULUMI_EXPERIMENTAL: "true",
      PULUMI_SKIP_CHECKPOINTS: "true",
      HCLOUD_TOKEN: "placeholder-for-token",
      REHEARSAL_TALOSCTL: find("talosctl"),
      REHEARSAL_TOOL_PORT: String(tools.port),
      // Read whenever a process starts.
      get REHEARSAL_AHEAD() {
        return String(world.ahead);
      },
    };
  }

  /** The host runs in this process. The plugin that the engine starts only names its port, and waits to be ended. */
  async #standInForLanguageHost(bin: string): Promise<void> {
    const addressFile = join(bin, "engine-address");
    const host = await serveLanguageHost(
      this.processes,
      () => readFileSync(addressFile, "utf8").trim(),
      (line) => (this.#programOutput += `${line}\n`),
    );
    this.#listeners.push(host);
    const script = `#!/bin/sh\nfor last; do :; done\necho "$last" >"\${0%/*}/engine-address"\necho ${host.port}\nexec cat >/dev/null\n`;
    writeFileSync(join(bin, "pulumi-language-nodejs"), script, { mode: 0o755 });
  }

  pulumi(...args: string[]): Promise<Outcome> {
    return this.processes.run("pulumi", [...args, "--non-interactive", "--color=never"], { cwd: this.folder });
  }

  /**
   * Runs a Node.js script that runs `pulumi` on this stack. Real plugins inherit the engine's environment. Ours run in
   * this process, so the script gets a `pulumi` that first writes down the variables that it was given.
   */
  async runOnStack(script: string, args: string[]): Promise<Outcome> {
    const { processes } = this;
    const folder = mkdtempSync(join(this.folder, "tmp", "pulumi-"));
    symlinkSync(join(import.meta.dirname, "pulumi.sh"), join(folder, "pulumi"));
    const file = join(folder, "variables");
    const entries = (): string[] => (existsSync(file) ? readFileSync(file, "utf8").split("\0").slice(0, -1) : []);
    const env = { PATH: folder + delimiter + processes.env.PATH, REHEARSAL_PULUMI: find("pulumi") };
    const running = processes.run(process.execPath, [script, ...args], { cwd: this.folder, env });
    processes.fromEngine = () =>
      Object.fromEntries(entries().map((entry) => entry.split(/=(.*)/s, 2) as [string, string]));
    return running.finally(() => (processes.fromEngine = undefined));
  }

  /** Runs `up`, `preview`, `refresh` or `destroy`. */
  async operate(...args: string[]): Promise<Run> {
    const log = join(this.folder, "events.jsonl");
    rmSync(log, { force: true });
    this.#programOutput = "";
    const outcome = await this.pulumi(...args, "--event-log", log);
    return { ...outcome, ...readEvents(log), output: outcome.output + this.#programOutput };
  }

  close(): void {
    this.processes.killAll();
    for (const listener of this.#listeners) listener.close();
    rmSync(this.folder, { recursive: true, force: true });
  }
}
