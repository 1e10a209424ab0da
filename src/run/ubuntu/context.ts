import type { SshClient } from "../../clients/ssh.ts";
import type { Payload } from "../../protocol/actions.ts";
import type { Context } from "../../reconcile/context.ts";

export type UbuntuContext<Input = Payload<"ubuntu-wipe">> = Context<Input> & { ssh: SshClient };

const CERTIFICATE = "/var/lib/kubelet/pki/kubelet-client-current.pem";

export const hasFile = async (ssh: SshClient, path: string): Promise<boolean> =>
  (await ssh.sudo("sh", "-c", `test ! -e ${path} || echo yes`)).includes("yes");

/** The Node cannot tell this: it looks alive for most of a minute after its kubelet has gone, and names no machine. */
export const hasCertificate = (ssh: SshClient): Promise<boolean> => hasFile(ssh, CERTIFICATE);
