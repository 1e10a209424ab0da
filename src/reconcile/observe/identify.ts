/** Finds out who answers at an address. */
import pLimit from "p-limit";
import type { TalosClient } from "../../clients/talos.ts";
import type { Payload } from "../../protocol/actions.ts";
import type { Target } from "../../protocol/payloads.ts";
import { messageOf } from "../../util/errors.ts";
import type { TalosContext } from "../context.ts";
import { type Identity, isWithoutApi, type Probe } from "../state.ts";
import { passesWithin } from "../wait.ts";

/** Limits the number of talosctl and kubectl processes that run at one time. */
export const inParallel = pLimit(24);

/** With the last probe's own time limit, that makes a minute. */
const ROUTE_MINUTES = 0.7;

export const unreachable = (error: unknown): Probe & { kind: "unreachable" } => ({
  kind: "unreachable",
  reason: messageOf(error),
});

const hasOtherCa = (found: Identity): boolean =>
  found.kind === "unreachable" && found.reason.includes("unknown authority");

/** The cluster's CA proves whose node it is, and the node's name proves which one. */
export async function identify(talos: TalosClient, target: Target): Promise<Identity> {
  const ask = async (): Promise<Identity> => {
    const name = await talos.nodeName(target);
    if (!name) return { kind: "unreachable", reason: "it has no name yet" };
    return name === target.name ? { kind: "reachable" } : { kind: "other-node", name };
  };
  const first = await ask().catch(unreachable);
  if (!hasOtherCa(first)) return first;
  const refusal = await talos.versionInMaintenance(target.dial).then(() => undefined, unreachable);
  if (!refusal) return { kind: "maintenance" };
  // It may have received our config between the two calls.
  const second = await ask().catch(unreachable);
  return hasOtherCa(second) ? { kind: "foreign" } : second;
}

export const identifyAtFirstContact = (
  talos: TalosClient,
  node: Payload<"deliver-first-config">["node"],
): Promise<Identity> => identify(talos, { name: node.name, address: node.firstContact, dial: node.firstContact });

/** False if some of these nodes are on a private network, and none of those shows any sign of being reached. */
export async function hasRoute(context: TalosContext<unknown>, targets: Target[]): Promise<boolean> {
  const sample = targets.filter(({ routeHint }) => routeHint).slice(0, 8);
  return await passesWithin(context, "a route to the nodes", ROUTE_MINUTES, async () => {
    const identities = await Promise.all(sample.map((target) => identify(context.talos, target)));
    // A machine that is still booting refuses the connection, which also proves the route.
    const isReached = identities.some((identity) => identity.kind !== "unreachable" || isWithoutApi(identity));
    if (sample.length > 0 && !isReached) return "no node answers";
  });
}
