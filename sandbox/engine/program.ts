/** A Pulumi program on disk. */
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { parseDocument } from "yaml";
import { at, type Data, refuse } from "../data.ts";

export interface Program {
  folder: string;
  /** The project's name, which is part of every URN. */
  name: string;
  /** Its Pulumi.yaml. */
  manifest: Data;
}

export function readProgram(folder: string): Program {
  const file = join(folder, "Pulumi.yaml");
  if (!existsSync(file)) refuse(`There is no Pulumi.yaml in ${folder}. Give the folder of a Pulumi program.`);
  const document = parseDocument(readFileSync(file, "utf8"));
  if (document.errors[0]) refuse(`${file} is not valid YAML: ${document.errors[0].message}`);
  const manifest = document.toJS() as Data;
  const name = at(manifest, "name") ?? refuse(`${file} has no name.`);
  try {
    createRequire(file).resolve("@pulumi/pulumi");
  } catch {
    refuse(`The program in ${folder} cannot load @pulumi/pulumi. Run \`npm ci\` there first.`);
  }
  return { folder, name, manifest };
}
