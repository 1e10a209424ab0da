/** What a cluster's Hetzner servers share: the network, the firewalls and the load balancer. */
import type * as hcloud from "@pulumi/hcloud";
import * as pulumi from "@pulumi/pulumi";
import { chunk } from "es-toolkit/array";
import { CLUSTER_REMEDY } from "../../../src/model/issues.ts";
import { CLUSTER_LABEL } from "../../../src/model/labels.ts";
import { adminRule, asCidr, type FirewallRule, ingressRules, tunnelRules } from "../../../src/platforms/firewall.ts";
import { zoneOf } from "../../../src/platforms/hetzner/plan.ts";
import type { HetznerSettings } from "../../../src/platforms/hetzner/settings.ts";
import { checkUnchanged, valueAfter } from "../../../src/pulumi/outputs.ts";
import { API_PORT, SSH_PORT } from "../../../src/util/network.ts";
import type { TalosConfig } from "../../talos/config.ts";
import { sdk } from "./sdk.ts";

export const ROLE_LABEL = "talos-anywhere/role";
const SOURCES_PER_RULE = 100;

export interface HetznerContext {
  name: string;
  config: TalosConfig;
  settings: HetznerSettings;
  parent: pulumi.Resource;
}

export const clusterLabels = ({ config }: HetznerContext): Record<string, string> => ({
  [CLUSTER_LABEL]: config.settings.clusterName,
});
const selector = (labels: Record<string, string>): string =>
  Object.entries(labels)
    .map((label) => label.join("="))
    .join(",");

/** `subnetId` resolves only after a check that the network has not changed: a new one would cut every node off. */
export function createNetwork(
  context: HetznerContext,
  dependsOn = context.config.unchanged,
): {
  network?: hcloud.Network;
  networkId: pulumi.Output<string>;
  subnet: hcloud.NetworkSubnet;
  subnetId: pulumi.Output<string>;
} {
  const { name, config, settings, parent } = context;
  const { networkCidr, subnetCidr, deleteProtection } = settings;
  const opts = { parent, dependsOn, ignoreChanges: ["ipRange"] };
  const own = {
    name: config.settings.clusterName,
    ipRange: networkCidr,
    labels: clusterLabels(context),
    deleteProtection,
  };
  const network = settings.networkId ? undefined : new sdk.hcloud.Network(name, own, opts);
  const networkId = pulumi.output(network?.id ?? settings.networkId ?? "");
  const networkZone = zoneOf(settings, settings.location) ?? "";
  const subnetArgs = { networkId: networkId.apply(Number), type: "cloud", networkZone, ipRange: subnetCidr };
  const subnet = new sdk.hcloud.NetworkSubnet(name, subnetArgs, {
    ...opts,
    ignoreChanges: ["networkId", "networkZone", "ipRange"],
  });

  const created = {
    networkCidr: network?.ipRange ?? networkCidr,
    subnetCidr: subnet.ipRange,
    networkId: subnet.networkId.apply(String),
    networkZone: subnet.networkZone,
  };
  const checked = checkUnchanged(
    created,
    { networkCidr, subnetCidr, networkId, networkZone },
    "hetzner",
    CLUSTER_REMEDY,
  );
  return { network, networkId, subnet, subnetId: valueAfter(subnet.id, checked) };
}

function toRules(rules: FirewallRule[]): hcloud.types.input.FirewallRule[] {
  return rules.flatMap(({ description, protocol, port, sourceCidrs }) => {
    const ranges = Object.values(sourceCidrs).map((range) => pulumi.output(range).apply(asCidr));
    const rule = { description, protocol, port, direction: "in" };
    return chunk(ranges, SOURCES_PER_RULE).map((sourceIps) => ({ ...rule, sourceIps }));
  });
}

/** Hetzner filters only the public side, so traffic on the private network needs no rule. */
export function createFirewall(
  context: HetznerContext,
  { needsRescue, hasUbuntu }: { needsRescue: boolean; hasUbuntu: boolean },
  dependsOn = context.config.checked,
): hcloud.Firewall {
  const { name, config, settings, parent } = context;
  const { clusterName } = config.settings;
  const ssh =
    needsRescue || hasUbuntu ? [adminRule(hasUbuntu ? "SSH" : "Rescue system", SSH_PORT, config.settings)] : [];
  const tunnel = hasUbuntu ? tunnelRules(config.settings) : [];
  const rules = config.nodeNetwork.apply(({ kubeSpan }) =>
    toRules([...ssh, ...tunnel, ...ingressRules(config.settings, kubeSpan, settings.firewallRules)]),
  );
  return new sdk.hcloud.Firewall(
    name,
    { name: clusterName, labels: clusterLabels(context), rules },
    { parent, dependsOn },
  );
}

/** Without a load balancer, the servers reach the API between public addresses. This firewall allows that. */
export function createServersFirewall(context: HetznerContext, addresses: pulumi.Input<string>[]): hcloud.Firewall {
  const rule = { description: "Kubernetes API", protocol: "tcp", port: String(API_PORT) } as const;
  const rules = pulumi.all(addresses).apply((sourceCidrs) => toRules([{ ...rule, sourceCidrs }]));
  const labels = clusterLabels(context);
  const applyTos = [{ labelSelector: selector({ ...labels, [ROLE_LABEL]: "controlplane" }) }];
  const args = { name: `${context.config.settings.clusterName}-servers`, labels, rules, applyTos };
  return new sdk.hcloud.Firewall(`${context.name}-servers`, args, { parent: context.parent });
}

/** The API's load balancer. It selects the control planes by label. */
export function createLoadBalancer(
  context: HetznerContext,
  subnetId: pulumi.Input<string>,
  dependsOn: pulumi.Output<pulumi.Resource[]>,
): { loadBalancer: hcloud.LoadBalancer; ready: pulumi.Resource[] } {
  const { name, config, settings, parent } = context;
  const { location, loadBalancerType, deleteProtection } = settings;
  const labels = clusterLabels(context);
  const args = { name: `${config.settings.clusterName}-api`, location, loadBalancerType, labels, deleteProtection };
  // Another location would replace it, and with it the cluster's endpoint.
  const loadBalancer = new sdk.hcloud.LoadBalancer(`${name}-api`, args, {
    parent,
    dependsOn,
    ignoreChanges: ["location"],
  });
  const loadBalancerId = loadBalancer.id.apply(Number);
  const attachment = new sdk.hcloud.LoadBalancerNetwork(`${name}-api`, { loadBalancerId, subnetId }, { parent });
  const healthCheck = { protocol: "tcp", port: API_PORT, interval: 5, timeout: 3, retries: 2 };
  const forwarding = {
    loadBalancerId: loadBalancer.id,
    protocol: "tcp",
    listenPort: API_PORT,
    destinationPort: API_PORT,
    healthCheck,
  };
  // Hetzner runs one action at a time on a load balancer.
  const service = new sdk.hcloud.LoadBalancerService(`${name}-api`, forwarding, { parent, dependsOn: attachment });
  const targets = {
    loadBalancerId,
    type: "label_selector",
    labelSelector: selector({ ...labels, [ROLE_LABEL]: "controlplane" }),
    usePrivateIp: true,
  };
  return {
    loadBalancer,
    ready: [new sdk.hcloud.LoadBalancerTarget(`${name}-api`, targets, { parent, dependsOn: service })],
  };
}
