/** Where the nodes' images come from. */
import { z } from "zod";
import { strictObject } from "./check.ts";
import { coerce, flag, listOf, orEmpty, stringMatching } from "./values.ts";

const HOST = /^[a-z0-9]([a-z0-9.-]*[a-z0-9])?(:\d{1,5})?$/;

export const imageFactory = coerce(
  stringMatching(
    (value) => value.startsWith("https://") && HOST.test(value.slice("https://".length)),
    "an https:// URL without a path or a password, such as https://factory.example.com",
  ),
  (value) => (typeof value === "string" ? value.replace(/\/$/, "") : value),
);

const endpoint = stringMatching(
  (value) => /^https?:\/\/[\w.~%:+/-]+$/.test(value) && URL.canParse(value),
  "a URL without a password, such as https://mirror.example.com",
);

const mirror = strictObject({
  /** The URLs of the mirrors, in the order in which they are tried. */
  endpoints: listOf(endpoint).refine((list) => list.length > 0, "a list of at least one URL"),
  /**
   * Set this if the URLs in `endpoints` already include the path of the registry API, such as `/v2/PROJECT` for Harbor.
   */
  overridePath: flag.default(false),
  /** Never pulls from the original registry, even if every mirror fails. */
  skipFallback: flag.default(false),
});

const registry = stringMatching(
  (value) => value === "*" || HOST.test(value),
  "a registry's host such as docker.io, or *",
);

export const registryMirrors = orEmpty(z.record(registry, mirror, "a map keyed by the registry's host"), {});

export type RegistryMirrors = z.output<typeof registryMirrors>;
