/** Hardware that a platform has recorded, and that a machine gets only when it is stopped and started. */
import type { KubeNode } from "../../clients/kube.ts";
import { restartNotice } from "../../model/hardware.ts";
import type { DesiredNode } from "../../protocol/payloads.ts";
import { isControlPlane, isReachable, type ObservedNode } from "../state.ts";
import type { NodeClasses } from "./classes.ts";
import { mayReboot } from "./node-steps.ts";
import { type Phase, type Refusal, refusal } from "./plan.ts";
import { type Batch, inBatches, type Step } from "./steps.ts";

export const hasNewHardware = (node?: KubeNode, desired?: Pick<DesiredNode, "hardware" | "machineId">): boolean =>
  Boolean(desired?.hardware && node?.record?.hardware && node.record.hardware !== desired.hardware.summary) &&
  (!desired?.machineId || node?.record?.machineId === desired.machineId);

/** A Proxmox machine's id starts with its VM's. */
export const vmIdOf = (node?: KubeNode): string => node?.record?.machineId?.split("/")[0] ?? "VMID";

/** What the operator has to do, if new hardware waits for a restart of this node. */
export const hardwareNotice = (node?: KubeNode, desired?: DesiredNode): string | undefined =>
  node && desired?.hardware && hasNewHardware(node, desired)
    ? restartNotice(node.name, desired.hardware, vmIdOf(node))
    : undefined;

/** Like `hardwareNotice`, unless the `up` restarts the node itself. */
export const manualRestart = (node?: KubeNode, desired?: DesiredNode): string | undefined =>
  desired?.hardware?.proxmox ? undefined : hardwareNotice(node, desired);

/** An extension holds the boot until its device is there. So a device comes before the new image, and goes after it. */
function onlyLosesDevices({ kubeNode, desired }: ObservedNode): boolean {
  const [before = [], after = []] = [kubeNode?.record?.hardware, desired?.hardware?.summary].map((summary) =>
    summary?.split(", ").slice(2),
  );
  return before.length > after.length && after.every((device) => before.includes(device));
}

/**
 * Adds the restarts to the other changes. A config that needs a reboot takes the restart for it. Talos' upgrade has to
 * reboot by itself, so the two only share a drain.
 */
export function withRestarts(changes: Batch[], { managed, unhealthy, members }: NodeClasses, phase: Phase): Batch[] {
  // A VM that boots with its config is updated only after the rollout.
  const isDue = ({ kubeNode, desired }: ObservedNode): boolean =>
    hasNewHardware(kubeNode, desired) &&
    desired?.hardware?.proxmox !== undefined &&
    (phase === "settle" || desired.arrival !== "user-data");
  const due = new Set<ObservedNode>(managed.filter(isDue));
  // Its hardware may be why a node is unhealthy.
  const repairs = unhealthy.filter((node) => (!isControlPlane(node) || mayReboot(node, members)) && due.delete(node));
  // Where the restart has to wait, so must new extensions.
  const waits = ({ node }: Step): boolean =>
    isReachable(node) &&
    hasNewHardware(node.kubeNode, node.desired) &&
    node.desired?.hardware?.proxmox !== undefined &&
    !isDue(node) &&
    node.desired.installer.endsWith(`:${node.probe.version}`);
  const now = changes.map((batch) =>
    batch.filter((step) => step.action === "upgrade-k8s" || step.repair || !waits(step)),
  );
  const upgraded = new Set(changes.flat().flatMap(({ action, node }) => (action === "upgrade" ? node : [])));
  const merged = now.flatMap((batch): Batch[] => {
    const first = batch.filter(
      ({ action, node, repair }) => action === "upgrade" && !repair && !onlyLosesDevices(node) && due.delete(node),
    );
    const rest = batch.map((step): Step => {
      if (first.includes(step)) return { ...step, isDrained: true };
      if (step.action === "upgrade") upgraded.delete(step.node);
      const shares =
        step.action === "configure" && step.change === "reboot" && !step.repair && !upgraded.has(step.node);
      return shares && due.delete(step.node) ? { ...step, restarts: true } : step;
    });
    return [first.map(({ node }) => ({ action: "restart", node, staysDrained: true })), rest];
  });
  return [
    ...inBatches(repairs.map((node) => ({ action: "restart", node, repair: true }))),
    ...merged,
    ...inBatches([...due].map((node) => ({ action: "restart", node }))),
  ].filter((batch) => batch.length > 0);
}

/**
 * An extension that waits for a device, as the guest agent's does, keeps Talos from finishing its boot. So the restart
 * must come before the upgrade. A first plan notes the boot id, and later plans refuse until that id has changed.
 */
export function planRestarts(changes: Batch[]): { requests: Batch; refusals: Refusal[] } {
  const result: ReturnType<typeof planRestarts> = { requests: [], refusals: [] };
  const restarted = new Set(
    changes.flat().flatMap((step) => (step.action === "restart" || "restarts" in step ? step.node : [])),
  );
  for (const node of new Set(changes.flat().flatMap((step) => (step.action === "upgrade" ? step.node : [])))) {
    const notice = hardwareNotice(node.kubeNode, node.desired);
    if (!notice || restarted.has(node) || !isReachable(node) || node.probe.schematic === node.desired?.schematic)
      continue;
    const [bootId, hardware] = node.kubeNode?.restartAsked?.split(/ (.*)/) ?? [];
    const summary = node.desired?.hardware?.summary;
    const message = `${notice}. Its new extensions may need that, so do it first and run \`pulumi up\` again.`;
    if (hardware !== summary)
      result.requests.push({ action: "request-restart", node, request: `${node.probe.bootId} ${summary}` });
    else if (bootId === node.probe.bootId) result.refusals.push(refusal("machine-needs-restart", message, node));
  }
  return result;
}
