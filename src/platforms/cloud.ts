/** What the cloud platforms have in common. */
import { z } from "zod";
import type { ValidationIssue } from "../model/issues.ts";
import { parseTaints, PLATFORM_LABEL } from "../model/labels.ts";
import type { NodeSpec } from "../model/machine.ts";
import type { Defaults } from "../protocol/defaults.ts";
import { strictObject } from "../settings/check.ts";
import type { TalosSettings } from "../settings/talos.ts";
import { integer, listOf, oneOf, sourceCidr, stringMatching } from "../settings/values.ts";
import { mapValues, unique } from "../util/data.ts";

export const countSetting = {
  /** Short for the nodes `CLUSTER-POOL-1` and so on. Renaming such a pool swaps its nodes. */
  count: integer(0, 2000).optional(),
};

/** Writes each pool's `count` out as nodes. */
export function withCountedNodes<Pool extends { count?: number; nodes: Record<string, object> }>(
  platform: string,
  pools: Record<string, Pool>,
  { clusterName }: TalosSettings,
  issues: ValidationIssue[],
): Record<string, Pool> {
  return mapValues(pools, (pool, name) => {
    if (pool.count === undefined) return pool;
    const path = `${platform}.pools.${name}.count`;
    if (Object.keys(pool.nodes).length > 0)
      issues.push({ path, message: `is ${pool.count}, and nodes is set too. Keep one.` });
    const names = Array.from({ length: pool.count }, (_, at) => `${clusterName}-${name}-${at + 1}`);
    if (names.some(({ length }) => length > 63))
      issues.push({
        path,
        message: `gives names such as ${names.at(-1)}, over 63 characters. Shorten the pool's name.`,
      });
    return { ...pool, nodes: Object.fromEntries(names.map((node) => [node, {}])) };
  });
}

function isPortRange(text: string): boolean {
  const [from = 0, to = from] = text.split("-").map(Number);
  return /^\d+(-\d+)?$/.test(text) && from >= 1 && from <= to && to <= 65_535;
}

const firewallRule = strictObject({
  /** The protocol to let in. */
  protocol: oneOf("tcp", "udp", "icmp").default("tcp"),
  /** A port, or a range such as `30000-32767`. */
  port: stringMatching(isPortRange, "a port or a range such as 30000-32767").optional(),
  /** Where the traffic may come from. */
  sourceCidrs: listOf(sourceCidr).refine((list) => list.length > 0, "a list of at least one range"),
}).refine(
  ({ protocol, port }) => (protocol === "icmp") === (port === undefined),
  "a rule with a port for tcp or udp, and without one for icmp",
);

export type FirewallRule = z.output<typeof firewallRule> & { description: string };

export const firewallSetting = {
  /** Further traffic to let in to every node, keyed by a name for the rule. */
  firewallRules: z
    .record(
      stringMatching(/^[\w-]{1,60}$/, "a name of letters, digits and -_"),
      firewallRule,
      "a map of rules keyed by name",
    )
    .default({}),
};

export const ANYWHERE = "0.0.0.0/0";

/** What may reach a node from outside its own network. */
export function outsideRules(
  adminCidrs: string[],
  kubeSpan: boolean,
  own: Record<string, z.output<typeof firewallRule>>,
): FirewallRule[] {
  // Peers behind NAT have no address to name. WireGuard answers nobody who lacks a key.
  const wireguard: FirewallRule = { description: "KubeSpan", protocol: "udp", port: "51820", sourceCidrs: [ANYWHERE] };
  return [
    { description: "Talos API", protocol: "tcp", port: "50000", sourceCidrs: adminCidrs },
    { description: "Kubernetes API", protocol: "tcp", port: "6443", sourceCidrs: adminCidrs },
    ...(kubeSpan ? [wireguard] : []),
    ...Object.entries(own).map(([description, rule]) => ({ description, ...rule })),
  ];
}

export function adminIssues(platform: string, { adminCidrs }: TalosSettings): ValidationIssue[] {
  const message = `is missing. With ${platform}, list the ranges that may reach the Talos and Kubernetes APIs, this machine's address included: anyone who reaches a new node can claim it.`;
  return adminCidrs.length > 0 ? [] : [{ path: "adminCidrs", message, missing: true }];
}

/** Taints that a node has while it starts, or because of its role. */
const SYSTEM_TAINTS = [
  "node-role.kubernetes.io/control-plane",
  "node.cilium.io/agent-not-ready",
  "node.cloudprovider.kubernetes.io/uninitialized",
  "node.kubernetes.io/network-unavailable",
  "node.kubernetes.io/not-ready",
];

const ANY_TAINT = [{ operator: "Exists", effect: "NoSchedule" }];

/**
 * For a controller's Deployment on these nodes. One that tolerates every taint tolerates a cordon too, and after a
 * drain goes straight back to the node that is about to reboot.
 */
export function controllerTolerations(nodes: NodeSpec[], { namedTolerations }: Defaults): object[] {
  if (!namedTolerations) return ANY_TAINT;
  const own = nodes.flatMap(({ taints }) => parseTaints(taints)).filter(({ effect }) => effect === "NoSchedule");
  const keys = unique([...SYSTEM_TAINTS, ...own.map(({ key }) => key)]).sort();
  return keys.map((key) => ({ key, operator: "Exists", effect: "NoSchedule" }));
}

/** Keeps an add-on's pods on one platform's nodes, by default whatever their taints. */
export const confinedTo = (
  platform: string,
  tolerations: object[] = ANY_TAINT,
): { nodeSelector: Record<string, string>; tolerations: object[] } => ({
  nodeSelector: { [PLATFORM_LABEL]: platform },
  tolerations,
});

/** Lets a pod on the host's network reach the API before there is a CNI or a kube-proxy. */
export const THROUGH_KUBE_PRISM = { KUBERNETES_SERVICE_HOST: "127.0.0.1", KUBERNETES_SERVICE_PORT: "7445" };
