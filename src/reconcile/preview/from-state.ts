/** Stands in for an observation where no node may be called: every node is healthy, and as the last `up` has left it. */
import type { TalosClient } from "../../clients/talos.ts";
import { RESET_ANNOTATION } from "../../protocol/annotations.ts";
import type { DesiredNode, DesiredState } from "../../protocol/payloads.ts";
import { withMachineFields } from "../../talos/config-change.ts";
import { encryptionProblems, volumesOf } from "../../talos/encryption.ts";
import { byName, cached } from "../../util/data.ts";
import { compareConfigs } from "../observe/compare.ts";
import { inParallel } from "../observe/identify.ts";
import { NO_CLUSTER } from "../observe/observe.ts";
import { recordOf } from "../plan/node-metadata.ts";
import {
  isControlPlane,
  type NodeStatus,
  type ObservedNode,
  type ObservedState,
  type ReachableNode,
  upToDate,
} from "../state.ts";

/** A node that has joined, is healthy, and runs what this state desires. */
export function settled(state: DesiredState, desired: DesiredNode): ReachableNode {
  const { name, address, dial, role, labels, taints, revision } = desired;
  const kubeNode = {
    name,
    address,
    role,
    labels,
    taints,
    revision,
    record: recordOf(desired),
    kubelet: state.kubernetesVersion,
    resetOnRemoval: desired.patches.some((patch) => patch.includes(RESET_ANNOTATION)),
    resourceVersion: "",
    isTalos: true,
    ready: true,
    alive: true,
    cordoned: false,
    cordonedByUs: false,
  };
  const member = isControlPlane(desired) ? { id: name, name, address, learner: false, healthy: true } : undefined;
  return { name, address, dial, role, desired, leaving: false, probe: upToDate(state, desired), kubeNode, member };
}

/** Adds to the nodes of `state` the members that its groups had in the last `up`. */
export function withDeployedMembers(state: DesiredState, deployed: DesiredState): DesiredState {
  const members = state.groups.flatMap(({ template }) => {
    const { members = [] } = deployed.groups.find((group) => group.template.pool === template.pool) ?? {};
    return members.map((member) => ({ ...template, ...member, firstContact: member.dial, machineId: member.name }));
  });
  return { ...state, nodes: [...state.nodes, ...members] };
}

/** Equal for nodes whose patches differ only in each node's own name, addresses and id. */
function likenessOf(before: DesiredNode, after: DesiredNode): string {
  const own = [before.name, before.address, before.dial, before.machineId ?? ""].filter(Boolean);
  const text = JSON.stringify([before.role, before.patches, after.role, after.patches]);
  return own.reduce((rest, word) => rest.replaceAll(word, "\0"), text);
}

/** Both states must list their groups' members. Rendering takes a process, so like nodes share one result. */
export async function observeFromState(
  deployed: DesiredState,
  desired: DesiredState,
  talos: Pick<TalosClient, "patchConfig">,
): Promise<ObservedState> {
  const compare = async (before: DesiredNode, after: DesiredNode): Promise<Partial<NodeStatus>> => {
    const [active, rendered] = await Promise.all([
      talos.patchConfig(deployed.baseConfigs[before.role], before.patches),
      talos.patchConfig(desired.baseConfigs[after.role], after.patches),
    ]);
    const config = after.isPartial ? withMachineFields(rendered, active) : rendered;
    const misfits = encryptionProblems(active, config, volumesOf(active));
    return { ...compareConfigs({ active, stored: active }, config, deployed.talosVersion), misfits };
  };
  const compared = new Map<string, Promise<Partial<NodeStatus>>>();
  const declared = new Map(desired.nodes.map((node) => [node.name, node]));
  const existing = await inParallel.map(deployed.nodes, async (before): Promise<ObservedNode> => {
    const [node, after] = [settled(deployed, before), declared.get(before.name)];
    if (!after) return { ...node, desired: undefined, leaving: true };
    declared.delete(before.name);
    const isSame = before.revision === after.revision;
    const status = isSame ? {} : await cached(compared, likenessOf(before, after), () => compare(before, after));
    return { ...node, address: after.address, desired: after, probe: { ...node.probe, ...status } };
  });
  const added = [...declared.values()].map((node): ObservedNode => {
    const { name, address, dial, role } = node;
    return { name, address, dial, role, desired: node, leaving: false, probe: { kind: "maintenance" } };
  });
  const nodes = [...existing, ...added].sort(byName);
  // The `up` may run on another computer, with another talosctl.
  const talosctlVersion = desired.talosVersion;
  return { ...NO_CLUSTER, apiReachable: true, etcdReachable: true, bootstrapped: true, talosctlVersion, nodes };
}
