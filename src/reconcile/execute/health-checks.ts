/** The user's own checks, such as on the replicas of volumes, of which a Ready Node says nothing. */

import type { HealthCheck } from "../../protocol/payloads.ts";
import { withHint } from "../../util/errors.ts";
import type { Context } from "../context.ts";
import { waitUntil } from "../wait.ts";

const SHOWN = 5;

function passes(check: HealthCheck, value: string): boolean {
  return (check.in?.includes(value) ?? true) && !check.notIn?.includes(value);
}

export async function awaitHealthChecks(context: Context, checks: Record<string, HealthCheck> = {}): Promise<void> {
  for (const [name, check] of Object.entries(checks)) {
    const hint = (reason: string): string =>
      `${reason}. The node was not drained. Repair these objects, or change that check`;
    await withHint(hint, () =>
      waitUntil(context, `healthChecks.${name}`, check.minutes, async () => {
        const failing = (await context.kube.values(check)).filter(({ value }) => !passes(check, value));
        const shown = failing
          .slice(0, SHOWN)
          .map(({ name, value }) => `${check.resource} ${name} has ${check.jsonPath} ${JSON.stringify(value)}`);
        return [...shown, ...(failing.length > SHOWN ? [`${failing.length - SHOWN} more fail`] : [])].join(", ");
      }),
    );
  }
}
