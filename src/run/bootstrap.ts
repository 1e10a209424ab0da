/** Starts etcd, once in a cluster's life, and waits for the Kubernetes API. */
import type { Payload } from "../protocol/actions.ts";
import type { TalosAccess, Target } from "../protocol/payloads.ts";
import type { Context, TalosContext } from "../reconcile/context.ts";
import { hasRoute, identify } from "../reconcile/observe/identify.ts";
import { routeRefusal } from "../reconcile/plan/machines.ts";
import { describeIdentity } from "../reconcile/state.ts";
import { waitUntil } from "../reconcile/wait.ts";
import { messageOf, UserError, withHint } from "../util/errors.ts";

/**
 * Talos refuses a bootstrap only on a node that has etcd data itself. On any other node it starts a second cluster.
 * So every control plane is asked first, each time, which also lets an interrupted `up` finish.
 */
export async function bootstrap(context: TalosContext<Payload<"bootstrap">>): Promise<void> {
  const { talos, input, report } = context;
  if (!(await hasRoute(context, input.targets))) throw new UserError(routeRefusal(input.targets).message);
  const [first] = input.targets;
  if (!first) throw new UserError("No control plane is running yet. Run `pulumi up` again.");
  const hasEtcdData = async (target: Target): Promise<boolean | string> => {
    const identity = await identify(talos, target);
    if (identity.kind !== "reachable") return `${target.name}: ${describeIdentity(identity, target.dial)}`;
    return talos.hasEtcdData(target).catch((error) => `${target.name}: ${messageOf(error)}`);
  };
  const attempt = async (): Promise<string | void> => {
    const answers = await Promise.all(input.targets.map(hasEtcdData));
    if (answers.includes(true)) return report("etcd is bootstrapped already");
    const problem = answers.find((answer) => typeof answer === "string");
    if (problem !== undefined) return problem;
    await talos.bootstrap(first);
    report(`${first.name}: bootstrapped etcd`);
  };
  const hint = (reason: string): string => `${reason}\nLook at the node's console, then run \`pulumi up\` again.`;
  await withHint(hint, () => waitUntil(context, "the control planes", input.timeouts.nodeMinutes, attempt));
}

export async function awaitApi(context: Context<TalosAccess>): Promise<void> {
  const { kube, input, report } = context;
  const hint = (reason: string): string =>
    `${reason}\nCheck that this address leads to the control planes from here, and that they can pull images, then run \`pulumi up\` again. ` +
    "If every control plane was rebuilt, etcd is empty: set restore.from to a snapshot.";
  const goal = `the Kubernetes API at ${kube.url}`;
  await withHint(hint, () => waitUntil(context, goal, input.timeouts.nodeMinutes, () => kube.checkReady()));
  report(`the Kubernetes API answers at ${kube.url}`);
}
