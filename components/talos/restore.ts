/**
 * The restore of etcd. It is two Commands that are named after the snapshot and run only when they are created. So the
 * state knows how far an interrupted restore has come, and a setting that is left in place never wipes anything again.
 */
import * as pulumi from "@pulumi/pulumi";
import { readPayload } from "../../src/protocol/actions.ts";
import { restoreId } from "../../src/protocol/digest.ts";
import { packInput } from "../../src/protocol/packing.ts";
import type { DesiredState, Target } from "../../src/protocol/payloads.ts";
import { orMock } from "../../src/pulumi/engine.ts";
import { actionCommand, loggingWarnings } from "../internal/commands.ts";
import { deployedUnder } from "../platforms/deployed.ts";
import type { TalosConfig } from "./config.ts";

/** The input that each of the cluster's Commands had before this `up`, by what follows the cluster's name in its own. */
const lastInputs = (
  cluster: pulumi.Resource,
  config: TalosConfig,
): pulumi.Output<(suffix: string) => string | undefined> =>
  deployedUnder(config, cluster).apply(
    (deployed) => (suffix: string) => deployed.get<{ stdin?: string }>("command:Command", suffix)?.stdin,
  );

/**
 * The check's input. It has the restore until etcd has been wiped for it, and says whether etcd has been bootstrapped.
 * Neither fact changes the input by itself, or the `up` that follows a first one or a restore would not be empty.
 */
export function checkInput(cluster: pulumi.Resource, config: TalosConfig, state: object): pulumi.Output<object> {
  const { restore } = config.settings;
  return pulumi.all([state, lastInputs(cluster, config)]).apply(([state, stdinOf]) => {
    const isAsBefore = (input: object): boolean => JSON.stringify(input) === stdinOf("check");
    const inputOf = (data: object): object => {
      const packed = packInput(data);
      return isAsBefore(packed) || stdinOf("bootstrap") === undefined ? packed : { ...packed, bootstrapped: true };
    };
    if (!restore) return inputOf(state);
    const withRestore = inputOf({ ...state, restore });
    const isPending = stdinOf(`restore-${restoreId(restore)}-wipe`) === undefined;
    return isPending || isAsBefore(withRestore) ? withRestore : inputOf(state);
  });
}

function controlPlanesOf({ nodes, groups }: Pick<DesiredState, "nodes" | "groups">): Target[] {
  const members = groups.flatMap(({ template, members = [] }) => members.map((member) => ({ ...template, ...member })));
  return [...nodes, ...members]
    .filter(({ role }) => role === "controlplane")
    .map(({ name, address, dial }) => ({ name, address, dial }));
}

/** `state` is settle's. The result is the last of the Commands, or undefined without the setting `restore`. */
export function declareRestore(
  name: string,
  { config, state }: { config: TalosConfig; state: object },
  opts: pulumi.CustomResourceOptions & { parent: pulumi.Resource },
): pulumi.Resource | undefined {
  const { restore } = config.settings;
  if (!restore) return undefined;
  const input = pulumi.all([state, lastInputs(opts.parent, config)]).apply(([state, stdinOf]) => {
    const settled = stdinOf("settle");
    const kept = controlPlanesOf(state as DesiredState).map(({ dial }) => dial);
    const former = (settled ? controlPlanesOf(readPayload("settle", settled)) : []).filter(
      ({ dial }) => !kept.includes(dial),
    );
    return { ...state, restore, former };
  });
  const prefix = `${name}-restore-${restoreId(restore)}`;
  const once = { ...opts, ignoreChanges: ["stdin"] };
  const wiping = { create: "wipe-etcd", input: input.apply(packInput), answers: true } as const;
  const wipe = loggingWarnings(actionCommand(`${prefix}-wipe`, wiping, once));
  const wiped = orMock(wipe.stdout, () => "{}").apply((text) => JSON.parse(text) as object);
  const afterWipe = pulumi.all([input, wiped]).apply(([input, wiped]) => packInput({ ...input, wiped }));
  const recover = { create: "recover-etcd", input: afterWipe, answers: true } as const;
  return loggingWarnings(actionCommand(prefix, recover, { ...once, dependsOn: wipe }));
}
