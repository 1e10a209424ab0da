/** The second half of a restore. The first has wiped every control plane, so any etcd data is the snapshot's. */
import { partition, union } from "es-toolkit/array";
import type { KubeNode } from "../../clients/kube.ts";
import { REVISION_ANNOTATION } from "../../protocol/annotations.ts";
import type { DesiredNode, RecoveryInput, Target } from "../../protocol/payloads.ts";
import { messageOf, UserError, withHint } from "../../util/errors.ts";
import { PrivateFolder } from "../../util/private-folder.ts";
import type { TalosContext } from "../context.ts";
import { withGroupMembers } from "../observe/groups.ts";
import { identify, inParallel } from "../observe/identify.ts";
import { listMembers, nodeOfMember } from "../observe/observe.ts";
import { describeIdentity, isControlPlane } from "../state.ts";
import { retryApi, waitUntil } from "../wait.ts";
import { recordRestores, restoredSnapshots } from "./record.ts";
import { saveDatabases } from "./save.ts";
import { fetchSnapshot } from "./source.ts";
import { pendingOn, runningFormer, wipeAll, withEtcdData } from "./wipe.ts";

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

/**
 * An old control plane that was down during the wipe may be back with its data, and the empty ones may have joined it.
 * Only an etcd that works without it is the snapshot's.
 */
async function wipeReturned(context: TalosContext, from: string, wiped: Target[], others: Target[]): Promise<void> {
  const returned = await withEtcdData(context, others);
  if (returned.length === 0) return;
  const members = await listMembers(context.talos, wiped);
  const isRestored = members?.every((member) => !nodeOfMember(member, returned));
  const outdated = isRestored ? returned : [...wiped, ...returned];
  await saveDatabases(context, from, await withEtcdData(context, outdated));
  await wipeAll(context, outdated);
}

async function recover(declared: TalosContext<RecoveryInput>): Promise<void> {
  const context = await withGroupMembers(declared);
  const { talos, kube, input, warn } = context;
  const { from } = declared.input.restore;
  const { nodeMinutes } = input.timeouts;
  const { wiped } = declared.input;
  if (wiped.nodes.length === 0) return;
  const desired = input.nodes.filter(isControlPlane);
  const [former, returned] = partition(await runningFormer(declared), ({ name }) => wiped.nodes.includes(name));
  await wipeReturned(context, from, [...desired, ...former], returned);
  const controlPlanes = [...desired, ...former, ...returned];
  await bootstrapFrom(context, from, controlPlanes);
  let inSnapshot: string[] = [];
  await waitUntil(
    context,
    "the Kubernetes API",
    nodeMinutes,
    async () => void (inSnapshot = await restoredSnapshots(kube)),
  );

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
  await retryApi(context, () => recordRestores(kube, union(inSnapshot, wiped.checksums)));
  warn(
    `etcd is restored from ${from}. Run \`pulumi up --refresh\` to install again what the stack has added or changed since that snapshot.`,
  );
}

export const recoverEtcd = (context: TalosContext<RecoveryInput>): Promise<void> =>
  withHint(
    (reason) => `${reason}\nThe restore has not finished. Fix the cause, then run \`pulumi up\` again to resume it.`,
    () => recover(context),
  );
