import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import * as pulumi from "@pulumi/pulumi";
import type { ValidationIssue } from "../model/issues.ts";
import type { Login } from "../protocol/ubuntu.ts";
import type { SshSettings } from "./settings.ts";

type Credentials = Omit<SshSettings, "bastion">;

/** A key file is read into the state as a secret, so that removing the node later needs no path on this machine. */
export function keyOf(
  { privateKey, privateKeyFile }: Credentials,
  path: string,
  issues: ValidationIssue[],
): pulumi.Input<string> | undefined {
  if (!privateKeyFile) return privateKey;
  try {
    if (!privateKey) return readFileSync(privateKeyFile.replace(/^~(?=\/)/, homedir()), "utf8");
    issues.push({ path: `${path}.privateKeyFile`, message: "is set, and so is privateKey. Keep one." });
  } catch {
    issues.push({
      path: `${path}.privateKeyFile`,
      message: `is ${JSON.stringify(privateKeyFile)}, which cannot be read. Give the path of a private key.`,
    });
  }
  return undefined;
}

export function loginOf(
  host: pulumi.Input<string>,
  ssh: SshSettings,
  path: string,
  issues: ValidationIssue[],
): pulumi.Output<Login> {
  const { user = "ubuntu", port = 22, hostKey, bastion } = ssh;
  const privateKey = keyOf(ssh, path, issues);
  const proxy = bastion && {
    ...{ host: bastion.host, user: bastion.user ?? user, port: bastion.port ?? 22, hostKey: bastion.hostKey },
    privateKey: keyOf(bastion, `${path}.bastion`, issues) ?? privateKey,
  };
  return pulumi.secret({ host, user, port, privateKey, hostKey, proxy }).apply((login): Login => login);
}

/** A node's own key replaces the shared one, whichever way each is given. */
export function mergeSsh(shared: SshSettings, own: SshSettings): SshSettings {
  const hasOwnKey = own.privateKey !== undefined || own.privateKeyFile !== undefined;
  return { ...shared, ...(hasOwnKey && { privateKey: undefined, privateKeyFile: undefined }), ...own };
}
