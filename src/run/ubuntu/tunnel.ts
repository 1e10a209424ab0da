/** Sets up, updates and removes a machine's end of the tunnel. */
import type { Payload } from "../../protocol/actions.ts";
import { scriptCommand, scriptInput } from "../../ubuntu/scripts.ts";
import { messageOf, withHint } from "../../util/errors.ts";
import { awaitReach } from "./contact.ts";
import type { UbuntuContext } from "./context.ts";

type TunnelContext = UbuntuContext<Payload<"ubuntu-tunnel">>;

const runScript = ({ ssh, input: { name, login } }: TunnelContext, values: Record<string, string>, seconds: number) =>
  ssh.run(scriptCommand("tunnel", login.user), {
    seconds,
    stdin: scriptInput("tunnel", { NODE_NAME: name, ...values }),
  });

export async function setUpTunnel(context: TunnelContext): Promise<void> {
  const { name, values, apiServers, port, login, timeouts } = context.input;
  await withHint(
    (reason) =>
      `${name}: its tunnel cannot be set up: ${reason}\nIf the machine is only down for a while, list it in skipNodes.`,
    () => runScript(context, values, timeouts.nodeMinutes * 60),
  );
  await withHint(
    (reason) =>
      `${name}: ${reason}. The nodes connect to UDP port ${port} of ${login.host}. Open that port in the machine's firewall and in its provider's.`,
    () => awaitReach(context, apiServers),
  );
}

/** A machine that has vanished blocks nothing. The other nodes have dropped its key by now. */
export async function removeTunnel(context: TunnelContext): Promise<void> {
  const failure = await runScript(context, { WIREGUARD: "" }, 60).then(() => undefined, messageOf);
  if (failure)
    context.report(
      `${context.input.name}: its tunnel could not be removed (${failure}). The other nodes no longer accept its key.`,
    );
}
