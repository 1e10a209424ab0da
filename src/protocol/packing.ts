/**
 * The state holds the list of all nodes four times, so that input is deflated. Node's own zlib gives other bytes on
 * another processor, which would show as a change.
 */
import { deflateSync, inflateSync } from "fflate";

/** This is version 1 of the format. Any later one must add a `version`, which this release refuses. */
export const packInput = (input: object): { packed: string } => ({
  packed: Buffer.from(deflateSync(Buffer.from(JSON.stringify(input)))).toString("base64"),
});

/** A provider may give null for an output that is not set. */
const parse = (text: string): unknown => JSON.parse(text, (_key, value: unknown) => value ?? undefined);

/** Reads an action's standard input, packed or not. Keys may stand beside `packed`. */
export function unpackInput(stdin: string): unknown {
  const input = parse(stdin);
  const { packed, version = 1, ...beside } = input as { packed?: string; version?: number };
  if (!packed || version !== 1) return input;
  return { ...(parse(Buffer.from(inflateSync(Buffer.from(packed, "base64"))).toString()) as object), ...beside };
}
