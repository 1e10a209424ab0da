/** Checks on the set of nodes, whichever platforms they come from. */
import type { ValidationIssue } from "../model/issues.ts";
import { workerLabelIssues } from "../model/labels.ts";
import type { PlannedNode } from "../model/machine.ts";
import { planNodeNetwork } from "../model/node-network.ts";
import type { TalosSettings } from "../settings/talos-settings.ts";
import { duplicates } from "../util/duplicates.ts";
import { apiUrl, hostOf } from "../util/network.ts";
import { encryptionIssues } from "../talos/encryption.ts";
import { firewallIssues } from "../talos/firewall.ts";

const MAX_NODES = 2000;

const controlPlanesOf = (nodes: PlannedNode[]): PlannedNode[] =>
  nodes.filter(({ spec }) => spec.role === "controlplane");

/** The control plane whose own address is the endpoint. Such a cluster can never add or swap control planes. */
export function endpointNode({ endpoint, vip }: TalosSettings, nodes: PlannedNode[]): PlannedNode | undefined {
  const controlPlanes = controlPlanesOf(nodes);
  if (typeof endpoint === "string") return controlPlanes.find(({ address }) => address === hostOf(apiUrl(endpoint)));
  return endpoint || vip || controlPlanes.some(({ behindLoadBalancer }) => behindLoadBalancer)
    ? undefined
    : controlPlanes[0];
}

const stableEndpointAdvice = ({ spec }: PlannedNode): string =>
  spec.site?.cloud ? `Turn ${spec.platform}.loadBalancer on` : "Set vip to a free address on the control planes' LAN";

export const nodeCountIssues = (nodes: number): ValidationIssue[] =>
  nodes > MAX_NODES
    ? [{ path: "pools", message: `have ${nodes} nodes. Use at most ${MAX_NODES} in one cluster.` }]
    : [];

export function topologyIssues(settings: TalosSettings, nodes: PlannedNode[], skipNodes: string[]): ValidationIssue[] {
  const controlPlanes = controlPlanesOf(nodes);
  const issues: ValidationIssue[] = [
    ...duplicates(nodes, ({ spec }) => spec.name).map(([{ spec }, first]) => ({
      path: spec.path,
      message: `has the same name as ${first.spec.path}. Give each node a name of its own.`,
    })),
    ...duplicates(nodes, ({ address }) => address).map(([{ spec, address }, first]) => ({
      path: `${spec.path}.address`,
      message: `is ${address}, which ${first.spec.name} also uses. Give each node an address of its own.`,
    })),
    ...nodeCountIssues(nodes.length),
    ...encryptionIssues(
      settings,
      nodes.map(({ spec }) => spec),
    ),
    ...firewallIssues(settings, nodes),
    ...nodes.flatMap(({ spec }) =>
      spec.role === "worker" ? workerLabelIssues(`${spec.path}.labels`, spec.labels) : [],
    ),
  ];
  if (controlPlanes.length === 0) {
    issues.push({
      path: "pools",
      message: "have no control plane. Set `role: controlplane` on a pool that has at least one node.",
      missing: true,
    });
  }
  const owner = endpointNode(settings, nodes);
  if (owner && controlPlanes.length > 1) {
    const message = `is missing, so the API of ${controlPlanes.length} control planes would depend on ${owner.spec.name} alone. ${stableEndpointAdvice(owner)}, or set endpoint to a name that leads to all of them.`;
    issues.push({ path: owner.spec.site?.cloud ? "endpoint" : "vip", message, missing: true });
  }
  for (const name of skipNodes) {
    if (nodes.some(({ spec }) => spec.name === name && spec.role === "worker" && !spec.group)) continue;
    const message = `has ${name}, which is not a worker of this cluster. Take it off the list.`;
    issues.push({ path: "skipNodes", message, missing: true });
  }
  return issues;
}

export function topologyWarnings(settings: TalosSettings, nodes: PlannedNode[]): string[] {
  const count = controlPlanesOf(nodes).reduce((sum, { spec }) => sum + (spec.group?.min ?? 1), 0);
  const even = `${count} control planes survive no more failures than ${count - 1}${count === 2 ? ", and neither can be rebooted or upgraded" : ""}. Use an odd number.`;
  const owner = endpointNode(settings, nodes);
  const pinned =
    owner &&
    `The API's endpoint is the address of ${owner.spec.name}, so this cluster can never add or swap control planes. ${stableEndpointAdvice(owner)} before the first \`up\` if you may need that later.`;
  const specs = nodes.map(({ spec }) => spec);
  const fragmented =
    settings.cni === "flannel" &&
    planNodeNetwork(settings, specs).kubeSpan &&
    "Flannel does not know KubeSpan's MTU, so large packets between nodes are fragmented. To avoid that, use cni: cilium in a new cluster.";
  return [count % 2 === 0 && even, pinned, fragmented].filter((warning) => typeof warning === "string");
}
