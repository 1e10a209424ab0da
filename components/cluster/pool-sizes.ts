/** Remembers which pools have nodes, so that a pool that loses its `count` or `nodes` by a slip is not emptied. */
import { local } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import { lostSizeIssue, noSizeWarning, type PoolSize } from "../../src/cluster/lost-nodes.ts";
import type { ValidationIssue } from "../../src/model/issues.ts";
import type { NodeSpec } from "../../src/model/machine.ts";
import { warnOnce } from "../../src/pulumi/errors.ts";

/** The Command has no script. Its value is in `stdin`, whose change a preview shows as an update and not as a replacement. */
const record = (name: string, { platform, pool }: PoolSize, hasNodes: boolean, opts: pulumi.CustomResourceOptions) =>
  new local.Command(
    `${name}-pool.${platform}.${pool}`,
    { stdin: String(hasNodes), addPreviousOutputInEnv: false },
    opts,
  );

/** Reads the records of the pools that state no size, and leaves them as they are. */
export function lostSizeIssues(
  name: string,
  sizes: PoolSize[],
  opts: pulumi.CustomResourceOptions,
): pulumi.Output<ValidationIssue[]> {
  const issues = sizes
    .filter(({ isStated }) => !isStated)
    .map((size) =>
      record(name, size, false, pulumi.mergeOptions(opts, { ignoreChanges: ["stdin"] })).stdin.apply((text) => {
        const hasNodes = text === "true";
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
): pulumi.Resource[] {
  const hasNodes = (size: PoolSize): boolean =>
    nodes.some(({ platform, pool }) => platform === size.platform && pool === size.pool);
  return sizes.filter(({ isStated }) => isStated).map((size) => record(name, size, hasNodes(size), opts));
}
