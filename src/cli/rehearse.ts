/** `talos-anywhere rehearse`. This is the only code of the product that loads the sandbox. */
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { UserError } from "../util/errors.ts";
import { requireTools, type StackOptions, workingFolder } from "./stack.ts";

export interface RehearseOptions extends StackOptions {
  keepGoing?: boolean;
  out?: string;
  help?: boolean;
}

/** Like `pulumi`, it looks in the folders above too. */
function projectAt(folder: string): string {
  if (existsSync(join(folder, "Pulumi.yaml"))) return folder;
  if (dirname(folder) !== folder) return projectAt(dirname(folder));
  throw new UserError("There is no Pulumi.yaml here. Go to the project's folder, or pass --cwd.");
}

export async function rehearse(steps: string[], options: RehearseOptions): Promise<void> {
  const { rehearseAndExit, usage } = await import("../../sandbox/command.ts");
  if (options.help) return console.log(usage("talos-anywhere rehearse"));
  requireTools("pulumi", "talosctl", "kubectl");
  const folder = workingFolder(options);
  await rehearseAndExit(steps, { ...options, folder, project: projectAt(folder) });
}
