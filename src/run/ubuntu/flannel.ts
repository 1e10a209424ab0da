/** Talos has Flannel's CNI plugin built in, so its DaemonSet does not install it on a node. */
import type { Kubectl } from "../../clients/kubectl.ts";
import { report, Stop } from "../../reconcile/wait.ts";
import { hasFile, type UbuntuSession } from "./session.ts";

const PLUGIN = "/opt/cni/bin/flannel";

interface DaemonSet {
  spec: { template: { spec: { initContainers?: { name: string }[] } } };
}

async function runsTalosFlannel(kube: Kubectl): Promise<boolean> {
  const flannel = (await kube.get("daemonset", "kube-system", "kube-flannel")) as DaemonSet | undefined;
  // Flannel's own manifest has a further init container, which installs the plugin.
  if (!flannel?.spec.template.spec.initContainers?.every(({ name }) => name === "install-config")) return false;
  // A cluster that has moved to Cilium may still have the DaemonSet.
  return (await kube.get("daemonset", "kube-system", "cilium")) === undefined;
}

/** Refuses a new node on which no pod could start. One that has joined is only warned of, so that upgrades go on. */
export async function checkFlannelPlugin({ kube, ssh, input }: UbuntuSession, hasJoined: boolean): Promise<void> {
  if (!(await runsTalosFlannel(kube)) || (await hasFile(ssh, PLUGIN))) return;
  const message = `the cluster's CNI is Flannel, and the machine has no ${PLUGIN}, so only pods on the host's network would start. Install it there from github.com/flannel-io/cni-plugin`;
  if (!hasJoined) throw new Stop(`${message}, then run \`pulumi up\` again`);
  report(`${input.name}: warning: ${message}`);
}
