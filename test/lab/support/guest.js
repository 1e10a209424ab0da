/** The machine that joins: systemd and sshd in a container, and the OpenSSH client that reaches it. */
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { GUEST_ADDRESS, GUEST_NAMESPACE } from "./network.js";
import { CACHE, daemon, eventually, machineScript, run, scratch } from "./processes.js";

/** As a remote Command's `connection`. The port is not the default, so that the setting is proven. */
export const login = { host: GUEST_ADDRESS, port: 2222, user: "ubuntu" };

function fileOf(text) {
  const path = scratch(createHash("sha256").update(text).digest("hex"));
  writeFileSync(path, `${text.trim()}\n`, { mode: 0o600 });
  return path;
}

export function ssh({ host, port, user, privateKey, hostKey }, command, stdin) {
  const options = {
    ...{ BatchMode: "yes", ConnectTimeout: 5, IdentitiesOnly: "yes", IdentityAgent: "none", LogLevel: "ERROR" },
    ...{ HostKeyAlias: "guest", StrictHostKeyChecking: "yes", UserKnownHostsFile: fileOf(`guest ${hostKey}`) },
    ...{ IdentityFile: fileOf(privateKey), Port: port, User: user },
  };
  const words = Object.entries(options).map(([name, value]) => `-o${name}=${value}`);
  return run("ssh", ["-F", "none", ...words, host, command], stdin);
}

/** Runs shell text as root. */
export const onGuest = (script) => ssh(login, "sudo -n bash -eu -s", script);

export const bootId = () => onGuest("cat /proc/sys/kernel/random/boot_id");

/** Differs once one of the node's services has been restarted or reloaded. */
export const serviceProcesses = () => onGuest("pgrep -l -x 'kubelet|containerd|haproxy'");

/** Differs once a file of the system's configuration or a package has changed. */
export const configuration = () =>
  onGuest("find /etc /opt /var/lib/dpkg/status /var/lib/kubelet/config.yaml -type f -printf '%p %T@\\n' 2>&1 | sort");

export function writeOnGuest(path, content, mode = 0o644) {
  const file = join(scratch("root"), path);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content, { mode });
}

async function keyPair(name) {
  await run("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-C", name, "-f", scratch(name)]);
  return [readFileSync(scratch(name), "utf8"), readFileSync(scratch(`${name}.pub`), "utf8").trim()];
}

export async function startGuest(host = GUEST_ADDRESS) {
  const root = scratch("root");
  mkdirSync(root);
  await run("tar", ["-C", root, "--numeric-owner", "-xf", join(CACHE, "guest/root.tar")]);
  await run("chroot", [root, "useradd", "--create-home", "--password=*", login.user]);
  const [[privateKey, publicKey], [privateHostKey, hostKey]] = [await keyPair("user"), await keyPair("host")];
  Object.assign(login, { host, privateKey, hostKey });

  writeOnGuest("/lab-init", readFileSync(machineScript("guest-init.sh")), 0o755);
  writeOnGuest("/etc/ssh/lab_key", privateHostKey, 0o600);
  writeOnGuest("/etc/ssh/sshd_config.d/lab.conf", `Port ${login.port}\nHostKey /etc/ssh/lab_key\n`);
  writeOnGuest(`/home/${login.user}/.ssh/authorized_keys`, publicKey);
  writeOnGuest("/etc/sudoers.d/lab", `${login.user} ALL=(ALL) NOPASSWD:ALL\n`, 0o440);
  writeOnGuest("/etc/hostname", "guest\n");
  writeOnGuest("/etc/hosts", "127.0.0.1 localhost guest\n::1 localhost\n");
  writeOnGuest("/etc/fstab", "/swap.img\tnone\tswap\tsw\t0\t0\n");
  // The guest has no route to this, so packages arrive only if ubuntuMirror works.
  writeOnGuest("/etc/apt/sources.list", "deb [signed-by=/etc/apt/lab.asc] http://archive.ubuntu.com/ubuntu ./\n");
  // A pod's busybox ignores SIGTERM, which would hold up a reboot.
  writeOnGuest("/etc/systemd/system.conf.d/lab.conf", "[Manager]\nDefaultTimeoutStopSec=3s\n");

  daemon("guest", "bash", [machineScript("boot-guest.sh"), root, GUEST_NAMESPACE]);
  await eventually(bootId, 60).catch((error) => {
    throw new Error(`The guest does not answer:\n${readFileSync(scratch("guest.log"), "utf8")}`, { cause: error });
  });
}
