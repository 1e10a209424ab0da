/** Slips of indentation that leave valid settings with fewer nodes than the user has written down. */
import type { ValidationIssue } from "../model/issues.ts";
import { PLATFORM_NAMES, PLATFORMS } from "../platforms/index.ts";
import { type Data, isData, valueAt } from "../util/data.ts";

const SIZE_KEYS = ["count", "nodes", "autoScaling"];

export interface PoolSize {
  platform: string;
  pool: string;
  /** Whether the pool says how many nodes it has. `count: 0` and an empty `nodes` do. */
  isStated: boolean;
}

const entriesOf = (value: unknown): [string, unknown][] => (isData(value) ? Object.entries(value) : []);

/** Reads the arguments as they were given, because parsing gives every pool an empty `nodes`. */
export const poolSizes = (args: Data): PoolSize[] =>
  PLATFORM_NAMES.flatMap((platform) =>
    entriesOf(valueAt(args, [platform, "pools"])).map(([pool, settings]) => ({
      platform,
      pool,
      isStated: SIZE_KEYS.some((key) => valueAt(settings, [key]) !== undefined),
    })),
  );

const pathOf = ({ platform, pool }: PoolSize): string => `${platform}.pools.${pool}`;

const takesCount = ({ platform }: PoolSize): boolean => platform === "hetzner" || platform === "aws";
const lacks = (size: PoolSize): string => (takesCount(size) ? "has neither count nor nodes" : "has no key nodes");
const emptyForm = (size: PoolSize): string => (takesCount(size) ? "`count: 0`" : "`nodes: {}`");

/** For a pool without a size that had nodes at the last `up`. */
export const lostSizeIssue = (size: PoolSize): ValidationIssue => ({
  path: pathOf(size),
  message: `${lacks(size)}, so this edit would remove all of its nodes. Check the pool's indentation. To remove the nodes, write ${emptyForm(size)} or delete the pool.`,
});

/** For a pool without a size that had no nodes either. */
export const noSizeWarning = (size: PoolSize): string =>
  `${pathOf(size)} ${lacks(size)}, so it is empty. Check its indentation, or write ${emptyForm(size)}.`;

/** The paths of platform blocks that stand inside a chart's values, which take any key. */
function swallowedBlocks(value: unknown, path: string[]): string[][] {
  return entriesOf(value).flatMap(([key, inner]) => {
    const isBlock = path.includes("values") && Object.hasOwn(PLATFORMS, key) && isData(valueAt(inner, ["pools"]));
    return isBlock ? [[...path, key]] : swallowedBlocks(inner, [...path, key]);
  });
}

/** Keys that have slipped into a map that takes any key, where the schema cannot see them. */
export function misplacedKeyIssues(args: Data): ValidationIssue[] {
  const counts = poolSizes(args)
    .filter((size) => takesCount(size) && !size.isStated)
    .filter(({ platform, pool }) => /^\d+$/.test(String(valueAt(args, [platform, "pools", pool, "labels", "count"]))))
    .map((size) => ({
      path: pathOf(size),
      message: `${lacks(size)}, but its labels have a count. If that is the number of nodes, indent count to the same level as labels. If you want an empty pool with that label, add ${emptyForm(size)}.`,
    }));
  const blocks = swallowedBlocks(args, [])
    .filter((path) => args[path.at(-1) ?? ""] === undefined)
    .map((path) => ({
      path: path.join("."),
      message: `has pools, but is inside a chart's values, where it creates no nodes. Indent ${path.at(-1)} to the same level as talosVersion.`,
    }));
  return [...counts, ...blocks];
}
