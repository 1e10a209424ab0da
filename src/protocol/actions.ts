import { z } from "zod";
import { UserError } from "../util/errors.ts";
import { unpackInput } from "./packing.ts";
import {
  declaredState,
  delivery,
  desiredState,
  etcdGuard,
  kubeAccess,
  recoveryInput,
  removalGuard,
  restoreInput,
  talosAccess,
  targetList,
} from "./payloads.ts";
import { admitInput, contactInput, prepareInput, tunnelInput, ubuntuInput } from "./ubuntu.ts";

/**
 * Every action, with the schema of its input. A deployed state holds these names, and runs its `delete` with the input
 * that it recorded, perhaps years later. Never rename an action or make its schema stricter.
 */
const PAYLOADS = {
  "first-check": declaredState,
  check: declaredState,
  preflight: desiredState,
  rollout: desiredState,
  "deliver-first-config": delivery,
  "wipe-etcd": restoreInput,
  "recover-etcd": recoveryInput,
  bootstrap: targetList,
  "await-api": talosAccess,
  settle: desiredState,
  "check-services": talosAccess,
  "check-before-pools": kubeAccess,
  reset: targetList,
  "guard-removal": removalGuard,
  "guard-etcd": etcdGuard,
  "ubuntu-contact": contactInput,
  "ubuntu-tunnel": tunnelInput,
  "ubuntu-remove-tunnel": tunnelInput,
  "ubuntu-drain": ubuntuInput,
  "ubuntu-stay": ubuntuInput,
  "ubuntu-prepare": prepareInput,
  "ubuntu-admit": admitInput,
  "ubuntu-leave": ubuntuInput,
  "ubuntu-wipe": ubuntuInput,
  /** `url` is a manifest to apply first. Nothing deletes it, because deleting a CRD deletes all of its objects. */
  "await-crds": z.object({
    access: kubeAccess,
    url: z.string().optional(),
    names: z.array(z.string()),
    ifMissing: z.boolean().optional(),
  }),
  "apply-urls": z.object({ access: kubeAccess, urls: z.array(z.string()) }),
  "guard-release": z.object({ access: kubeAccess, name: z.string(), namespace: z.string() }),
  "initialize-nodes": z.object({ access: kubeAccess, platform: z.string() }),
  /** `path` is the setting that the keys come from. With `lasting`, no key may ever be removed. */
  "append-only": z.object({ path: z.string(), keys: z.array(z.string()), lasting: z.boolean().optional() }),
  count: z.unknown(),
  repeat: z.unknown(),
};

export type Action = keyof typeof PAYLOADS;
export type Payload<A extends Action> = z.output<(typeof PAYLOADS)[A]>;

const NEWER_RELEASE = "If a newer release of talos-anywhere has deployed this stack, install that release.";

export function readAction(name: string): Action {
  if (Object.hasOwn(PAYLOADS, name)) return name as Action;
  throw new UserError(`The action ${JSON.stringify(name)} does not exist. ${NEWER_RELEASE}`);
}

/** The error names the fields that are wrong, but no value, because an input holds keys. */
export function readPayload<A extends Action>(action: A, stdin: string): Payload<A> {
  const { data, error } = PAYLOADS[action].safeParse(unpackInput(stdin));
  if (error) throw new UserError(`The input of ${action} is not valid. ${NEWER_RELEASE}\n${z.prettifyError(error)}`);
  return data as Payload<A>;
}
