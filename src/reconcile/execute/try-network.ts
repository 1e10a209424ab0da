import type { Target } from "../../protocol/payloads.ts";
import type { MachineConfig } from "../../talos/config-change.ts";
import { changesNetwork, withNetworkOf } from "../../talos/network.ts";
import { messageOf, UserError } from "../../util/errors.ts";
import { API_MINUTES, passesWithin, waitUntil } from "../wait.ts";
import type { Execution } from "./execution.ts";

/** Talos puts the old config back after this long, unless it is sent another. */
const ROLLBACK_SECONDS = 120;
/** Talos answers before it has taken the old addresses away. */
const TAKES_EFFECT_SECONDS = 10;

/** Tries the desired network config, and fails if that cuts the node off. The next config that is sent makes it stay. */
export async function tryNetwork(execution: Execution, node: Target, desired: MachineConfig): Promise<void> {
  const { talos, clock, report } = execution;
  report(`${node.name}: trying the new network config`);
  const config = withNetworkOf((await talos.configs(node)).active, desired);
  // A node that loses its address cannot reply.
  await talos.tryConfig(node, config, ROLLBACK_SECONDS).catch((error: unknown) => {
    if (!/code = Unavailable|no answer/.test(messageOf(error))) throw error;
  });
  await clock.sleep(TAKES_EFFECT_SECONDS);
  const holds = (expected: boolean) => async () => {
    if (changesNetwork((await talos.configs(node)).active, desired) === expected) return "it has the other config";
  };
  if (await passesWithin(execution, `${node.name} to answer`, 0.75, holds(true))) return;
  await waitUntil(execution, `${node.name} to roll back`, ROLLBACK_SECONDS / 60 + API_MINUTES, holds(false));
  throw new UserError(
    "the node could not be reached with its new network config, so Talos has put the old one back. Check its links, addresses, routes and firewall rules",
  );
}
