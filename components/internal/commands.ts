/** The kinds of local Command that this project declares. */
import { local } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import type { Action, Payload } from "../../src/protocol/actions.ts";
import type { Warnings } from "../../src/protocol/payloads.ts";
import { isMocked, orMock } from "../../src/pulumi/engine.ts";
import { warnOnce } from "../../src/pulumi/errors.ts";
import { type Data, isData } from "../../src/util/data.ts";

/** A Command without a script: a value in the state, with an id that changes whenever the value does. */
export function stateValue(
  name: string,
  value: pulumi.Input<unknown>,
  opts: pulumi.CustomResourceOptions,
): local.Command {
  return new local.Command(name, { triggers: [value], addPreviousOutputInEnv: false }, opts);
}

/** A `stateValue` that never changes. `initial` is the value that it was created with, in previews too. */
export function immutableValue<T extends Data>(
  name: string,
  value: pulumi.Input<T>,
  opts: pulumi.CustomResourceOptions,
): { resource: local.Command; initial: pulumi.Output<T> } {
  const resource = stateValue(name, value, pulumi.mergeOptions(opts, { ignoreChanges: ["triggers"] }));
  return { resource, initial: resource.triggers.apply((triggers) => triggers?.[0] as T) };
}

/** Resolves both in a checkout and under node_modules. */
const interpreter = ["node", "-e", 'import("talos-anywhere/run")'];

/** For a Command that remembers something by reading its own previous stdout. */
const WITH_MEMORY = { interpreter, addPreviousOutputInEnv: true, logging: "none" } as const;

/** Keeps the keys in the order in which `up`s have added them. */
export function inOrderOfAddition(
  name: string,
  input: { [Key in keyof Payload<"append-only">]: pulumi.Input<Payload<"append-only">[Key]> },
  opts: pulumi.CustomResourceOptions,
): { resource: local.Command; keys: pulumi.Output<string[]> } {
  const args = { ...WITH_MEMORY, create: "append-only" satisfies Action, stdin: pulumi.jsonStringify(input) };
  const resource = new local.Command(name, args, opts);
  return { resource, keys: orMock(resource.stdout, () => "[]").apply((text) => JSON.parse(text) as string[]) };
}

const withSortedKeys = (_key: string, value: unknown): unknown =>
  isData(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;

/**
 * How many `up`s have changed the value, a revert included. The state holds the value, so a preview shows its diff.
 * `configs` is a digest that counts too, but that a preview does not show.
 */
export function countOfChanges(
  name: string,
  value: pulumi.Input<Data>,
  opts: pulumi.CustomResourceOptions,
  configs?: pulumi.Input<string>,
): { resource: local.Command; count: pulumi.Output<number> } {
  const stdin = pulumi.jsonStringify(value, withSortedKeys);
  const environment = configs ? { MACHINE_CONFIGS: pulumi.secret(configs) } : undefined;
  const resource = new local.Command(
    name,
    { ...WITH_MEMORY, update: "count" satisfies Action, stdin, environment },
    opts,
  );
  return { resource, count: pulumi.unsecret(resource.stdout).apply((text) => Number(text || 0)) };
}

interface ActionArgs {
  create?: Action;
  /** By default `create` runs again. */
  update?: Action;
  delete?: Action;
  input: pulumi.Input<object>;
  triggers?: pulumi.Input<unknown>[];
  /** The action prints a result for the program to read. That is a secret, and is not logged. */
  answers?: boolean;
  /** Like `answers`, and the next run of the action reads that result too. */
  remembers?: boolean;
}

/** A Command that runs an action of `talos-anywhere/run`. No shell is involved, and no path enters the state. */
export function actionCommand(
  name: string,
  { input, remembers = false, answers = remembers, ...actions }: ActionArgs,
  opts: pulumi.CustomResourceOptions,
): local.Command {
  const args = {
    ...actions,
    interpreter,
    ...(answers && { logging: "stderr" as const }),
    stdin: pulumi.secret(pulumi.jsonStringify(input)),
    addPreviousOutputInEnv: remembers,
  };
  const additionalSecretOutputs = answers ? ["stdin", "stdout"] : ["stdin"];
  return new local.Command(name, args, pulumi.mergeOptions(opts, { additionalSecretOutputs }));
}

/** Logs the warnings that the Command's action prints in this `up`. The state keeps those of an earlier one. */
export function loggingWarnings(command: local.Command): local.Command {
  const start = Date.now();
  command.stdout.apply((stdout) => {
    const { at = 0, warnings = [] } = (stdout && !isMocked() ? JSON.parse(stdout) : {}) as Partial<Warnings>;
    if (at >= start) warnOnce(...warnings);
  });
  return command;
}
