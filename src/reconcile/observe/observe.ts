/** Asks the Kubernetes API, etcd and every node for their state. Nothing in this folder changes anything. */
import type { KubeNode } from "../../clients/kube.ts";
import type { Member, TalosClient } from "../../clients/talos.ts";
import { CLUSTER_LABEL, GROUP_LABEL } from "../../model/labels.ts";
import type { DesiredState, Target } from "../../protocol/payloads.ts";
import { byName } from "../../util/data.ts";
import type { TalosContext } from "../context.ts";
import {
  isControlPlane,
  isReachable,
  type ObservedNode,
  type ObservedState,
  type Probe,
  type ReachableNode,
} from "../state.ts";
import { hasRoute, inParallel } from "./identify.ts";
import { probeNode } from "./probe.ts";

const NOT_ASKED: Probe = { kind: "unreachable", reason: "it was not asked" };

export const NO_CLUSTER: ObservedState = {
  hasRoute: true,
  apiReachable: false,
  etcdReachable: false,
  bootstrapped: false,
  talosctlVersion: "",
  nodes: [],
  newMachines: [],
};

/** The desired nodes, the Nodes of this cluster that are no longer desired, and any other control planes. */
function listNodes({ nodes, cluster }: DesiredState, kubeNodes: KubeNode[]): ObservedNode[] {
  const unclaimed = new Map(kubeNodes.map((kubeNode) => [kubeNode.name, kubeNode]));
  const declared = nodes.map((desired): ObservedNode => {
    const { name, address, dial, role } = desired;
    const kubeNode = unclaimed.get(name);
    unclaimed.delete(name);
    return { name, address, dial, role, desired, leaving: false, probe: NOT_ASKED, kubeNode };
  });
  const others = [...unclaimed.values()].map((kubeNode): ObservedNode => {
    const { name, role, record, isTalos, labels } = kubeNode;
    const address = record?.address ?? kubeNode.address;
    const dial = record?.dial ?? kubeNode.externalAddress ?? address;
    const leaving = isTalos && labels[CLUSTER_LABEL] === cluster;
    return { name, address, dial, role, leaving, probe: NOT_ASKED, kubeNode };
  });
  return [...declared, ...others.filter((node) => node.leaving || isControlPlane(node))];
}

/** etcd's member list, from the first control plane that returns it. */
export async function listMembers(talos: TalosClient, controlPlanes: Target[]): Promise<Member[] | undefined> {
  for (const node of controlPlanes) {
    const members = await talos.members(node).catch(() => []);
    if (members.length > 0) return members;
  }
}

/** A member has its node's host name, which may be the first part of the node's name. It has none until it starts. */
export const nodeOfMember = <T extends Target>(member: Member, nodes: T[]): T | undefined =>
  nodes.find(({ name }) => name === member.name || name.split(".")[0] === member.name) ??
  nodes.find(({ address }) => !member.name && address === member.address);

/** The members that do not answer as healthy, or that belong to none of these nodes. */
export async function unhealthyMembers(talos: TalosClient, members: Member[], nodes: Target[]): Promise<Member[]> {
  const checks = members.map(async (member) => {
    const node = nodeOfMember(member, nodes);
    return node && (await talos.memberIsHealthy(node)) ? [] : [member];
  });
  return (await Promise.all(checks)).flat();
}

/** Gives each node its member. A member without a node is added to `nodes`, as `leaving` if the API confirms that. */
async function addMembers(context: TalosContext, nodes: ObservedNode[], members: Member[], leaving: boolean) {
  await inParallel.map(members, async (member) => {
    const { name, address } = member;
    let node = nodeOfMember(member, nodes);
    if (!node) {
      node = { name: name || address, address, dial: address, role: "controlplane", leaving, probe: NOT_ASKED };
      nodes.push(node);
    }
    node.member = { ...member, healthy: false };
    if (node.probe === NOT_ASKED) node.probe = await probeNode(context, node);
    node.member.healthy = isReachable(node) && (await context.talos.memberIsHealthy(node));
  });
}

async function showsEarlierBootstrap(talos: TalosClient, nodes: ReachableNode[]): Promise<boolean> {
  if (nodes.some(({ probe }) => probe.hasEtcdData)) return true;
  return (await inParallel.map(nodes, (node) => talos.hasJoined(node).catch(() => false))).includes(true);
}

export async function observe(context: TalosContext): Promise<ObservedState> {
  const { talos, kube, input } = context;
  if (!(await hasRoute(context, input.nodes.filter(isControlPlane)))) return { ...NO_CLUSTER, hasRoute: false };
  const kubeNodes = await kube.nodes().catch(() => undefined);
  const apiReachable = kubeNodes !== undefined;
  const nodes = listNodes(input, kubeNodes ?? []);
  await inParallel.map(nodes, async (node) => (node.probe = await probeNode(context, node)));
  // A group's member that is reachable but not on the platform's list has only just started.
  const groups = input.groups.map(({ template }) => template.pool);
  for (const node of nodes.filter(isReachable))
    if (groups.includes(node.kubeNode?.labels[GROUP_LABEL] ?? "")) node.leaving = false;
  const controlPlanes = nodes.filter(isControlPlane).filter(isReachable);
  const members = await listMembers(talos, controlPlanes);
  if (members) await addMembers(context, nodes, members, apiReachable);
  else
    await inParallel.map(controlPlanes, async (node) => {
      node.probe.hasEtcdData = await talos.hasEtcdData(node).catch(() => false);
    });
  const etcdReachable = members !== undefined;
  const bootstrapped = apiReachable || etcdReachable || (await showsEarlierBootstrap(talos, nodes.filter(isReachable)));
  const talosctlVersion = await talos.clientVersion();
  return { ...NO_CLUSTER, apiReachable, etcdReachable, bootstrapped, talosctlVersion, nodes: nodes.sort(byName) };
}
