/** The scripts that run on an Ubuntu machine, as the command and the standard input of an SSH session. */
import { asset } from "../util/assets.ts";
import { commandLine, quote } from "../util/shell.ts";

const FILES = {
  setup: ["common", "gpu", "setup", "mirrors"],
  join: ["common", "newest-key", "join"],
  leave: ["common", "leave"],
  tunnel: ["common", "tunnel"],
};

/** The files that are sent only with a value. A changed script runs again on every node. */
const OPTIONAL: Record<string, string> = { "newest-key": "NEWEST_KEY", mirrors: "MIRRORS" };

export type ScriptName = keyof typeof FILES;

export const asRoot = (user: string, ...words: string[]): string =>
  commandLine(...(user === "root" ? [] : ["sudo", "-n"]), ...words);

export const scriptCommand = (script: ScriptName, user: string): string => asRoot(user, "bash", "-s", "--", script);

/** Puts the values in the script itself: sshd passes on no environment, and any user can read a command line. */
export function scriptInput(script: ScriptName, values: Record<string, string | boolean | undefined>): string {
  const assignments = Object.entries(values).map(([name, value]) => `${name}=${quote(String(value ?? ""))}\n`);
  const files = FILES[script].filter((file) => !OPTIONAL[file] || values[OPTIONAL[file]]);
  return assignments.join("") + files.map((file) => asset(`machine-scripts/ubuntu/${file}.sh`)).join("\n");
}
