import type { Payload } from "../protocol/actions.ts";
import type { TalosContext } from "../reconcile/context.ts";
import { notReset, resetMachine } from "../reconcile/execute/reset.ts";
import { identify, inParallel } from "../reconcile/observe/identify.ts";
import { messageOf } from "../util/errors.ts";

/**
 * On destroy, resets the machines that outlive the stack, which would otherwise keep running under a CA that nobody
 * holds. Each is asked once, and none can make the destroy fail.
 */
export async function resetMachines(context: TalosContext<Payload<"reset">>): Promise<void> {
  await inParallel.map(context.input.targets, async (target) => {
    const { kind } = await identify(context.talos, target);
    const failure = kind === "reachable" && (await resetMachine(context, target).catch(messageOf));
    if (failure || kind === "unreachable") context.report(notReset(target));
  });
}
