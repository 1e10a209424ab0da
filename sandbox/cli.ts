/** `npm start`: rehearses stack files against simulated platforms. */
import { join, relative, resolve } from "node:path";
import { parseArgs } from "node:util";
import { Refusal, refuse } from "./data.ts";
import { PROJECT_ROOT, Rehearsal, type Result } from "./rehearsal.ts";
import { clearOutput, describeEvent, describeResult, writeStep } from "./report.ts";
import { commandAfter, firstProgram, parseSteps, type Step, USAGE } from "./steps.ts";

/** The exit code for a step that cannot be taken, such as one that names no node. */
const BAD_STEP = 2;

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
async function takeStep({ take, command }: Step, rehearsal: Rehearsal, folder: string): Promise<number> {
  let result = { ...NOTHING_RAN, ok: false, code: 1 };
  try {
    const ran = await take(rehearsal);
    if (ran) console.log(describeResult(rehearsal.world, ran));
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
async function rehearse(steps: Step[], out: string, keepGoing: boolean): Promise<number[]> {
  const rehearsal = await Rehearsal.start(steps.find(({ stack }) => stack)?.stack, firstProgram(steps).folder);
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

async function main(): Promise<number> {
  // npm runs scripts in the project's root, wherever it was called.
  const folder = process.env.INIT_CWD ?? process.cwd();
  const options = {
    out: { type: "string" },
    "keep-going": { type: "boolean", default: false },
    help: { type: "boolean", short: "h" },
  } as const;
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  if (values.help) {
    console.log(USAGE);
    return 0;
  }
  const out = values.out ? resolve(folder, values.out) : join(PROJECT_ROOT, ".rehearsal");
  const steps = parseSteps(positionals.length > 0 ? positionals : ["dev"], folder);
  const codes = await rehearse(steps, out, values["keep-going"]);
  const failed = codes.flatMap((code, index) => (code === 0 ? [] : [index + 1]));
  const verdict = failed.length === 0 ? "passed" : `failed in step${failed.length > 1 ? "s" : ""} ${failed.join(", ")}`;
  const shown = relative(folder, out).startsWith("..") ? out : relative(folder, out);
  console.log(`\nThe rehearsal ${verdict}. Each step's state, configs and events are in ${shown}/.`);
  return Math.max(...codes);
}

const code = await main().catch((error: NodeJS.ErrnoException) => {
  if (!(error instanceof Refusal) && !error.code?.startsWith("ERR_PARSE_ARGS")) throw error;
  console.error(error.message);
  return BAD_STEP;
});
// The simulated providers still listen. Exiting closes them, once all output is written.
process.stdout.write("", () => process.exit(code));
