import { z } from "zod";
import { strictObject } from "./check.ts";
import { coerce, integer, listOf, mapOf, name, stringMatching, text } from "./values.ts";

/** YAML reads `true` and `3` as other types than the text that kubectl prints. */
const values = listOf(
  coerce(z.string("text"), (value) => (["boolean", "number"].includes(typeof value) ? String(value) : value)),
);

const jsonPath = coerce(
  stringMatching(/^\.[^{}\n]+$/, "a JSONPath as kubectl takes it, such as .status.phase"),
  (value) => (typeof value === "string" ? value.replace(/^\{(.*)\}$/, "$1") : value),
);

export const healthChecksSchema = mapOf(
  name,
  strictObject({
    /** The resource type, as `kubectl get` takes it, such as `volumes.longhorn.io`. A type that does not exist passes. */
    resource: stringMatching(/^[a-z][a-z0-9.-]*$/i, "a resource type such as volumes.longhorn.io"),
    /** The namespace to look in. By default, all of them. */
    namespace: name.optional(),
    /** A label selector, such as `app=postgres`. By default, every object of the type. */
    selector: text.optional(),
    /** The field to read in each object, such as `.status.robustness`. A missing field reads as empty text. */
    jsonPath,
    /** The values that are healthy. */
    in: values.optional(),
    /** The values that are not healthy. */
    notIn: values.optional(),
    /** How long to wait for the check before the `up` fails. */
    minutes: integer(1, 1440).default(30),
  }).refine(
    (check) => Boolean(check.in?.length) !== Boolean(check.notIn?.length),
    "a check with values in either in or notIn",
  ),
);
