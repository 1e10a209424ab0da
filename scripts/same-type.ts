/** Compares two types at compile time. */
import type { OutputInstance } from "@pulumi/pulumi";

type Mutual<A, B> = [A, B] extends [B, A] ? true : false;

/** Makes every key required, at any depth. Assignability alone does not notice a missing optional key. */
type AllKeys<T> = T extends Promise<unknown> | OutputInstance<unknown> | string | number | boolean
  ? T
  : { [K in keyof T]-?: AllKeys<T[K]> };

export type Same<A, B> = Mutual<A, B> extends true ? Mutual<AllKeys<A>, AllKeys<B>> : false;

export type Assert<T extends true> = T;
