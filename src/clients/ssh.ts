/** The local OpenSSH client, which unlike a remote Command can be given a time limit and allowed to fail. */
import type { Hop, Login } from "../protocol/ubuntu.ts";
import { asRoot } from "../ubuntu/scripts.ts";
import { type PrivateFolder, runTool } from "../util/exec.ts";

export class Ssh {
  readonly #config: string;
  readonly #login: Login;

  constructor(login: Login, folder: PrivateFolder) {
    const entry = (alias: string, { host, port, user, privateKey, hostKey }: Hop, extra: string[] = []): string[] => {
      if (![host, user].every((word) => /^[\w.:-]+$/.test(word)))
        throw new Error(`${JSON.stringify(`${user}@${host}`)} is no SSH destination`);
      const identity = privateKey
        ? [`IdentityFile "${folder.write(`${privateKey.trim()}\n`)}"`, "IdentitiesOnly yes"]
        : [];
      const known = folder.write(hostKey ? `${alias} ${hostKey.trim()}\n` : "");
      const trust = [
        `HostKeyAlias ${alias}`,
        `UserKnownHostsFile "${known}"`,
        `StrictHostKeyChecking ${hostKey ? "yes" : "no"}`,
      ];
      return [`Host ${alias}`, `HostName ${host}`, `Port ${port}`, `User ${user}`, ...identity, ...trust, ...extra];
    };
    const lines = [
      ...entry("node", login, login.proxy ? ["ProxyJump bastion"] : []),
      ...(login.proxy ? entry("bastion", login.proxy) : []),
      ...["Host *", "BatchMode yes", "ConnectTimeout 10", "ServerAliveInterval 5", "LogLevel ERROR"],
    ];
    this.#config = folder.write(`${lines.join("\n")}\n`);
    this.#login = login;
  }

  run(command: string, seconds = 30, stdin?: string): Promise<string> {
    return runTool("ssh", ["-F", this.#config, "node", command], seconds, {}, stdin);
  }

  sudo(...words: string[]): Promise<string> {
    return this.run(asRoot(this.#login.user, ...words));
  }
}
