import type { Payload } from "../protocol/actions.ts";
import type { TalosContext } from "../reconcile/context.ts";
import { identify, identifyAtFirstContact } from "../reconcile/observe/identify.ts";
import { describeIdentity, isWithoutApi } from "../reconcile/state.ts";
import { waitUntil } from "../reconcile/wait.ts";
import { withHint } from "../util/errors.ts";

/**
 * Brings a machine from its maintenance address to its own. It drops the maintenance address as soon as it has its
 * config, sometimes before it has replied, and the Talos provider would then wait there in vain.
 */
export async function deliverFirstConfig(context: TalosContext<Payload<"deliver-first-config">>): Promise<void> {
  const { talos, kube, input, report } = context;
  const { node, machineId, baseConfig, patches } = input;
  // The version comes first, because kubectl needs five tries to give up on any other call to an API that is not there.
  const known = await kube
    .serverVersion()
    .then(() => kube.node(node.name))
    .catch(() => undefined);
  // The maintenance address of a node that has joined may belong to any machine by now.
  if (known?.record?.machineId === machineId) return;
  const config = await talos.patchConfig(baseConfig, patches);
  const attempt = async (): Promise<string | void> => {
    const own = await identify(talos, node);
    if (own.kind === "reachable") return;
    const isWaiting = (await identifyAtFirstContact(talos, node)).kind === "maintenance";
    if (isWithoutApi(own)) return isWaiting ? `another machine has ${node.dial}` : undefined;
    if (isWaiting && own.kind === "unreachable") {
      report(`${node.name}: sending its first config to ${node.firstContact}`);
      await talos.applyFirstConfig(node.firstContact, config.text, "apply");
    }
    return describeIdentity(own, node.dial);
  };
  const hint = (reason: string): string =>
    `${reason}\nCheck that it is in maintenance mode at ${node.firstContact}, and that its interface and address are right. Then run \`pulumi up\` again.`;
  await withHint(hint, () =>
    waitUntil(context, `${node.name} to move to ${node.dial}`, input.timeouts.nodeMinutes, attempt),
  );
}
