/** The scripts that run on an Ubuntu machine, as the command and the standard input of an SSH session. */
import { asset } from "../util/assets.ts";
import { commandLine, quote } from "../util/shell.ts";

const FILES = {
  setup: ["common", "gpu", "setup"],
  join: ["common", "newest-key", "join"],
  leave: ["common", "leave"],
  tunnel: ["common", "tunnel"],
};

export type ScriptName = keyof typeof FILES;

export const asRoot = (user: string, ...words: string[]): string =>
  commandLine(...(user === "root" ? [] : ["sudo", "-n"]), ...words);

export const scriptCommand = (script: ScriptName, user: string): string => asRoot(user, "bash", "-s", "--", script);

/** Puts the values in the script itself: sshd passes on no environment, and any user can read a command line. */
export function scriptInput(script: ScriptName, values: Record<string, string | boolean | undefined>): string {
  const assignments = Object.entries(values).map(([name, value]) => `${name}=${quote(String(value ?? ""))}\n`);
  const files = FILES[script].filter((file) => file !== "newest-key" || values.NEWEST_KEY);
  return assignments.join("") + files.map((file) => asset(`machine-scripts/ubuntu/${file}.sh`)).join("\n");
}
