/** What a restore refuses. Nothing here changes anything. */
import type { DesiredState, Restore, Target } from "../../protocol/payloads.ts";
import { UserError, withHint } from "../../util/errors.ts";
import type { TalosContext } from "../context.ts";
import { hasRoute } from "../observe/identify.ts";
import { observeNewMachines } from "../observe/new-machines.ts";
import { newMachineRefusals, routeRefusal } from "../plan/machines.ts";
import { describeIdentity, isControlPlane, namesOf } from "../state.ts";
import { isKnownToBeRestored } from "./record.ts";
import { verifySnapshot } from "./source.ts";

export const beforeWipe = <T>(work: () => Promise<T>): Promise<T> =>
  withHint((reason) => `The restore is refused, and nothing was wiped:\n${reason}`, work);

export const WHAT_IS_LOST =
  "discards everything that was written after that snapshot, and erases /var on every control plane, with any local volumes there";

export const UNREACHABLE_REMEDY =
  "A control plane that returns later would bring its old data back. Bring it back now, or remove it from the stack.";

/** A member is healthy only while it follows a leader, and the API is ready only while etcd is. */
export async function hasQuorum({ talos, kube }: TalosContext<unknown>, controlPlanes: Target[]): Promise<boolean> {
  const answers = await Promise.all(controlPlanes.map((node) => talos.memberIsHealthy(node)));
  return (
    answers.includes(true) ||
    (await kube.checkReady().then(
      () => true,
      () => false,
    ))
  );
}

export const quorumError = ({ cluster }: DesiredState, { from }: Restore): UserError =>
  new UserError(
    `restore.from is ${JSON.stringify(from)}, but etcd has its quorum. A restore ${WHAT_IS_LOST}. To do that, set restore.overwrite to ${cluster}. Otherwise remove restore.`,
  );

/**
 * Takes the place of the check, which would refuse any edit of a cluster without a quorum. Returns the snapshot's
 * checksum, or undefined if there is nothing to restore.
 */
export const checkRestore = (context: TalosContext, restore?: Restore): Promise<string | undefined> =>
  beforeWipe(async () => {
    const { input } = context;
    if (!restore) return undefined;
    const checksum = await verifySnapshot(input, restore.from);
    if (await isKnownToBeRestored(context.kube, checksum)) return undefined;
    const losingDisks = input.nodes.filter(({ removedDisks }) => removedDisks?.length);
    if (losingDisks.length > 0)
      throw new UserError(`This edit also removes a data disk of ${namesOf(losingDisks)}. Do that in a later \`up\`.`);
    const controlPlanes = input.nodes.filter((node) => isControlPlane(node) && node.dial);
    if (!restore.overwrite && (await hasQuorum(context, controlPlanes))) throw quorumError(input, restore);
    return checksum;
  });

/** Takes the place of the rollout. No running node is changed until etcd is back, so it only asks the machines. */
export const preflightRestore = (context: TalosContext): Promise<void> =>
  beforeWipe(async () => {
    const { input } = context;
    if (!(await hasRoute(context, input.nodes))) throw new UserError(routeRefusal(input.nodes).message);
    const asked = input.nodes.filter(({ name }) => !input.skipNodes.includes(name));
    const problems = (await observeNewMachines(context, asked, true)).flatMap((machine) => {
      const { node, identity } = machine;
      if (identity.kind !== "unreachable") return newMachineRefusals(input, machine).map(({ message }) => message);
      return isControlPlane(node)
        ? `${node.name}: ${describeIdentity(identity, node.dial)}. ${UNREACHABLE_REMEDY}`
        : [];
    });
    if (problems.length > 0) throw new UserError(problems.join("\n"));
  });
