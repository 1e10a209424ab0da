/** Takes a machine out of the cluster. A machine that has vanished blocks neither its removal nor a destroy. */
import type { KubeNode } from "../../clients/kube.ts";
import { drainForRemoval, uncordonNode } from "../../reconcile/execute/drain.ts";
import { scriptCommand, scriptInput } from "../../ubuntu/scripts.ts";
import { withHint } from "../../util/errors.ts";
import type { UbuntuContext } from "./context.ts";

export async function wipe({ ssh, input: { name, login }, report }: UbuntuContext): Promise<void> {
  const stdin = scriptInput("leave", { NODE_NAME: name });
  await ssh.run(scriptCommand("leave", login.user), { seconds: 120, stdin }).catch((error: Error) => {
    const risk = "If the machine still exists, it still has a kubelet's access to the cluster. Reinstall the machine.";
    report(`${name}: could not be reset (${error.message}). ${risk}`);
  });
}

/** Returns the Node. */
export async function drain(context: UbuntuContext): Promise<KubeNode | undefined> {
  const { kube, input, report } = context;
  const node = await kube.node(input.name).catch((error: Error) => {
    report(`${input.name}: could not be drained (${error.message}). If the cluster still exists, delete its Node.`);
  });
  if (!node || node.isTalos) return undefined;
  const hint = (reason: string): string => `${input.name}: ${reason}`;
  await withHint(hint, () => drainForRemoval(context, node));
  return node;
}

/** The wipe comes before the Node's deletion, or the kubelet would register again at its next start. */
export async function leave(context: UbuntuContext): Promise<void> {
  const node = await drain(context);
  await wipe(context);
  if (node) await context.kube.deleteNode(node.name);
}

/** Takes back a removal that was reverted after the node's drain. */
export async function stay(context: UbuntuContext): Promise<void> {
  const node = await context.kube.node(context.input.name).catch(() => undefined);
  if (node?.isDeparting) await uncordonNode(context, node.name);
}
