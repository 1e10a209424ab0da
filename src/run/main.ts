/** The program that Commands run during an `up`: the action is its argument, and the input is JSON on standard input. */
import { json } from "node:stream/consumers";
import { unpackInput } from "../protocol/packing.ts";
import { Stop } from "../reconcile/wait.ts";
import { PrivateFolder, ToolError } from "../util/exec.ts";
import { type Action, ACTIONS } from "./actions.ts";

try {
  const input = unpackInput(await json(process.stdin));
  await PrivateFolder.during((folder) => ACTIONS[process.argv.at(-1) as Action](input, folder));
} catch (error) {
  // The stack alone: an error's other properties may hold a tool's output.
  console.error(error instanceof Stop || error instanceof ToolError ? error.message : (error as Error).stack);
  process.exitCode = 1;
}
