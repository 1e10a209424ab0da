/** Reading loosely typed data: resource properties, machine configs and stack files. */

export type Data = Record<string, unknown>;

export const isData = (value: unknown): value is Data =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** The value at a dotted path, taken on trust to be a `T`. */
export function at<T = string>(root: unknown, path: string): T | undefined {
  return path.split(".").reduce<unknown>((value, key) => (value as Data | null | undefined)?.[key], root) as
    T | undefined;
}

export const listAt = <T = Data>(root: unknown, path: string): T[] => at<T[]>(root, path) ?? [];

export const minorOf = (version: string): number => Number(version.split(".")[1]);

/** What `make` gave the first time that this key was asked for. */
export function remembered<V>(memory: Map<string, V>, key: string, make: () => V): V {
  if (!memory.has(key)) memory.set(key, make());
  return memory.get(key) as V;
}

/** A simulated system refuses something, as the real one would. */
export class Refusal extends Error {}

/** A simulated system never answers, as behind a firewall that drops packets. */
export class Hang extends Refusal {}

/** The resource exists, but did not come up. The engine keeps it in the state, and updates it in the next `up`. */
export class PartialFailure extends Refusal {
  readonly id: string;
  readonly outputs: Data;

  constructor(message: string, { id, ...outputs }: Data & { id: string }) {
    super(message);
    this.id = id;
    this.outputs = outputs;
  }
}

export function refuse(message: string): never {
  throw new Refusal(message);
}
