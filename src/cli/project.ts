/** Where Pulumi keeps a project's files. */
import { existsSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { parse } from "yaml";
import { UserError } from "../util/errors.ts";
import { readText } from "../util/text.ts";
import { NO_PROJECT, type StackOptions, workingFolder } from "./stack.ts";

export interface Project {
  name: string;
  folder: string;
  /** The program runs here, so the paths of patch files start here. */
  programFolder: string;
  stackFile(stack: string): string;
}

export function findProject(options: StackOptions): Project {
  for (let folder = workingFolder(options); ; folder = dirname(folder)) {
    const extension = ["yaml", "yml"].find((one) => existsSync(join(folder, `Pulumi.${one}`)));
    if (!extension && folder === dirname(folder)) throw new UserError(NO_PROJECT);
    if (!extension) continue;
    const manifest = parse(readText(join(folder, `Pulumi.${extension}`)) ?? "") as Record<string, string> | null;
    const { name = "", main = ".", stackConfigDir = "." } = manifest ?? {};
    const entry = resolve(folder, main);
    const programFolder = statSync(entry, { throwIfNoEntry: false })?.isDirectory() ? entry : dirname(entry);
    const stackFile = (stack: string): string =>
      resolve(folder, stackConfigDir, `Pulumi.${stack.split("/").at(-1)}.${extension}`);
    return { name, folder, programFolder, stackFile };
  }
}
