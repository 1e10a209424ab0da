/** The settings that pools and nodes have on every platform. */
import { mapValues } from "es-toolkit/object";
import { z } from "zod";
import type { Patch } from "../model/inputs.ts";
import { LABEL_KEY, LABEL_VALUE, TAINT } from "../model/labels.ts";
import { strictObject } from "./check.ts";
import { diskEncryption } from "./security.ts";
import { coerce, flag, integer, listOf, mapOf, name, oneOf, orEmpty, plainSchemas, stringMatching } from "./values.ts";

const additions = <S extends z.ZodType>(item: S): z.ZodDefault<z.ZodType<z.output<S>[], z.input<S>[]>> =>
  orEmpty(listOf(item), []).default([]);

// Patches are validated when they are loaded, which gives better messages than a schema could.
const patch = z.custom<Patch>();
plainSchemas.set(patch, z.union([z.string(), z.record(z.string(), z.unknown())]));
export const patchList = additions(patch);

export const role = oneOf("controlplane", "worker");

const labelValue = coerce(
  stringMatching(LABEL_VALUE, "a label value: at most 63 letters, digits and inner dots, hyphens and underscores"),
  (value) => (typeof value === "boolean" ? String(value) : (value ?? "")),
);
const labelKey = stringMatching(
  (key) => LABEL_KEY.test(key) && !key.startsWith("talos-anywhere/"),
  "a label key such as example.com/tier that does not start with talos-anywhere/",
);

export const schedulingSettings = {
  /** Labels for the Kubernetes Node. You can include labels that a kubelet is not allowed to set itself. */
  labels: orEmpty(z.record(labelKey, labelValue, "a map of labels"), {}).default({}),
  /** Taints for the Kubernetes Node. Write each as `key=value:Effect` or `key:Effect`. */
  taints: additions(stringMatching(TAINT, "key=value:Effect, with NoSchedule, PreferNoSchedule or NoExecute")),
  /** Installs the NVIDIA driver and container toolkit. */
  gpu: flag.default(false),
};

export const imageSettings = {
  /** Official Talos system extensions, such as `siderolabs/iscsi-tools`. A change upgrades the nodes in place. */
  extensions: additions(
    stringMatching(/^[\w.-]+\/[\w.-]+$/, "an extension's full name, such as siderolabs/iscsi-tools"),
  ),
  /** Extra kernel arguments. A change upgrades the nodes in place. */
  kernelArgs: additions(stringMatching(/^[!-~]+$/, "one kernel argument, without spaces")),
};

export const nodeSettings = {
  ...schedulingSettings,
  ...imageSettings,
  /** Overrides the cluster's `diskEncryption`. It cannot change after the node is created. */
  diskEncryption: diskEncryption.optional(),
  /**
   * Patches for the Talos machine config. They are applied after the top-level `patches`, `controlPlanePatches` and
   * `workerPatches`. A node's patches are applied after its pool's.
   */
  patches: patchList,
};

export const poolSettings = {
  /** The role of the pool's nodes. It cannot change after the node is created. */
  role: role.default("worker"),
  /**
   * How many of the pool's workers may be down at once during a change. The default is 1. If you set it, it also limits
   * the waves of a change that restarts nothing. Control planes always change one at a time.
   */
  maxUnavailable: integer(1, 2000).optional(),
};

type Overrides<Shape> = { [K in keyof Shape]: z.ZodOptional<z.ZodType<z.output<Shape[K]>, z.input<Shape[K]>>> };

/** The default that each override falls back to, for the generated docs and types. */
export const inheritedDefaults = new WeakMap<z.core.$ZodType, unknown>();

/** The same settings without their defaults, so that a node inherits from its pool what it does not set. */
export function overrides<Shape extends Record<string, z.ZodType>>(shape: Shape): Overrides<Shape> {
  return mapValues(shape, (schema) => {
    if (!(schema instanceof z.ZodDefault)) return schema.optional();
    const override = z.optional(schema.unwrap());
    inheritedDefaults.set(override, schema.parse(undefined));
    return override;
  }) as Overrides<Shape>;
}

/** Pools of named nodes. `shared` settings go on a pool or a node, `own` ones on a node, and `whole` ones on a pool. */
// eslint-disable-next-line @typescript-eslint/explicit-module-boundary-types -- the inferred type is the definition
export function poolsOf<
  Shared extends Record<string, z.ZodType>,
  Own extends z.ZodRawShape,
  Whole extends z.ZodRawShape,
>(shared: Shared, own: Own, whole: Whole) {
  return mapOf(
    name,
    strictObject({
      ...poolSettings,
      ...whole,
      ...overrides(shared),
      /** The pool's nodes, keyed by name. The name identifies the node and is its host name. */
      nodes: mapOf(name, strictObject({ ...overrides(shared), ...own })).default({}),
    }),
  );
}
