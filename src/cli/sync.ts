/** `talos-anywhere sync`: puts drifted nodes back. It runs the rollout in a `pulumi up`, and so under the stack's lock. */
import { createInterface } from "node:readline/promises";
import type { ResourceStates } from "../model/deployed.ts";
import { PLAN_VARIABLE, SYNC_VARIABLE } from "../protocol/environment.ts";
import { nameInSettings } from "../reconcile/plan/node-metadata.ts";
import { childUrn, type DeployedCluster, schematicsIn } from "../reconcile/preview/deployed.ts";
import { type Report, reportChange, summariseNodes } from "../reconcile/preview/report.ts";
import { observeAndPlan } from "../reconcile/reconcile.ts";
import { UserError } from "../util/errors.ts";
import { PrivateFolder } from "../util/private-folder.ts";
import { listed } from "../util/prose.ts";
import { type ClusterOptions, liveContextFor, openCluster } from "./cluster.ts";
import { asText } from "./plan/format.ts";
import { stepsOf } from "./plan/resources.ts";
import { requireTools, type Stack } from "./stack.ts";

export interface SyncOptions extends ClusterOptions {
  yes?: boolean;
}

/** The Commands that read the desired state. The first counts the edits, so replacing it makes the others run. */
const commandsOf = ({ urn }: DeployedCluster): string[] =>
  ["-wanted", "-rollout", "-api", "-settle"].map((suffix) => childUrn(urn, suffix));

/** The rollout would otherwise apply the edit too, without the check and without its machines. */
async function refuseUndeployedEdit(stack: Stack, cluster: DeployedCluster, folder: PrivateFolder): Promise<void> {
  const { failure, events } = await stack.preview({ [PLAN_VARIABLE]: folder.folder() });
  if (failure)
    throw new UserError("The stack's preview fails, and `sync` runs the same program. `talos-anywhere plan` says why.");
  const unchanged = new Set(stepsOf(events).flatMap(({ op, urn }) => (op === "same" ? urn : [])));
  if (commandsOf(cluster).every((urn) => unchanged.has(urn))) return;
  throw new UserError(
    "The stack has a change that is not deployed. Run `pulumi up`, or undo the change. Then run `sync` again.",
  );
}

async function planSync(
  cluster: DeployedCluster,
  states: ResourceStates,
  names: string[],
  folder: PrivateFolder,
): Promise<{ report: Report; nodes: string[] }> {
  const context = await liveContextFor(cluster.desired, folder);
  const known = context.input.nodes;
  const unknown = names.find((name) => !known.some((node) => [node.name, nameInSettings(node)].includes(name)));
  if (unknown !== undefined)
    throw new UserError(
      `The cluster has no Talos node ${JSON.stringify(unknown)}. It has ${listed(known.map(nameInSettings))}.`,
    );
  const chosen = known.filter(
    (node) => names.length === 0 || [node.name, nameInSettings(node)].some((name) => names.includes(name)),
  );
  const desired = { ...context.input, sync: chosen.map(({ name }) => name) };
  const [observed] = await observeAndPlan({ ...context, input: desired }, "check", (found) => ({
    ...found,
    bootstrapped: true,
  }));
  const report = reportChange({ deployed: cluster.desired, desired, schematics: schematicsIn(states) }, observed);
  return { report, nodes: desired.sync };
}

async function isConfirmed(): Promise<boolean> {
  if (!process.stdin.isTTY) throw new UserError("Nothing was changed. Pass --yes to carry out this plan.");
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question("\nCarry out this plan? Type yes: ").catch(() => "");
  terminal.close();
  return answer.trim() === "yes";
}

export async function sync(names: string[], options: SyncOptions): Promise<number> {
  requireTools("pulumi", "talosctl", "kubectl");
  const { stack, states, cluster } = await openCluster(options);
  const { report, nodes } = await PrivateFolder.during(async (folder) => {
    await refuseUndeployedEdit(stack, cluster, folder);
    return planSync(cluster, states, names, folder);
  });
  const sentences = summariseNodes(report).map((sentence) => sentence.replace("The `up`", "This"));
  const hasWork = sentences.length > 0 || report.differences.length > 0;
  const summary = sentences.join(" ") || (hasWork ? "No node is restarted." : "There is nothing to put back.");
  console.log(asText({ ...report, summary }));
  if (report.refusals.length > 0) return 1;
  if (!hasWork) return 0;
  if (!options.yes && !(await isConfirmed())) throw new UserError("Nothing was changed.");

  const target = commandsOf(cluster);
  // Pulumi gets a Ctrl-C too, and needs this process to read its output until it has released the lock.
  process.on("SIGINT", () => {});
  console.log();
  const onOutput = (text: string): void => void process.stdout.write(text);
  await stack.up({ [SYNC_VARIABLE]: nodes.join(",") }, { target, replace: target.slice(0, 1), onOutput });
  return 0;
}
