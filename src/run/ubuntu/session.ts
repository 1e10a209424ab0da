import { Kubectl } from "../../clients/kubectl.ts";
import { Ssh } from "../../clients/ssh.ts";
import type { UbuntuInput } from "../../protocol/ubuntu.ts";
import type { PrivateFolder } from "../../util/exec.ts";

export interface UbuntuSession<Input extends UbuntuInput = UbuntuInput> {
  input: Input;
  folder: PrivateFolder;
  kube: Kubectl;
  ssh: Ssh;
}

const CERTIFICATE = "/var/lib/kubelet/pki/kubelet-client-current.pem";

export const hasFile = async (ssh: Ssh, path: string): Promise<boolean> =>
  (await ssh.sudo("sh", "-c", `test ! -e ${path} || echo yes`)).includes("yes");

/** A Node looks alive for most of a minute after its kubelet has gone, and says nothing of which machine that is. */
export const hasCertificate = (ssh: Ssh): Promise<boolean> => hasFile(ssh, CERTIFICATE);

export function openUbuntuSession<Input extends UbuntuInput>(
  input: Input,
  folder: PrivateFolder,
): UbuntuSession<Input> {
  return { input, folder, kube: new Kubectl(input.access, folder), ssh: new Ssh(input.login, folder) };
}
