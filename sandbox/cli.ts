/** `npm start`: rehearses this project's program. */
import { parseArgs } from "node:util";
import { BAD_STEP, rehearseAndExit, usage } from "./command.ts";
import { PROJECT_ROOT } from "./rehearsal.ts";

const options = {
  out: { type: "string" },
  stack: { type: "string", short: "s" },
  "keep-going": { type: "boolean" },
  help: { type: "boolean", short: "h" },
} as const;

function parse() {
  try {
    return parseArgs({ options, allowPositionals: true });
  } catch (error) {
    console.error((error as Error).message);
    return process.exit(BAD_STEP);
  }
}

const { values, positionals } = parse();
// npm runs scripts in the project's root, wherever it was called.
const place = { folder: process.env.INIT_CWD ?? process.cwd(), project: PROJECT_ROOT };
if (values.help) console.log(usage("npm start --"));
else await rehearseAndExit(positionals, { ...values, ...place, keepGoing: values["keep-going"] });
