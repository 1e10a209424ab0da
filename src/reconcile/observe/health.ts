/** Asks one node whether it is healthy, and whether it stays so. */
import { ToolError } from "../../util/exec.ts";
import type { Session } from "../context.ts";
import { type Health, isControlPlane, type LiveNode } from "../state.ts";
import { Stop } from "../wait.ts";
import { API_SERVER, type StaticPod, staticPodProblems } from "./static-pods.ts";

type Subject = Pick<LiveNode, "name" | "address" | "dial" | "role">;

/** A firewall may let only the endpoint reach a control plane's port 6443. Its static pods then have to tell. */
const OUT_OF_REACH = /dial tcp .*(i\/o timeout|no route to host)/;

/** A slow start may cost the API server a restart or two. */
const CRASH_LOOP_RESTARTS = 3;

/** Its pod has no probe and counts as ready whenever it runs, and the endpoint may lead to another API server. */
async function apiServerProblems({ kube }: Session, { dial }: Subject): Promise<string[]> {
  try {
    await kube.checkReadyAt(dial);
    return [];
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
    return OUT_OF_REACH.test(error.output) ? [] : [`its API server is not ready: ${error.message}`];
  }
}

export async function healthOf(session: Session, node: Subject): Promise<Health & { pods: StaticPod[] }> {
  const { talos } = session;
  const { stage, problems } = await talos.machineStatus(node);
  if (stage === "booting" && problems.length === 0) problems.push(...(await talos.waitingServices(node)));
  if (!isControlPlane(node) || stage !== "running") return { stage, problems, pods: [] };
  const pods = await talos.staticPods(node);
  if (problems.length === 0) problems.push(...staticPodProblems(pods));
  if (problems.length === 0) problems.push(...(await apiServerProblems(session, node)));
  return { stage, problems, pods };
}

/** Follows one node through the answers of a wait. */
export class HealthWatch {
  readonly #seconds: number;
  #healthy?: { since: number; starts: string };
  #restartsBefore = Infinity;

  /** `seconds` is how long the node has to stay healthy, with no restart of a static pod. */
  constructor(seconds: number) {
    this.#seconds = seconds;
  }

  /** What still stands in the way, given the problem that the node has now, if any. */
  obstacle(problem: string | undefined, pods: StaticPod[]): string | undefined {
    const starts = pods.map(({ status }) => status?.startedAt).join();
    if (problem) this.#healthy = undefined;
    else if (this.#healthy?.starts !== starts) this.#healthy = { since: Date.now(), starts };
    if (!this.#healthy) return problem;
    return Date.now() - this.#healthy.since < this.#seconds * 1000
      ? `it has to stay healthy for ${this.#seconds} s`
      : undefined;
  }

  /** Stops a wait that cannot end well, so that the edit can be reverted sooner. */
  stopOnCrashLoop({ name, address }: Subject, pods: StaticPod[]): void {
    const restarts = pods.find((pod) => pod.name === API_SERVER)?.status?.restarts;
    if (restarts === undefined) return;
    // A new pod counts from zero again.
    this.#restartsBefore = Math.min(this.#restartsBefore, restarts);
    if (restarts - this.#restartsBefore < CRASH_LOOP_RESTARTS) return;
    throw new Stop(
      `the API server on ${name} keeps crashing. To see why, find it in \`talosctl containers -k --nodes ${address}\` and read its \`talosctl logs -k\``,
    );
  }
}
