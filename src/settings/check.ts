/** Parses settings, and turns zod's errors into issues that say what to change. */
import { closest, distance } from "fastest-levenshtein";
import { z } from "zod";
import type { ValidationIssue } from "../model/issues.ts";
import { SettingsError } from "../pulumi/errors.ts";
import { holdsSecret } from "../pulumi/secrets.ts";
import { type Data, isData, valueAt } from "../util/data.ts";

type ZodIssue = z.core.$ZodIssue;

const CREDENTIAL = /token|password|privateKey|accessKey|ageRecipient|secrets|kubeconfig|values$/i;

/** `user:password@host`, as in a URL that is refused for its missing scheme. */
const hasLogin = (value: unknown): boolean => typeof value === "string" && /^[^:]*:[^@]*@/.test(value);

const pathText = (path: readonly PropertyKey[]): string =>
  path.map((key, index) => (typeof key === "number" ? `[${key}]` : `${index ? "." : ""}${String(key)}`)).join("");

/** A block of settings. For an unknown key, zod's message is the list of known keys, which `suggestion` reads. */
export function strictObject<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error: (issue) => (issue.code === "unrecognized_keys" ? Object.keys(shape).join(" ") : "a map of settings"),
  });
}

function suggestion(key: string, known: string[]): string {
  const lower = known.map((candidate) => candidate.toLowerCase());
  const nearest = closest(key.toLowerCase(), lower);
  const alike = distance(key.toLowerCase(), nearest) <= Math.max(2, key.length / 3);
  const match = alike ? nearest : lower.find((candidate) => candidate.startsWith(key.toLowerCase()));
  return match ? `Did you mean ${known[lower.indexOf(match)]}?` : `Remove it, or use one of: ${known.join(", ")}.`;
}

function describeIssue(issue: ZodIssue, settings: unknown): ValidationIssue[] {
  const path = pathText(issue.path);
  if (issue.code === "unrecognized_keys") {
    return issue.keys.map((key) => ({
      path: pathText([...issue.path, key]),
      message: `is not a setting. ${suggestion(key, issue.message.split(" "))}`,
    }));
  }
  if (issue.code === "invalid_key") return [{ path, message: `is not a valid key. Use ${issue.issues[0]?.message}.` }];
  const value = valueAt(settings, issue.path);
  if (value === undefined) return [{ path, message: `is missing. Set it to ${issue.message}.` }];
  // Never show a credential, nor the content of a map or list, which may hold one at any depth.
  const hidden = CREDENTIAL.test(String(issue.path.at(-1))) || holdsSecret(value) || hasLogin(value);
  const kind = Array.isArray(value) ? "a list" : typeof value === "object" && value !== null ? "a map" : undefined;
  const shown = value === null ? "empty" : (kind ?? (hidden ? "not valid" : JSON.stringify(value).slice(0, 200)));
  // Without quotes, YAML reads some text as a number or a boolean: 1.10 becomes 1.1.
  const unquoted = issue.code === "invalid_type" && issue.expected === "string" && typeof value !== "object";
  const advice = `Use ${issue.message}${unquoted ? ", in quotes" : ""}.`;
  return [{ path, message: `is ${shown}. ${advice}` }];
}

export function parseSettings<S extends z.ZodType>(schema: S, settings: unknown): z.output<S> {
  const result = schema.safeParse(settings);
  if (result.success) return result.data;
  throw new SettingsError(result.error.issues.flatMap((issue) => describeIssue(issue, settings)));
}

function copy(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(copy);
  // Not es-toolkit's mapValues, which would turn a user's `__proto__` key into the copy's prototype.
  return isData(value) ? Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, copy(inner)])) : value;
}

/** Deletes the value at a path. If that value is missing or is an item of a list, deletes its parent instead. */
function drop(settings: Data, path: readonly PropertyKey[]): void {
  const parent = valueAt(settings, path.slice(0, -1));
  const key = String(path.at(-1));
  if (isData(parent) && key in parent) delete parent[key];
  else if (path.length > 1) drop(settings, path.slice(0, -1));
}

/** Dropping a required key makes its parent invalid, which takes another round. Such chains are shorter than this. */
const MAX_ROUNDS = 6;

/**
 * Drops the invalid settings and parses the rest, so that later checks still run and one message lists every issue.
 * `standIns` are placeholders for required top-level settings that are invalid.
 */
export function salvageSettings<S extends z.ZodType>(
  schema: S,
  settings: Data,
  standIns: Data,
): { rest: z.output<S> | undefined; issues: ValidationIssue[] } {
  let result = schema.safeParse(settings);
  const issues = result.error?.issues.flatMap((issue) => describeIssue(issue, settings)) ?? [];
  const rest = copy(settings) as Data;
  for (let round = 0; !result.success && round < MAX_ROUNDS; round++) {
    for (const issue of result.error.issues) {
      if (issue.code === "unrecognized_keys") issue.keys.forEach((key) => drop(rest, [...issue.path, key]));
      else if (String(issue.path[0]) in standIns) Object.assign(rest, standIns);
      else drop(rest, issue.path);
    }
    result = schema.safeParse(rest);
  }
  return { rest: result.data, issues };
}
