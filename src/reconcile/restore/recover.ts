/** The second half of a restore. The first has wiped every control plane, so any etcd data is the snapshot's. */
import type { KubeNode } from "../../clients/kube.ts";
import { REVISION_ANNOTATION } from "../../protocol/annotations.ts";
import type { DesiredNode, RestoreInput, Target } from "../../protocol/payloads.ts";
import { messageOf, UserError, withHint } from "../../util/errors.ts";
import { PrivateFolder } from "../../util/private-folder.ts";
import type { TalosContext } from "../context.ts";
import { withGroupMembers } from "../observe/groups.ts";
import { identify, inParallel } from "../observe/identify.ts";
import { describeIdentity, isControlPlane } from "../state.ts";
import { retryApi, waitUntil } from "../wait.ts";
import { isRestored, recordRestore } from "./record.ts";
import { fetchSnapshot } from "./source.ts";
import { pendingOn, runningFormer } from "./wipe.ts";

/** Talos would start a second cluster on any empty node, so all are asked first, and it is always the same node. */
function bootstrapFrom(context: TalosContext, from: string, controlPlanes: Target[]): Promise<void> {
  const { talos, input, report } = context;
  const [first] = controlPlanes;
  if (!first) throw new UserError("No control plane is running yet.");
  return PrivateFolder.during((folder) => {
    let snapshot: string | undefined;
    return waitUntil(context, "the control planes", input.timeouts.nodeMinutes, async () => {
      let hasData = false;
      const pending = await pendingOn(controlPlanes, async (node) => {
        const identity = await identify(talos, node);
        if (identity.kind !== "reachable") return describeIdentity(identity, node.dial);
        if (await talos.hasEtcdData(node)) hasData = true;
      });
      if (hasData) return;
      if (pending) return pending;
      snapshot ??= await fetchSnapshot(input, from, folder);
      await talos.recover(first, snapshot);
      report(`${first.name}: restoring etcd from ${from}`);
    });
  });
}

/** The revision of etcd has gone back, and a kubelet would wait for changes after a revision that no longer exists. */
async function rejoin(context: TalosContext, node: DesiredNode, kubeNode?: KubeNode): Promise<void> {
  const { talos, kube, warn } = context;
  const remedy = "If it is running, run `talosctl service kubelet restart` on it.";
  const identity = await identify(talos, node);
  if (identity.kind !== "reachable")
    return kubeNode && warn(`${node.name}: ${describeIdentity(identity, node.dial)}. ${remedy}`);
  // The Node of an earlier machine has that one's provider id, which cannot be changed.
  if (kubeNode?.record && kubeNode.record.machineId !== node.machineId)
    await retryApi(context, () => kube.deleteNode(node.name));
  else if (kubeNode) {
    // What has changed since the snapshot must not be taken for a change by hand.
    const patch = { metadata: { annotations: { [REVISION_ANNOTATION]: null } } };
    await retryApi(context, () => kube.patchNode(node.name, patch));
  }
  const failure = await talos.restartKubelet(node).catch(messageOf);
  if (failure) warn(`${node.name}: its kubelet was not restarted (${failure}). ${remedy}`);
}

async function recover(declared: TalosContext<RestoreInput>): Promise<void> {
  const context = await withGroupMembers(declared);
  const { talos, kube, input, warn } = context;
  const { from } = declared.input.restore;
  const { nodeMinutes } = input.timeouts;
  const controlPlanes = [...input.nodes.filter(isControlPlane), ...(await runningFormer(declared))];
  await bootstrapFrom(context, from, controlPlanes);
  let isDone = false;
  await waitUntil(context, "the Kubernetes API", nodeMinutes, async () => void (isDone = await isRestored(kube, from)));
  if (isDone) return;

  const votes = async (node: Target): Promise<string | void> =>
    (await talos.memberIsHealthy(node)) ? undefined : "it does not vote in etcd";
  await waitUntil(context, "etcd's members", nodeMinutes + controlPlanes.length, () => pendingOn(controlPlanes, votes));
  let kubeNodes = new Map<string, KubeNode>();
  await retryApi(
    context,
    async () => void (kubeNodes = new Map((await kube.nodes()).map((node) => [node.name, node]))),
  );
  const active = input.nodes.filter(({ name }) => !input.skipNodes.includes(name));
  await inParallel.map(active, (node) => rejoin(context, node, kubeNodes.get(node.name)));
  await retryApi(context, () => kube.deletePods("kube-system", "app.kubernetes.io/part-of=cilium"));
  await retryApi(context, () => recordRestore(kube, from));
  warn(
    `etcd is restored from ${from}. Run \`pulumi up --refresh\` to install again what the stack has added or changed since that snapshot.`,
  );
}

export const recoverEtcd = (context: TalosContext<RestoreInput>): Promise<void> =>
  withHint(
    (reason) => `${reason}\nThe restore has not finished. Fix the cause, then run \`pulumi up\` again to resume it.`,
    () => recover(context),
  );
