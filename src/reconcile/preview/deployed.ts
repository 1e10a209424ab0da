/** Finds the clusters in a stack's state, as their last complete `up` has left them. */
import type { ResourceStates } from "../../model/deployed.ts";
import { type Action, type Payload, readPayload } from "../../protocol/actions.ts";
import { unpackInput } from "../../protocol/packing.ts";
import { type CheckMemory, checkMemory, type DesiredState } from "../../protocol/payloads.ts";
import { idOfSchematic } from "../../talos/image.ts";
import type { Data } from "../../util/data.ts";

const CLUSTER_TYPE = "talos-anywhere:index:TalosCluster";

export interface DeployedCluster {
  /** The name and the URN of its `TalosCluster`. */
  name: string;
  urn: string;
  desired: DesiredState;
  /** False if an `up` has begun to change the cluster since, and has not finished. */
  isFinished: boolean;
  dataDisks: CheckMemory["dataDisks"];
}

const nameIn = (urn: string): string => urn.split("::").slice(3).join("::");

/** The URN of a component's child, whose name is the component's followed by `suffix`. */
export const childUrn = (urn: string, suffix: string, type = "command:local:Command"): string =>
  `${urn.split("::").slice(0, 3).join("::")}$${type}::${nameIn(urn)}${suffix}`;

/** Undefined until the cluster's first `up` has finished. */
export function deployedCluster(states: ResourceStates, urn: string): DeployedCluster | undefined {
  const outputsOf = (suffix: string) => (states[childUrn(urn, suffix)]?.outputs ?? {}) as Record<string, string>;
  const [{ stdin }, { stdout: memory }, { stdout: edits }] = [
    outputsOf("-settle"),
    outputsOf("-check"),
    outputsOf("-wanted"),
  ];
  if (!stdin) return undefined;
  const desired = readPayload("settle", stdin);
  const isFinished = !edits || desired.revision?.endsWith(`-${edits}`) === true;
  const dataDisks = memory ? checkMemory.parse(unpackInput(memory)).dataDisks : {};
  return { name: nameIn(urn), urn, desired, isFinished, dataDisks };
}

export const deployedClusters = (states: ResourceStates): DeployedCluster[] =>
  Object.entries(states).flatMap(([urn, { type }]) => (type === CLUSTER_TYPE && deployedCluster(states, urn)) || []);

const outputsOfType = (states: ResourceStates, type: string): Data[] =>
  Object.values(states).flatMap((state) => (state.type === type && state.outputs ? [state.outputs] : []));

/** The inputs of the Commands that run this action. */
export const inputsOf = <A extends Action>(states: ResourceStates, action: A): Payload<A>[] =>
  outputsOfType(states, "command:local:Command")
    .filter(({ create }) => create === action)
    .map(({ stdin }) => readPayload(action, stdin as string));

/** The text of each schematic, by its id. */
export const schematicsIn = (states: ResourceStates): Record<string, string> =>
  Object.fromEntries(
    outputsOfType(states, "talos:imageFactory/schematic:Schematic")
      .map(({ schematic }) => schematic as string)
      .map((text) => [idOfSchematic(text), text]),
  );
