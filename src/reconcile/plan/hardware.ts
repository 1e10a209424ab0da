/** Hardware that a platform has recorded, and that reaches a machine only when someone stops and starts it. */
import { RESTART_ANNOTATION } from "../../protocol/annotations.ts";
import type { DesiredNode } from "../../protocol/payloads.ts";
import type { Session } from "../context.ts";
import { answers, type KubeNode, type LiveNode } from "../state.ts";
import type { Step } from "./steps.ts";

export function hardwareNotice(node: KubeNode, wanted: DesiredNode): string | undefined {
  const { record } = node;
  if (!wanted.hardware || !record?.hardware || record.hardware === wanted.hardware.summary) return undefined;
  if (wanted.machineId && record.machineId !== wanted.machineId) return undefined;
  const commands = [
    `kubectl drain ${node.name} --ignore-daemonsets --delete-emptydir-data`,
    wanted.hardware.restart,
    `kubectl uncordon ${node.name}`,
  ];
  return `${node.name} gets its new hardware (${wanted.hardware.summary}) once it is stopped and started. One node at a time: ${commands.join("; ")}`;
}

const changesExtensions = (node: LiveNode): boolean =>
  answers(node) && node.contact.schematic !== node.wanted?.schematic;

/**
 * An extension that waits for a device, as the guest agent's does, keeps Talos from ever finishing its boot. So the
 * restart must come before the upgrade. The boot id that is noted here lets the next run see that it has.
 */
export async function restartsNeededFirst({ talos, kube }: Session, steps: Step[]): Promise<string[]> {
  const notices: string[] = [];
  for (const { node } of steps.filter((step) => step.action === "upgrade" && changesExtensions(step.node))) {
    const notice = node.node && node.wanted && hardwareNotice(node.node, node.wanted);
    if (!notice) continue;
    const bootId = await talos.bootId(node);
    const [askedAt, askedFor] = node.node?.restartAsked?.split(/ (.*)/) ?? [];
    const summary = node.wanted?.hardware?.summary;
    if (askedFor === summary && askedAt !== bootId) continue;
    await kube.patchNode(node.name, { metadata: { annotations: { [RESTART_ANNOTATION]: `${bootId} ${summary}` } } });
    notices.push(`${notice}. Its new extensions may need that, so do it first and run \`pulumi up\` again.`);
  }
  return notices;
}
