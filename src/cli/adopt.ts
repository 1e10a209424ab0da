/** `talos-anywhere adopt`: writes the stack file and the patch files of a cluster that is already running. */
import { existsSync, mkdirSync, renameSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { mapKeys } from "es-toolkit/object";
import { parse, stringify } from "yaml";
import { type Adoption, append, planAdoption } from "../adopt/plan.ts";
import { readCluster } from "../adopt/read.ts";
import { type Data, valueAt } from "../util/data.ts";
import { UserError } from "../util/errors.ts";
import { PrivateFolder } from "../util/private-folder.ts";
import { counted, listed } from "../util/prose.ts";
import { readText } from "../util/text.ts";
import { findProject, type Project } from "./project.ts";
import { requireTools, Stack, type StackOptions } from "./stack.ts";
import { paint, printable } from "./terminal.ts";

export interface AdoptOptions extends StackOptions {
  talosconfig: string;
  nodes: string;
}

/** Moves what is at this path out of the way, and says where it is now. */
function setAside(path: string): string[] {
  if (!existsSync(path)) return [];
  let aside = `${path}.before-adopt`;
  for (let number = 2; existsSync(aside); number++) aside = `${path}.before-adopt-${number}`;
  renameSync(path, aside);
  return [`The earlier ${relative(".", path)} is now ${relative(".", aside)}.`];
}

const readStackFile = (path: string): Data =>
  ((existsSync(path) && (parse(readText(path) ?? "") as unknown)) || {}) as Data;

/** Everything is encrypted before the first file is written, so that a failure leaves the project as it was. */
async function write(
  stack: Stack,
  project: Project,
  adoption: Adoption,
  secrets: string,
  folder: PrivateFolder,
): Promise<string[]> {
  const stackFile = project.stackFile(stack.name);
  const { config: earlier, ...header } = readStackFile(stackFile);
  // Pulumi sorts the keys of a file that it writes, so it gets a scratch file.
  const scratch = folder.write(stringify(header));
  async function encrypted(value: string): Promise<unknown> {
    await stack.setSecret("scratch:value", value, scratch);
    return valueAt(readStackFile(scratch), ["config", "scratch:value"]);
  }

  const config = structuredClone(adoption.settings);
  const patchFolder = join(project.folder, "patches", String(config.clusterName));
  const files = new Map<string, string>();
  const hidden = ["talosSecrets"];
  for (const { key, name, text, fields, isSecret } of adoption.patches) {
    const file = join(patchFolder, `${name}.yaml`);
    const index = append(
      config,
      key,
      isSecret ? await encrypted(text) : relative(project.programFolder, file).replaceAll("\\", "/"),
    );
    if (isSecret) hidden.push(`${key.join(".")}[${index}], a patch that sets ${listed(fields)}`);
    else files.set(file, text);
  }
  const namespaced = mapKeys(
    { ...config, talosSecrets: await encrypted(secrets) },
    (_, key) => `${project.name}:${key}`,
  );
  const text = stringify(
    { ...readStackFile(scratch), config: namespaced },
    { version: "1.1", lineWidth: 0, aliasDuplicateObjects: false },
  );

  const moved = [
    ...(Object.keys(earlier ?? {}).length > 0 ? setAside(stackFile) : []),
    ...(files.size > 0 ? setAside(patchFolder) : []),
  ];
  files.set(stackFile, text);
  for (const [file, text] of files) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  }
  return [
    "Wrote:",
    ...[...files.keys()].map((file) => `  ${relative(".", file)}`),
    "Stored as Pulumi secrets in the stack file:",
    ...hidden.map((path) => `  ${path}`),
    ...moved,
  ];
}

const section = (title: string, lines: string[]): string[] =>
  lines.length > 0 ? ["", title, ...lines.map((line) => printable(`  - ${line}`))] : [];

export async function adopt({ talosconfig, nodes: address, ...options }: AdoptOptions): Promise<number> {
  requireTools("pulumi", "talosctl", "kubectl");
  if (!statSync(talosconfig, { throwIfNoEntry: false })?.isFile())
    throw new UserError(`--talosconfig is ${JSON.stringify(talosconfig)}, which is not a file.`);
  const project = findProject(options);
  const stack = await Stack.open(options);
  if (Object.values(await stack.read()).some(({ type }) => !type.startsWith("pulumi:")))
    throw new UserError(
      `The stack ${stack.name} already has resources. Adopt into a new one: \`pulumi stack init NAME\`.`,
    );

  return PrivateFolder.during(async (folder) => {
    const cluster = await readCluster(talosconfig, address, folder);
    const adoption = await planAdoption(cluster, folder);
    const { settings, notes, obstacles } = adoption;
    const others =
      cluster.others.length > 0
        ? [`${listed(cluster.others)}: Only Talos nodes are adopted. The stack leaves other Nodes alone.`]
        : [];
    const cni = settings.cni === "none" ? ["The CNI stays as it is. The stack does not install or upgrade it."] : [];
    const lines = [
      `Read ${counted(cluster.nodes.length, "node")} of the cluster ${String(settings.clusterName)}. Nothing on them was changed.`,
      ...(await write(stack, project, adoption, cluster.secrets, folder)),
      ...section("Not carried over:", [...cni, ...notes, ...others]),
      ...section(
        paint("red", "The first `pulumi up` will be refused until you change these on the nodes, and run adopt again:"),
        obstacles,
      ),
      ...(obstacles.length > 0
        ? []
        : ["", "Read the files, then run `pulumi up`. It adds labels and annotations, and reboots nothing."]),
    ];
    console.log(lines.join("\n"));
    return obstacles.length > 0 ? 2 : 0;
  });
}
