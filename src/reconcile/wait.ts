import { messageOf, ToolError, UserError } from "../util/errors.ts";
import type { Context } from "./context.ts";

const POLL_SECONDS = 5;
const BOOT_SECONDS = 150;
/** No wait is silent for longer than this. */
export const REPORT_SECONDS = 25;
export const API_MINUTES = 3;

/** Says what is still being waited for, or nothing once the wait is over. */
type Check = () => Promise<string | void>;

/** Repeats `check` until it passes. A tool's failure only fails that try, because nodes and the API come and go. */
export async function waitUntil(
  { clock, report }: Context,
  goal: string,
  minutes: number,
  check: Check,
): Promise<void> {
  const start = clock.now();
  let unchanged = { reason: "", since: start };
  for (let reportedAt = start; ;) {
    const reason = await check().catch((error: unknown) => {
      if (error instanceof ToolError) return error.message;
      throw error;
    });
    if (!reason) return;
    const elapsed = (clock.now() - start) / 1000;
    if (elapsed >= minutes * 60)
      throw new UserError(`gave up after ${Math.ceil(minutes)} min waiting for ${goal}: ${reason}`);
    // A late answer delays the whole `up`, so it asks less often only once the wait has lasted longer than a boot.
    if (reason !== unchanged.reason) unchanged = { reason, since: clock.now() };
    const overdue = Math.max(0, (clock.now() - unchanged.since) / 1000 - BOOT_SECONDS);
    let pause = Math.min(POLL_SECONDS + overdue / 2, 60, minutes * 60 - elapsed);
    for (; pause > 0; pause -= REPORT_SECONDS) {
      const seconds = Math.min(pause, REPORT_SECONDS);
      if ((clock.now() - reportedAt) / 1000 + seconds > REPORT_SECONDS) {
        reportedAt = clock.now();
        report(`waiting for ${goal} (${Math.round((reportedAt - start) / 1000)} s): ${reason}`.slice(0, 2000));
      }
      await clock.sleep(seconds);
    }
  }
}

/** Retries a call to the Kubernetes API, which is down for a moment whenever its address moves to another node. */
export const retryApi = (context: Context, call: () => Promise<void>): Promise<void> =>
  waitUntil(context, "the Kubernetes API", API_MINUTES, call);

/** Like `waitUntil`, but gives false if the time runs out. */
export const passesWithin = async (...args: Parameters<typeof waitUntil>): Promise<boolean> =>
  (await waitUntil(...args).catch(messageOf)) === undefined;
