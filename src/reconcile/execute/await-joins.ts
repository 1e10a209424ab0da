/** Waits until new nodes have joined the cluster and are healthy. */
import type { KubeNode } from "../../clients/kube.ts";
import type { DesiredNode } from "../../protocol/payloads.ts";
import { cached } from "../../util/data.ts";
import { messageOf, withHint } from "../../util/errors.ts";
import type { TalosContext } from "../context.ts";
import { healthOf } from "../observe/health.ts";
import { identify, inParallel } from "../observe/identify.ts";
import { describeIdentity, isControlPlane, talosProblems } from "../state.ts";
import { waitUntil } from "../wait.ts";

/** A running node joins within seconds, unless a removal took it out and the user has since reverted that edit. */
const REJOIN_MINUTES = 3;

export async function awaitJoins(context: TalosContext, nodes: DesiredNode[]): Promise<void> {
  const { talos, kube, input, clock, report } = context;
  const pending = new Set(nodes);
  const outsideSince = new Map<DesiredNode, number>();

  async function rebootIfStuck(node: DesiredNode): Promise<void> {
    if (clock.now() - cached(outsideSince, node, () => clock.now()) < REJOIN_MINUTES * 60_000) return;
    if (isControlPlane(node) && (await talos.hasEtcdData(node).catch(() => false))) return;
    outsideSince.set(node, Infinity);
    report(`${node.name}: rebooting, so that it joins again`);
    await talos.reboot(node);
  }

  async function problemOf(node: DesiredNode, kubeNode?: KubeNode): Promise<string> {
    const identity = await identify(talos, node);
    if (identity.kind !== "reachable") return describeIdentity(identity, node.dial);
    const health = await healthOf(context, node);
    const problems: string[] = [];
    if (!kubeNode) problems.push("its Node has not registered");
    else if (isControlPlane(node) && !(await talos.memberIsHealthy(node))) problems.push("it does not vote in etcd");
    if (problems.length > 0 && health.stage === "running") await rebootIfStuck(node);
    problems.push(...talosProblems(health));
    if (input.hasCni && kubeNode && !kubeNode.ready) problems.push("its Node is not Ready");
    return problems.join(", ");
  }

  async function check(): Promise<string> {
    const kubeNodes = new Map((await kube.nodes()).map((node) => [node.name, node]));
    const problems = await inParallel.map([...pending], async (node) => {
      const problem = await problemOf(node, kubeNodes.get(node.name)).catch(messageOf);
      if (problem) return [`${node.name}: ${problem}`];
      pending.delete(node);
      report(`${node.name}: has joined`);
      return [];
    });
    return problems.flat().slice(0, 20).join("; ");
  }

  const hint = (reason: string): string =>
    `${reason}\nNo old node was removed and no machine deleted. Look at the node's console, then run \`pulumi up\` again. ` +
    "A machine that is back in maintenance mode, or that etcd has removed, needs `pulumi up --replace`.";
  // Control planes join etcd one after another.
  const minutes = input.timeouts.nodeMinutes + nodes.filter(isControlPlane).length;
  await withHint(hint, () => waitUntil(context, "the new nodes", minutes, check));
}
