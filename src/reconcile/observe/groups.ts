/** A platform starts and ends a group's members by itself, so they are found when a run begins. */
import { GROUP_LABEL } from "../../model/labels.ts";
import type { DesiredGroup, DesiredNode, Target } from "../../protocol/payloads.ts";
import type { Session } from "../context.ts";
import { isControlPlane, type KubeNode } from "../state.ts";
import { identify, inParallel } from "./observe.ts";

function asNode({ template }: DesiredGroup, target: Target): DesiredNode {
  return { ...template, ...target, firstContact: target.dial, machineId: target.name };
}

/** A control plane that passes calls on to a member whose public address is not known. */
async function gatewayOf({ input, talos }: Session, nodes: KubeNode[]): Promise<string | undefined> {
  const recorded = nodes.flatMap(({ name, role, ready, record }) =>
    record && ready ? [{ ...record, name, role }] : [],
  );
  for (const sample of [...input.nodes, ...recorded].filter(isControlPlane)) {
    if ((await identify(talos, sample)).kind === "ours") return sample.dial;
  }
  return undefined;
}

/** The same session, in which each group's members are wanted nodes: those that were listed, and all others that live. */
export async function withGroupMembers(session: Session): Promise<Session> {
  const { input, kube, talos } = session;
  if (input.groups.length === 0) return session;
  const nodes = await kube.nodes().catch((): KubeNode[] => []);
  const gateway = await gatewayOf(session, nodes);

  const membersOf = async (group: DesiredGroup): Promise<DesiredNode[]> => {
    const listed = group.members ?? [];
    const unlisted = nodes.filter(
      (node) => node.labels[GROUP_LABEL] === group.template.pool && !listed.some(({ name }) => name === node.name),
    );
    const found = await inParallel.map(unlisted, async ({ name, address, externalAddress, record, ready }) => {
      const target = {
        name,
        address,
        dial: group.isPrivate ? address : (externalAddress ?? record?.dial ?? gateway ?? address),
      };
      // A Node stays Ready for a while after its instance has ended.
      const mayBeGone = !ready || group.members !== undefined;
      return mayBeGone && (await identify(talos, target)).kind !== "ours" ? [] : [target];
    });
    return [...listed, ...found.flat()].map((target) => asNode(group, target));
  };
  const members = await Promise.all(input.groups.map(membersOf));
  return { ...session, input: { ...input, nodes: [...input.nodes, ...members.flat()] } };
}

/** The platform picks the members to end, and ends them together, without a word to etcd. */
export function shrinkRefusals({ input }: Session): string[] {
  return input.groups.flatMap(({ template, max }) => {
    const size = input.nodes.filter(({ path }) => path === template.path).length;
    const remedy = "Lower it by one in each `up`, or rename the pool, which swaps its nodes one at a time.";
    return isControlPlane(template) && size > max + 1
      ? [`${template.path}.autoScaling goes from ${size} control planes to ${max}. ${remedy}`]
      : [];
  });
}
