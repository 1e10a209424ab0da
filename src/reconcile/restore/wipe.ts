/** The first half of a restore. When it has succeeded, no control plane has etcd's data. */
import type { DesiredNode, RestoreInput, Target } from "../../protocol/payloads.ts";
import { messageOf, UserError, withHint } from "../../util/errors.ts";
import { PrivateFolder } from "../../util/private-folder.ts";
import { desiredConfig, type TalosContext } from "../context.ts";
import { withGroupMembers } from "../observe/groups.ts";
import { identify, inParallel } from "../observe/identify.ts";
import { describeIdentity, isControlPlane, isWithoutApi } from "../state.ts";
import { passesWithin, waitUntil } from "../wait.ts";
import { beforeWipe, hasQuorum, quorumError, UNREACHABLE_REMEDY } from "./checks.ts";
import { isKnownToBeRestored } from "./record.ts";
import { saveDatabases } from "./save.ts";
import { fetchSnapshot } from "./source.ts";

/** Members that have only just started need some time to elect a leader. */
const ELECTION_MINUTES = 1;

/** Says what is still being waited for on any of the nodes. */
export async function pendingOn<Node extends Target>(
  nodes: Node[],
  ask: (node: Node) => Promise<string | void>,
): Promise<string> {
  const answers = await inParallel.map(nodes, async (node) => {
    const answer = await ask(node).catch(messageOf);
    return answer ? [`${node.name}: ${answer}`] : [];
  });
  return answers.flat().join("; ");
}

/** A machine that was reinstalled by hand gets its config here, because the stack has sent it its first one already. */
function awaitControlPlanes(context: TalosContext, nodes: DesiredNode[]): Promise<void> {
  const { talos, input } = context;
  const ask = async (node: DesiredNode): Promise<string | void> => {
    const identity = await identify(talos, node);
    if (identity.kind === "reachable") return void (await talos.hasEtcdData(node));
    if (identity.kind === "maintenance")
      await talos.applyFirstConfig(node.dial, (await desiredConfig(context, node)).text, "apply");
    return describeIdentity(identity, node.dial);
  };
  return withHint(
    (reason) => `${reason}. ${UNREACHABLE_REMEDY}`,
    () => waitUntil(context, "the control planes", input.timeouts.nodeMinutes, () => pendingOn(nodes, ask)),
  );
}

/** The control planes that this edit removes, and that still run. One that an interrupted run has reset is waited for. */
export async function runningFormer(context: TalosContext<RestoreInput>): Promise<Target[]> {
  const running = new Set<Target>();
  const ask = async (node: Target): Promise<string | void> => {
    const identity = await identify(context.talos, node);
    if (identity.kind === "reachable") running.add(node);
    if (isWithoutApi(identity)) return describeIdentity(identity, node.dial);
  };
  await passesWithin(context, "the old control planes", 3, () => pendingOn(context.input.former, ask));
  return [...running];
}

/** A node that is back before another has gone down may join that one's etcd. So it is reset once in each boot with data. */
function wipeAll(context: TalosContext, nodes: Target[]): Promise<void> {
  const { talos, input, report } = context;
  const resetIn = new Map<Target, string>();
  const wipe = async (node: Target): Promise<string | void> => {
    const identity = await identify(talos, node);
    if (identity.kind !== "reachable") return describeIdentity(identity, node.dial);
    const bootId = await talos.bootId(node);
    if (resetIn.get(node) === bootId) return "it has not rebooted yet";
    if (!(await talos.hasEtcdData(node))) return;
    report(`${node.name}: wiping etcd's data`);
    await talos.wipeEtcd(node);
    resetIn.set(node, bootId);
    return "it is being wiped";
  };
  const hint = (reason: string): string =>
    `${reason}\nLook at the node's console, then run \`pulumi up\` again to resume the restore.`;
  return withHint(hint, () =>
    waitUntil(context, "the control planes to be empty", input.timeouts.nodeMinutes, () => pendingOn(nodes, wipe)),
  );
}

export async function wipeEtcd(declared: TalosContext<RestoreInput>): Promise<void> {
  const { restore } = declared.input;
  if (await isKnownToBeRestored(declared.kube, restore.from))
    return declared.report(`etcd is restored from ${restore.from} already`);
  const context = await withGroupMembers(declared);
  const { talos, input } = context;
  const controlPlanes = await beforeWipe(async () => {
    await PrivateFolder.during((folder) => fetchSnapshot(input, restore.from, folder));
    const desired = input.nodes.filter(isControlPlane);
    await awaitControlPlanes(context, desired);
    const all = [...desired, ...(await runningFormer(declared))];
    const hasData = await Promise.all(all.map((node) => talos.hasEtcdData(node)));
    const survivors = all.filter((_, at) => hasData[at]);
    const hasNone = async (): Promise<string | void> =>
      (await hasQuorum(context, survivors)) ? undefined : "etcd has no quorum";
    const needsConsent = survivors.length > 0 && !restore.overwrite;
    if (needsConsent && (await passesWithin(context, "etcd to recover by itself", ELECTION_MINUTES, hasNone)))
      throw quorumError(input, restore);
    await saveDatabases(context, restore.from, survivors);
    return all;
  });
  await wipeAll(context, controlPlanes);
}
