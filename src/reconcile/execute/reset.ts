import type { Target } from "../../protocol/payloads.ts";
import type { TalosContext } from "../context.ts";
import { identify } from "../observe/identify.ts";
import { passesWithin } from "../wait.ts";

const WIPE_MINUTES = 5;

/** Nothing has the address. Any other failure comes from the machine, whose API fails in several ways while it stops. */
const ADDRESS_IS_GONE = /no route to host|host is down|i\/o timeout|no answer/;

export const notReset = ({ name }: Target): string =>
  `${name}: could not be reset, and still holds this cluster's keys. Wipe its disk.`;

/** Talos agrees at once, stops its API, and then wipes the disk. Only the reboot that follows shows that it is done. */
export async function resetMachine(context: TalosContext<unknown>, target: Target): Promise<void> {
  await context.talos.reset(target);
  let silences = 0;
  const isWiped = await passesWithin(context, `${target.name} to wipe its disk`, WIPE_MINUTES, async () => {
    const identity = await identify(context.talos, target);
    if (identity.kind !== "reachable" && identity.kind !== "unreachable") return;
    silences = identity.kind === "unreachable" && ADDRESS_IS_GONE.test(identity.reason) ? silences + 1 : 0;
    // A busy machine can miss one probe.
    if (silences < 2) return "it has not rebooted yet";
  });
  const unfinished = "is still being reset. Leave it on: it holds this cluster's keys until it has rebooted.";
  context.report(`${target.name}: ${isWiped ? "reset to maintenance mode" : unfinished}`);
}
