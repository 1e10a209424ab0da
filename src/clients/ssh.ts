import type { Login, SshHost } from "../protocol/ubuntu.ts";
import { asRoot } from "../ubuntu/scripts.ts";
import { UserError } from "../util/errors.ts";
import { runTool } from "../util/exec.ts";
import type { PrivateFolder } from "../util/private-folder.ts";

/** A shell on one machine. A call that fails throws a `ToolError`. */
export interface SshClient {
  run(command: string, options?: { seconds?: number; stdin?: string }): Promise<string>;
  sudo(...words: string[]): Promise<string>;
}

/** The local OpenSSH client. Unlike a remote Command, it can be given a time limit and allowed to fail. */
export function openSsh(login: Login, folder: PrivateFolder): SshClient {
  const entry = (alias: string, { host, port, user, privateKey, hostKey }: SshHost): string[] => {
    if (![host, user].every((word) => /^[\w.:-]+$/.test(word)))
      throw new UserError(`${JSON.stringify(`${user}@${host}`)} is not a valid SSH destination`);
    const key = privateKey ? [`IdentityFile "${folder.write(`${privateKey.trim()}\n`)}"`, "IdentitiesOnly yes"] : [];
    const knownHosts = `UserKnownHostsFile "${folder.write(hostKey ? `${alias} ${hostKey.trim()}\n` : "")}"`;
    const trust = [`HostKeyAlias ${alias}`, knownHosts, `StrictHostKeyChecking ${hostKey ? "yes" : "no"}`];
    return [`Host ${alias}`, `HostName ${host}`, `Port ${port}`, `User ${user}`, ...key, ...trust];
  };
  const bastion = login.proxy ? ["ProxyJump bastion", ...entry("bastion", login.proxy)] : [];
  const common = ["Host *", "BatchMode yes", "ConnectTimeout 10", "ServerAliveInterval 5", "LogLevel ERROR"];
  const config = folder.write(`${[...entry("node", login), ...bastion, ...common].join("\n")}\n`);
  const run: SshClient["run"] = (command, options) =>
    runTool("ssh", ["-F", config, "node", command], { seconds: 30, ...options });
  return { run, sudo: (...words) => run(asRoot(login.user, ...words)) };
}
