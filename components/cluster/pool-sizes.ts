/** Remembers which pools have nodes, so that a pool that loses its `count` or `nodes` by a slip is not emptied. */
import * as pulumi from "@pulumi/pulumi";
import { lostSizeIssue, noSizeWarning, type PoolSize } from "../../src/cluster/lost-nodes.ts";
import type { ValidationIssue } from "../../src/model/issues.ts";
import type { NodeSpec } from "../../src/model/machine.ts";
import { warnOnce } from "../../src/pulumi/errors.ts";
import { immutableValue, stateValue } from "../internal/commands.ts";

const recordName = (name: string, { platform, pool }: PoolSize): string => `${name}-pool.${platform}.${pool}`;

/** Reads the records of the pools that state no size, and leaves them as they are. */
export function lostSizeIssues(
  name: string,
  sizes: PoolSize[],
  opts: pulumi.CustomResourceOptions,
): pulumi.Output<ValidationIssue[]> {
  const issues = sizes
    .filter(({ isStated }) => !isStated)
    .map((size) =>
      immutableValue(recordName(name, size), { hasNodes: false }, opts).initial.apply(({ hasNodes }) => {
        if (!hasNodes) warnOnce(noSizeWarning(size));
        return hasNodes ? [lostSizeIssue(size)] : [];
      }),
    );
  return pulumi.all(issues).apply((lists) => lists.flat());
}

/** Writes the records of the other pools. `opts` must wait for the check, so that a refused edit changes none. */
export function recordSizes(
  name: string,
  sizes: PoolSize[],
  nodes: NodeSpec[],
  opts: pulumi.CustomResourceOptions,
): void {
  for (const size of sizes.filter(({ isStated }) => isStated)) {
    const hasNodes = nodes.some(({ platform, pool }) => platform === size.platform && pool === size.pool);
    stateValue(recordName(name, size), { hasNodes }, opts);
  }
}
