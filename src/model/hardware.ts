import { quote } from "../util/shell.ts";

/** The commands that give a node its new hardware by hand. Each runs only if the one before has passed. */
export function restartNotice(
  node: string,
  { summary, restart }: { summary: string; restart: string },
  vmId: string,
): string {
  const name = quote(node);
  const commands = [
    `kubectl drain ${name} --ignore-daemonsets --delete-emptydir-data`,
    restart.replaceAll("VMID", vmId),
    // A Node still looks Ready for a while after its kubelet has stopped.
    `sleep 60 && kubectl wait --for=condition=Ready --timeout=10m node/${name}`,
    `kubectl uncordon ${name}`,
  ];
  return `${node} gets its new hardware (${summary}) once it is stopped and started. One node at a time: ${commands.join(" && ")}`;
}
