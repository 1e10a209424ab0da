/** Has Proxmox restart a VM, which is the only way to give it new hardware. A reboot from inside keeps the old. */
import { type NodeRecord, RECORD_ANNOTATION } from "../../protocol/annotations.ts";
import { UserError, withHint } from "../../util/errors.ts";
import { vmIdOf } from "../plan/hardware.ts";
import type { Step } from "../plan/steps.ts";
import type { ObservedNode } from "../state.ts";
import { waitUntil } from "../wait.ts";
import type { Execution } from "./execution.ts";

/** `prepare` runs just before the VM goes down. `withReboot` runs what it is given, and waits until the node has booted again. */
export async function restartVm(
  execution: Execution,
  step: Step,
  prepare: (() => Promise<void>) | undefined,
  withReboot: (start: () => Promise<void>) => Promise<void>,
): Promise<void> {
  const { node } = step;
  const { name, desired, kubeNode } = node;
  const { hardware } = desired ?? {};
  const proxmox = hardware?.proxmox && execution.proxmox?.(hardware.proxmox);
  if (!proxmox) throw new UserError("there is no token for Proxmox");
  const id = vmIdOf(kubeNode);
  const vm = (await proxmox.vms()).find(({ vmid }) => String(vmid) === id);
  if (vm?.name !== name) throw new UserError(`Proxmox has no VM ${id} of that name. Check proxmox.endpoint`);

  // If the `up` is killed now, the VM may run either hardware. No summary matches this one, so the next `up` restarts it.
  await updateRecord(execution, node, {
    hardware: `perhaps ${kubeNode?.record?.hardware}`,
    ...(step.action === "upgrade" && { nextInstaller: step.installer }),
  });
  await prepare?.();
  execution.report(`${name}: restarting VM ${id} with ${hardware.summary}`);
  const hint = (reason: string): string =>
    `${reason}. If VM ${id} is off, its host ${vm.node} could not start it: correct its hardware there, and run \`qm start ${id}\``;
  await withHint(hint, () =>
    withReboot(async () => {
      const task = await proxmox.reboot(vm);
      await waitUntil(execution, `VM ${id} to shut down`, execution.input.timeouts.nodeMinutes, async () => {
        const outcome = await proxmox.outcome(vm, task);
        if (outcome === undefined) return "its task is still running";
        if (!/^(OK|WARNINGS)/.test(outcome)) throw new UserError(`Proxmox answered: ${outcome}`);
      });
    }),
  );
  await updateRecord(execution, node, { hardware: hardware.summary, nextInstaller: undefined });
}

function updateRecord(
  execution: Execution,
  { name, kubeNode }: ObservedNode,
  fields: Partial<NodeRecord>,
): Promise<void> {
  const record = JSON.stringify({ ...kubeNode?.record, ...fields });
  // The only control plane needs a while to serve the API again.
  return waitUntil(execution, "the Kubernetes API", execution.input.timeouts.nodeMinutes, () =>
    execution.kube.patchNode(name, { metadata: { annotations: { [RECORD_ANNOTATION]: record } } }),
  );
}
