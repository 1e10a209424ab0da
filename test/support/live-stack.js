// Runs `Cluster` many times in one process, under mocks that keep state from one run to the next as the engine does.
// It reads `[{ base, edits, written }]` as JSON, and prints each base's first run and what each edit then does to it.
// `written` has the `secure:` values of the base's stack file.
import { registerHooks } from "node:module";
import { json } from "node:stream/consumers";
import { setImmediate } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import * as pulumi from "@pulumi/pulumi";
import { get, set, unset } from "es-toolkit/compat";
import { digest } from "../../src/protocol/digest.ts";
import { appendOnly } from "../../src/run/append-only.ts";
import { mockSecrets } from "../../src/talos/secrets.ts";

// The SDK captures a stack trace for every promise, which would be most of this program's time.
Error.stackTraceLimit = 0;

/** Exports that behave otherwise here, unless one of the `except` files imports them. */
const OVERRIDES = [
  // The comparisons with a resource's state are off under mocks, since stock mocks keep none.
  {
    file: "/src/pulumi/engine.ts",
    source: "export const isMocked = () => false",
    except: /(abort|required-tools)\.ts$/,
  },
  // Each run stands for a process of its own.
  {
    file: "/src/pulumi/errors.ts",
    source: "export const warnOnce = (...all) => all.forEach((one) => console.warn(one))",
  },
];
registerHooks({
  resolve(specifier, context, next) {
    const resolved = next(specifier, context);
    const override = OVERRIDES.find(({ file }) => resolved.url.endsWith(file));
    if (!override || context.parentURL.startsWith("data:") || override.except?.test(context.parentURL)) return resolved;
    const source = `export * from "${resolved.url}"; ${override.source}`;
    return { url: `data:text/javascript,${encodeURIComponent(source)}`, shortCircuit: true };
  },
});
const { Cluster } = await import("../../components/index.ts");
const { findSecrets, markSecrets } = await import("../../src/cluster/secret-settings.ts");
const { planCluster } = await import("../../src/cluster/plan.ts");
const { declareSecret } = await import("../../src/pulumi/secrets.ts");

const machineSecrets = mockSecrets();
const isSecret = (value) => value?.[pulumi.runtime.specialSigKey] === pulumi.runtime.specialSecretSig;
const replacing = (data, secret) =>
  JSON.parse(JSON.stringify(data), (_, value) => (isSecret(value) ? secret(value.value) : value));

/** What a provider adds to a resource's inputs. */
function computed(type, inputs, old) {
  const kind = type.split(":").at(-1);
  if (kind === "Secrets") return { machineSecrets };
  if (kind === "Schematic") return { id: digest(inputs) };
  if (kind === "VmLegacy") return { vmId: inputs.vmId ?? 100 };
  if (kind === "Server") return { ipv4Address: "192.0.2.1" };
  if (kind === "Subnet") return { id: `subnet-${inputs.availabilityZone}` };
  if (kind === "Instance")
    return {
      availabilityZone: inputs.subnetId?.replace("subnet-", ""),
      instanceLifecycle: inputs.instanceMarketOptions?.marketType ?? "",
      privateDns: "ip-10-10-0-9.ec2.internal",
    };
  return inputs.create === "append-only" ? { stdout: JSON.stringify(appended(inputs, old)) } : {};
}

/** The one action that refuses an edit from the state alone. */
function appended({ stdin }, old) {
  const input = JSON.parse(stdin);
  try {
    return appendOnly(old ? JSON.parse(old.stdin).keys : [], input);
  } catch (error) {
    run.refusals.add(error.message);
    return input.keys;
  }
}

let run;
let options;

function newResource({ type, name, inputs: desired }) {
  run.activity++;
  const key = `${options.parent} ${type} ${name}`;
  const plain = replacing(desired, (value) => value);
  const inputs = structuredClone(plain);
  const old = run.before?.[key];
  for (const path of old ? options.ignoreChanges : []) {
    if (isDeepStrictEqual(get(old, path), get(inputs, path))) continue;
    run.heldBack.push(`${key} ${path}`);
    if (get(old, path) === undefined) unset(inputs, path);
    else set(inputs, path, get(old, path));
  }
  run.state[key] = { ...inputs, isProtected: options.protect };
  run.plainText.push(key, JSON.stringify(replacing(desired, () => "[secret]")));
  const { id = String(parseInt(digest([name, inputs.triggers], 7), 16)), ...outputs } = computed(type, inputs, old);
  run.outputs[options.urn] = { type, outputs: { ...inputs, ...outputs, id } };
  return { id, state: { ...inputs, ...outputs } };
}

function call({ token, inputs }) {
  run.activity++;
  if (token.endsWith("getConfiguration")) return { machineConfiguration: `# ${digest(inputs)}\n` };
  if (token.endsWith("getAmi")) return { id: `ami-${digest(inputs, 8)}` };
  if (token.endsWith("readStackResourceOutputs")) return { outputs: run.deployed ?? {} };
  if (token.endsWith("getServers")) return { servers: [] };
  if (token.endsWith("getInstances")) return { ids: [], privateIps: [], publicIps: [] };
  if (token.endsWith("getNetworkInterfaces")) return { ids: [] };
  if (token.endsWith("getFiles")) return { files: [] };
  return inputs;
}

await pulumi.runtime.setMocks({ newResource, call }, "project", "stack", false);
// The mocks are not told of a resource's options.
const monitor = pulumi.runtime.getMonitor();
const register = monitor.registerResource.bind(monitor);
// Nor do their URNs have the type of every ancestor.
monitor.newUrn = (parent, type, name) => {
  const ancestors = parent.split("::")[2]?.replace("pulumi:pulumi:Stack", "");
  return `urn:pulumi:stack::project::${ancestors ? `${ancestors}$` : ""}${type}::${name}`;
};
monitor.registerResource = (request, callback) => {
  const parent = request.getParent().split("::")[2]?.split(":").at(-1);
  const urn = monitor.newUrn(request.getParent(), request.getType(), request.getName());
  options = { urn, parent, ignoreChanges: request.getIgnorechangesList(), protect: request.getProtect() };
  return register(request, callback);
};
console.warn = (warning) => run.warnings.add(warning.replace(/^warning: (\[runtime\] )?/, ""));
/** The SDK wraps an error that reaches a resource's input, so a refusal is told by its text. */
function fail({ message }) {
  const text = message.replace(/^(error serializing property "\w+": )+/, "");
  (/^(Error: )?Found \d+ issue/.test(text) ? run.refusals : run.crashes).add(text);
}
process.on("unhandledRejection", fail).on("uncaughtException", fail);

/** One `up`. It is over when nothing has called the mocks for a few turns of the event loop. */
async function up(args, { state: before, outputs: deployed } = {}) {
  const found = { warnings: new Set(), refusals: new Set(), crashes: new Set() };
  run = { before, deployed, state: {}, outputs: {}, heldBack: [], plainText: [], activity: 0, ...found };
  try {
    planCluster(args, "stack");
    new Cluster("cluster", args);
  } catch (error) {
    run.crashes.add(error.message);
  }
  for (let idle = 0; idle < 5; idle++) {
    const { activity } = run;
    await setImmediate();
    if (run.activity !== activity) idle = 0;
  }
  const keys = Object.keys({ ...before, ...run.state });
  return {
    state: run.state,
    outputs: run.outputs,
    plainText: run.plainText.join("\n"),
    summary: {
      isComplete: "Cluster command:local:Command cluster-protect" in run.state,
      changed: keys.filter((key) => !isDeepStrictEqual(before?.[key], run.state[key])),
      heldBack: run.heldBack,
      warnings: [...run.warnings],
      refusals: [...run.refusals],
      crashes: [...run.crashes],
    },
  };
}

const results = [];
for (const { base, edits = [], written } of await json(process.stdin)) {
  const secretKeys = Object.keys(written ?? {});
  findSecrets(base, secretKeys, written).texts.forEach(declareSecret);
  const first = await up(markSecrets(base, secretKeys));
  const outcomes = [];
  for (const edit of edits) outcomes.push((await up(edit, first)).summary);
  results.push({ ...first.summary, plainText: first.plainText, edits: outcomes });
}
// A refused run leaves promises pending, which the SDK would report at a normal exit.
process.stdout.write(JSON.stringify(results), () => process.removeAllListeners("exit").exit(0));
