/** The `talos-anywhere` command. Each subcommand is loaded only when it runs, so that `plan` starts its preview at once. */
import { isIPv4 } from "node:net";
import { Command, InvalidArgumentError, Option } from "commander";
import { UserError } from "../util/errors.ts";
import type { AdoptOptions } from "./adopt.ts";
import type { BackupOptions } from "./backup.ts";
import type { CredentialsOptions } from "./credentials.ts";
import type { PlanOptions } from "./plan.ts";
import type { RehearseOptions } from "./rehearse.ts";
import type { StatusOptions } from "./status.ts";
import type { SyncOptions } from "./sync.ts";

const MAX_DAYS = 365;

function parseDays(text: string): number {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= MAX_DAYS) return Number(text);
  throw new InvalidArgumentError(`Give a whole number from 1 to ${MAX_DAYS}.`);
}

/** It becomes the name of two files, and a user's name in Kubernetes, where `system:` has a meaning. */
function parseName(text: string): string {
  if (/^\w[\w.@-]{0,63}$/.test(text)) return text;
  throw new InvalidArgumentError("Use at most 64 letters, digits and . _ @ -");
}

function parseAddress(text: string): string {
  if (isIPv4(text)) return text;
  throw new InvalidArgumentError("Give the IPv4 address of one control plane. The other nodes are found through it.");
}

const program = new Command("talos-anywhere").description(
  "Plans, inspects and repairs the Talos clusters of a Pulumi stack.",
);

const command = (usage: string, description: string): Command =>
  program
    .command(usage)
    .description(description)
    .option("-s, --stack <name>", "the stack to use; by default the selected stack")
    .option("-C, --cwd <folder>", "the project's folder, or a folder inside it");

const clusterCommand = (usage: string, description: string): Command =>
  command(usage, description).option("--cluster <name>", "the cluster to use, if the stack has several");

const exitWith = (code: number): void => void (process.exitCode = code);

clusterCommand(
  "plan [file]",
  "show what the next `pulumi up` will do; with [file], use that stack file instead of the stack's own",
)
  .option("--live", "read the nodes' current state, instead of assuming that nothing changed since the last `up`")
  .addOption(new Option("--markdown", "print Markdown, for a comment on a pull request").conflicts("json"))
  .option("--json", "print JSON")
  .addHelpText("after", "\nThe exit code is 1 if the `up` will be refused.")
  .action(async (file: string | undefined, options: PlanOptions) =>
    exitWith(await (await import("./plan.ts")).plan(file, options)),
  );

clusterCommand("status", "show the nodes as they are now, and each difference from the stack")
  .option("--json", "print JSON")
  .addHelpText("after", "\nThe exit code is 2 if a node differs from the stack or is not healthy.")
  .action(async (options: StatusOptions) => exitWith(await (await import("./status.ts")).status(options)));

clusterCommand("sync [nodes...]", "undo changes that were made by hand on the given nodes; by default on all nodes")
  .option("-y, --yes", "carry out the plan without asking for confirmation")
  .action(async (nodes: string[], options: SyncOptions) =>
    exitWith(await (await import("./sync.ts")).sync(nodes, options)),
  );

clusterCommand("credentials", "issue a short-lived kubeconfig and talosconfig")
  .addOption(
    new Option("--role <role>", "the role that the credentials grant")
      .choices(["reader", "operator", "admin"])
      .default("reader"),
  )
  .option("--days <number>", "how many days the credentials are valid", parseDays, 1)
  .option("--name <name>", "the user's name in the audit log; by default the role", parseName)
  .option("--out <folder>", "where to write the two files", ".")
  .addOption(
    new Option("--json", "print the kubeconfig and the talosconfig as JSON instead of writing files").conflicts("out"),
  )
  .action(async (options: CredentialsOptions) => (await import("./credentials.ts")).credentials(options));

const backupCommand = clusterCommand(
  "backup",
  "take an encrypted snapshot of etcd now, and print its key in the bucket",
)
  .option("--out <file>", "write the snapshot to this file instead of the bucket")
  .option("--json", "print JSON")
  .configureHelp({ showGlobalOptions: true })
  .action(async (options: BackupOptions) => (await import("./backup.ts")).backup(options));

backupCommand
  .command("list")
  .description("list the cluster's backups in the bucket, the newest last")
  .action(async () => (await import("./backup.ts")).list(backupCommand.opts()));

backupCommand
  .command("key")
  .description("print the age private key that is derived from the cluster's secrets")
  .action(async () => (await import("./backup.ts")).key(backupCommand.opts()));

command("adopt", "write the stack file of a cluster that is already running, and change nothing on it")
  .requiredOption("--talosconfig <file>", "a talosconfig of the cluster, with the role os:admin")
  .requiredOption("--nodes <address>", "the address of one control plane", parseAddress)
  .addHelpText("after", "\nThe exit code is 2 if the files are written, but the first `up` will be refused.")
  .action(async (options: AdoptOptions) => exitWith(await (await import("./adopt.ts")).adopt(options)));

command("rehearse [steps...]", "run the program on simulated machines, with no credentials")
  .option("--keep-going", "continue after a failed step, and exit with an error at the end")
  .option("--out <folder>", "the folder for each step's files; by default .rehearsal")
  .helpOption(false)
  .option("-h, --help", "show the help, with the steps that you can give")
  .action(async (steps: string[], options: RehearseOptions) =>
    (await import("./rehearse.ts")).rehearse(steps, options),
  );

try {
  await program.parseAsync();
} catch (error) {
  // Only the stack is printed, because an error's other properties may hold a tool's output.
  console.error(error instanceof UserError ? `error: ${error.message}` : (error as Error).stack);
  exitWith(1);
}
