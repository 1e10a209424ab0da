/** Checks on the set of nodes, whichever platforms they come from. */
import type { ValidationIssue } from "../model/issues.ts";
import type { PlannedNode } from "../model/machine.ts";
import { planNodeNetwork } from "../model/node-network.ts";
import type { TalosSettings } from "../settings/talos.ts";
import { groupBy } from "../util/data.ts";
import { apiUrl, hostOf } from "../util/network.ts";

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

const lastingEndpoint = ({ spec }: PlannedNode): string =>
  spec.site?.cloud ? `Turn ${spec.platform}.loadBalancer on` : "Set vip to a free address on the control planes' LAN";

function duplicates(
  nodes: PlannedNode[],
  keyOf: (node: PlannedNode) => string | undefined,
): [PlannedNode, PlannedNode][] {
  const groups = groupBy(nodes.filter(keyOf), keyOf).values();
  return [...groups].flatMap(([first, ...rest]) =>
    rest.map((node): [PlannedNode, PlannedNode] => [first as PlannedNode, node]),
  );
}

export const sizeIssues = (nodes: number): ValidationIssue[] =>
  nodes > MAX_NODES
    ? [{ path: "pools", message: `have ${nodes} nodes. Use at most ${MAX_NODES} in one cluster.` }]
    : [];

export function topologyIssues(settings: TalosSettings, nodes: PlannedNode[], skipNodes: string[]): ValidationIssue[] {
  const controlPlanes = controlPlanesOf(nodes);
  const issues: ValidationIssue[] = [
    ...duplicates(nodes, ({ spec }) => spec.name).map(([first, { spec }]) => ({
      path: spec.path,
      message: `has the same name as ${first.spec.path}. Give each node a name of its own.`,
    })),
    ...duplicates(nodes, ({ address }) => address).map(([first, { spec, address }]) => ({
      path: `${spec.path}.address`,
      message: `is ${address}, as is that of ${first.spec.name}. Give each node an address of its own.`,
    })),
    ...sizeIssues(nodes.length),
  ];
  if (controlPlanes.length === 0) {
    issues.push({
      path: "pools",
      message: "have no control plane. Give a pool with at least one node `role: controlplane`.",
      missing: true,
    });
  }
  const holder = endpointNode(settings, nodes);
  if (holder && controlPlanes.length > 1) {
    const message = `is missing, so the API of ${controlPlanes.length} control planes would depend on ${holder.spec.name} alone. ${lastingEndpoint(holder)}, or endpoint to a name that leads to all of them.`;
    issues.push({ path: holder.spec.site?.cloud ? "endpoint" : "vip", message, missing: true });
  }
  for (const name of skipNodes.filter(
    (name) => !nodes.some(({ spec }) => spec.name === name && spec.role === "worker" && !spec.group),
  )) {
    issues.push({
      path: "skipNodes",
      message: `has ${name}, which is no worker of this cluster. Take it off the list.`,
      missing: true,
    });
  }
  return issues;
}

export function topologyWarnings(settings: TalosSettings, nodes: PlannedNode[]): string[] {
  const count = controlPlanesOf(nodes).reduce((sum, { spec }) => sum + (spec.group?.min ?? 1), 0);
  const even = `${count} control planes survive no more failures than ${count - 1}${count === 2 ? ", and neither can be rebooted or upgraded" : ""}. Use an odd number.`;
  const holder = endpointNode(settings, nodes);
  const pinned =
    holder &&
    `The API's endpoint is the address of ${holder.spec.name}, so this cluster can never add or swap control planes. ${lastingEndpoint(holder)} before the first \`up\` to keep that open.`;
  const fragments =
    settings.cni === "flannel" &&
    planNodeNetwork(
      settings,
      nodes.map(({ spec }) => spec),
    ).kubeSpan;
  return [
    ...(count % 2 === 0 ? [even] : []),
    ...(pinned ? [pinned] : []),
    ...(fragments
      ? [
          "Flannel does not know KubeSpan's MTU, so large packets between nodes are fragmented. Cilium is set up for it.",
        ]
      : []),
  ];
}
