/** Brings the nodes that exist to their wanted state, before any new one joins. */
import type { Session } from "./context.ts";
import { Executor } from "./execute/execute.ts";
import { shrinkRefusals, withGroupMembers } from "./observe/groups.ts";
import { newcomerRefusals } from "./observe/new-machines.ts";
import { observe } from "./observe/observe.ts";
import { checkRoute } from "./observe/route.ts";
import { restartsNeededFirst } from "./plan/hardware.ts";
import { wasRebuilt } from "./plan/identity.ts";
import type { Phase, Plan } from "./plan/outcome.ts";
import { plan } from "./plan/planner.ts";
import { isControlPlane, isKnown, type Live, type LiveNode } from "./state.ts";
import { pause, report, Stop } from "./wait.ts";

/** The seconds between looks at a control plane that may be starting. */
const SECOND_LOOKS = [15, 45, 60, 60];

const refusal = (reasons: string[], touched: boolean): Stop =>
  new Stop(
    [
      touched ? "The rest of this change is refused:" : "This change is refused, and no node was touched:",
      ...reasons.map((reason) => `  - ${reason}`),
    ].join("\n"),
  );

function mayBeStarting({ etcdAnswers, nodes }: Live): boolean {
  const isStarting = ({ contact }: LiveNode): boolean =>
    contact.kind === "ours" ? contact.problems.length > 0 : contact.kind === "silent" && !etcdAnswers;
  return nodes.filter(isControlPlane).some(isStarting);
}

/** A refusal waits a little for a control plane that is silent or unhealthy, in case it has only just started. */
async function observeAndPlan(session: Session, phase: Phase): Promise<{ live: Live; next: Plan }> {
  for (let look = 0; ; look++) {
    const live = await observe(session);
    const next = plan(session.input, live, phase);
    const seconds = SECOND_LOOKS[look];
    if (next.refusals.length === 0 || !mayBeStarting(live) || !seconds) return { live, next };
    report("waiting for the control planes to be healthy");
    await pause(seconds);
  }
}

/** Plans and executes a phase. `prepare` sees the state and the plan before any step runs. */
export async function converge(
  session: Session,
  phase: Phase,
  prepare?: (live: Live, plan: Plan) => Promise<void>,
): Promise<Live> {
  // Each partial plan mends one control plane.
  for (let round = 0; round <= session.input.nodes.filter(isControlPlane).length; round++) {
    const { live, next } = await observeAndPlan(session, phase);
    if (next.refusals.length > 0) throw refusal(next.refusals, round > 0 || phase !== "rollout");
    if (!next.partial) await prepare?.(live, next);
    next.notes.forEach(report);
    await new Executor(session, live).run(next.batches);
    if (!next.partial) return live;
  }
  throw new Stop(
    "The control plane does not stay healthy. Look at `talosctl services` and `talosctl dmesg` on its nodes.",
  );
}

/** The rollout of a first `up`, which has no cluster to change. */
export async function preflight(session: Session): Promise<void> {
  await checkRoute(session.talos, session.input.nodes);
  const reasons = await newcomerRefusals(session, session.input.nodes, false);
  if (reasons.length > 0) throw refusal(reasons, false);
}

export async function rollout(declared: Session): Promise<void> {
  const session = await withGroupMembers(declared);
  await checkRoute(session.talos, session.input.nodes.filter(isControlPlane));
  await converge(session, "rollout", async (live, { batches }) => {
    const newcomers = live.nodes.flatMap((node) =>
      node.wanted && (!isKnown(node) || wasRebuilt(node)) ? [node.wanted] : [],
    );
    const reasons = [
      ...shrinkRefusals(session),
      ...(await newcomerRefusals(session, newcomers, !live.etcdAnswers)),
      ...(await restartsNeededFirst(session, batches.flat())),
    ];
    if (reasons.length > 0) throw refusal(reasons, false);
  });
}
