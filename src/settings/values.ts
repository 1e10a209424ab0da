/** Schemas for single values. Each also accepts common variants, such as a quoted number. */
import * as pulumi from "@pulumi/pulumi";
import { z } from "zod";
import { type Data, isData } from "../util/data.ts";
import { isAddress, isCidr, isDnsLabel, isDnsName, networkAddress, prefixLength } from "../util/network.ts";

type Schema<S extends z.ZodType> = z.ZodType<z.output<S>, z.input<S>>;

/** Converts a value before it is validated. TypeScript users still see the schema's strict type. */
export function coerce<S extends z.ZodType>(schema: S, convert: (value: unknown) => unknown): Schema<S> {
  return z.preprocess(convert, schema) as unknown as Schema<S>;
}

export const isLazy = (value: unknown): boolean => pulumi.Output.isInstance(value) || value instanceof Promise;

/** A value that a program may also pass as an Output, which is not validated. */
export function input<S extends z.ZodType>(schema: S): z.ZodType<pulumi.Input<z.output<S>>, pulumi.Input<z.input<S>>> {
  const either = z.unknown().transform((value, context) => {
    if (isLazy(value)) return value;
    const result = schema.safeParse(value);
    // With `continue`, a union around this schema reports this issue and not its own general one.
    for (const { message, path } of result.error?.issues ?? [])
      context.addIssue({ code: "custom", message, path, continue: true });
    return result.data;
  });
  plainSchemas.set(either, schema);
  return either as z.ZodType<pulumi.Input<z.output<S>>, pulumi.Input<z.input<S>>>;
}

/** For a schema that accepts Outputs or is `z.custom`: the plain schema that the generated docs describe. */
export const plainSchemas = new WeakMap<z.core.$ZodType, z.ZodType>();

const numberAsText = (value: unknown): unknown => (Number.isSafeInteger(value) ? String(value) : value);

/** Text that passes a test. `expected` completes the sentence "Use ...". */
export function stringMatching(
  test: RegExp | ((text: string) => boolean),
  expected: string,
): z.ZodType<string, string> {
  const passes = test instanceof RegExp ? (text: string): boolean => test.test(text) : test;
  return coerce(z.string(expected).refine(passes, { error: expected, abort: true }), numberAsText);
}

export const text = stringMatching(/\S/, "text");

export const flag = coerce(z.boolean("true or false"), (value) => {
  if (typeof value !== "string") return value;
  return /^(true|yes|on)$/i.test(value) ? true : /^(false|no|off)$/i.test(value) ? false : value;
});

const textAsNumber = (value: unknown): unknown =>
  typeof value === "string" && /^\s*\d+(\.\d+)?\s*$/.test(value) ? Number(value) : value;

export function integer(min: number, max = 1_000_000): z.ZodType<number, number> {
  const expected = `a whole number from ${min} to ${max}`;
  return coerce(z.int(expected).min(min, expected).max(max, expected), textAsNumber);
}

export function amount(min: number, max: number): z.ZodType<number, number> {
  const expected = `a number from ${min} to ${max}, without a unit`;
  return coerce(z.number(expected).min(min, expected).max(max, expected), textAsNumber);
}

/** One of a few words, in any letter case and with or without separators. */
export function oneOf<const T extends readonly [string, ...string[]]>(...words: T): z.ZodType<T[number], T[number]> {
  const bare = (word: string): string => word.toLowerCase().replace(/[-_ ]/g, "");
  return coerce(z.enum(words, `one of ${words.join(", ")}`), (value) =>
    typeof value === "string" ? (words.find((word) => bare(word) === bare(value)) ?? value) : value,
  );
}

export function listOf<S extends z.ZodType>(item: S): z.ZodType<z.output<S>[], z.input<S>[]> {
  return z.array(item, "a list, such as [a, b]");
}

/** Treats null as empty. YAML gives null for a key whose entries are all commented out. */
export const orEmpty = <S extends z.ZodType>(schema: S, empty: object): Schema<S> =>
  coerce(schema, (value) => (value === null ? empty : value));

/** A map whose entries may be left empty, as in `worker-1:`. */
export function mapOf<S extends z.ZodType>(
  key: z.ZodType<string, string>,
  value: S,
): z.ZodType<Record<string, z.output<S>>, Record<string, z.input<S>>> {
  const entry = coerce(value, (given) => given ?? {});
  return orEmpty(z.record(key, entry, "a map keyed by name"), {});
}

/** Any map. Its content is not validated. */
export const freeMap = z.custom<Data>(isData, "a map");
plainSchemas.set(freeMap, z.record(z.string(), z.unknown()));

export const version = coerce(
  stringMatching(
    /^v1\.(0|[1-9]\d*)\.(0|[1-9]\d*)(-(alpha|beta|rc)\.\d+)?$/,
    "a complete version with three parts, such as v1.12.6",
  ),
  (value) => (typeof value === "string" ? value.trim().replace(/^v?/i, "v") : value),
);

export const name = stringMatching(isDnsLabel, "a name of at most 63 lower-case letters, digits and inner hyphens");

export const dnsName = stringMatching(isDnsName, "a DNS name in lower case");

export const address = stringMatching(isAddress, "an IPv4 address without a prefix length, such as 192.168.10.11");

export const hostName = stringMatching(
  (value) => isAddress(value) || isDnsName(value.replace(/^\*\./, "")),
  "a DNS name in lower case or an IPv4 address",
);

export const cidr = stringMatching(isCidr, "an IPv4 range such as 192.168.10.0/24 (IPv6 is not supported)").superRefine(
  (value, context) => {
    const aligned = `${networkAddress(value)}/${prefixLength(value)}`;
    if (aligned !== value)
      context.addIssue({ code: "custom", message: `a range that starts at its network address: ${aligned}` });
  },
);

/** A range that traffic may come from. An address without a prefix length means /32. */
export const sourceCidr = coerce(cidr, (value) =>
  typeof value === "string" && isAddress(value) ? `${value}/32` : value,
);

export const lowerCased = (schema: z.ZodType<string, string>): z.ZodType<string, string> =>
  coerce(schema, (value) => (typeof value === "string" ? value.toLowerCase() : value));

export const url = stringMatching(
  (value) => /^https?:\/\/\S+$/.test(value) && URL.canParse(value),
  "a URL such as https://host:8006",
);

/** A URL that paths are appended to. It goes into apt's sources and `sed` expressions, where `#` and `&` are syntax. */
export const baseUrl = stringMatching(
  (value) => /^https?:\/\/[\w.~%:@+/-]+$/.test(value) && URL.canParse(value),
  "a URL without a query or a fragment, such as https://host/path",
);

function isPortRange(text: string): boolean {
  const [from = 0, to = from] = text.split("-").map(Number);
  return /^\d+(-\d+)?$/.test(text) && from >= 1 && from <= to && to <= 65_535;
}

export const portRange = stringMatching(isPortRange, "a port or a range such as 30000-32767");

export const macAddress = coerce(
  stringMatching(/^([0-9a-f]{2}:){5}[0-9a-f]{2}$/, 'a MAC address in quotes, such as "02:00:00:00:00:01"'),
  (value) => (typeof value === "string" ? value.toLowerCase().replaceAll("-", ":") : value),
);
