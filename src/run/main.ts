/** The process that a Command starts during an `up`. Its argument is the action, and its standard input the payload. */
import { text } from "node:stream/consumers";
import { readAction } from "../protocol/actions.ts";
import { UserError } from "../util/errors.ts";
import { runAction } from "./actions.ts";

try {
  await runAction(readAction(process.argv.at(-1) ?? ""), await text(process.stdin));
} catch (error) {
  // Only the stack is printed, because an error's other properties may hold a tool's output.
  console.error(error instanceof UserError ? error.message : (error as Error).stack);
  process.exitCode = 1;
}
