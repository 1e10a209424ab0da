/** Asks the Kubernetes API, etcd and every node how things stand. It changes nothing. */
import pLimit from "p-limit";
import type { Talosctl } from "../../clients/talosctl.ts";
import { CLUSTER_LABEL, GROUP_LABEL } from "../../model/labels.ts";
import type { DesiredNode, Target } from "../../protocol/payloads.ts";
import {
  configChange,
  imageVersion,
  lacksExtensionConfig,
  parseConfig,
  textAt,
  usesImageKernelArgs,
} from "../../talos/config-change.ts";
import { byName, valueAt } from "../../util/data.ts";
import { ToolError } from "../../util/exec.ts";
import { type Session, wantedConfig } from "../context.ts";
import {
  answers,
  type Contact,
  isControlPlane,
  isKnown,
  type KubeNode,
  type Live,
  type LiveNode,
  type Member,
} from "../state.ts";
import { explaining, pause } from "../wait.ts";
import { healthOf } from "./health.ts";

/** Bounds the talosctl and kubectl processes that run at one time. */
export const inParallel = pLimit(24);

type Identity = Exclude<Contact, { kind: "ours" }> | { kind: "ours" };

function silence(error: unknown): Contact & { kind: "silent" } {
  if (!(error instanceof ToolError)) throw error;
  return { kind: "silent", reason: error.message };
}

/** Who answers at an address. The cluster's CA proves whose node it is, and its name proves which. */
export async function identify(talos: Talosctl, target: Target): Promise<Identity> {
  const ask = async (): Promise<Identity> => {
    const name = await talos.nodeName(target);
    if (!name) return { kind: "silent", reason: "it has no name yet" };
    return name === target.name ? { kind: "ours" } : { kind: "other-node", name };
  };
  const isStranger = (found: Identity): boolean =>
    found.kind === "silent" && found.reason.includes("unknown authority");
  const first = await ask().catch(silence);
  if (!isStranger(first)) return first;
  const open = await talos.versionInMaintenance(target.dial).then(() => undefined, silence);
  if (!open) return { kind: "maintenance" };
  // It may have taken our config between the two questions.
  const second = await ask().catch(silence);
  return isStranger(second) ? { kind: "foreign" } : second;
}

export const maintenanceTarget = ({ name, firstContact }: Pick<DesiredNode, "name" | "firstContact">): Target => ({
  name,
  address: firstContact,
  dial: firstContact,
});

/**
 * A reinstalled machine waits at its maintenance address. Since DHCP may have given that address to any other machine,
 * only maintenance mode counts there, and not for the very machine that has joined.
 */
async function waitsElsewhere(talos: Talosctl, { wanted, node, dial }: LiveNode): Promise<boolean> {
  if (!wanted || wanted.firstContact === dial || node?.record?.machineId === wanted.machineId) return false;
  return (await identify(talos, maintenanceTarget(wanted))).kind === "maintenance";
}

async function contact(session: Session, target: LiveNode): Promise<Contact> {
  const { talos } = session;
  const { wanted } = target;
  const identity = await identify(talos, target);
  if (identity.kind === "silent" && (await waitsElsewhere(talos, target))) return { kind: "maintenance" };
  if (identity.kind !== "ours") return identity;
  const goal =
    wanted &&
    parseConfig(
      await explaining(
        (why) => `${target.name}: its config cannot be rendered: ${why}`,
        () => wantedConfig(session, wanted),
      ),
    );
  try {
    const { active, stored } = await talos.configs(target);
    const config = parseConfig(active);
    if (!config.main.machine) return { kind: "silent", reason: "its config cannot be read" };
    const versionOf = (path: string): string => imageVersion(textAt(config, `${path}.image`));
    const { stage, problems } = await healthOf(session, target);
    const version = await talos.version(target);
    const needsImageKernelArgs = goal !== undefined && usesImageKernelArgs(goal) && !usesImageKernelArgs(config);
    return {
      kind: "ours",
      stage,
      problems,
      version,
      schematic: await talos.schematic(target),
      installer: textAt(config, "machine.install.image"),
      change: goal ? configChange(config, stored === active ? config : parseConfig(stored), goal, version) : "none",
      lacksExtensionConfig: goal !== undefined && lacksExtensionConfig(config, goal),
      ignoresKernelArgs: needsImageKernelArgs && (await talos.bootsWithGrub(target)),
      kubelet: versionOf("machine.kubelet"),
      components: ["apiServer", "controllerManager", "scheduler"]
        .map((part) => versionOf(`cluster.${part}`))
        .filter(Boolean),
      kubeSpan: valueAt(config.main, ["machine", "network", "kubespan", "enabled"]) === true,
      hasEtcdData: false,
    };
  } catch (error) {
    return silence(error);
  }
}

async function probe(session: Session, node: LiveNode): Promise<void> {
  node.contact = await contact(session, node);
  // One lost packet must not have a node treated as dead.
  if (node.contact.kind === "silent" && isKnown(node)) {
    await pause(node.node?.ready ? 20 : 5);
    node.contact = await contact(session, node);
  }
}

const UNASKED: Contact = { kind: "silent", reason: "it was not asked" };

function fromNodeList({ input }: Session, nodes: KubeNode[]): LiveNode[] {
  const unclaimed = new Map(nodes.map((node) => [node.name, node]));
  const wanted = input.nodes.map((wanted): LiveNode => {
    const { name, address, dial, role } = wanted;
    const node = unclaimed.get(name);
    unclaimed.delete(name);
    return { name, address, dial, role, wanted, leaving: false, contact: UNASKED, node };
  });
  const others = [...unclaimed.values()].flatMap((node): LiveNode[] => {
    const leaving = node.isTalos && node.labels[CLUSTER_LABEL] === input.cluster;
    if (!leaving && !isControlPlane(node)) return [];
    const address = node.record?.address ?? node.address;
    return [
      {
        name: node.name,
        address,
        dial: node.record?.dial ?? node.externalAddress ?? address,
        role: node.role,
        leaving,
        contact: UNASKED,
        node,
      },
    ];
  });
  return [...wanted, ...others];
}

export async function listMembers(talos: Talosctl, controlPlanes: Target[]): Promise<Member[] | undefined> {
  for (const node of controlPlanes) {
    const members = await talos.members(node).catch(() => []);
    if (members.length > 0) return members;
  }
  return undefined;
}

/** A member goes by its host name, which may be the first part of the node's name, and has none until it starts. */
export function ownerOf<T extends Target>(member: Member, nodes: T[]): T | undefined {
  return (
    nodes.find(({ name }) => name === member.name || name.split(".")[0] === member.name) ??
    nodes.find(({ address }) => !member.name && address === member.address)
  );
}

async function addMembers(session: Session, nodes: LiveNode[], members: Member[], apiAnswers: boolean): Promise<void> {
  const owned = members.map((member) => {
    const { address } = member;
    const name = member.name || address;
    const stray: LiveNode = {
      name,
      address,
      dial: address,
      role: "controlplane",
      leaving: apiAnswers,
      contact: UNASKED,
    };
    const node = ownerOf(member, nodes) ?? stray;
    if (node === stray) nodes.push(stray);
    return { node, member };
  });
  await inParallel.map(owned, async ({ node, member }) => {
    node.member = { ...member, healthy: false };
    if (node.contact === UNASKED) await probe(session, node);
    node.member.healthy = answers(node) && (await session.talos.memberIsHealthy(node));
  });
}

export async function observe(session: Session): Promise<Live> {
  const { talos, kube } = session;
  const nodeList = await kube.nodes().catch(() => undefined);
  const nodes = fromNodeList(session, nodeList ?? []);
  await inParallel.map(nodes, (node) => probe(session, node));
  // A live member of a wanted group that is not on the list has only just started.
  const pools = session.input.groups.map(({ template }) => template.pool);
  for (const node of nodes.filter(answers))
    if (pools.includes(node.node?.labels[GROUP_LABEL] ?? "")) node.leaving = false;
  const controlPlanes = nodes.filter(isControlPlane).filter(answers);
  const members = await listMembers(talos, controlPlanes);
  if (members) await addMembers(session, nodes, members, nodeList !== undefined);
  else {
    await inParallel.map(controlPlanes, async (node) => {
      node.contact.hasEtcdData = await talos.hasEtcdData(node).catch(() => false);
    });
  }
  return {
    apiAnswers: nodeList !== undefined,
    etcdAnswers: members !== undefined,
    talosctlVersion: await talos.clientVersion(),
    nodes: nodes.sort(byName),
  };
}
