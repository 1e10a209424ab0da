/** Opens the cluster that a command is about. */
import { systemClock } from "../clients/clock.ts";
import { kubectl } from "../clients/kubectl.ts";
import { talosctl } from "../clients/talosctl.ts";
import type { ResourceStates } from "../model/deployed.ts";
import type { DesiredState } from "../protocol/payloads.ts";
import type { TalosContext } from "../reconcile/context.ts";
import { withGroupMembers } from "../reconcile/observe/groups.ts";
import { type DeployedCluster, deployedClusters } from "../reconcile/preview/deployed.ts";
import { UserError } from "../util/errors.ts";
import type { PrivateFolder } from "../util/private-folder.ts";
import { Stack, type StackOptions } from "./stack.ts";

export interface ClusterOptions extends StackOptions {
  cluster?: string;
}

/** `names` gives a cluster's component name and its `clusterName`. Without `wanted`, all clusters match. */
export function matching<T>(clusters: T[], names: (cluster: T) => string[], wanted?: string): T[] {
  const found = clusters.filter((cluster) => wanted === undefined || names(cluster).includes(wanted));
  if (found.length > 0 || wanted === undefined) return found;
  const known = clusters.map((cluster) => names(cluster).at(-1)).join(", ") || "none";
  throw new UserError(`--cluster is ${JSON.stringify(wanted)}, but the stack's clusters are: ${known}.`);
}

export async function openCluster(
  options: ClusterOptions,
): Promise<{ stack: Stack; states: ResourceStates; cluster: DeployedCluster }> {
  const stack = await Stack.open(options);
  const states = await stack.read();
  const [cluster, ...others] = matching(
    deployedClusters(states),
    ({ name, desired }) => [name, desired.cluster],
    options.cluster,
  );
  if (!cluster) throw new UserError("The stack has no Talos cluster whose first `pulumi up` has finished.");
  if (others.length === 0) return { stack, states, cluster };
  const names = [cluster, ...others].map(({ desired }) => desired.cluster).join(", ");
  throw new UserError(`The stack has several clusters. Pass --cluster with one of: ${names}.`);
}

/** Progress goes to standard error, so that it never mixes with a report. */
export function contextFor(input: DesiredState, folder: PrivateFolder): TalosContext {
  const report = (line: string): void => console.error(line);
  const clients = { talos: talosctl(input, folder), kube: kubectl(input, folder), clock: systemClock };
  return { input, ...clients, report, warn: report };
}

/** Its groups have the members that run now, and not those of the last `up`. */
export function liveContextFor(desired: DesiredState, folder: PrivateFolder): Promise<TalosContext> {
  const groups = desired.groups.map((group) => ({ ...group, members: undefined }));
  return withGroupMembers(contextFor({ ...desired, groups }, folder));
}
