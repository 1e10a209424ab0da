import type { ValidationIssue } from "../../model/issues.ts";
import { ETHERNET_MTU, type NodeNetwork } from "../../model/node-network.ts";
import type { CiliumSettings } from "../../settings/types.generated.ts";
import { type Data, valueAt } from "../../util/data.ts";
import { KUBE_PRISM_PORT } from "../../util/network.ts";
import { announces, usesGatewayApi } from "./settings.ts";

interface Topology {
  nodeNetwork: NodeNetwork;
  /** A cluster of one node has room for only one operator. */
  singleNode: boolean;
}

/** BPF host routing and masquerading skip the netfilter rules that steer traffic into KubeSpan. */
const OVER_KUBESPAN = { routingMode: "tunnel", bpf: { masquerade: false, hostLegacyRouting: true } };

/** The user's values that would cut nodes off from each other. */
export function ciliumConflicts({ kubeSpan, mtu }: NodeNetwork, overrides: Data): ValidationIssue[] {
  const needed = kubeSpan ? ["routingMode", "bpf.masquerade", "bpf.hostLegacyRouting"] : [];
  const conflicts = needed.flatMap((key) => {
    const [given, ours] = [overrides, OVER_KUBESPAN].map((values) => valueAt(values, key.split(".")));
    const message = `is ${JSON.stringify(given)}, but over KubeSpan it must be ${JSON.stringify(ours)}. Remove it.`;
    return given === undefined || given === ours ? [] : [{ path: `cilium.values.${key}`, message }];
  });
  const tooLarge = mtu < ETHERNET_MTU && Number(overrides.MTU) > mtu;
  const message = `is ${Number(overrides.MTU)}, but only ${mtu} bytes pass between the nodes. Remove it, or lower it.`;
  return [...conflicts, ...(tooLarge ? [{ path: "cilium.values.MTU", message }] : [])];
}

/** The first of the user's values with which the agent refuses to start under legacy host routing. */
export function needsBpfHostRouting(overrides: Data): string | undefined {
  const isOn = (key: string): boolean => valueAt(overrides, key.split(".")) === true;
  const podsUseBbr = isOn("bandwidthManager.enabled") && !isOn("bandwidthManager.bbrHostNamespaceOnly");
  return [...(podsUseBbr ? ["bandwidthManager.bbr"] : []), "enableIPv4BIGTCP", "enableIPv6BIGTCP"].find(isOn);
}

/** The values that Cilium needs on Talos. `overrides` are the user's, which some of ours depend on. */
export function ciliumValues(settings: CiliumSettings, { singleNode, nodeNetwork }: Topology, overrides: Data): Data {
  // BPF masquerading with BPF host routing cuts CoreDNS off from Talos' host DNS.
  const needsLegacyRouting = valueAt(overrides, ["bpf", "masquerade"]) === true && !needsBpfHostRouting(overrides);
  return {
    ipam: { mode: "kubernetes" },
    kubeProxyReplacement: true,
    // KubePrism, Talos' own load balancer for the API on every node.
    k8sServiceHost: "127.0.0.1",
    k8sServicePort: KUBE_PRISM_PORT,
    cgroup: { autoMount: { enabled: false }, hostRoot: "/sys/fs/cgroup" },
    // The chart's lists without SYS_MODULE, which Talos never grants.
    securityContext: {
      capabilities: {
        ciliumAgent:
          "CHOWN KILL NET_ADMIN NET_RAW IPC_LOCK SYS_ADMIN SYS_RESOURCE DAC_OVERRIDE FOWNER SETGID SETUID".split(" "),
        cleanCiliumState: ["NET_ADMIN", "SYS_ADMIN", "SYS_RESOURCE"],
      },
    },
    // Without these, a change of values waits for the pods' next restart.
    rollOutCiliumPods: true,
    envoy: { rollOutPods: true },
    operator: { rollOutPods: true, replicas: singleNode ? 1 : 2 },
    // This is the MTU under Cilium's tunnel, and Cilium subtracts the tunnel's overhead itself.
    ...(nodeNetwork.mtu < ETHERNET_MTU && { MTU: nodeNetwork.mtu }),
    ...(needsLegacyRouting && { bpf: { hostLegacyRouting: true } }),
    ...(nodeNetwork.kubeSpan && OVER_KUBESPAN),
    ...featureValues(settings),
  };
}

function featureValues(settings: CiliumSettings): Data {
  const { devices, bgp, gatewayApi } = settings;
  // The chart's schema requires `gatewayClass.create` to be a string.
  const gatewayAPI = {
    enabled: true,
    enableAlpn: true,
    enableProxyProtocol: gatewayApi.proxyProtocol,
    gatewayClass: { create: "true" },
  };
  return {
    ...(devices.length > 0 && { devices }),
    // Each announced Service holds a lease, whose renewals would exhaust the default rate.
    ...(announces(settings, "l2") && {
      l2announcements: { enabled: true },
      k8sClientRateLimit: { qps: 50, burst: 100 },
    }),
    ...(bgp && { bgpControlPlane: { enabled: true } }),
    ...(usesGatewayApi(settings) && { gatewayAPI }),
  };
}
