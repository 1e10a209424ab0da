/** The first contact with a machine. It changes nothing on it. */
import { PLATFORM_LABEL } from "../../model/labels.ts";
import type { Payload } from "../../protocol/actions.ts";
import type { Contact } from "../../protocol/ubuntu.ts";
import { waitUntil } from "../../reconcile/wait.ts";
import { UserError, withHint } from "../../util/errors.ts";
import { commandLine } from "../../util/shell.ts";
import { readClusterFacts } from "./cluster-facts.ts";
import type { UbuntuContext } from "./context.ts";

const REACH_MINUTES = 2;

/** Bash's own sockets, because a new machine may have no other client. */
const PROBE =
  'for server; do timeout 5 bash -c "</dev/tcp/${server%:*}/${server##*:}" 2>/dev/null && echo reached && break; done; true';

/** cloud-init makes a new image's host keys, and attaches its further networks. */
const HOST_KEY = "cloud-init status --wait >/dev/null 2>&1; cat /etc/ssh/ssh_host_ed25519_key.pub";

/** Waits until the machine can connect to one of these servers, each given as `host:port`. */
export const awaitReach = (context: UbuntuContext, servers: string[]): Promise<void> =>
  waitUntil(context, "a control plane", Math.min(REACH_MINUTES, context.input.timeouts.nodeMinutes), async () => {
    const answer = await context.ssh.run(commandLine("bash", "-c", PROBE, "probe", ...servers), {
      seconds: 30 + 5 * servers.length,
    });
    if (!answer.includes("reached")) return `the machine cannot connect to ${servers.join(" or ")}`;
  });

async function contactMachine(context: UbuntuContext<Payload<"ubuntu-contact">>): Promise<Contact> {
  const { kube, input } = context;
  await waitUntil(context, "the Kubernetes API", Math.min(3, input.timeouts.nodeMinutes), () => kube.checkReady());
  // A node that has joined before this step existed must not be joined again, and may be down.
  const node = await kube.node(input.name);
  if (node?.labels[PLATFORM_LABEL] !== "ubuntu") return contactNewMachine(context);
  // A machine that the stack has created again finds the dead Node of the one before.
  return input.isCreated && !node.alive ? contactNewMachine(context).catch(() => ({})) : {};
}

async function contactNewMachine(context: UbuntuContext<Payload<"ubuntu-contact">>): Promise<Contact> {
  const { kube, ssh, input } = context;
  const { nodeMinutes } = input.timeouts;
  let hostKey: string | undefined;
  await waitUntil(context, `SSH at ${input.login.host}`, input.isCreated ? nodeMinutes : 1, async () => {
    const answer = await ssh.run(input.isCreated ? HOST_KEY : "true", { seconds: input.isCreated ? 900 : 30 });
    hostKey = /^ssh-ed25519 \S+/m.exec(answer)?.[0];
  });
  if (input.isCreated && !hostKey) throw new UserError("the machine has no Ed25519 host key");
  const hint = (reason: string): string =>
    `${reason}. Nothing on the machine was changed. If it is at another site, set ubuntu.tunnel and give it a tunnelAddress. With a VPN of your own, route between it and every node, and set ubuntu.routed.`;
  const { apiServers } = await readClusterFacts(kube, input);
  if (!input.usesTunnel && apiServers.length > 0) await withHint(hint, () => awaitReach(context, apiServers));
  return { hostKey, at: Date.now() };
}

export async function contact(context: UbuntuContext<Payload<"ubuntu-contact">>): Promise<void> {
  const hint = (reason: string): string => `${context.input.name}: ${reason}`;
  console.log(JSON.stringify(await withHint(hint, () => contactMachine(context))));
}
