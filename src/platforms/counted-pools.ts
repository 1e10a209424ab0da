/** Cloud pools that give a number of nodes instead of their names. */
import { mapValues } from "es-toolkit/object";
import { reporter, type ValidationIssue } from "../model/issues.ts";
import type { TalosSettings } from "../settings/talos-settings.ts";
import { integer } from "../settings/values.ts";

export const countSetting = {
  /**
   * The number of nodes. Use it instead of `nodes`. The nodes are named `CLUSTER-POOL-1`, `CLUSTER-POOL-2` and so on,
   * so renaming the pool replaces them.
   */
  count: integer(0, 2000).optional(),
};

/** Expands each pool's `count` into named nodes. */
export function withCountedNodes<Pool extends { count?: number; nodes: Record<string, object> }>(
  platform: string,
  pools: Record<string, Pool>,
  { clusterName }: TalosSettings,
  issues: ValidationIssue[],
): Record<string, Pool> {
  return mapValues(pools, (pool, name) => {
    if (pool.count === undefined) return pool;
    const report = reporter(issues, `${platform}.pools.${name}`);
    if (Object.keys(pool.nodes).length > 0) report("count", `is ${pool.count}, and nodes is set too. Keep one.`);
    const names = Array.from({ length: pool.count }, (_, at) => `${clusterName}-${name}-${at + 1}`);
    if (names.some(({ length }) => length > 63))
      report("count", `gives names such as ${names.at(-1)}, over 63 characters. Shorten the pool's name.`);
    return { ...pool, nodes: Object.fromEntries(names.map((node) => [node, {}])) };
  });
}
