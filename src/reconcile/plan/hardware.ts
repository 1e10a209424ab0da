/** Hardware that a platform has recorded, and that a machine gets only when it is stopped and started. */
import { unzip } from "es-toolkit/array";
import semverGte from "semver/functions/gte.js";
import type { KubeNode } from "../../clients/kube.ts";
import { restartNotice } from "../../model/hardware.ts";
import { minor } from "../../model/versions.ts";
import type { DesiredNode } from "../../protocol/payloads.ts";
import { isControlPlane, isReachable, type ObservedNode } from "../state.ts";
import { inBatches } from "./batches.ts";
import type { NodeClasses } from "./classes.ts";
import { mayReboot } from "./node-steps.ts";
import { type Phase, type Refusal, refusal } from "./plan.ts";
import { type Batch, reboots, type Step } from "./steps.ts";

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

/** A VM that boots with its config is updated only after the rollout, so its restart has to wait for settle. */
function restartOf({ kubeNode, desired }: ObservedNode, phase: Phase): "due" | "later" | undefined {
  if (!hasNewHardware(kubeNode, desired) || !desired?.hardware?.proxmox) return undefined;
  return phase === "settle" || desired.arrival !== "user-data" ? "due" : "later";
}

/** New extensions and a config wait with the restart. A new Talos version cannot, because new nodes join before it. */
const waitsForRestart = ({ action, node, repair }: Step, phase: Phase): boolean =>
  action !== "upgrade-k8s" &&
  !repair &&
  restartOf(node, phase) === "later" &&
  isReachable(node) &&
  node.desired?.installer.endsWith(`:${node.probe.version}`) === true;

/** Only the upgrade API of Talos 1.13 can install an image without a reboot, and talosctl offers that from 1.13.7. */
const rebootsByItself = ({ action, node }: Step, talosctlVersion: string): boolean =>
  action === "upgrade" &&
  !(isReachable(node) && minor(node.probe.version) >= 13 && semverGte(talosctlVersion, "1.13.7"));

/** A step that reboots its node, with the node's restart: as that reboot, or else before or after it in the same drain. */
function withRestart(step: Step, talosctlVersion: string): [before: Step[], step: Step[], after: Step[]] {
  const restart: Step = { action: "restart", node: step.node };
  if (!rebootsByItself(step, talosctlVersion)) return [[], [{ ...step, restarts: true }], []];
  return onlyLosesDevices(step.node)
    ? [[], [{ ...step, staysDrained: true }], [{ ...restart, isDrained: true }]]
    : [[{ ...restart, staysDrained: true }], [{ ...step, isDrained: true }], []];
}

/** Adds the restarts for new hardware to the other changes. A node that reboots anyway is drained only once. */
export function withRestarts(changes: Batch[], classes: NodeClasses, phase: Phase, talosctlVersion: string): Batch[] {
  const { managed, unhealthy, members } = classes;
  const due = new Set<ObservedNode>(managed.filter((node) => restartOf(node, phase) === "due"));
  // Its hardware may be why a node is unhealthy.
  const repairs = unhealthy.filter((node) => (!isControlPlane(node) || mayReboot(node, members)) && due.delete(node));
  const merged = changes.flatMap((batch): Batch[] => {
    const parts = batch
      .filter((step) => !waitsForRestart(step, phase))
      .map((step) =>
        reboots(step) && !step.repair && due.delete(step.node) ? withRestart(step, talosctlVersion) : [[], [step], []],
      );
    return unzip(parts).map((steps) => steps.flat());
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
    changes.flat().flatMap((step) => (step.action === "restart" || step.restarts ? step.node : [])),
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
