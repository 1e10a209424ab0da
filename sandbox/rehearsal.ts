/** One stack in one simulated world, and the things that can happen to it. */
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { at, type Data, listAt, refuse } from "./data.ts";
import { Engine, type Run } from "./engine/engine.ts";
import type { Outcome } from "./engine/processes.ts";
import { SECRETS_PROVIDER } from "./engine/secrets-provider.ts";
import { prepareStackFile } from "./engine/stack-file.ts";
import type { LiveSsh } from "./providers/command.ts";
import { reveal } from "./providers/model.ts";
import { real, realSecrets } from "./real-tools.ts";
import { EXISTING_KUBECONFIG } from "./world/existing-cluster.ts";
import { provideForCommand, providePremises } from "./world/premises.ts";
import { startRunningCluster } from "./world/running-cluster.ts";
import { patchByHand } from "./world/talosctl.ts";
import { type Event, World } from "./world/world.ts";

/** The checkout, or the installed package. */
export const PROJECT_ROOT = dirname(createRequire(import.meta.url).resolve("talos-anywhere/package.json"));

export interface Result extends Run {
  /** False if the engine failed or an invariant was broken. */
  ok: boolean;
  events: Event[];
  calls: string[];
  violations: string[];
  /** The simulated time that it took. */
  minutes: number;
  wroteStackFile?: boolean;
}

export interface Resource {
  urn: string;
  type: string;
  id?: string;
  custom?: boolean;
  inputs?: Data;
  outputs?: Data;
  dependencies?: string[];
}

const PLACEHOLDERS = new Map([
  ["existingKubeconfig", EXISTING_KUBECONFIG],
  ["privateKeyFile", join(import.meta.dirname, "engine/placeholder-key.txt")],
]);

const URL_KEY = /(Url|Mirror|[rR]epository|^endpoint)$/;

/** What a credential under this key becomes. */
const placeholderFor = (key: string): string =>
  PLACEHOLDERS.get(key) ??
  (URL_KEY.test(key) ? `https://placeholder-for-${key.toLowerCase()}.example` : `placeholder-for-${key}`);

export class Rehearsal {
  readonly world: World;
  readonly engine: Engine;
  readonly #stack: string;
  #config: Data = {};
  #newSecrets?: string;
  readonly #nextFlags: string[] = [];

  private constructor(world: World, engine: Engine, stack: string) {
    this.world = world;
    this.engine = engine;
    this.#stack = stack;
  }

  static async start(stack = "rehearsal", project = PROJECT_ROOT, live?: LiveSsh): Promise<Rehearsal> {
    const world = new World();
    const rehearsal = new Rehearsal(world, await Engine.start(world, project, live), stack);
    rehearsal.use("config: {}");
    const { code, output } = await rehearsal.#initStack();
    if (code === 0) return rehearsal;
    rehearsal.close();
    return refuse(output);
  }

  #initStack(): Promise<Outcome> {
    return this.engine.pulumi("stack", "init", this.#stack, "--secrets-provider", SECRETS_PROVIDER.secretsprovider);
  }

  /** Leaves an empty stack with the same stack file. The machines go on running. */
  async loseState(): Promise<void> {
    const stackFile = readFileSync(this.stackFile);
    await this.engine.pulumi("stack", "rm", this.#stack, "--yes", "--force");
    const { code, output } = await this.#initStack();
    if (code !== 0) refuse(output);
    writeFileSync(this.stackFile, stackFile);
  }

  /** `files` are the machine configs, by address. */
  startRunning(files: Map<string, string>): void {
    startRunningCluster(this.world, files);
  }

  /** The secrets of the cluster that runs in this world, or else new ones that stay the same. */
  #secrets(): string {
    const config = [...this.world.machines].find((machine) => machine.config?.isControlPlane)?.config;
    return config ? realSecrets({ config: config.text }) : (this.#newSecrets ??= realSecrets({ contract: "v1.12" }));
  }

  readonly #placeholderFor = (key: string): string => (key === "talosSecrets" ? this.#secrets() : placeholderFor(key));

  /** A talosconfig for the cluster that runs in this world, and its path. */
  async talosconfig(): Promise<string> {
    const flags = ["--with-secrets", { file: this.#secrets() }, "--output-types", "talosconfig", "--output", "-"];
    const file = join(this.engine.folder, "talosconfig");
    writeFileSync(file, await real("talosctl", "gen", "config", "running", "https://192.0.2.1", ...flags));
    return file;
  }

  /** Makes this the stack file of the operations that follow. Its patch files are in `checkout`, if given. */
  use(stackFile: string, checkout?: string): void {
    const { text, config } = prepareStackFile(stackFile, this.#placeholderFor, checkout);
    writeFileSync(this.stackFile, text);
    this.#config = config;
    providePremises(this.world, config);
  }

  get stackFile(): string {
    return join(this.engine.folder, `Pulumi.${this.#stack}.yaml`);
  }

  /** For a program that names its `metal` and Ubuntu machines in its code, where no stack file shows them. */
  provideMachinesOfProgram(): void {
    this.world.onCommand = (inputs) => provideForCommand(this.world, inputs, this.#config);
  }

  /** Writes a stack file that this stack's engine can read, and gives its path. */
  copyOf(stackFile: string, checkout?: string): string {
    const file = join(this.engine.folder, "other.yaml");
    writeFileSync(file, prepareStackFile(stackFile, this.#placeholderFor, checkout).text);
    return file;
  }

  /** A preview with a stack file that is then forgotten. */
  async preview(stackFile: string, checkout?: string): Promise<Result> {
    const current = readFileSync(this.stackFile);
    writeFileSync(this.stackFile, readFileSync(this.copyOf(stackFile, checkout)));
    return this.run("preview", "--diff").finally(() => writeFileSync(this.stackFile, current));
  }

  /** Runs the `talos-anywhere` command. Its exit code 2 reports drift, and is no failure. */
  async cli(...args: string[]): Promise<Result> {
    const result = await this.#observing(() => this.engine.runOnStack(join(PROJECT_ROOT, "cli.js"), args));
    const wroteStackFile = args[0] === "adopt" && result.code !== 1;
    // That file names only machines that are running, so nothing needs to be provided for it.
    if (wroteStackFile) this.#config = {};
    return { ...result, wroteStackFile, ok: [0, 2].includes(result.code) && result.violations.length === 0 };
  }

  /** As `talosctl patch machineconfig` does it. */
  patchByHand(node: string, patch: string): Promise<Result> {
    const machine = this.world.named(node) ?? refuse(`There is no node ${node}.`);
    return this.#observing(async () => {
      await patchByHand(this.world, machine, patch);
      return { code: 0, stdout: "", output: "" };
    });
  }

  /** Gives a flag to the next operation, and to no later one. */
  addFlag(flag: string): void {
    this.#nextFlags.push(flag);
  }

  /** For a step that is refused before its operation starts. */
  dropFlags(): void {
    this.#nextFlags.length = 0;
  }

  /** An `up` with the stack file as it now stands. */
  again(...flags: string[]): Promise<Result> {
    providePremises(this.world, this.#config);
    return this.run("up", ...flags);
  }

  /** Runs an operation of the engine, such as `("up", "--yes")`. */
  run(...args: string[]): Promise<Result> {
    return this.#runAfter(() => {}, ...args);
  }

  #runAfter(prelude: () => unknown, ...args: string[]): Promise<Result> {
    const flags = this.#nextFlags.splice(0);
    return this.#observing(async () => {
      this.world.destroying = args[0] === "destroy";
      await prelude();
      return this.engine.operate(...args, ...flags, "--stack", this.#stack);
    });
  }

  /** Adds to a command's outcome what has happened in the world meanwhile. */
  async #observing(work: () => Promise<Outcome & Partial<Run>>): Promise<Result> {
    const { world } = this;
    Object.assign(world, { events: [], calls: [], violations: [], destroying: false });
    const start = world.now;
    const run = { changes: [], errors: [], warnings: [], notes: [], ...(await work()) };
    const minutes = Math.round((world.now - start) / 600) / 100;
    world.rest();
    const { events, calls, violations } = world;
    return { ...run, events, calls, violations, minutes, ok: run.code === 0 && violations.length === 0 };
  }

  /** Rebuilds a node's machine. On `metal` someone reinstalls it first, and in a group the cloud does it. */
  async replace(node: string, ...flags: string[]): Promise<Result> {
    const machine = this.world.named(node) ?? refuse(`There is no node ${node}.`);
    const group = this.world.groups.get(machine.name.replace(/-\d+$/, ""));
    if (group) return this.#runAfter(() => group.replace(machine), "up", "--yes", ...flags);
    const resources = await this.resources();
    const isMachine = ({ type, urn, inputs }: Resource): boolean =>
      machine.platform === "metal"
        ? urn.includes("-address-") && at(inputs, "triggers.0.node") === node
        : /:(VmLegacy|Server|Instance)$/.test(type) && urn.endsWith(`-${machine.name}`);
    if (machine.platform === "ubuntu") {
      Object.assign(machine, { powered: true, ubuntu: undefined });
      const commands = resources.filter(({ urn }) => new RegExp(`-${node}-(setup|prepare|join)$`).test(urn));
      return this.run("up", "--yes", ...commands.flatMap(({ urn }) => ["--replace", urn]), ...flags);
    }
    const resource = resources.find(isMachine) ?? refuse(`The stack has no machine of its own for ${node}.`);
    if (machine.platform === "metal") {
      this.world.reset(machine);
      Object.assign(machine, { powered: true, image: undefined, addresses: [machine.maintenanceAddress] });
    }
    return this.run("up", "--yes", "--replace", resource.urn, ...flags);
  }

  /** Switches a machine, or `all`, off or on. */
  power(node: string, on: boolean): void {
    const machines =
      node === "all" ? [...this.world.machines] : [this.world.named(node) ?? refuse(`There is no node ${node}.`)];
    for (const machine of machines) this.world.setPower(machine, on);
    this.world.rest();
  }

  async exportState(...flags: string[]): Promise<string> {
    const { code, stdout, output } = await this.engine.pulumi("stack", "export", "--stack", this.#stack, ...flags);
    return code === 0 ? stdout : refuse(output);
  }

  /** The stack's resources, with their secrets in plain text. */
  async resources(): Promise<Resource[]> {
    return listAt<Resource>(reveal(JSON.parse(await this.exportState("--show-secrets"))), "deployment.resources");
  }

  close(): void {
    this.engine.close();
  }
}
