/** What a simulated provider consists of. */
import { isDeepStrictEqual } from "node:util";
import { type Data, isData } from "../data.ts";

type MaybeAsync<T> = T | Promise<T>;

export interface Context {
  /** The provider instance's settings. */
  config: Data;
  log: (message: string) => Promise<void>;
}

/** Inputs are echoed as outputs, so `create` and `update` return only what they add. */
export interface ResourceModel {
  check?: (inputs: Data, olds: Data, context: Context, urn: string) => Data | void;
  /** Paths whose change replaces the resource. `[*]` stands for any index. */
  replacedBy?: string[];
  deleteFirst?: boolean;
  /** Outputs that the provider wants to renew, whatever the inputs. */
  outdated?: (state: Data) => string[];
  /** The outputs that an update leaves as they are, and which a preview therefore knows. */
  kept?: (state: Data, inputs: Data) => Data;
  create: (inputs: Data, context: Context) => MaybeAsync<Data & { id: string }>;
  update?: (id: string, state: Data, inputs: Data, context: Context) => MaybeAsync<Data | void>;
  read?: (
    id: string,
    state: Data,
    inputs: Data,
    context: Context,
  ) => { state: Data; inputs: Data } | "gone" | undefined;
  delete?: (id: string, state: Data, context: Context) => MaybeAsync<unknown>;
}

export interface ProviderModel {
  name: string;
  version: string;
  resources: Record<string, ResourceModel>;
  otherResources?: (type: string) => ResourceModel | undefined;
  functions?: Record<string, (args: Data, context: Context) => MaybeAsync<Data>>;
  configure?: (config: Data) => Data;
  /** A Terraform provider behind Pulumi's bridge, which compares new inputs with the state and not with old inputs. */
  bridged?: boolean;
  /** The settings whose change replaces the provider, and with it all of its resources. */
  replacedBy?: (olds: Data, news: Data) => string[];
}

/** How the engine sends a value that a preview does not know. */
export const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

const SIGNATURE = "4dabf18193072939515e22adb298388d";
const SECRET = "1b47061264138c4ac30d75fd1eb44270";

export const secret = (value: unknown): Data => ({ [SIGNATURE]: SECRET, value });

/** Takes the secret marks off a value from the wire, or from a state that was exported with `--show-secrets`. */
export function reveal(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(reveal);
  if (!isData(value)) return value;
  if (value[SIGNATURE] === SECRET)
    return reveal(typeof value.plaintext === "string" ? JSON.parse(value.plaintext) : value.value);
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, reveal(inner)]));
}

export function changedPaths(olds: unknown, news: unknown, path = ""): string[] {
  if (isDeepStrictEqual(olds ?? undefined, news ?? undefined)) return [];
  const lists = Array.isArray(olds) && Array.isArray(news);
  if (!lists && !(isData(olds) && isData(news))) return [path];
  const [before, after] = [olds as Data, news as Data];
  const keys = [...new Set([...Object.keys(before), ...Object.keys(after)])].filter((key) => !key.startsWith("__"));
  return keys.flatMap((key) =>
    changedPaths(before[key], after[key], lists ? `${path}[${key}]` : path ? `${path}.${key}` : key),
  );
}

/** What the bridge finds changed. A value that only the state has is computed, and so no change. */
export function changedFromState(state: Data, oldInputs: Data, inputs: Data): string[] {
  return changedPaths(withoutComputed(state, oldInputs, inputs), inputs);
}

function withoutComputed(state: unknown, olds: unknown, news: unknown): unknown {
  const inner = (value: unknown, key: string | number): unknown => (value as Data | undefined)?.[key];
  const trimmed = (value: unknown, key: string | number): unknown =>
    withoutComputed(value, inner(olds, key), inner(news, key));
  if (Array.isArray(state)) return state.map(trimmed);
  if (!isData(state)) return state;
  const declared = Object.entries(state).filter(([key]) => (inner(olds, key) ?? inner(news, key)) !== undefined);
  return Object.fromEntries(declared.map(([key, value]) => [key, trimmed(value, key)]));
}

/** True if `path` is `pattern` or lies under it. */
export function covers(pattern: string, path: string): boolean {
  const candidate = pattern.includes("[*]") ? path.replace(/\[\d+\]/g, "[*]") : path;
  return candidate === pattern || candidate.startsWith(`${pattern}.`) || candidate.startsWith(`${pattern}[`);
}

/** The engine expands a wildcard in `ignoreChanges` for the inputs. A provider takes each path literally. */
export const isIgnored = (ignoreChanges: string[], path: string): boolean =>
  ignoreChanges.some((ignored) => !ignored.includes("*") && covers(ignored.replace(/\["(.*?)"\]/g, ".$1"), path));
