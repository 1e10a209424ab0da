import type { Input } from "@pulumi/pulumi";
import type { Data } from "../util/data.ts";

/** A Talos strategic merge patch: a map, YAML text with a newline in it, or the path of a file. */
export type Patch = Input<string | Data>;

/** Address ranges, as a list or keyed by name. */
export type SourceCidrs = Input<string>[] | Record<string, Input<string>>;
