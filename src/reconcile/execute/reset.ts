import type { Target } from "../../protocol/payloads.ts";
import type { TalosContext } from "../context.ts";
import { identify } from "../observe/identify.ts";
import { isWithoutApi } from "../state.ts";
import { passesWithin } from "../wait.ts";

const WIPE_MINUTES = 5;

export const notReset = ({ name }: Target): string =>
  `${name}: could not be reset, and still holds this cluster's keys. Wipe its disk.`;

/** Talos agrees at once, stops its API, and then wipes the disk. Only the reboot that follows shows that it is done. */
export async function resetMachine(context: TalosContext<unknown>, target: Target): Promise<void> {
  await context.talos.reset(target);
  const isWiped = await passesWithin(context, `${target.name} to wipe its disk`, WIPE_MINUTES, async () => {
    const identity = await identify(context.talos, target);
    if (identity.kind === "reachable" || isWithoutApi(identity)) return "it has not rebooted yet";
  });
  const unfinished = "is still being reset. Leave it on: it holds this cluster's keys until it has rebooted.";
  context.report(`${target.name}: ${isWiped ? "reset to maintenance mode" : unfinished}`);
}
