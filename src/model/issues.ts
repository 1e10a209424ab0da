import { isDeepStrictEqual } from "node:util";
import type { Data } from "../util/data.ts";
import type { Fault } from "../pulumi/errors.ts";

const show = (value: unknown): string => (value === undefined ? "not set" : JSON.stringify(value));

/** Compares the values that something was created with to those that are wanted now. */
export function changedValues(created: Data, wanted: Data, pathOf: (key: string) => string, remedy: string): Fault[] {
  return Object.keys(wanted)
    .filter((key) => !isDeepStrictEqual(created[key], wanted[key]))
    .map((key) => ({
      path: pathOf(key),
      message: `is ${show(wanted[key])}, but was ${show(created[key])} at creation and cannot change. ${remedy}`,
    }));
}

export const NODE_REMEDY =
  "Put it back, or add a node under a new name and remove this one (for a counted pool, rename the pool), in the same `up` if you wish.";
export const CLUSTER_REMEDY =
  "Put it back, or build a second cluster in a new stack. If this cluster never came up, `pulumi destroy` it first.";
