/** Asks one node whether it is healthy. */
import type { KubeClient } from "../../clients/kube.ts";
import type { MachineStatus, StaticPod } from "../../clients/talos.ts";
import type { Role } from "../../model/machine.ts";
import type { Target } from "../../protocol/payloads.ts";
import { messageOf } from "../../util/errors.ts";
import type { TalosContext } from "../context.ts";
import { isControlPlane } from "../state.ts";

export const API_SERVER = "kube-apiserver";

/** A firewall may let only the endpoint reach a control plane's port 6443. The static pods' status then decides. */
const BLOCKED = /dial tcp .*(i\/o timeout|no route to host)/;

function podProblems({ name, definedAt, status }: StaticPod): string[] {
  if (!status) return [`${name} has not started`];
  if (!status.ready || status.startedAt === undefined) return [`${name} is not ready`];
  return status.startedAt < definedAt ? [`${name} still runs the old config`] : [];
}

interface Health extends MachineStatus {
  pods: StaticPod[];
  /** The API server's port cannot be reached from here, so nothing proves that the server works. */
  isBlocked?: boolean;
}

/** The API server's pod has no probe and counts as ready whenever it runs, so the server itself is asked too. */
async function controlPlaneHealth(kube: KubeClient, address: string, pods: StaticPod[]): Promise<Partial<Health>> {
  // A config can turn the other two pods off.
  if (!pods.some(({ name }) => name === API_SERVER)) return { problems: [`${API_SERVER} has not started`] };
  const problems = pods.flatMap(podProblems);
  if (problems.length > 0) return { problems };
  const failure = await kube.checkReadyAt(address).catch(messageOf);
  if (!failure) return {};
  return BLOCKED.test(failure) ? { isBlocked: true } : { problems: [`its API server is not ready: ${failure}`] };
}

export async function healthOf({ talos, kube }: TalosContext<unknown>, node: Target & { role: Role }): Promise<Health> {
  const { stage, problems } = await talos.machineStatus(node);
  if (stage === "booting" && problems.length === 0) problems.push(...(await talos.waitingServices(node)));
  if (!isControlPlane(node) || stage !== "running") return { stage, problems, pods: [] };
  const pods = await talos.staticPods(node);
  return { stage, pods, problems, ...(problems.length === 0 && (await controlPlaneHealth(kube, node.dial, pods))) };
}
