/** Hardware that a platform has recorded, and that a machine gets only when someone stops and starts it. */
import type { KubeNode } from "../../clients/kube.ts";
import type { DesiredNode } from "../../protocol/payloads.ts";
import { isReachable } from "../state.ts";
import { type Refusal, refusal } from "./plan.ts";
import type { Batch } from "./steps.ts";

/** What the operator has to do, if new hardware waits for a restart of this node. */
export function hardwareNotice(node?: KubeNode, desired?: DesiredNode): string | undefined {
  if (!desired?.hardware || !node?.record?.hardware || node.record.hardware === desired.hardware.summary) return;
  if (desired.machineId && node.record.machineId !== desired.machineId) return;
  const drain = `kubectl drain ${node.name} --ignore-daemonsets --delete-emptydir-data`;
  const commands = [drain, desired.hardware.restart, `kubectl uncordon ${node.name}`].join("; ");
  return `${node.name} gets its new hardware (${desired.hardware.summary}) once it is stopped and started. One node at a time: ${commands}`;
}

/**
 * An extension that waits for a device, as the guest agent's does, keeps Talos from finishing its boot. So the restart
 * must come before the upgrade. A first plan notes the boot id, and later plans refuse until that id has changed.
 */
export function planRestarts(changes: Batch[]): { requests: Batch; refusals: Refusal[] } {
  const result: ReturnType<typeof planRestarts> = { requests: [], refusals: [] };
  for (const node of new Set(changes.flat().flatMap((step) => (step.action === "upgrade" ? step.node : [])))) {
    const notice = hardwareNotice(node.kubeNode, node.desired);
    if (!notice || !isReachable(node) || node.probe.schematic === node.desired?.schematic) continue;
    const [bootId, hardware] = node.kubeNode?.restartAsked?.split(/ (.*)/) ?? [];
    const summary = node.desired?.hardware?.summary;
    const message = `${notice}. Its new extensions may need that, so do it first and run \`pulumi up\` again.`;
    if (hardware !== summary)
      result.requests.push({ action: "request-restart", node, request: `${node.probe.bootId} ${summary}` });
    else if (bootId === node.probe.bootId) result.refusals.push(refusal("machine-needs-restart", message, node));
  }
  return result;
}
