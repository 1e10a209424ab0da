/** The handlers of the steps that change a node's image, config or Kubernetes version. */
import { RESTART_ANNOTATION } from "../../protocol/annotations.ts";
import type { Target } from "../../protocol/payloads.ts";
import type { MachineConfig } from "../../talos/config-change.ts";
import { IMAGE_KERNEL_ARGS } from "../../talos/grub.ts";
import { withHint } from "../../util/errors.ts";
import type { Step } from "../plan/steps.ts";
import { isControlPlane, type ReachableNode } from "../state.ts";
import { API_MINUTES, retryApi, waitUntil } from "../wait.ts";
import { uncordonNode } from "./drain.ts";
import { type Execution, remainingControlPlanes } from "./execution.ts";
import { restartVm } from "./restart.ts";
import { tryNetwork } from "./try-network.ts";

const HANGS_IN_1_14_0 =
  "talosctl v1.14.0 can wait in vain for pods that it has upgraded (siderolabs/talos#14258). Use a later v1.14";

/** A node answers as before for a while after it has agreed to reboot, so only a new boot id proves that it did. */
async function withReboot(execution: Execution, node: Target, start: () => Promise<void>): Promise<void> {
  const { talos, input } = execution;
  const before = await talos.bootId(node);
  await start();
  await waitUntil(execution, `${node.name} to reboot`, input.timeouts.nodeMinutes, async () => {
    if ((await talos.bootId(node)) === before) return "it has not gone down yet";
  });
}

export async function configure(execution: Execution, step: Step & { action: "configure" }): Promise<void> {
  const { node, change, triesNetwork, restarts } = step;
  const { talos, report } = execution;
  // The observed one has an adopted node's own values too.
  const config = (node as ReachableNode).probe.configs?.desired as MachineConfig;
  const { text } = config;
  if (triesNetwork) await tryNetwork(execution, node, config);
  report(`${node.name}: applying the new config`);
  if (change !== "reboot") return talos.applyConfig(node, text, "no-reboot");
  if (restarts) return restart(execution, step, () => talos.applyConfig(node, text, "staged"));
  await withReboot(execution, node, async () => {
    await talos.applyConfig(node, text, "staged");
    report(`${node.name}: rebooting`);
    await talos.reboot(node);
  });
}

/** `prepare` runs once the VM has been found, just before it goes down. */
export async function restart(execution: Execution, { node }: Step, prepare?: () => Promise<void>): Promise<void> {
  await restartVm(execution, node, (start) => withReboot(execution, node, async () => (await prepare?.(), start())));
}

export async function upgrade(execution: Execution, step: Step & { action: "upgrade" }): Promise<void> {
  const { talos, input, report } = execution;
  const { node, installer, schematic, enablesKernelArgs } = step;
  if (enablesKernelArgs) {
    const { text } = await talos.patchConfig((await talos.configs(node)).active.text, [IMAGE_KERNEL_ARGS]);
    await talos.applyConfig(node, text, "no-reboot");
  }
  report(`${node.name}: upgrading to ${installer}`);
  const isEtcdDown = isControlPlane(node) && !node.member?.healthy;
  await withReboot(execution, node, () => talos.upgrade(node, installer, isEtcdDown));
  await waitUntil(execution, `${node.name} to run the new image`, API_MINUTES, async () => {
    const version = await talos.version(node);
    if (version !== input.talosVersion) return `it came back on Talos ${version}`;
    if ((await talos.schematic(node)) !== schematic) return "it came back with its old extensions";
  });
}

export async function upgradeKubernetes(execution: Execution, { node }: Step): Promise<void> {
  const { talos, kube, input, observed, report } = execution;
  await retryApi(execution, () => kube.checkReady());
  report(`upgrading the Kubernetes control plane to ${input.kubernetesVersion}`);
  const minutes = input.timeouts.nodeMinutes * remainingControlPlanes(execution).length;
  await withHint(
    (reason) => (observed.talosctlVersion === "v1.14.0" ? `${reason}\n${HANGS_IN_1_14_0}.` : reason),
    () => talos.upgradeKubernetes(node, { version: input.kubernetesVersion, apiUrl: kube.url, minutes }, report),
  );
}

export const requestRestart = ({ kube }: Execution, step: Step & { action: "request-restart" }): Promise<void> =>
  kube.patchNode(step.node.name, { metadata: { annotations: { [RESTART_ANNOTATION]: step.request } } });

export async function uncordon(execution: Execution, { node }: Step): Promise<void> {
  if (execution.cordoned.delete(node)) await uncordonNode(execution, node.name);
}
