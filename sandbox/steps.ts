/** The steps of the rehearsal's command line. */
import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { refuse } from "./data.ts";
import { type Program, readProgram } from "./engine/program.ts";
import { readStackFile } from "./engine/stack-file.ts";
import { type Rehearsal, type Result } from "./rehearsal.ts";

export interface Step {
  /** As it was typed. */
  word: string;
  title: string;
  /** The `pulumi` command that it runs. */
  command?: "up" | "preview" | "destroy";
  /** The step is taken for what its command prints. */
  showsOutput?: boolean;
  file?: string;
  /** The name of the stack, if the step's file gives one. */
  stack?: string;
  /** The flag that it gives to the next command. */
  flag?: string;
  program?: Program;
  /** A step that runs no command has no result. */
  take: (rehearsal: Rehearsal) => Promise<Result | void> | void;
}

export interface Place {
  /** Where relative paths start. */
  folder: string;
  /** The folder of the program and of its stack files. */
  project: string;
}

const STEPS = `Steps apply in order to one simulated world; the default is the stack dev, or the only one.
  STACK, FILE          pulumi up with Pulumi.STACK.yaml, or with that stack file
  preview:FILE         pulumi preview --diff with that stack file, which is then forgotten
  again                pulumi up with the stack file as it now stands
  destroy              pulumi destroy
  down:NODE, up:NODE   that machine, or all, stops or starts answering
  replace:NODE         pulumi up --replace of that node's machine
  patch:NODE=FILE      someone applies this Talos patch to the node by hand
  cli:ARGS             talos-anywhere ARGS, such as "cli:plan new.yaml" or cli:status
  running:DIR          a cluster that other tools built is running; DIR has ADDRESS.yaml for each node
  lose-state           the stack's state is gone, and the machines go on running
  age:DAYS             the world's clock advances
  with:FLAG            the next pulumi command gets this flag
  program:DIR          later steps run the program in DIR

  --keep-going         go on after a failed step, and exit non-zero at the end
  --out DIR            where each step's files go; the default is .rehearsal
  --stack NAME         the stack's name; by default that of the first Pulumi.NAME.yaml`;

export const usage = (command: string): string => `Usage: ${command} [STEP...] [--keep-going] [--out DIR]\n\n${STEPS}`;

const UNATTENDED = ["--yes", "--skip-preview"];

type Meaning = Omit<Step, "word">;

const isFile = (path: string): boolean => existsSync(path) && statSync(path).isFile();

const stackOf = (file: string): string | undefined => /^Pulumi\.([\w.-]+)\.ya?ml$/.exec(basename(file))?.[1];

/** `read` gives the file's text, and the folder of its patch files if that is not the program's. */
function stackFile(word: string, { folder, project }: Place) {
  const file =
    [join(project, `Pulumi.${word}.yaml`), resolve(folder, word)].find(isFile) ??
    refuse(`${word} is neither a step nor a stack file.\n\n${STEPS}`);
  const read = ({ engine }: Rehearsal): [string, string?] => {
    // The stack file of another checkout, such as the base branch's, goes with that one's patch files.
    const home = dirname(file);
    const isCheckout = home !== engine.program.folder && existsSync(join(home, "Pulumi.yaml"));
    return [readStackFile(file), isCheckout ? home : undefined];
  };
  return { file, stack: stackOf(file), read };
}

const PLAIN_STEPS = new Map<string, Meaning>([
  ["again", { title: "pulumi up again", command: "up", take: (rehearsal) => rehearsal.again(...UNATTENDED) }],
  ["lose-state", { title: "the stack's state is lost", take: (rehearsal) => rehearsal.loseState() }],
  [
    "destroy",
    { title: "pulumi destroy", command: "destroy", take: (rehearsal) => rehearsal.run("destroy", ...UNATTENDED) },
  ],
]);

/** The steps of the form `VERB:OPERAND`. */
const VERBS = new Map<string, (operand: string, place: Place) => Meaning>([
  [
    "preview",
    (word, place) => {
      const { file, stack, read } = stackFile(word, place);
      const take: Step["take"] = (rehearsal) => rehearsal.preview(...read(rehearsal));
      return { title: `pulumi preview with ${basename(file)}`, command: "preview", showsOutput: true, stack, take };
    },
  ],
  [
    "patch",
    (operand, { folder }) => {
      const [, node = "", path = ""] =
        /^([^=]+)=(.+)$/.exec(operand) ?? refuse(`patch:${operand}: write patch:NODE=FILE.`);
      const file = resolve(folder, path);
      if (!isFile(file)) refuse(`patch:${operand}: ${path} is not a file.`);
      return {
        title: `someone applies ${path} to ${node}`,
        take: (rehearsal) => rehearsal.patchByHand(node, readStackFile(file)),
      };
    },
  ],
  [
    "cli",
    (line, place) => {
      const words = [...line.matchAll(/"([^"]*)"|'([^']*)'|\S+/g)].map(
        ([word, double, single]) => double ?? single ?? word,
      );
      const argument = async (rehearsal: Rehearsal, word: string, at: number): Promise<string> => {
        // The secrets of a simulated cluster exist nowhere else.
        if (words[at - 1] === "--talosconfig")
          return word === "auto" ? rehearsal.talosconfig() : resolve(place.folder, word);
        if (words[at - 1] === "--out") return resolve(place.folder, word);
        const isStackFile = words[0] === "plan" && at > 0 && isFile(resolve(place.folder, word));
        return isStackFile ? rehearsal.copyOf(...stackFile(word, place).read(rehearsal)) : word;
      };
      const take: Step["take"] = async (rehearsal) =>
        rehearsal.cli(...(await Promise.all(words.map((word, at) => argument(rehearsal, word, at)))));
      return { title: `talos-anywhere ${line}`, showsOutput: true, take };
    },
  ],
  [
    "running",
    (path, { folder }) => {
      const home = resolve(folder, path);
      if (!existsSync(home) || isFile(home)) refuse(`running:${path}: ${path} is not a folder.`);
      const names = readdirSync(home).filter((name) => /\.ya?ml$/.test(name));
      const files = new Map(names.map((name) => [name.replace(/\.\w+$/, ""), readStackFile(join(home, name))]));
      return { title: `the cluster in ${path} is running`, take: (rehearsal) => rehearsal.startRunning(files) };
    },
  ],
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
    (path, { folder }) => {
      const program = readProgram(resolve(folder, path));
      return { title: `the program is now the one in ${path}`, program, take: ({ engine }) => engine.use(program) };
    },
  ],
]);

function stackFileStep(word: string, place: Place): Meaning {
  const { file, stack, read } = stackFile(word, place);
  const take: Step["take"] = (rehearsal) => {
    rehearsal.use(...read(rehearsal));
    return rehearsal.run("up", ...UNATTENDED);
  };
  return { title: `pulumi up with ${basename(file)}`, command: "up", file, stack, take };
}

export function parseStep(word: string, place: Place): Step {
  const [, verb = "", operand = ""] = /^(\w+):(.+)$/.exec(word) ?? [];
  return { word, ...(PLAIN_STEPS.get(word) ?? VERBS.get(verb)?.(operand, place) ?? stackFileStep(word, place)) };
}

/** A program that reads no config may have no stack file. */
function defaultStep(place: Place, stack?: string): Step {
  const stacks = readdirSync(place.project).flatMap((name) => stackOf(name) ?? []);
  if (stacks.length === 0) return { ...parseStep("again", place), word: "", title: "pulumi up with no config" };
  const chosen = stack ?? (stacks.length === 1 ? stacks[0] : stacks.find((name) => name === "dev"));
  return parseStep(chosen ?? refuse(`Name the stack to rehearse: ${stacks.join(", ")}.`), place);
}

/** The program that the stack is created for. */
export const firstProgram = (steps: Step[], project: string): Program =>
  steps.find(({ program, command }) => program ?? command)?.program ?? readProgram(project);

/** The `pulumi` command that runs next after the step at this index. */
export const commandAfter = (steps: Step[], index: number): Step["command"] =>
  steps.slice(index + 1).find(({ command }) => command)?.command;

/** Also refuses steps that make no sense in this order. */
export function parseSteps(words: string[], place: Place, stack?: string): Step[] {
  const steps = words.length > 0 ? words.map((word) => parseStep(word, place)) : [defaultStep(place, stack)];
  const { name } = firstProgram(steps, place.project);
  for (const [index, { word, flag, program }] of steps.entries()) {
    if (word === "again" && !steps.slice(0, index).some(({ file, word }) => file ?? word.startsWith("cli:adopt")))
      refuse("again: no stack file comes before it. Give one first, such as `dev again`.");
    if (flag && !commandAfter(steps, index))
      refuse(`${word}: no pulumi command comes after it. Put it before the step that needs the flag.`);
    if (program && program.name !== name)
      refuse(`${word}: its project is ${program.name}, but the stack belongs to ${name}. Rehearse each on its own.`);
  }
  return steps;
}
