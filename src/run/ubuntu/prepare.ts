/** Gets a machine ready for its join or its upgrade, and prints the facts that the join script needs. */
import { randomInt, randomUUID } from "node:crypto";
import type { Payload } from "../../protocol/actions.ts";
import type { JoinFacts } from "../../protocol/ubuntu.ts";
import { drainNode } from "../../reconcile/execute/drain.ts";
import { waitUntil } from "../../reconcile/wait.ts";
import { UserError, withHint } from "../../util/errors.ts";
import { readClusterFacts } from "./cluster-facts.ts";
import { hasCertificate, hasFile, type UbuntuContext } from "./context.ts";
import { checkFlannelPlugin } from "./flannel.ts";

type PrepareContext = UbuntuContext<Payload<"ubuntu-prepare">>;

const REBOOT_MARK = "/run/talos-anywhere/reboot-needed";
const BOOT_ID = "cat /proc/sys/kernel/random/boot_id";

const randomWord = (length: number): string => Array.from({ length }, () => randomInt(36).toString(36)).join("");

async function reboot(context: UbuntuContext): Promise<void> {
  const { ssh, input, report } = context;
  const before = await ssh.run(BOOT_ID);
  report(`${input.name}: rebooting`);
  // The connection may end before the answer arrives.
  await ssh.sudo("systemctl", "reboot").catch(() => undefined);
  await waitUntil(context, `${input.name} to reboot`, input.timeouts.nodeMinutes, async () => {
    if ((await ssh.run(BOOT_ID)) === before) return "it has not gone down yet";
  });
}

async function prepareMachine(context: PrepareContext): Promise<JoinFacts> {
  const { kube, ssh, input } = context;
  await waitUntil(context, "the Kubernetes API", Math.min(3, input.timeouts.nodeMinutes), () => kube.checkReady());
  const facts = await readClusterFacts(kube, input);
  const node = await kube.node(input.name);
  if (node?.isTalos) throw new UserError("the cluster has a Talos node of that name. Choose another");
  if (node?.alive && !(await hasCertificate(ssh))) {
    throw new UserError(
      `the cluster has a live Node of that name, and the machine at ${input.login.host} is a different machine. ` +
        "Restore the old address, or remove the old node in one `up` and add the new machine in the next",
    );
  }
  await checkFlannelPlugin(context, node !== undefined);

  const needsReboot = input.mayNeedReboot && (await hasFile(ssh, REBOOT_MARK));
  if (node && (needsReboot || node.kubelet !== facts.kubernetesVersion)) await drainNode(context, node);
  if (needsReboot) await reboot(context);
  const token = node?.alive ? "" : `${randomWord(6)}.${randomWord(16)}`;
  return { ...facts, token, run: randomUUID(), newestKey: true };
}

export async function prepare(context: PrepareContext): Promise<void> {
  const hint = (reason: string): string => `${context.input.name}: ${reason}`;
  console.log(JSON.stringify(await withHint(hint, () => prepareMachine(context))));
}
