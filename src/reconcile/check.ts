/**
 * The check runs before any machine is created or changed, and makes the refusals that the rollout would make later.
 * It must never refuse what the rollout would accept.
 */

import { unionBy } from "es-toolkit/array";
import type { KubeNode } from "../clients/kube.ts";
import { GROUP_LABEL, PLATFORM_LABEL, POOL_LABEL } from "../model/labels.ts";
import type { Payload } from "../protocol/actions.ts";
import type { CheckMemory, DesiredNode } from "../protocol/payloads.ts";
import type { TalosContext } from "./context.ts";
import { execute } from "./execute/execute.ts";
import { withGroupMembers } from "./observe/groups.ts";
import { NO_CLUSTER } from "./observe/observe.ts";
import { firewallRefusals } from "./plan/firewall.ts";
import { hasNewHardware } from "./plan/hardware.ts";
import { type Refusal, refuse } from "./plan/plan.ts";
import { plan } from "./plan/planner.ts";
import { observeAndPlan, preflight, RefusedError } from "./reconcile.ts";
import { checkRestore } from "./restore/checks.ts";
import { isKnown, type ObservedState } from "./state.ts";
import { checkAddressesFree, checkAdoption, checkSecretsAccepted, checkStillAdopted } from "./take-over.ts";
import { tunnelRefusals } from "./tunnel.ts";

type Declared = Payload<"check">;

/** These do not depend on which Node belongs to which name in the settings. */
const isAboutVersions = ({ code }: Refusal): boolean => /^(talos|kubernetes)/.test(code);

/**
 * A cloud chooses a machine's address, and AWS its name too, so these are read from the Node's record. A machine that
 * does not exist yet has no address.
 */
function withTargets({ nodes }: Declared, kubeNodes: KubeNode[], memory: CheckMemory): DesiredNode[] {
  const byName = new Map(kubeNodes.map((node) => [node.record?.nameInSettings ?? node.name, node]));
  return nodes.map(({ dataDisks = [], ...node }) => {
    const found = byName.get(node.name);
    const removedDisks = memory.dataDisks[node.name]?.filter((disk) => !dataDisks.includes(disk));
    const known = { ...node, removedDisks, machineId: found?.record?.machineId };
    if (node.target) return { ...known, ...node.target, ...(node.isPartial && { revision: found?.revision ?? "" }) };
    const address = found?.record?.address ?? found?.address ?? "";
    const dial = found?.record?.dial ?? found?.externalAddress ?? address;
    // Its revision depends on its addresses, so it counts as up to date while it is down.
    const revision = found?.revision ?? "";
    return { ...known, name: found?.name ?? node.name, address, dial, firstContact: dial, revision, isPartial: true };
  });
}

/** Nodes that their platform has named, and whose record is from before `nameInSettings`. Each stands for a node of its pool. */
function unnamedNodes({ nodes }: Declared, kubeNodes: KubeNode[]): DesiredNode[] {
  return kubeNodes.flatMap(({ name, labels, record }) => {
    const isAlike = (node: Declared["nodes"][number]): boolean =>
      node.isNamedByPlatform && [PLATFORM_LABEL, POOL_LABEL].every((key) => node.labels[key] === labels[key]);
    const alike = record && !record.nameInSettings && nodes.find(isAlike);
    return alike
      ? { ...alike, ...record, labels, hardware: undefined, name, firstContact: record.dial, isPartial: true }
      : [];
  });
}

/**
 * Nothing tells the check of a `pulumi up --replace`, which is the remedy for a node that is down. So such a node is
 * taken as rebuilt, unless the edit itself creates or changes a machine.
 */
function assumingReplacements(observed: ObservedState): ObservedState {
  const changesMachines = observed.nodes.some(
    (node) =>
      node.desired &&
      (!isKnown(node) || hasNewHardware(node.kubeNode, node.desired) || node.desired.removedDisks?.length),
  );
  const nodes = observed.nodes.map((node) =>
    node.desired && (node.probe.kind === "maintenance" || (node.probe.kind === "unreachable" && !changesMachines))
      ? { ...node, desired: { ...node.desired, machineId: "rebuilt" } }
      : node,
  );
  return { ...observed, nodes };
}

/** A node that has left the stack keeps its entry while its Node exists, because the edit may still be reverted. */
function withDataDisks(memory: CheckMemory, { nodes }: Declared, kubeNodes?: KubeNode[]): CheckMemory {
  const [declared, existing] = [nodes, kubeNodes].map((list) => list && new Set(list.map(({ name }) => name)));
  const kept = Object.entries(memory.dataDisks).filter(
    ([name]) => !declared?.has(name) && (existing?.has(name) ?? true),
  );
  const current = nodes.flatMap(({ name, dataDisks }) => (dataDisks ? [[name, dataDisks] as const] : []));
  return { ...memory, dataDisks: Object.fromEntries([...kept, ...current]) };
}

/** What a check that has passed remembers of the secrets, the firewall and the adopted nodes. */
function accepted({
  givenSecrets,
  nodes,
  nodeRanges,
}: Declared): Pick<CheckMemory, "givenSecrets" | "adopted" | "nodeRanges"> {
  const adopted = nodes.filter(({ adopted }) => adopted).map(({ name, target }) => target?.name ?? name);
  return { givenSecrets, nodeRanges, adopted: adopted.length > 0 ? adopted : undefined };
}

/** The first run in a stack has nothing to compare with. In a new cluster it asks the machines whose addresses it knows. */
export async function firstCheck(declared: TalosContext<Declared>): Promise<CheckMemory> {
  const { input } = declared;
  const memory = withDataDisks({ bootstrapped: false, drains: 0, dataDisks: {}, ...accepted(input) }, input);
  const kubeNodes = input.givenSecrets && !input.isNewCluster ? await declared.kube.nodes().catch(() => []) : [];
  const nodes = withTargets(input, kubeNodes, memory);
  const context = { ...declared, input: { ...input, nodes } };
  if (input.givenSecrets && !input.isNewCluster) await checkSecretsAccepted(await withGroupMembers(context));
  if (input.isNewCluster) await checkAddressesFree(context);
  const restoring = await checkRestore(context, input.restore);
  if (!restoring) await checkAdoption(context, input.isNewCluster ? undefined : []);
  const booted = nodes.filter(({ arrival, adopted }) => arrival === "booted" && !adopted);
  if (input.isNewCluster) await preflight({ ...context, input: { ...input, nodes: booted } }, "check");
  return { ...memory, restoring };
}

/** It writes nothing until it has passed. Then it drains the nodes that are about to lose a data disk. */
export async function check(declared: TalosContext<Declared>, last: CheckMemory): Promise<CheckMemory> {
  const memory = { ...last, ...accepted(declared.input), restoring: undefined };
  const kubeNodes = await declared.kube.nodes().catch(() => undefined);
  const unnamed = unnamedNodes(declared.input, kubeNodes ?? []);
  const nodes = [...withTargets(declared.input, kubeNodes ?? [], memory), ...unnamed];
  const leaving = (kubeNodes ?? []).filter(
    ({ name, isTalos, alive, labels }) =>
      isTalos && alive && !(GROUP_LABEL in labels) && !nodes.some((node) => node.name === name),
  );
  const cutOff = [
    ...tunnelRefusals(declared.input.tunnelAddresses ?? {}, kubeNodes ?? []),
    ...firewallRefusals(leaving, last.nodeRanges, memory.nodeRanges),
  ];
  if (cutOff.length > 0) throw new RefusedError(refuse(cutOff), "check");
  const isSkipped = (_: DesiredNode, at: number) =>
    declared.input.skipNodes.includes(declared.input.nodes[at]?.name ?? "");
  const skipNodes = nodes.filter(isSkipped).map(({ name }) => name);
  const context = await withGroupMembers({ ...declared, input: { ...declared.input, nodes, skipNodes } });
  if (memory.givenSecrets !== last.givenSecrets) await checkSecretsAccepted(context);
  await checkStillAdopted(context, last.adopted ?? []);
  const restoring = await checkRestore(context, declared.input.restore);
  if (restoring) return withDataDisks({ ...memory, restoring }, declared.input);
  await checkAdoption(context, last.adopted ?? []);
  // Without the API, the addresses in a cloud are not known. The rollout may still be able to repair the cluster.
  const isBlind = !kubeNodes && (nodes.some(({ dial }) => !dial) || context.input.groups.length > 0);
  if (isBlind && !nodes.some(({ removedDisks }) => removedDisks?.length)) return withDataDisks(memory, declared.input);

  const wasBootstrapped = memory.bootstrapped || declared.input.bootstrapped === true;
  let asFound = NO_CLUSTER;
  const adjust = (observed: ObservedState): ObservedState =>
    assumingReplacements((asFound = { ...observed, bootstrapped: observed.bootstrapped || wasBootstrapped }));
  const [observed, next] = await observeAndPlan(context, "check", adjust);
  // The `up` is refused even with the replacements. Most likely it has none, so the reasons for that case come first.
  const likelier = next.refusals.length > 0 ? plan(context.input, asFound, "check").refusals : [];
  const all = unionBy(likelier, next.refusals, ({ message }) => message);
  const refusals = unnamed.length > 0 ? all.filter(isAboutVersions) : all;
  if (refusals.length > 0) throw new RefusedError(refuse(refusals), "check");
  await execute(context, observed, next);
  const drains = memory.drains + Number(next.batches.length > 0);
  return withDataDisks({ ...memory, bootstrapped: observed.bootstrapped, drains }, declared.input, kubeNodes);
}
