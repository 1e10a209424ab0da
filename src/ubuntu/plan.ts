/** Checks on how Ubuntu machines fit the rest of a cluster. */
import type { ValidationIssue } from "../model/issues.ts";
import { workerLabelIssues } from "../model/labels.ts";
import type { PlannedNode } from "../model/machine.ts";
import { duplicates } from "../util/duplicates.ts";
import { SSH_PORT } from "../util/network.ts";
import { keyOf, loginOf, mergeSsh } from "./login.ts";
import type { UbuntuSettings } from "./settings.ts";

/** `provisionedUbuntu` are the Ubuntu machines that a platform creates. With `needsRoutes`, KubeSpan is on and some are outside the tunnel. */
export function ubuntuIssues(
  ubuntu: UbuntuSettings,
  talos: PlannedNode[],
  provisionedUbuntu: PlannedNode[],
  needsRoutes: boolean,
): ValidationIssue[] {
  const issues: ValidationIssue[] = provisionedUbuntu.flatMap(({ spec }) =>
    workerLabelIssues(`${spec.path}.labels`, spec.labels),
  );
  // The shared key is put on those machines when they are created, and cannot be added later.
  if (provisionedUbuntu.length > 0) void keyOf(ubuntu.ssh, "ubuntu.ssh", issues);
  const own = Object.entries(ubuntu.nodes).map(([name, { address, ssh, labels }]) => {
    const path = `ubuntu.nodes.${name}`;
    issues.push(...workerLabelIssues(`${path}.labels`, labels));
    const merged = mergeSsh(ubuntu.ssh, ssh);
    loginOf(address, merged, Object.keys(ssh).length > 0 ? `${path}.ssh` : "ubuntu.ssh", issues);
    // Several machines behind one NAT differ by port.
    const reached =
      typeof address === "string"
        ? address + ((merged.port ?? SSH_PORT) === SSH_PORT ? "" : `:${merged.port}`)
        : undefined;
    return { name, path, address: reached };
  });
  const all = [
    ...[...talos, ...provisionedUbuntu].map(({ spec: { name, path }, address }) => ({ name, path, address })),
    ...own,
  ];
  for (const key of ["name", "address"] as const) {
    for (const [node, first] of duplicates(all, (node) => node[key])) {
      // Clashes between Talos nodes are reported by topologyIssues.
      if (all.indexOf(node) < talos.length) continue;
      issues.push({ path: node.path, message: `has the same ${key} as ${first.path}. Give each node its own.` });
    }
  }
  if (needsRoutes && !ubuntu.routed) {
    const message =
      "is not set. This cluster uses KubeSpan, which does not reach Ubuntu machines. Set ubuntu.tunnel, and give each machine in ubuntu.nodes a tunnelAddress. If your network routes between them and every Talos node, set routed to true instead. You can also use a Talos node with gpu: true.";
    issues.push({ path: "ubuntu.routed", message });
  }
  return issues;
}
