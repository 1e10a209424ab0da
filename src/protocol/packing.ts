/**
 * The state holds a list of all nodes four times, and the nodes are much alike, so that input travels deflated. Node's
 * own zlib gives other bytes on another processor, which would show as a change.
 */
import { deflateSync, inflateSync } from "fflate";

export const packInput = (input: object): { packed: string } => ({
  packed: Buffer.from(deflateSync(Buffer.from(JSON.stringify(input)))).toString("base64"),
});

export function unpackInput(input: unknown): unknown {
  const { packed } = input as { packed?: string };
  return packed ? JSON.parse(Buffer.from(inflateSync(Buffer.from(packed, "base64"))).toString()) : input;
}
