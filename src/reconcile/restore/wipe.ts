/** The first half of a restore. When it has succeeded, no control plane has etcd's data. */
import { filterAsync } from "es-toolkit/array";
import type { DesiredNode, RecoveryInput, RestoreInput, Target } from "../../protocol/payloads.ts";
import { messageOf, withHint } from "../../util/errors.ts";
import { desiredConfig, type TalosContext } from "../context.ts";
import { withGroupMembers } from "../observe/groups.ts";
import { identify, inParallel } from "../observe/identify.ts";
import { describeIdentity, isControlPlane, isWithoutApi } from "../state.ts";
import { passesWithin, waitUntil } from "../wait.ts";
import { beforeWipe, hasQuorum, quorumError, UNREACHABLE_REMEDY } from "./checks.ts";
import { RECORD, restoredSnapshots } from "./record.ts";
import { saveDatabases } from "./save.ts";
import { verifySnapshot } from "./source.ts";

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

export const withEtcdData = ({ talos }: TalosContext, nodes: Target[]): Promise<Target[]> =>
  filterAsync(nodes, (node) => talos.hasEtcdData(node));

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
export function wipeAll(context: TalosContext, nodes: Target[]): Promise<void> {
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

/** An API that is only away for a moment must not make a restored cluster look like one that is not. */
async function earlierRestores(context: TalosContext, survivors: Target[]): Promise<string[]> {
  let checksums: string[] = [];
  const minutes = (await hasQuorum(context, survivors)) ? ELECTION_MINUTES : 0;
  await passesWithin(
    context,
    "the Kubernetes API",
    minutes,
    async () => void (checksums = await restoredSnapshots(context.kube)),
  );
  return checksums;
}

/** Returns what the second half needs to know. */
export async function wipeEtcd(declared: TalosContext<RestoreInput>): Promise<RecoveryInput["wiped"]> {
  const { restore } = declared.input;
  const context = await withGroupMembers(declared);
  const { input } = context;
  const desired = input.nodes.filter(isControlPlane);
  const { checksums, nodes } = await beforeWipe(async () => {
    const checksum = await verifySnapshot(input, restore.from);
    const earlier = await earlierRestores(context, desired);
    if (earlier.includes(checksum)) {
      context.warn(
        `Nothing is restored, because the cluster has been restored from ${restore.from} before. To do it again, delete the ConfigMap ${RECORD.namespace}/${RECORD.name}, remove restore for one \`up\`, and set it again.`,
      );
      return { checksums: earlier, nodes: [] };
    }
    await awaitControlPlanes(context, desired);
    const all = [...desired, ...(await runningFormer(declared))];
    const survivors = await withEtcdData(context, all);
    const hasNone = async (): Promise<string | void> =>
      (await hasQuorum(context, survivors)) ? undefined : "etcd has no quorum";
    const needsConsent = survivors.length > 0 && !restore.overwrite;
    if (needsConsent && (await passesWithin(context, "etcd to recover by itself", ELECTION_MINUTES, hasNone)))
      throw quorumError(input, restore);
    await saveDatabases(context, restore.from, survivors);
    return { checksums: [...earlier, checksum], nodes: all };
  });
  await wipeAll(context, nodes);
  return { checksums, nodes: nodes.map(({ name }) => name) };
}
