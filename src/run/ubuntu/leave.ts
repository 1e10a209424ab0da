/** Takes a machine out again. One that has vanished holds up neither its removal nor a destroy. */
import { drainNode } from "../../reconcile/execute/drain.ts";
import { explaining, report } from "../../reconcile/wait.ts";
import { scriptCommand, scriptInput } from "../../ubuntu/scripts.ts";
import type { UbuntuSession } from "./session.ts";

const WIPE_SECONDS = 120;

export async function wipe({ ssh, input: { name, login } }: UbuntuSession): Promise<void> {
  await ssh
    .run(scriptCommand("leave", login.user), WIPE_SECONDS, scriptInput("leave", { NODE_NAME: name }))
    .catch((error: Error) => {
      report(
        `${name}: could not be reset (${error.message}). If the machine still exists, it keeps a kubelet's access to the cluster: reinstall it.`,
      );
    });
}

/** The wipe comes before the Node's deletion, or the kubelet would register again at its next start. */
export async function leave(session: UbuntuSession): Promise<void> {
  const { kube, input } = session;
  const node = await kube
    .node(input.name)
    .catch((error: Error) =>
      report(`${input.name}: could not be drained (${error.message}). If the cluster still exists, delete its Node.`),
    );
  if (node && !node.isTalos)
    await explaining(
      (reason) => `${input.name}: ${reason}`,
      () => drainNode(kube, node, input.timeouts),
    );
  await wipe(session);
  if (node && !node.isTalos) await kube.deleteNode(input.name);
}
