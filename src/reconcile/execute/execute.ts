/** Carries out a plan's batches, and stops after the first one in which a step fails. */
import { REVISION_ANNOTATION } from "../../protocol/annotations.ts";
import { messageOf, UserError } from "../../util/errors.ts";
import { backUpBefore } from "../backup.ts";
import type { TalosContext } from "../context.ts";
import { changesNeedingBackup } from "../plan/backups.ts";
import type { Plan } from "../plan/plan.ts";
import { impactOf, kindOf, type Step } from "../plan/steps.ts";
import { describeProgress } from "../progress.ts";
import { isControlPlane, isReachable, type ObservedNode, type ObservedState } from "../state.ts";
import { retryApi } from "../wait.ts";
import { awaitHealth } from "./await-health.ts";
import { configure, requestRestart, restart, uncordon, upgrade, upgradeKubernetes } from "./change.ts";
import { drain } from "./drain.ts";
import { awaitEtcd, confirmIdentity, type Execution, remainingControlPlanes } from "./execution.ts";
import { forceRemove, remove } from "./remove.ts";

interface Handler<S extends Step = Step> {
  run(execution: Execution, step: S): Promise<void>;
  /** What the operator should do if it fails. */
  remedy: string;
}

const HANDLERS: { [A in Step["action"]]: Handler<Step & { action: A }> } = {
  upgrade: {
    run: upgrade,
    remedy: "Check talosVersion, extensions and any changed patch, and that the node reaches the Image Factory",
  },
  "upgrade-k8s": { run: upgradeKubernetes, remedy: "Fix what talosctl reports" },
  configure: { run: configure, remedy: "Correct or revert the edit" },
  restart: { run: restart, remedy: "Fix the cause, or revert the edit" },
  drain: { run: drain, remedy: "No machine was changed. Fix the cause" },
  uncordon: { run: uncordon, remedy: "Check the Kubernetes API" },
  "request-restart": { run: requestRestart, remedy: "Check the Kubernetes API" },
  remove: { run: remove, remedy: "No machine was deleted. Fix the cause" },
  "force-remove": { run: forceRemove, remedy: "Check the other control planes" },
};

/**
 * A Node has no revision while a change is under way, or the next `up` would take that change for drift. A repair goes
 * on without the API, which may be broken.
 */
async function clearRevision(execution: Execution, { action, node, repair }: Step): Promise<void> {
  const patch = { metadata: { annotations: { [REVISION_ANNOTATION]: null } } };
  const nodes = action === "upgrade-k8s" ? remainingControlPlanes(execution) : [node];
  for (const { name, kubeNode } of nodes) {
    const clear = (): Promise<void> => execution.kube.patchNode(name, patch);
    if (repair) await clear().catch(messageOf);
    else if (kubeNode) await retryApi(execution, clear);
  }
}

/** Runs a step's handler, with the checks, the drain and the waits that its impact calls for. */
async function perform(execution: Execution, step: Step, handler: Handler): Promise<void> {
  const { node, repair, unchecked } = step;
  const { writesToMachine, needsHealthCheck, reboots, disrupts } = impactOf(step);
  const needsEtcd = node.member && !repair && (disrupts || needsHealthCheck);
  if (writesToMachine && isReachable(node)) await confirmIdentity(execution, node);
  if (writesToMachine && step.action !== "remove") await clearRevision(execution, step);
  if (needsEtcd) await awaitEtcd(execution);
  const isBrokenControlPlane = repair && isControlPlane(node) && !node.member?.healthy;
  if (reboots && !isBrokenControlPlane && !step.isDrained) await drain(execution, step);
  // A drain can take long enough for another member to fail.
  if (reboots && needsEtcd) await awaitEtcd(execution);
  await handler.run(execution, step);
  if (!needsHealthCheck || unchecked) return;
  await awaitHealth(execution, step);
  if (repair) await clearRevision(execution, step);
  if (!step.staysDrained) await uncordon(execution, step);
  execution.report(`${node.name}: healthy`);
}

export async function execute(context: TalosContext, observed: ObservedState, { batches }: Plan): Promise<void> {
  const nodes = new Map(observed.nodes.map((node) => [node.name, node]));
  const cordoned = new Set(observed.nodes.filter(({ kubeNode }) => kubeNode?.cordonedByUs));
  const execution: Execution = { ...context, observed, cordoned, removed: new Set() };
  const byKind = Map.groupBy(batches.flat(), kindOf);
  /** Each line of progress starts with the step's place in the plan. */
  const executionOf = (step: Step<string>): Execution => {
    const alike = byKind.get(kindOf(step)) ?? [];
    const place = `${kindOf(step)}, node ${alike.indexOf(step) + 1} of ${alike.length}`;
    return { ...execution, report: (line) => context.report(`[${place}] ${line}`) };
  };
  const withNode = (step: Step<string>): Step => ({ ...step, node: nodes.get(step.node) as ObservedNode });
  const backups = changesNeedingBackup(batches.map((batch) => batch.map(withNode)));
  for (const [done, batch] of batches.entries()) {
    const stop = (...failures: string[]): UserError =>
      new UserError([...failures, ...describeProgress(observed, batches.slice(0, done))].join("\n"));
    const change = backups.get(done);
    const failure = change && (await backUpBefore(context, remainingControlPlanes(execution), change).catch(messageOf));
    if (failure) throw stop(failure);
    const attempts = batch.map(async (step) => {
      const handler: Handler = HANDLERS[step.action];
      const reason = await perform(executionOf(step), withNode(step), handler).catch(messageOf);
      const next = `The rollout stopped there. ${handler.remedy}, then run \`pulumi up\` again to resume.`;
      return reason === undefined ? [] : [`${step.node}: ${step.action} failed: ${reason}\n${next}`];
    });
    // The other steps of the batch finish first, even after an unexpected error.
    await Promise.allSettled(attempts);
    const failures = (await Promise.all(attempts)).flat();
    if (failures.length > 0) throw stop(...failures);
  }
}
