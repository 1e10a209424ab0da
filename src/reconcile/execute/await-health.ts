/** Waits for evidence that a node works with what a step has given it. */
import type { StaticPod } from "../../clients/talos.ts";
import { UserError } from "../../util/errors.ts";
import { API_SERVER, healthOf } from "../observe/health.ts";
import { configOf, type Step } from "../plan/steps.ts";
import { hasWorkingCni, isControlPlane, talosProblems } from "../state.ts";
import { waitUntil } from "../wait.ts";
import type { Execution } from "./execution.ts";

/** A slow start may cost the API server a restart or two. */
const CRASH_LOOP_RESTARTS = 3;

/** An API server that cannot be asked has to run this long without a restart instead. */
const UNASKED_SECONDS = 30;

async function problemInCluster({ talos, kube, input, observed }: Execution, step: Step) {
  const { node, action } = step;
  if (isControlPlane(node) && !(await talos.memberIsHealthy(node))) return "its etcd member is not healthy";
  const kubeNode = await kube.node(node.name);
  if (!kubeNode) return "its Node has not registered";
  if (!kubeNode.ready && hasWorkingCni(observed)) return "its Node is not Ready";
  if (action === "configure" && !configOf(step)?.keeps && kubeNode.kubelet !== input.kubernetesVersion)
    return `its kubelet is still ${kubeNode.kubelet}`;
}

export function awaitHealth(execution: Execution, step: Step): Promise<void> {
  const { kube, clock, input } = execution;
  const { node } = step;
  /** What was seen when the node turned healthy. None of its static pods may have restarted since. */
  let steady: { since: number; starts: string; heartbeat?: string } | undefined;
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
    // A Node stays Ready for most of a minute without its kubelet. A renewed Lease proves that the kubelet reaches the API.
    const heartbeat = await kube.heartbeat(node.name);
    steady = before?.starts === starts ? before : { since: clock.now(), starts, heartbeat };
    if (heartbeat === steady.heartbeat) return "its kubelet has not reported to the API since the change";
    if (health.isBlocked && clock.now() - steady.since < UNASKED_SECONDS * 1000)
      return `its API server cannot be asked from here, so it has to keep running for ${UNASKED_SECONDS} s`;
  });
}
