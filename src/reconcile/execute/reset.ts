import type { Talosctl } from "../../clients/talosctl.ts";
import type { Target, Targets } from "../../protocol/payloads.ts";
import { ToolError } from "../../util/exec.ts";
import type { Session } from "../context.ts";
import { identify, inParallel } from "../observe/observe.ts";
import { isWithoutApi } from "../state.ts";
import { report, Stop, waitUntil } from "../wait.ts";

const WIPE_MINUTES = 5;

export const notReset = ({ name }: Target): string =>
  `${name}: could not be reset, and still holds this cluster's keys. Wipe its disk.`;

/** Talos agrees at once, stops its API, and then wipes the disk. Only the reboot that follows shows that it is done. */
export async function resetMachine(talos: Talosctl, target: Target): Promise<void> {
  await talos.reset(target);
  try {
    await waitUntil(`${target.name} to wipe its disk`, WIPE_MINUTES, async () => {
      const contact = await identify(talos, target);
      return contact.kind === "ours" || isWithoutApi(contact) ? "it has not rebooted yet" : undefined;
    });
    report(`${target.name}: reset to maintenance mode`);
  } catch (error) {
    if (!(error instanceof Stop)) throw error;
    report(`${target.name}: is still being reset. Leave it on: it holds this cluster's keys until it has rebooted.`);
  }
}

/**
 * On destroy, resets the machines that outlive the stack, which would otherwise run on under a CA that nobody holds.
 * Each is asked once, and none can make the destroy fail.
 */
export async function resetMachines({ talos, input }: Session<Targets>): Promise<void> {
  await inParallel.map(input.targets, async (target) => {
    const { kind } = await identify(talos, target);
    if (kind === "silent") report(notReset(target));
    if (kind !== "ours") return;
    await resetMachine(talos, target).catch((error: unknown) => {
      if (!(error instanceof ToolError)) throw error;
      report(notReset(target));
    });
  });
}
