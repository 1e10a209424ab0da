/**
 * Reads the stack's own state through the engine. A program otherwise sees a resource's state only after it has
 * registered the resource, which may change it, and never sees one that the edit deletes.
 */
import { randomUUID } from "node:crypto";
import { createRequire } from "node:module";
import * as pulumi from "@pulumi/pulumi";
import { mapValues } from "es-toolkit/object";
import type { ResourceStates } from "../model/deployed.ts";
import { type Data, isData } from "../util/data.ts";
import { isMocked } from "./engine.ts";
import { warnOnce } from "./errors.ts";

const requireFromSdk = createRequire(createRequire(import.meta.url).resolve("@pulumi/pulumi"));

function revealed(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(revealed);
  if (!isData(value)) return value;
  return pulumi.runtime.isRpcSecret(value) ? revealed(value.value) : mapValues(value, revealed);
}

/** A DIY backend has the one organization `organization`, or none, and its older layout takes no qualified name. */
function stackName(): string {
  try {
    const organization = pulumi.getOrganization();
    if (organization !== "organization") return `${organization}/${pulumi.getProject()}/${pulumi.getStack()}`;
  } catch {
    // It has none.
  }
  return pulumi.getStack();
}

/** Not `runtime.invoke`: that would look up each resource that an output refers to, and fail on one not yet registered. */
async function invoke(): Promise<ResourceStates> {
  const rpc = requireFromSdk("./proto/resource_pb.js") as typeof import("@pulumi/pulumi/proto/resource_pb.js");
  const { Struct } = requireFromSdk("google-protobuf/google/protobuf/struct_pb.js") as {
    Struct: { fromJavaScript(value: Data): never };
  };
  const request = new rpc.ResourceInvokeRequest()
    .setTok("pulumi:pulumi:readStackResourceOutputs")
    .setArgs(Struct.fromJavaScript({ stackName: stackName() }));
  const answer = await new Promise<unknown>((resolve, reject) => {
    const monitor = pulumi.runtime.getMonitor();
    if (!monitor) return reject(new Error("there is no engine"));
    monitor.invoke(request, (error, response) =>
      error ? reject(error) : resolve(response.getReturn()?.toJavaScript()),
    );
  });
  const { outputs } = (revealed(answer) ?? {}) as { outputs?: ResourceStates };
  if (!outputs) throw new Error("the engine gave no answer");
  return outputs;
}

/**
 * A resource that has an id is in a checkpoint, unless the engine writes one only at the end of the run. In that mode,
 * this gives a value that tells a resource that this run has created from an older one.
 */
export const markOfRun = (): string | undefined =>
  /^(1|true)$/i.test(process.env.PULUMI_SKIP_CHECKPOINTS ?? "") ? randomUUID() : undefined;

/**
 * The state, or undefined if it cannot be read. Asking for it would crash the engine while there is no checkpoint.
 * Secrets are in plain text, and the engine goes on writing, so only a resource that waits for the result is sure to
 * appear as it was before this `up`. What `--refresh` finds in the same run may be missing.
 */
export function readState(hasCheckpoint: pulumi.Output<boolean>): pulumi.Output<() => ResourceStates | undefined> {
  return hasCheckpoint.apply(async (exists) => {
    const states =
      !exists || isMocked()
        ? {}
        : await invoke().catch((error: Error) => {
            warnOnce(
              `The stack's state cannot be read: ${error.message}. So nothing checks whether this edit deletes a network, address, role or volume that is in use. Read the preview's deletions with care.`,
            );
            return undefined;
          });
    // A function, so that Pulumi does not walk the whole state whenever it passes the value on.
    return () => states;
  });
}
