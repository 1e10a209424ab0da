/** Waits until a node that a step has changed is healthy, and stays so. */
import type { StaticPod } from "../../clients/talos.ts";
import { UserError } from "../../util/errors.ts";
import { API_SERVER, healthOf } from "../observe/health.ts";
import { reboots, type Step } from "../plan/steps.ts";
import { hasWorkingCni, isControlPlane, talosProblems } from "../state.ts";
import { waitUntil } from "../wait.ts";
import type { Execution } from "./execution.ts";

/** A slow start may cost the API server a restart or two. */
const CRASH_LOOP_RESTARTS = 3;

/**
 * How long a node has to stay healthy after a change. The kubelet looks for changed static pods every 20 s, and Talos
 * at its services every 5 s. A worker that has rebooted has started everything again, so it needs no such time.
 */
const steadySeconds = (step: Step): number => (isControlPlane(step.node) ? 30 : reboots(step) ? 0 : 15);

async function problemInCluster({ talos, kube, input, observed }: Execution, { node, action }: Step) {
  if (isControlPlane(node) && !(await talos.memberIsHealthy(node))) return "its etcd member is not healthy";
  const kubeNode = await kube.node(node.name);
  if (!kubeNode) return "its Node has not registered";
  if (!kubeNode.ready && hasWorkingCni(observed)) return "its Node is not Ready";
  if (action === "configure" && kubeNode.kubelet !== input.kubernetesVersion)
    return `its kubelet is still ${kubeNode.kubelet}`;
}

export function awaitHealth(execution: Execution, step: Step): Promise<void> {
  const { clock, input } = execution;
  const { node } = step;
  /** Since when the node is healthy, and the start times of its static pods, none of which may restart. */
  let steady: { since: number; starts: string } | undefined;
  // A new pod counts its restarts from zero again.
  let fewestRestarts: number | undefined;
  // In a repair, the old pod goes on crashing until the kubelet has replaced it.
  let isOldPod = step.repair === true;

  /** A crash loop ends the wait early, so that the edit can be reverted sooner. */
  function stopOnCrashLoop(pods: StaticPod[]): void {
    const restarts = pods.find(({ name }) => name === API_SERVER)?.status?.restarts;
    if (restarts === undefined) return;
    if (restarts < (fewestRestarts ?? 0)) isOldPod = false;
    fewestRestarts = Math.min(fewestRestarts ?? restarts, restarts);
    if (isOldPod || restarts - fewestRestarts < CRASH_LOOP_RESTARTS) return;
    throw new UserError(
      `the API server on ${node.name} keeps crashing. To see why, find it in \`talosctl containers -k --nodes ${node.address}\` and read its \`talosctl logs -k\``,
    );
  }

  return waitUntil(execution, `${node.name} to be healthy`, input.timeouts.nodeMinutes, async () => {
    // A problem starts the count again, and so does a call that fails.
    const before = steady;
    steady = undefined;
    const health = await healthOf(execution, node);
    const problem = talosProblems(health).join("; ") || (await problemInCluster(execution, step));
    if (problem) stopOnCrashLoop(health.pods);
    if (problem) return problem;
    const starts = health.pods.map(({ status }) => status?.startedAt).join();
    steady = before?.starts === starts ? before : { since: clock.now(), starts };
    const seconds = steadySeconds(step);
    if (clock.now() - steady.since < seconds * 1000) return `it has to stay healthy for ${seconds} s`;
  });
}
