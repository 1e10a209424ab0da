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
    /**
     * The resource type, as you would give it to `kubectl get`, such as `volumes.longhorn.io`. If the cluster has no
     * such type, the check passes.
     */
    resource: stringMatching(/^[a-z][a-z0-9.-]*$/i, "a resource type such as volumes.longhorn.io"),
    /** The namespace to look in. By default, all of them. */
    namespace: name.optional(),
    /** A label selector, such as `app=postgres`. By default, every object of the type. */
    selector: text.optional(),
    /** The field to read in each object, such as `.status.robustness`. A missing field counts as an empty string. */
    jsonPath,
    /** The check passes if the field has one of these values in every object. Set either `in` or `notIn`. */
    in: values.optional(),
    /** The check passes if the field has none of these values in any object. Set either `in` or `notIn`. */
    notIn: values.optional(),
    /** How many minutes to wait for the check to pass. After that, `pulumi up` fails. */
    minutes: integer(1, 1440).default(30),
  }).refine(
    (check) => Boolean(check.in?.length) !== Boolean(check.notIn?.length),
    "a check with values in either `in` or `notIn`, but not in both",
  ),
);
