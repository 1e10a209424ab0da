/** A platform starts and ends a group's members by itself, so they are looked up when a run begins. */
import type { KubeNode } from "../../clients/kube.ts";
import { GROUP_LABEL } from "../../model/labels.ts";
import type { DesiredGroup, DesiredNode } from "../../protocol/payloads.ts";
import type { TalosContext } from "../context.ts";
import { isControlPlane } from "../state.ts";
import { identify, inParallel } from "./identify.ts";

/** A control plane that can forward calls to a member whose public address is not known. */
async function findProxy({ input, talos }: TalosContext, nodes: KubeNode[]): Promise<string | undefined> {
  const recorded = nodes.flatMap(({ name, role, ready, record }) => (record && ready ? { ...record, name, role } : []));
  for (const node of [...input.nodes, ...recorded].filter(isControlPlane))
    if (node.dial && (await identify(talos, node)).kind === "reachable") return node.dial;
}

/** Adds each group's members to the desired nodes: those that the platform lists, and all others that are alive. */
export async function withGroupMembers(context: TalosContext): Promise<TalosContext> {
  const { input, kube, talos } = context;
  if (input.groups.length === 0) return context;
  const nodes = await kube.nodes().catch((): KubeNode[] => []);
  const proxy = await findProxy(context, nodes);

  const membersOf = async ({ template, isPrivate, members }: DesiredGroup): Promise<DesiredNode[]> => {
    const unlisted = nodes.filter(
      (node) => node.labels[GROUP_LABEL] === template.pool && !members?.some(({ name }) => name === node.name),
    );
    const alive = await inParallel.map(unlisted, async ({ name, address, externalAddress, record, ready }) => {
      const target = {
        name,
        address,
        dial: isPrivate ? address : (externalAddress ?? record?.dial ?? proxy ?? address),
      };
      // A Node stays Ready for a while after its instance has ended.
      const mayBeGone = !ready || members !== undefined;
      return mayBeGone && (await identify(talos, target)).kind !== "reachable" ? [] : [target];
    });
    const targets = [...(members ?? []), ...alive.flat()];
    return targets.map((target) => ({ ...template, ...target, firstContact: target.dial, machineId: target.name }));
  };
  const members = await Promise.all(input.groups.map(membersOf));
  return { ...context, input: { ...input, nodes: [...input.nodes, ...members.flat()] } };
}
