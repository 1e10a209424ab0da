/** Settings that are too deep or too large to be meant. */
import type { ValidationIssue } from "../model/issues.ts";
import { PLATFORM_NAMES } from "../platforms/index.ts";
import { type Data, isData, valueAt } from "../util/data.ts";

/** Far beyond any chart's values, and far below the depth at which a recursive copy overflows the stack. */
const MAX_DEPTH = 200;

function isDeeperThan(levels: number, value: unknown): boolean {
  if (!isData(value) && !Array.isArray(value)) return false;
  return levels === 0 || Object.values(value).some((inner) => isDeeperThan(levels - 1, inner));
}

/** Call this before anything else walks the settings. It also stops at a value that contains itself. */
export const nestingIssues = (args: Data): ValidationIssue[] =>
  Object.keys(args)
    .filter((key) => isDeeperThan(MAX_DEPTH, args[key]))
    .map((path) => ({ path, message: `is nested more than ${MAX_DEPTH} levels deep. Use fewer levels.` }));

/** From these sizes in GiB on, a number is more likely one of MiB. */
const SUSPECT_GIB: Record<string, number> = { memoryGb: 1024, diskGb: 10_000, sizeGb: 30_000 };

function suspectSizes(value: unknown, path: string): string[] {
  return Object.entries(isData(value) ? value : {}).flatMap(([key, inner]) => {
    if (key === "patches") return [];
    if (typeof inner !== "number" || !(inner >= (SUSPECT_GIB[key] ?? Infinity)))
      return suspectSizes(inner, `${path}.${key}`);
    const lasting = key === "memoryGb" ? "" : " A disk cannot shrink later.";
    return [`${path}.${key} is ${inner} GiB. If you mean MiB, write ${Math.ceil(inner / 1024)}.${lasting}`];
  });
}

/** Only warnings, because such machines exist. */
export const unitWarnings = (settings: Data): string[] =>
  PLATFORM_NAMES.flatMap((name) => suspectSizes(valueAt(settings, [name, "pools"]), `${name}.pools`));

/** Linux starts no process with a longer environment variable, and Pulumi passes the whole config in one. */
const CONFIG_LIMIT_KIB = 128;
const CONFIG_WARNING_KIB = 96;

/** Over the limit the program never starts, so it can only warn of a config that comes close. */
export function configSizeWarnings(config: Record<string, string>): string[] {
  const size = Math.ceil(Buffer.byteLength(JSON.stringify(config)) / 1024);
  if (size < CONFIG_WARNING_KIB) return [];
  const [largest] = Object.entries(config).sort(([, a], [, b]) => b.length - a.length)[0] ?? [];
  return [
    `The stack's config takes ${size} KiB, and its largest key is ${largest}. From ${CONFIG_LIMIT_KIB} KiB on, Pulumi on Linux fails with "argument list too long". Move patches into files, and move the settings that nodes share to their pool.`,
  ];
}
