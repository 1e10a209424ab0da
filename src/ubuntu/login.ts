import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import * as pulumi from "@pulumi/pulumi";
import { reporter, type ValidationIssue } from "../model/issues.ts";
import type { Login } from "../protocol/ubuntu.ts";
import { SSH_PORT } from "../util/network.ts";
import type { SshSettings } from "./settings.ts";

type Credentials = Omit<SshSettings, "bastion">;

/** A key file is read into the state as a secret, so that removing the node later needs no path on this machine. */
export function keyOf(
  { privateKey, privateKeyFile }: Credentials,
  path: string,
  issues: ValidationIssue[],
): pulumi.Input<string> | undefined {
  if (!privateKeyFile) return privateKey;
  const report = reporter(issues, path);
  try {
    if (!privateKey) return readFileSync(privateKeyFile.replace(/^~(?=\/)/, homedir()), "utf8");
    report("privateKeyFile", "is set, and so is privateKey. Keep one.");
  } catch {
    report(
      "privateKeyFile",
      `is ${JSON.stringify(privateKeyFile)}, which cannot be read. Give the path of a private key.`,
    );
  }
  return undefined;
}

export function loginOf(
  host: pulumi.Input<string>,
  ssh: SshSettings,
  path: string,
  issues: ValidationIssue[],
): pulumi.Output<Login> {
  const { user = "ubuntu", port = SSH_PORT, hostKey, bastion } = ssh;
  const privateKey = keyOf(ssh, path, issues);
  const proxy = bastion && {
    host: bastion.host,
    user: bastion.user ?? user,
    port: bastion.port ?? SSH_PORT,
    hostKey: bastion.hostKey,
    privateKey: keyOf(bastion, `${path}.bastion`, issues) ?? privateKey,
  };
  return pulumi.secret({ host, user, port, privateKey, hostKey, proxy }).apply((login): Login => login);
}

/** A node's own key replaces the shared one, whichever way each is given. */
export function mergeSsh(shared: SshSettings, own: SshSettings): SshSettings {
  const hasOwnKey = own.privateKey !== undefined || own.privateKeyFile !== undefined;
  return { ...shared, ...(hasOwnKey && { privateKey: undefined, privateKeyFile: undefined }), ...own };
}
