/** Puts the plan of a whole stack together: its clusters' Talos nodes, its Ubuntu nodes, its charts and the rest. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { uniq } from "es-toolkit/array";
import { mapKeys, mapValues } from "es-toolkit/object";
import { offlineTalosctl } from "../../clients/talosctl.ts";
import type { ResourceStates } from "../../model/deployed.ts";
import { type DeclaredCluster, missingMembers } from "../../reconcile/preview/declared.ts";
import { deployedCluster, deployedClusters } from "../../reconcile/preview/deployed.ts";
import { comparisonOf, reportOffline, unknownsOf } from "../../reconcile/preview/offline.ts";
import { type Report, reportChange, summariseNodes } from "../../reconcile/preview/report.ts";
import { pendingRestore } from "../../reconcile/preview/restore.ts";
import { observeAndPlan } from "../../reconcile/reconcile.ts";
import { byName } from "../../util/data.ts";
import { UserError } from "../../util/errors.ts";
import type { PrivateFolder } from "../../util/private-folder.ts";
import { counted } from "../../util/prose.ts";
import { redactUrls } from "../../util/url-credentials.ts";
import { liveContextFor, matching } from "../cluster.ts";
import type { PlanOptions } from "../plan.ts";
import type { Preview } from "../stack.ts";
import { chartDifferences, resourceDifferences, stepsOf } from "./resources.ts";
import { type DeclaredUbuntuNode, reportUbuntu } from "./ubuntu.ts";

export interface StackPlan extends Report {
  summary: string;
}

interface Sources {
  preview: Preview;
  states: ResourceStates;
  /** The folder to which the components have written what they declare. */
  handedOver: string;
  folder: PrivateFolder;
}

const readAll = <T>(folder: string, kind: string): T[] =>
  readdirSync(folder)
    .filter((name) => name.endsWith(`.${kind}`))
    .map((name) => JSON.parse(readFileSync(join(folder, name), "utf8")) as T);

const diagnostics = ({ events }: Preview, severity: string): string[] =>
  uniq(
    events.flatMap(({ diagnosticEvent: said }) => (said?.severity === severity ? redactUrls(said.message.trim()) : [])),
  ).filter((message) => message && !/^(preview failed$|using pulumi-\S+ from)/.test(message));

/** The program has refused the settings, or a provider has failed. */
function failedPlan(preview: Preview, failure: string): StackPlan {
  if (preview.events.length === 0) throw new UserError(failure);
  const messages = [diagnostics(preview, "error"), diagnostics(preview, "info#err"), [failure]].find(
    ({ length }) => length,
  );
  const refusals = (messages ?? []).map((message) => ({ code: "preview-failed" as const, message }));
  const summary = "The `up` will be refused, because its preview fails.";
  return { summary, nodes: {}, reboots: [], differences: [], warnings: diagnostics(preview, "warning"), refusals };
}

async function reportLive(declared: DeclaredCluster, { states, folder }: Sources): Promise<Report> {
  const deployed = deployedCluster(states, declared.urn);
  // What the nodes say now does not hold after a restore.
  if (!deployed || pendingRestore(declared, states)) return reportOffline(declared, states, offlineTalosctl(folder));
  const comparison = comparisonOf(declared, deployed, states);
  const context = await liveContextFor(comparison.desired, folder);
  // The check also asks the machines that are about to join.
  const [observed, checked] = await observeAndPlan(context, "check", (found) => ({ ...found, bootstrapped: true }));
  const desired = context.input;
  const report = reportChange({ ...comparison, desired }, observed, missingMembers(declared, desired));
  const warnings = [...unknownsOf(declared, deployed), ...report.warnings];
  if (checked.refusals.length === 0) return { ...report, warnings };
  const nodes = mapValues(report.nodes, () => ({ actions: [] }));
  return { ...report, nodes, reboots: [], warnings, refusals: checked.refusals };
}

/** Two clusters may have nodes of the same name. */
const prefixed = (report: Report, cluster: string): Report => ({
  ...report,
  nodes: mapKeys(report.nodes, (_, name) => `${cluster}/${name}`),
  reboots: report.reboots.map((names) => names.map((name) => `${cluster}/${name}`)),
  differences: report.differences.map(({ title, lines }) => ({ title: `${cluster}: ${title}`, lines })),
  warnings: report.warnings.map((warning) => `${cluster}: ${warning}`),
  refusals: report.refusals.map((refusal) => ({ ...refusal, message: `${cluster}: ${refusal.message}` })),
});

export async function planStack(sources: Sources, options: PlanOptions): Promise<StackPlan> {
  const { preview, states, handedOver, folder } = sources;
  if (preview.failure) return failedPlan(preview, preview.failure);
  const declared = readAll<DeclaredCluster>(handedOver, "cluster").sort(byName);
  const ubuntu = readAll<DeclaredUbuntuNode>(handedOver, "ubuntu").sort(byName);
  const steps = stepsOf(preview.events);
  if (!steps.some(({ type }) => type.startsWith("talos-anywhere:")))
    throw new UserError("The stack has no cluster: its program uses no component of talos-anywhere.");

  const clusters = matching(declared, ({ name, settings }) => [name, settings.cluster], options.cluster);
  const reports = await Promise.all(
    clusters.map(async (cluster) => {
      const report = await (options.live
        ? reportLive(cluster, sources)
        : reportOffline(cluster, states, offlineTalosctl(folder)));
      return clusters.length > 1 ? prefixed(report, cluster.settings.cluster) : report;
    }),
  );
  reports.push(reportUbuntu(ubuntu, steps, states));
  const deleted = deployedClusters(states).filter(({ urn }) => !declared.some((cluster) => cluster.urn === urn));
  const [charts, resources] = [chartDifferences(steps), resourceDifferences(steps)];
  const all: Report = {
    nodes: Object.fromEntries(reports.flatMap(({ nodes }) => Object.entries(nodes))),
    reboots: reports.flatMap(({ reboots }) => reboots),
    differences: [...reports.flatMap(({ differences }) => differences), ...charts, ...resources],
    warnings: [...diagnostics(preview, "warning"), ...reports.flatMap(({ warnings }) => warnings)],
    refusals: reports.flatMap(({ refusals }) => refusals),
  };
  const changing = ({ length }: unknown[], noun: string): string[] =>
    length > 0 ? [`${counted(length, noun)} ${length === 1 ? "changes" : "change"}.`] : [];
  const sentences = [
    ...deleted.map(({ desired }) => `The cluster ${desired.cluster} is no longer in the program, and is DELETED.`),
    ...summariseNodes(all),
    ...changing(charts, "chart"),
    ...changing(resources, "other resource"),
  ];
  const isEmpty = all.differences.length === 0 && steps.every(({ op }) => op === "same" || op === "read");
  return { summary: sentences.join(" ") || (isEmpty ? "No changes." : "No node is restarted."), ...all };
}
