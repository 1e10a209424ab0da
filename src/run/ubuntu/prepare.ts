/** Gets a machine ready for its join or its upgrade, and prints what that needs to know. */
import { randomInt, randomUUID } from "node:crypto";
import type { JoinFacts, PrepareInput } from "../../protocol/ubuntu.ts";
import { drainNode } from "../../reconcile/execute/drain.ts";
import { explaining, report, Stop, waitUntil } from "../../reconcile/wait.ts";
import { checkFlannelPlugin } from "./flannel.ts";
import { learn } from "./learn.ts";
import { hasCertificate, hasFile, type UbuntuSession } from "./session.ts";

const REBOOT_MARK = "/run/talos-anywhere/reboot-needed";
const BOOT_ID = "cat /proc/sys/kernel/random/boot_id";

const randomWord = (length: number): string => Array.from({ length }, () => randomInt(36).toString(36)).join("");

async function reboot({ ssh, input }: UbuntuSession): Promise<void> {
  const before = await ssh.run(BOOT_ID);
  report(`${input.name}: rebooting`);
  // The connection may end before the answer does.
  await ssh.sudo("systemctl", "reboot").catch(() => undefined);
  await waitUntil(`${input.name} to reboot`, input.timeouts.nodeMinutes, async () =>
    (await ssh.run(BOOT_ID)) === before ? "it has not gone down yet" : undefined,
  );
}

async function gather(session: UbuntuSession<PrepareInput>): Promise<JoinFacts> {
  const { kube, ssh, input } = session;
  await waitUntil("the Kubernetes API", Math.min(3, input.timeouts.nodeMinutes), () => kube.checkReady());
  const known = await learn(kube, input);
  const node = await kube.node(input.name);
  if (node?.isTalos) throw new Stop("the cluster has a Talos node of that name. Choose another");
  if (node?.alive && !(await hasCertificate(ssh))) {
    throw new Stop(
      `the cluster has a live Node of that name, and the machine at ${input.login.host} is not it. ` +
        "Put the address back, or remove the old node in one `up` and add the new machine in the next",
    );
  }
  await checkFlannelPlugin(session, node !== undefined);

  const needsReboot = input.mayNeedReboot && (await hasFile(ssh, REBOOT_MARK));
  if (node && (needsReboot || node.kubelet !== known.kubernetesVersion)) await drainNode(kube, node, input.timeouts);
  if (needsReboot) await reboot(session);
  const token = node?.alive ? "" : `${randomWord(6)}.${randomWord(16)}`;
  return { ...known, token, run: randomUUID(), newestKey: true };
}

export async function prepare(session: UbuntuSession<PrepareInput>): Promise<void> {
  console.log(
    JSON.stringify(
      await explaining(
        (reason) => `${session.input.name}: ${reason}`,
        () => gather(session),
      ),
    ),
  );
}
