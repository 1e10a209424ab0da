import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";

/** Runs the stacks in live-stack.js. Mocks are global, so that is a process of its own, with no tool on its PATH. */
export async function runLive(stacks) {
  const env = { PATH: "", NODE_COMPILE_CACHE: join(import.meta.dirname, "../../node_modules/.cache/node") };
  const options = { env, maxBuffer: 1e8, timeout: 900_000 };
  const running = promisify(execFile)(process.execPath, [join(import.meta.dirname, "live-stack.js")], options);
  running.child.stdin.end(JSON.stringify(stacks));
  return JSON.parse((await running).stdout);
}
