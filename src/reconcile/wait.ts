import { setTimeout } from "node:timers/promises";
import { ToolError } from "../util/exec.ts";

/** Ends the run with a message for the operator, and no stack trace. */
export class Stop extends Error {}

const POLL_SECONDS = 5;

export const pause = (seconds: number): Promise<void> => setTimeout(seconds * 1000);

/** Progress goes to standard error, because some actions answer on standard output. */
export const report = (line: string): void => console.error(line);

/**
 * Asks again and again until nothing stands in the way. `obstacle` says what still does; a tool that fails is an
 * obstacle too, since nodes and the API come and go during a change.
 */
export async function waitUntil(goal: string, minutes: number, obstacle: () => Promise<string | void>): Promise<void> {
  const start = Date.now();
  for (let reported = 0; ;) {
    const reason = await obstacle().catch((error: unknown) => {
      if (error instanceof ToolError) return error.message;
      throw error;
    });
    if (!reason) return;
    const waited = Math.floor((Date.now() - start) / 60_000);
    if (Date.now() - start >= minutes * 60_000)
      throw new Stop(`gave up after ${Math.ceil(minutes)} min waiting for ${goal}: ${reason}`);
    if (waited > reported) report(`waiting for ${goal} (${(reported = waited)} min): ${reason}`.slice(0, 2000));
    // Long waits ask less often.
    const elapsed = (Date.now() - start) / 1000;
    await pause(Math.max(0, Math.min(POLL_SECONDS + elapsed / 4, 60, minutes * 60 - elapsed)));
  }
}

/** Runs `work`, and puts a failure of it into words. */
export async function explaining<T>(explain: (reason: string) => string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw error instanceof Stop || error instanceof ToolError ? new Stop(explain(error.message)) : error;
  }
}
