/** The user's stack, through Pulumi's Automation API. */
import { existsSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import type * as automation from "@pulumi/pulumi/automation/index.js";
import { mapValues } from "es-toolkit/object";
import type { ResourceStates } from "../model/deployed.ts";
import { isData } from "../util/data.ts";
import { messageOf, type ToolError, UserError } from "../util/errors.ts";
import { isOnPath, runTool } from "../util/exec.ts";

export interface StackOptions {
  stack?: string;
  cwd?: string;
}

export const NO_PROJECT = "There is no Pulumi.yaml here. Go to the project's folder, or pass --cwd.";

/** Pulumi's own words for these name commands that a user may not want, or say nothing of the remedy. */
const CAUSES: [RegExp, (found: string) => string][] = [
  [/no Pulumi.yaml project file found/, () => NO_PROJECT],
  [/no stack named '(.*)' found/, (name) => `There is no stack ${name}. \`pulumi stack ls\` lists the stacks.`],
  [/incorrect passphrase/, () => "The stack's passphrase is wrong. Correct PULUMI_CONFIG_PASSPHRASE."],
  [/passphrase must be set/, () => "The stack's passphrase is missing. Set PULUMI_CONFIG_PASSPHRASE."],
  [/PULUMI_ACCESS_TOKEN must be set/, () => "Pulumi is not logged in. Run `pulumi login`, or set PULUMI_BACKEND_URL."],
];

/** The SDK's message has all of the command's output, which may hold the state. So only an error's line is kept. */
function explain(error: unknown): never {
  const lines = String(error).match(/(?<=^(?:\s*| stderr: )error: ).*/gm) ?? [];
  const known = CAUSES.flatMap(([pattern, say]) => {
    const found = pattern.exec(lines.join("\n"));
    return found ? say(found[1] ?? "") : [];
  });
  throw new UserError(known[0] ?? `pulumi failed: ${lines.at(-1) ?? "it gave no reason"}`);
}

export function requireTools(...tools: string[]): void {
  const missing = tools.filter((tool) => !isOnPath(tool));
  if (missing.length > 0) throw new UserError(`This command needs ${missing.join(" and ")} on the PATH.`);
}

/** The folder in which to run `pulumi`. */
export function workingFolder({ cwd = "." }: StackOptions): string {
  if (existsSync(cwd) && statSync(cwd).isDirectory()) return resolve(cwd);
  throw new UserError(`--cwd is ${JSON.stringify(cwd)}, which is not a folder.`);
}

/** The key that marks a secret in a state or an event. */
export const SECRET_SIGNATURE = "4dabf18193072939515e22adb298388d";

/** A secret in an exported state has its value as JSON. */
function revealed(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(revealed);
  if (!isData(value)) return value;
  const isSecret = SECRET_SIGNATURE in value && typeof value.plaintext === "string";
  return isSecret ? revealed(JSON.parse(value.plaintext as string)) : mapValues(value, revealed);
}

const PLAIN = { color: "never", suppressOutputs: true } as const;

export interface Preview {
  /** Why it has failed. The events usually say more. */
  failure?: string;
  events: automation.EngineEvent[];
}

export class Stack {
  readonly #stack: automation.Stack;

  private constructor(stack: automation.Stack) {
    this.#stack = stack;
  }

  static async open(options: StackOptions): Promise<Stack> {
    requireTools("pulumi");
    const workDir = workingFolder(options);
    // `require` is quicker than `import` for a package of this many CommonJS files.
    const sdk = createRequire(import.meta.url)("@pulumi/pulumi/automation") as typeof automation;
    const workspace = await sdk.LocalWorkspace.create({ workDir }).catch(explain);
    // Every command names its stack anyway. To select it would change where the user's next `pulumi up` goes.
    workspace.selectStack = () => Promise.resolve();
    const name = options.stack ?? process.env.PULUMI_STACK ?? (await workspace.stack().catch(explain))?.name;
    if (!name) throw new UserError("No stack is selected. Pass --stack, or run `pulumi stack select`.");
    return new Stack(await sdk.Stack.select(name, workspace));
  }

  get name(): string {
    return this.#stack.name;
  }

  /** Encrypts a value into a stack file. The SDK's own method would put it on a command line, which any user can read. */
  async setSecret(key: string, value: string, configFile: string): Promise<void> {
    const where = ["--stack", this.name, "--cwd", this.#stack.workspace.workDir, "--config-file", configFile];
    const args = ["config", "set", "--secret", key, ...where, "--non-interactive"];
    await runTool("pulumi", args, { stdin: value }).catch(({ output }: ToolError) => explain(output));
  }

  /** The state, with its secrets in plain text. */
  async read(): Promise<ResourceStates> {
    const { deployment } = (await this.#stack.exportStack().catch(explain)) as { deployment?: { resources?: unknown } };
    const resources = revealed(deployment?.resources ?? []) as (ResourceStates[string] & {
      urn: string;
      delete?: true;
    })[];
    return Object.fromEntries(
      resources.filter((resource) => !resource.delete).map((resource) => [resource.urn, resource]),
    );
  }

  /** `env` reaches the program and its Commands. */
  async preview(env: Record<string, string>, configFile?: string): Promise<Preview> {
    const events: Preview["events"] = [];
    this.#stack.workspace.envVars = env;
    const running = this.#stack.preview({ ...PLAIN, configFile, onEvent: (event) => events.push(event) });
    return { failure: await running.catch(explain).then(() => undefined, messageOf), events };
  }

  async up(env: Record<string, string>, options: automation.UpOptions): Promise<void> {
    this.#stack.workspace.envVars = env;
    await this.#stack.up({ ...PLAIN, ...options }).catch(explain);
  }
}
