/** Takes the steps of a rehearsal's command line, and reports on each. */
import { join, relative, resolve } from "node:path";
import { Refusal, refuse } from "./data.ts";
import { Rehearsal, type Result } from "./rehearsal.ts";
import { clearOutput, describeEvent, describeResult, writeStep } from "./report.ts";
import { commandAfter, firstProgram, parseSteps, type Place, type Step } from "./steps.ts";

export { usage } from "./steps.ts";

interface Options extends Place {
  /** The stack's name, and without steps its file too. */
  stack?: string;
  keepGoing?: boolean;
  out?: string;
}

/** The exit code for a step that cannot be taken, such as one that names no node. */
export const BAD_STEP = 2;

/** The result of a step that runs no command. */
const NOTHING_RAN: Result = {
  ...{ ok: true, code: 0, minutes: 0, stdout: "", output: "" },
  ...{ changes: [], errors: [], warnings: [], notes: [], events: [], calls: [], violations: [] },
};

/** With `--help`, pulumi parses its flags and does nothing else. */
async function checkFlags(steps: Step[], { engine }: Rehearsal): Promise<void> {
  for (const [index, { word, flag }] of steps.entries()) {
    const command = commandAfter(steps, index);
    if (!flag || !command) continue;
    const { code, output } = await engine.processes.run("pulumi", [command, "--help", flag], { cwd: engine.folder });
    if (code !== 0) refuse(`${word}: pulumi ${command} says: ${output.trim().split("\n").at(-1)}`);
  }
}

/** Takes a step and reports on it. Gives the exit code that it calls for. */
async function takeStep({ take, command, showsOutput }: Step, rehearsal: Rehearsal, folder: string): Promise<number> {
  let result = { ...NOTHING_RAN, ok: false, code: 1 };
  try {
    const ran = await take(rehearsal);
    if (ran) console.log(describeResult(rehearsal.world, ran, showsOutput));
    result = ran ?? NOTHING_RAN;
    return result.ok ? 0 : 1;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    console.error(error.message);
    if (command) rehearsal.dropFlags();
    result = { ...result, code: BAD_STEP, output: `${error.message}\n` };
    return BAD_STEP;
  } finally {
    await writeStep(folder, rehearsal, result);
  }
}

/** Gives the exit code of each step that was taken. */
async function rehearse(steps: Step[], out: string, { stack, project, keepGoing }: Options): Promise<number[]> {
  const name = stack ?? steps.find((step) => step.stack)?.stack;
  const rehearsal = await Rehearsal.start(name, firstProgram(steps, project).folder);
  rehearsal.provideMachinesOfProgram();
  process.once("SIGINT", () => process.exit(130)).once("exit", () => rehearsal.close());
  await checkFlags(steps, rehearsal);
  console.log("Rehearsing with the real Pulumi engine and talosctl, on simulated machines.");
  clearOutput(out);
  rehearsal.world.onEvent = (event) => console.log(describeEvent(event));
  const codes = [];
  for (const [index, step] of steps.entries()) {
    console.log(`\nStep ${index + 1} of ${steps.length}: ${step.title}`);
    const code = await takeStep(step, rehearsal, join(out, String(index + 1)));
    codes.push(code);
    if (code !== 0 && !keepGoing) break;
  }
  return codes;
}

async function main(words: string[], options: Options): Promise<number> {
  const { folder, project } = options;
  const out = options.out ? resolve(folder, options.out) : join(project, ".rehearsal");
  const codes = await rehearse(parseSteps(words, options, options.stack), out, options);
  const failed = codes.flatMap((code, index) => (code === 0 ? [] : [index + 1]));
  const verdict = failed.length === 0 ? "passed" : `failed in step${failed.length > 1 ? "s" : ""} ${failed.join(", ")}`;
  const shown = relative(folder, out).startsWith("..") ? out : relative(folder, out);
  console.log(`\nThe rehearsal ${verdict}. Each step's state, configs and events are in ${shown}/.`);
  return Math.max(...codes);
}

export async function rehearseAndExit(words: string[], options: Options): Promise<void> {
  const code = await main(words, options).catch((error: unknown) => {
    if (!(error instanceof Refusal)) throw error;
    console.error(error.message);
    return BAD_STEP;
  });
  // The simulated providers still listen. Exiting closes them, once all output is written.
  process.stdout.write("", () => process.exit(code));
}
