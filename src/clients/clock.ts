import { setTimeout } from "node:timers/promises";

export interface Clock {
  /** In milliseconds. */
  now(): number;
  sleep(seconds: number): Promise<void>;
}

export const systemClock: Clock = { now: () => Date.now(), sleep: (seconds) => setTimeout(seconds * 1000) };
