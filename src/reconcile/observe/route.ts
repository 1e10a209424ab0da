import type { Talosctl } from "../../clients/talosctl.ts";
import type { Target } from "../../protocol/payloads.ts";
import { isWithoutApi } from "../state.ts";
import { explaining, waitUntil } from "../wait.ts";
import { identify } from "./observe.ts";

/** With the last probe's own time limit, that makes a minute. */
const ROUTE_MINUTES = 0.7;

/** Stops early, and says how to get there, if nothing on a private network shows any sign of being reached. */
export async function checkRoute(talos: Talosctl, targets: Target[]): Promise<void> {
  const hidden = targets.filter(({ routeHint }) => routeHint).slice(0, 8);
  if (hidden.length === 0) return;
  const obstacle = async (): Promise<string | undefined> => {
    const contacts = await Promise.all(hidden.map((target) => identify(talos, target)));
    // A machine that is still booting refuses the connection, which also proves the route.
    const reached = contacts.some((contact) => contact.kind !== "silent" || isWithoutApi(contact));
    return reached ? undefined : `none of ${hidden.map(({ dial }) => dial).join(", ")} answers`;
  };
  await explaining(
    (reason) => `${reason}\n${hidden[0]?.routeHint}`,
    () => waitUntil("a route to the nodes", ROUTE_MINUTES, obstacle),
  );
}
