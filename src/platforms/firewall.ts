/** Firewall settings and rules that the cloud platforms share. */
import { z } from "zod";
import type { ValidationIssue } from "../model/issues.ts";
import { strictObject } from "../settings/check.ts";
import { firewallKey, sourceCidrs } from "../settings/source-cidrs.ts";
import type { TalosSettings } from "../settings/talos-settings.ts";
import { oneOf, portRange } from "../settings/values.ts";
import { API_PORT, isAddress, KUBESPAN_PORT, TALOS_API_PORT } from "../util/network.ts";

const firewallRule = strictObject({
  /** The protocol to allow. */
  protocol: oneOf("tcp", "udp", "icmp").default("tcp"),
  /** A port, or a range such as `30000-32767`. */
  port: portRange.optional(),
  /** The address ranges that the traffic may come from. Give a list, or a map from a name to a range. */
  sourceCidrs: sourceCidrs.refine((ranges) => Object.keys(ranges).length > 0, "a list of at least one range"),
}).refine(
  ({ protocol, port }) => (protocol === "icmp") === (port === undefined),
  "a rule with a port for tcp or udp, and without one for icmp",
);

type RuleSettings = z.output<typeof firewallRule>;

export const firewallSetting = {
  /** Additional rules for the cloud's firewall, keyed by name. Each rule allows incoming traffic to every node. */
  firewallRules: z.record(firewallKey, firewallRule, "a map of rules keyed by name").default({}),
};

export interface FirewallRule extends RuleSettings {
  description: string;
  /** The setting that `sourceCidrs` comes from, if any. */
  setting?: string;
}

export const ANYWHERE = "0.0.0.0/0";

/** A rule that opens a TCP port to `adminCidrs`. */
export function adminRule(description: string, port: number, { adminSources }: TalosSettings): FirewallRule {
  return { description, protocol: "tcp", port: String(port), sourceCidrs: adminSources, setting: "adminCidrs" };
}

/** The nodes that dial may be behind NAT. WireGuard ignores packets without a valid key. */
export const tunnelRules = ({ tunnel }: TalosSettings): FirewallRule[] =>
  tunnel ? [{ description: "Tunnel", protocol: "udp", port: String(tunnel.port), sourceCidrs: [ANYWHERE] }] : [];

/** The traffic that may reach a node from outside its own network. */
export function ingressRules(
  cluster: TalosSettings,
  kubeSpan: boolean,
  own: Record<string, RuleSettings>,
): FirewallRule[] {
  // A peer behind NAT has no known address. WireGuard ignores packets without a valid key.
  const wireguard = { description: "KubeSpan", protocol: "udp", port: String(KUBESPAN_PORT) } as const;
  return [
    adminRule("Talos API", TALOS_API_PORT, cluster),
    adminRule("Kubernetes API", API_PORT, cluster),
    ...(kubeSpan ? [{ ...wireguard, sourceCidrs: [ANYWHERE] }] : []),
    ...Object.entries(own).map(([name, rule]) => ({ description: name, ...rule, setting: `firewallRules.${name}` })),
  ];
}

/** An Output bypasses the schema, so a bare address in one still needs its prefix length. */
export const asCidr = (source: string): string => (isAddress(source) ? `${source}/32` : source);

export function adminIssues(platform: string, { adminSources }: TalosSettings): ValidationIssue[] {
  const message = `is missing. With ${platform}, list the ranges that may reach the Talos and Kubernetes APIs, including this machine's address. Anyone who can reach a new node can take it over.`;
  return Object.keys(adminSources).length > 0 ? [] : [{ path: "adminCidrs", message, missing: true }];
}
