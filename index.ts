import { enableCompileCache } from "node:module";
import { setFlagsFromString } from "node:v8";

// The SDK takes a stack trace for every promise that it makes, which is most of a large preview's time.
if (!process.env.TALOS_ANYWHERE_TRACES) Error.stackTraceLimit = 0;
// Those promises pile up in a burst, and V8 would let the heap grow to several times what they need.
setFlagsFromString("--heap-growing-percent=30");
// Node strips types with WebAssembly, and has finished before an optimised build of that code would pay off.
setFlagsFromString("--liftoff-only");
// Loading is most of a small preview's time. The imports are dynamic so that they come after all of these settings.
enableCompileCache();

const pulumi = await import("@pulumi/pulumi");
const { Cluster } = await import("./components/index.ts");
const { argsFromConfig } = await import("./components/cluster/stack.ts");

const secretKeys = JSON.parse(process.env.PULUMI_CONFIG_SECRET_KEYS ?? "[]") as string[];

// The name is part of every URN, so it must never follow a setting.
const cluster = new Cluster("cluster", argsFromConfig(pulumi.runtime.allConfig(), secretKeys));

export const { kubeconfig, talosconfig, talosSecrets, endpoint, dnsRecord, nodes } = cluster;
