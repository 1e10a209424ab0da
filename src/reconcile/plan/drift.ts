/** Drift is what someone has changed on a node by hand. An `up` overwrites it only on the nodes that its edit concerns. */
import { createHmac } from "node:crypto";
import { union } from "es-toolkit/array";
import type { DesiredState } from "../../protocol/payloads.ts";
import { asOneMap, type MachineConfig } from "../../talos/config-change.ts";
import { type Data, valueAt } from "../../util/data.ts";
import { leavesOf } from "../../util/diff.ts";
import { listed } from "../../util/prose.ts";
import { isReachable, type ObservedNode, type ObservedState, type ReachableNode, upToDate } from "../state.ts";
import { driftedMetadata } from "./node-metadata.ts";

type Values = Map<string, string>;

const valuesOf = (config: MachineConfig, version: string, schematic = ""): Values =>
  leavesOf({ "its Talos version": version, "its extensions or kernel arguments": schematic, ...asOneMap(config) });

/** The digest has a key, so that nobody who can read a Node can guess a secret from it. */
const digestOf = ({ authorities }: DesiredState, path: string, value: string): string =>
  createHmac("sha256", authorities.os.key).update(`${path}=${value}`).digest("base64url").slice(0, 6);

/** What the Node's annotation holds once the node has its desired image and config. */
export function lastAppliedOf(state: DesiredState, { desired, probe }: ReachableNode): string | undefined {
  const values = probe.configs && valuesOf(probe.configs.desired, state.talosVersion, desired?.schematic);
  return (
    values &&
    [...values]
      .map(([path, value]) => digestOf(state, path, value))
      .sort()
      .join(" ")
  );
}

export const differs = ({ talosVersion }: DesiredState, { desired, probe }: ReachableNode): boolean =>
  desired !== undefined &&
  (probe.change !== "none" || probe.version !== talosVersion || probe.schematic !== desired.schematic);

/** A Node has no revision from the start of a change until the cluster has settled. */
function isConcerned(state: DesiredState, node: ReachableNode): boolean {
  const { name, desired, kubeNode } = node;
  if (!desired || !kubeNode?.revision || state.sync?.includes(name)) return true;
  // The check does not know the revision of a machine in a cloud.
  if (!desired.isPartial && kubeNode.revision === desired.revision) return false;
  return !kubeNode.lastApplied || kubeNode.lastApplied !== lastAppliedOf(state, node);
}

/** The paths at which the node differs from the desired state, each with its value on the node and in that state. */
function differences(state: DesiredState, { desired, probe }: ReachableNode): [string, string?, string?][] {
  if (!probe.configs) return [];
  const active = valuesOf(probe.configs.active, probe.version, probe.schematic);
  const wanted = valuesOf(probe.configs.desired, state.talosVersion, desired?.schematic);
  return union([...active.keys()], [...wanted.keys()])
    .filter((path) => active.get(path) !== wanted.get(path))
    .map((path) => [path, active.get(path), wanted.get(path)]);
}

/** Those of a node's differences that are not the edit's: someone has set the value by hand, or has taken it away. */
function changedByHand(state: DesiredState, node: ReachableNode): string[] {
  const { revision, lastApplied } = node.kubeNode ?? {};
  if (!revision || !lastApplied) return [];
  const applied = new Set(lastApplied.split(" "));
  const wasApplied = (path: string, value = ""): boolean => applied.has(digestOf(state, path, value));
  return differences(state, node).flatMap(([path, active, wanted]) =>
    (active === undefined ? wasApplied(path, wanted) : !wasApplied(path, active)) ? path : [],
  );
}

/** Makes each drifted node that the edit does not concern look up to date, so that no step is planned for it. */
export function leavingDriftAlone(state: DesiredState, observed: ObservedState): ObservedState {
  const nodes = observed.nodes.map((node): ObservedNode => {
    if (!isReachable(node) || !node.desired || !differs(state, node) || isConcerned(state, node)) return node;
    const { stage, problems, hasEtcdData, kubeSpan } = node.probe;
    const paths = differences(state, node).map(([path]) => path);
    const probe = { ...upToDate(state, node.desired), stage, problems, hasEtcdData, kubeSpan };
    return { ...node, probe, drift: paths.length > 0 ? paths : ["the config for its next boot"] };
  });
  return { ...observed, nodes };
}

/** `changed` are the names of the nodes that get a new image or config. A warning names paths, but no value. */
export function driftWarnings(state: DesiredState, { nodes }: ObservedState, changed: Set<string>): string[] {
  return nodes.flatMap((node) => {
    const { name, desired, kubeNode, drift = [] } = node;
    if (!desired || state.sync?.includes(name)) return [];
    const isChanged = changed.has(name) && isReachable(node);
    const outgoing = isChanged ? valueAt(node.probe.configs?.active.main, ["machine", "nodeLabels"]) : undefined;
    const kept = [...drift, ...(kubeNode ? driftedMetadata(kubeNode, desired, outgoing as Data | undefined) : [])];
    const lost = isChanged ? changedByHand(state, node) : [];
    const stays = `${name} was changed by hand, and this \`up\` leaves that as it is: ${listed(kept)}. To put it back, run \`talos-anywhere sync ${name}\`.`;
    const goes = `${name} was changed by hand, and this \`up\` overwrites that: ${listed(lost)}. To keep such a change, put it in the stack file.`;
    return [...(kept.length > 0 ? [stays] : []), ...(lost.length > 0 ? [goes] : [])];
  });
}
