/** The steps of the rehearsal's command line. */
import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { refuse } from "./data.ts";
import { type Program, readProgram } from "./engine/program.ts";
import { readStackFile } from "./engine/stack-file.ts";
import { PROJECT_ROOT, type Rehearsal, type Result } from "./rehearsal.ts";

export interface Step {
  /** As it was typed. */
  word: string;
  title: string;
  /** The `pulumi` command that it runs. */
  command?: "up" | "destroy";
  file?: string;
  /** The name of the stack, if the step's file gives one. */
  stack?: string;
  /** The flag that it gives to the next command. */
  flag?: string;
  program?: Program;
  /** A step that runs no command has no result. */
  take: (rehearsal: Rehearsal) => Promise<Result> | void;
}

export const USAGE = `Usage: npm start -- [STEP...] [--keep-going] [--out DIR]

Steps apply in order to one simulated world; the default is dev.
  dev, prod, FILE      pulumi up with that stack file
  again                pulumi up with the stack file as it now stands
  destroy              pulumi destroy
  down:NODE, up:NODE   that machine, or all, stops or starts answering
  replace:NODE         pulumi up --replace of that node's machine
  age:DAYS             the world's clock advances
  with:FLAG            the next pulumi command gets this flag
  program:DIR          later steps run the program in DIR

  --keep-going         go on after a failed step, and exit non-zero at the end
  --out DIR            where each step's files go; the default is .rehearsal`;

const UNATTENDED = ["--yes", "--skip-preview"];

type Meaning = Omit<Step, "word">;

const PLAIN_STEPS = new Map<string, Meaning>([
  ["again", { title: "pulumi up again", command: "up", take: (rehearsal) => rehearsal.again(...UNATTENDED) }],
  [
    "destroy",
    { title: "pulumi destroy", command: "destroy", take: (rehearsal) => rehearsal.run("destroy", ...UNATTENDED) },
  ],
]);

/** The steps of the form `VERB:OPERAND`. */
const VERBS = new Map<string, (operand: string, folder: string) => Meaning>([
  ["down", (node) => ({ title: `${node} stops answering`, take: (rehearsal) => rehearsal.power(node, false) })],
  ["up", (node) => ({ title: `${node} answers again`, take: (rehearsal) => rehearsal.power(node, true) })],
  [
    "replace",
    (node) => ({
      title: `pulumi up --replace of ${node}`,
      command: "up",
      take: (rehearsal) => rehearsal.replace(node, "--skip-preview"),
    }),
  ],
  [
    "age",
    (days) => {
      if (!/^\d+$/.test(days)) refuse(`age:${days}: give a whole number of days, such as age:400.`);
      return { title: `${days} days pass`, take: ({ world }) => void (world.daysPassed += Number(days)) };
    },
  ],
  [
    "with",
    (flag) => {
      if (!/^--?\w/.test(flag)) refuse(`with:${flag}: give one flag, such as with:--refresh or with:--parallel=1.`);
      return { title: `the next pulumi command gets ${flag}`, flag, take: (rehearsal) => rehearsal.addFlag(flag) };
    },
  ],
  [
    "program",
    (path, folder) => {
      const program = readProgram(resolve(folder, path));
      return { title: `the program is now the one in ${path}`, program, take: ({ engine }) => engine.use(program) };
    },
  ],
]);

function stackFileStep(word: string, folder: string): Meaning {
  const file = [join(PROJECT_ROOT, `Pulumi.${word}.yaml`), resolve(folder, word)].find(
    (path) => existsSync(path) && statSync(path).isFile(),
  );
  if (!file) refuse(`${word} is neither a step nor a stack file.\n\n${USAGE}`);
  return {
    title: `pulumi up with ${basename(file)}`,
    command: "up",
    file,
    stack: /^Pulumi\.([\w.-]+)\.ya?ml$/.exec(basename(file))?.[1],
    take: (rehearsal) => {
      // The stack file of another checkout, such as the base branch's, goes with that one's patch files.
      const home = dirname(file);
      const isCheckout = home !== rehearsal.engine.program.folder && existsSync(join(home, "Pulumi.yaml"));
      rehearsal.use(readStackFile(file), isCheckout ? home : undefined);
      return rehearsal.run("up", ...UNATTENDED);
    },
  };
}

/** `folder` is where relative paths start. */
export function parseStep(word: string, folder: string): Step {
  const [, verb = "", operand = ""] = /^(\w+):(.+)$/.exec(word) ?? [];
  return { word, ...(PLAIN_STEPS.get(word) ?? VERBS.get(verb)?.(operand, folder) ?? stackFileStep(word, folder)) };
}

/** The program that the stack is created for. */
export const firstProgram = (steps: Step[]): Program =>
  steps.find(({ program, command }) => program ?? command)?.program ?? readProgram(PROJECT_ROOT);

/** The `pulumi` command that runs next after the step at this index. */
export const commandAfter = (steps: Step[], index: number): Step["command"] =>
  steps.slice(index + 1).find(({ command }) => command)?.command;

/** Also refuses steps that make no sense in this order. */
export function parseSteps(words: string[], folder: string): Step[] {
  const steps = words.map((word) => parseStep(word, folder));
  const { name } = firstProgram(steps);
  for (const [index, { word, flag, program }] of steps.entries()) {
    if (word === "again" && !steps.slice(0, index).some(({ file }) => file))
      refuse("again: no stack file comes before it. Give one first, such as `dev again`.");
    if (flag && !commandAfter(steps, index))
      refuse(`${word}: no pulumi command comes after it. Put it before the step that needs the flag.`);
    if (program && program.name !== name)
      refuse(`${word}: its project is ${program.name}, but the stack belongs to ${name}. Rehearse each on its own.`);
  }
  return steps;
}
