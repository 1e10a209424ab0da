import { CLUSTER_REMEDY } from "../model/issues.ts";
import type { Payload } from "../protocol/actions.ts";
import { UserError } from "../util/errors.ts";

export const newKeysLast = (previous: string[], keys: string[]): string[] => [
  ...previous.filter((key) => keys.includes(key)),
  ...keys.filter((key) => !previous.includes(key)),
];

/** Orders keys by when they were added, so that a new one never takes a position that another held before. */
export function appendOnly(previous: string[], { path, keys, lasting }: Payload<"append-only">): string[] {
  const added = keys.filter((key) => !previous.includes(key));
  const removed = previous.filter((key) => !keys.includes(key));
  if (lasting && removed.length > 0)
    throw new UserError(`${path}: ${removed.join(", ")} cannot be taken away. ${CLUSTER_REMEDY}`);
  if (added.length > 0 && removed.length > 0) {
    throw new UserError(
      `${path}: adds ${added.join(", ")} and removes ${removed.join(", ")}. Do that in two \`up\`s: one that removes, and one that adds.`,
    );
  }
  return newKeysLast(previous, keys);
}
