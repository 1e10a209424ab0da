/** The reconciler's loop: observe, plan, execute. */
import { UserError } from "../util/errors.ts";
import type { TalosContext } from "./context.ts";
import { execute } from "./execute/execute.ts";
import { withGroupMembers } from "./observe/groups.ts";
import { hasRoute } from "./observe/identify.ts";
import { observeNewMachines } from "./observe/new-machines.ts";
import { NO_CLUSTER, observe } from "./observe/observe.ts";
import { wasRebuilt } from "./plan/identity.ts";
import { formatPlan, type Phase, type Plan, type Refusal } from "./plan/plan.ts";
import { plan } from "./plan/planner.ts";
import { describeProgress } from "./progress.ts";
import { preflightRestore } from "./restore/checks.ts";
import { isKnownToBeRestored } from "./restore/record.ts";
import { isControlPlane, isKnown, namesOf, type ObservedNode, type ObservedState } from "./state.ts";
import { withDepartingPeers } from "./tunnel.ts";

/** The seconds between further observations of a control plane that may be starting. */
const RETRY_SECONDS = [15, 45, 60, 60];

export class RefusedError extends UserError {
  readonly refusals: Refusal[];

  /** `progress` says what has been done already. */
  constructor(refused: Plan, phase: Phase, progress: string[] = []) {
    const isUntouched = progress.length === 0 && phase !== "before-join" && phase !== "settle";
    const heading = isUntouched
      ? `This change is refused${phase === "check" ? ". No machine was changed" : ""}, and no node was touched:`
      : "The rest of this change is refused:";
    super([heading, ...formatPlan(refused), ...progress].join("\n"));
    this.refusals = refused.refusals;
  }
}

function mayBeStarting({ etcdReachable, nodes }: ObservedState): boolean {
  const isStarting = ({ probe }: ObservedNode): boolean =>
    probe.kind === "reachable" ? probe.problems.length > 0 : probe.kind === "unreachable" && !etcdReachable;
  return nodes.filter(isControlPlane).some(isStarting);
}

/** New machines may take minutes to boot, so they are asked only when nothing else stands in the way. */
async function withNewMachines(context: TalosContext, observed: ObservedState, phase: Phase): Promise<ObservedState> {
  // Before the machines are created, only those that the user has booted can answer.
  const isNew = (node: ObservedNode): boolean =>
    phase === "check" ? !isKnown(node) && node.desired?.arrival === "booted" : !isKnown(node) || wasRebuilt(node);
  const nodes = observed.nodes.flatMap((node) => (isNew(node) && node.desired) || []);
  return { ...observed, newMachines: await observeNewMachines(context, nodes, !observed.etcdReachable) };
}

/** It changes nothing. Before it refuses, it waits a little for a control plane that may have only just started. */
export async function observeAndPlan(
  context: TalosContext,
  phase: Phase,
  adjust = (observed: ObservedState): ObservedState => observed,
): Promise<[ObservedState, Plan]> {
  for (let attempt = 0; ; attempt++) {
    const observed = adjust(await observe(context));
    const next = plan(context.input, observed, phase);
    // During an outage no node is known, so the new ones cannot be told from the rest.
    const asksMachines = phase === "rollout" || (phase === "check" && observed.apiReachable);
    if (next.refusals.length === 0 && !next.partial && asksMachines)
      return [observed, plan(context.input, await withNewMachines(context, observed, phase), phase)];
    const seconds = RETRY_SECONDS[attempt];
    if (next.refusals.length === 0 || !mayBeStarting(observed) || !seconds) return [observed, next];
    context.report("waiting for the control planes to be healthy");
    await context.clock.sleep(seconds);
  }
}

/** Plans a phase and runs all of its batches. It observes and plans again only after a partial plan. */
export async function reconcile(context: TalosContext, phase: Phase): Promise<ObservedState> {
  const done: Plan["batches"] = [];
  // A partial plan repairs one control plane, or requests the restarts.
  for (let round = 0; round <= context.input.nodes.filter(isControlPlane).length + 1; round++) {
    const [observed, next] = await observeAndPlan(context, phase);
    if (next.refusals.length > 0) throw new RefusedError(next, phase, describeProgress(observed, done));
    for (const line of formatPlan(next)) context.report(line);
    for (const warning of next.warnings) context.warn(warning);
    const run = (): Promise<void> => execute(context, observed, next);
    await (observed.apiReachable ? withDepartingPeers(context, next, run) : run());
    if (!next.partial) return observed;
    done.push(...next.batches);
  }
  throw new UserError(
    "The control plane does not stay healthy. Look at `talosctl services` and `talosctl dmesg` on its nodes.",
  );
}

/** Brings the nodes that exist to their desired state, before any new one joins. */
export async function rollout(context: TalosContext): Promise<void> {
  const { restoring } = context.input;
  if (restoring && !(await isKnownToBeRestored(context.kube, restoring))) return preflightRestore(context);
  await reconcile(await withGroupMembers(context), "rollout");
}

/** The rollout of a first `up`, which only checks the new machines. */
export async function preflight(context: TalosContext, phase: Phase = "preflight"): Promise<void> {
  const { nodes } = context.input;
  const isRouted = await hasRoute(context, nodes);
  const newMachines = isRouted ? await observeNewMachines(context, nodes, false) : [];
  const next = plan(context.input, { ...NO_CLUSTER, hasRoute: isRouted, newMachines }, "preflight");
  const created = namesOf(nodes.filter(({ arrival }) => arrival === "created"));
  if (next.refusals.length > 0)
    throw new RefusedError(next, phase, created ? [`These machines have been created: ${created}`] : []);
}
