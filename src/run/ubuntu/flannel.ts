/** Talos has Flannel's CNI plugin built in, so its DaemonSet does not install it on a node. */
import type { KubeClient } from "../../clients/kube.ts";
import { UserError } from "../../util/errors.ts";
import { hasFile, type UbuntuContext } from "./context.ts";

const PLUGIN = "/opt/cni/bin/flannel";

interface DaemonSet {
  spec: { template: { spec: { initContainers?: { name: string }[] } } };
}

async function runsTalosFlannel(kube: KubeClient): Promise<boolean> {
  const flannel = (await kube.get("daemonset", "kube-system", "kube-flannel")) as DaemonSet | undefined;
  // Flannel's own manifest has a further init container, which installs the plugin.
  if (!flannel?.spec.template.spec.initContainers?.every(({ name }) => name === "install-config")) return false;
  // A cluster that has moved to Cilium may still have the DaemonSet.
  return (await kube.get("daemonset", "kube-system", "cilium")) === undefined;
}

/** Refuses a new node on which no pod could start. A node that has joined only gets a warning, so that upgrades go on. */
export async function checkFlannelPlugin(
  { kube, ssh, input, report }: UbuntuContext,
  hasJoined: boolean,
): Promise<void> {
  if (!(await runsTalosFlannel(kube)) || (await hasFile(ssh, PLUGIN))) return;
  const message = `the cluster's CNI is Flannel, and the machine has no ${PLUGIN}, so only pods on the host's network would start. Install it there from github.com/flannel-io/cni-plugin`;
  if (!hasJoined) throw new UserError(`${message}, then run \`pulumi up\` again`);
  report(`${input.name}: warning: ${message}`);
}
