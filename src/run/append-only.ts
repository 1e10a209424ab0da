import { CLUSTER_REMEDY } from "../model/issues.ts";
import { Stop } from "../reconcile/wait.ts";

export interface AppendOnly {
  /** The setting that the keys come from. */
  path: string;
  keys: string[];
  /** No key may ever be removed. */
  lasting?: boolean;
}

export const newKeysLast = (previous: string[], keys: string[]): string[] => [
  ...previous.filter((key) => keys.includes(key)),
  ...keys.filter((key) => !previous.includes(key)),
];

/** Orders keys by when they were added, so that a new one never takes a position that another held before. */
export function appendOnly(previous: string[], { path, keys, lasting }: AppendOnly): string[] {
  const added = keys.filter((key) => !previous.includes(key));
  const removed = previous.filter((key) => !keys.includes(key));
  if (lasting && removed.length > 0)
    throw new Stop(`${path}: ${removed.join(", ")} cannot be taken away. ${CLUSTER_REMEDY}`);
  if (added.length > 0 && removed.length > 0) {
    throw new Stop(`${path}: adds ${added.join(", ")} and removes ${removed.join(", ")}. Do that in two \`up\`s.`);
  }
  return newKeysLast(previous, keys);
}
