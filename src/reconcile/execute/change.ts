/** The handlers of the steps that change a node's image, config or Kubernetes version. */
import { RESTART_ANNOTATION } from "../../protocol/annotations.ts";
import type { Target } from "../../protocol/payloads.ts";
import type { MachineConfig } from "../../talos/config-change.ts";
import { IMAGE_KERNEL_ARGS } from "../../talos/grub.ts";
import { withKubernetesOf } from "../../talos/kubernetes-parts.ts";
import { ToolError, withHint } from "../../util/errors.ts";
import type { Configure, Step } from "../plan/steps.ts";
import { isControlPlane, type ObservedNode, type ReachableNode } from "../state.ts";
import { API_MINUTES, retryApi, waitUntil } from "../wait.ts";
import { awaitHealth } from "./await-health.ts";
import { uncordonNode } from "./drain.ts";
import { awaitEtcd, type Execution, remainingControlPlanes } from "./execution.ts";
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

/** Has the node reboot, through Proxmox if the step says so. `prepare` runs just before the node goes down. */
async function reboot(execution: Execution, step: Step, prepare?: () => Promise<void>): Promise<void> {
  const { node, action, restarts } = step;
  if (restarts || action === "restart")
    return restartVm(execution, step, prepare, (start) => withReboot(execution, node, start));
  await prepare?.();
  execution.report(`${node.name}: rebooting`);
  await withReboot(execution, node, () => execution.talos.reboot(node));
}

export const restart = (execution: Execution, step: Step): Promise<void> => reboot(execution, step);

/** The text of the config that the node is to get. A change of its network has been tried by then. */
async function prepareConfig(execution: Execution, node: ObservedNode, how: Configure): Promise<string> {
  // The observed one has an adopted node's own values too.
  const desired = (node as ReachableNode).probe.configs?.desired as MachineConfig;
  if (how.triesNetwork) await tryNetwork(execution, node, desired);
  return (how.keeps ? withKubernetesOf((await execution.talos.configs(node)).active, desired, how.keeps) : desired)
    .text;
}

export async function configure(execution: Execution, step: Step & { action: "configure" }): Promise<void> {
  const { talos, report } = execution;
  const { node } = step;
  const text = await prepareConfig(execution, node, step);
  report(`${node.name}: applying the new config`);
  if (step.change !== "reboot") return talos.applyConfig(node, text, "no-reboot");
  await reboot(execution, step, () => talos.applyConfig(node, text, "staged"));
}

/**
 * False if the old or the new Talos would reject the config. The installer validates only the running config, so
 * talosctl has to stand in for the new Talos.
 */
async function stage(execution: Execution, node: ObservedNode, how: Configure): Promise<boolean> {
  const { talos, report } = execution;
  try {
    const text = await prepareConfig(execution, node, how);
    if (!(await talos.isValid(text))) return false;
    await talos.applyConfig(node, text, "staged");
    report(`${node.name}: has the new config for its next boot`);
    return true;
  } catch (error) {
    if (error instanceof ToolError && error.output.includes("code = InvalidArgument")) return false;
    throw error;
  }
}

export async function upgrade(execution: Execution, step: Step & { action: "upgrade" }): Promise<void> {
  const { talos, input, report } = execution;
  const { node, installer, schematic, enablesKernelArgs, config } = step;
  if (enablesKernelArgs) {
    const { text } = await talos.patchConfig((await talos.configs(node)).active.text, [IMAGE_KERNEL_ARGS]);
    await talos.applyConfig(node, text, "no-reboot");
  }
  const isStaged = config && !config.comesAfter && (await stage(execution, node, config));
  report(`${node.name}: upgrading to ${installer}`);
  const isEtcdDown = isControlPlane(node) && !node.member?.healthy;
  if (step.restarts) await reboot(execution, step, () => talos.install(node, installer));
  else await withReboot(execution, node, () => talos.upgrade(node, installer, isEtcdDown));
  await waitUntil(execution, `${node.name} to run the new image`, API_MINUTES, async () => {
    const version = await talos.version(node);
    if (version !== input.talosVersion) return `it came back on Talos ${version}`;
    if ((await talos.schematic(node)) !== schematic) return "it came back with its old extensions";
  });
  if (!config || isStaged) return;
  report(`${node.name}: its config could not be staged before the upgrade, and follows now`);
  // Until the node has been ready once, a failed boot falls back to the old Talos, which might hang on this config.
  if (!config.holdsBoot && !step.unchecked) await awaitHealth(execution, step);
  if (node.member) await awaitEtcd(execution);
  await configure(execution, { ...config, action: "configure", node });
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
