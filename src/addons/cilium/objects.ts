/** The objects that tell Cilium about address pools, announcements and gateways. */
import { uniq } from "es-toolkit/array";
import { PLATFORM_LABEL, POOL_LABEL } from "../../model/labels.ts";
import type { NodeSpec } from "../../model/machine.ts";
import type { CiliumSettings } from "../../settings/types.generated.ts";
import { nthAddress } from "../../util/network.ts";
import { ADDRESS_POOL_LABEL, poolHolding, serviceSelector, type Span, spanOf, spanOfCidr } from "./pools.ts";
import { ciliumMinor } from "./settings.ts";

export const GATEWAY_NAMESPACE = "gateways";

/** Cilium's operator crashes on some newer CRDs and ignores some older ones. */
const GATEWAY_API: Record<number, string> = { 18: "v1.3.0", 19: "v1.4.1", 20: "v1.6.1" };

export interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string; labels?: Record<string, string>; annotations?: Record<string, string> };
  spec: object;
}

export function gatewayCrdsUrl(settings: CiliumSettings): string | undefined {
  const release = GATEWAY_API[ciliumMinor(settings)];
  const url = `https://github.com/kubernetes-sigs/gateway-api/releases/download/${release}/standard-install.yaml`;
  return settings.gatewayApi.crdsUrl ?? (release && url);
}

/** The nodes that can answer ARP for a range. Nodes without a known network are assumed to be on the LAN. */
export function nodesOnLan(nodes: NodeSpec[], [first, last]: Span): NodeSpec[] {
  return nodes.filter(
    ({ site }) => !site || (!site.cloud && spanOfCidr(site.cidr)[0] < first && last < spanOfCidr(site.cidr)[1]),
  );
}

const labelIn = (key: string, values?: string[]): object => ({ matchExpressions: [{ key, operator: "In", values }] });

/** A pool with a network of its own is on the same platform as the LAN's nodes, but cannot answer for them. */
function selectorOf(some: NodeSpec[], all: NodeSpec[]): object {
  const platforms = uniq(some.map(({ platform }) => platform)).sort();
  const elsewhere = all.filter((node) => platforms.includes(node.platform) && !some.includes(node));
  const pools = uniq(elsewhere.map(({ pool }) => pool)).sort();
  const others = pools.length > 0 ? [{ key: POOL_LABEL, operator: "NotIn", values: pools }] : [];
  return { matchExpressions: [{ key: PLATFORM_LABEL, operator: "In", values: platforms }, ...others] };
}

const cilium = (kind: string, name: string, spec: object, version = "v2"): Manifest => ({
  apiVersion: `cilium.io/${version}`,
  kind,
  metadata: { name },
  spec,
});

const ADVERTISED = { "talos-anywhere/advertise": "bgp" };

function poolObjects(settings: CiliumSettings, nodes: NodeSpec[]): Manifest[] {
  return Object.entries(settings.addressPools).flatMap(([name, { range, announce }]) => {
    const span = spanOf(range);
    const [start, stop] = span.map((number) => nthAddress("0.0.0.0", number));
    const selector = serviceSelector(settings, name);
    const pool = cilium("CiliumLoadBalancerIPPool", name, { blocks: [{ start, stop }], serviceSelector: selector });
    if (announce === "l2") {
      // Without `interfaces` the policy covers all of Cilium's devices, whatever their names on each node.
      const nodeSelector = selectorOf(nodesOnLan(nodes, span), nodes);
      const policy = { loadBalancerIPs: true, serviceSelector: selector, nodeSelector };
      return [pool, cilium("CiliumL2AnnouncementPolicy", name, policy, "v2alpha1")];
    }
    const advertisements = [{ advertisementType: "Service", service: { addresses: ["LoadBalancerIP"] }, selector }];
    const advertisement = cilium("CiliumBGPAdvertisement", name, { advertisements });
    return [pool, { ...advertisement, metadata: { name, labels: ADVERTISED } }];
  });
}

/** In kube-system, where the chart lets Cilium read such Secrets. */
export const bgpSecretOf = (peer: string): string => `bgp-${peer}`;

function bgpObjects({ bgp }: CiliumSettings, nodes: NodeSpec[]): Manifest[] {
  if (!bgp) return [];
  const peers = Object.entries(bgp.peers);
  const families = [{ afi: "ipv4", safi: "unicast", advertisements: { matchLabels: ADVERTISED } }];
  const configs = peers.map(([name, { asn, multihop, password }]) =>
    cilium("CiliumBGPPeerConfig", name, {
      families,
      ...(password !== undefined && { authSecretRef: bgpSecretOf(name) }),
      gracefulRestart: { enabled: true },
      ...(asn !== bgp.localAsn && { ebgpMultihop: multihop }),
    }),
  );
  const instance = {
    name: "default",
    localASN: bgp.localAsn,
    peers: peers.map(([name, { address, asn }]) => ({
      name,
      peerAddress: address,
      peerASN: asn,
      peerConfigRef: { name },
    })),
  };
  // Cloud nodes cannot reach a router on the LAN.
  const onLan = nodes.filter(({ site }) => !site?.cloud);
  const nodeSelector =
    onLan.length > 0 && onLan.length < nodes.length ? { nodeSelector: selectorOf(onLan, nodes) } : {};
  return [...configs, cilium("CiliumBGPClusterConfig", "default", { bgpInstances: [instance], ...nodeSelector })];
}

export const announcementObjects = (settings: CiliumSettings, nodes: NodeSpec[]): Manifest[] => [
  ...poolObjects(settings, nodes),
  ...bgpObjects(settings, nodes),
];

export function gatewayObjects(settings: CiliumSettings): Manifest[] {
  return Object.entries(settings.gateways).map(([name, { address, hostname, tlsSecret, namespaces, annotations }]) => {
    const selector = labelIn("kubernetes.io/metadata.name", namespaces);
    const allowedRoutes = { namespaces: namespaces ? { from: "Selector", selector } : { from: "All" } };
    const tls = { mode: "Terminate", certificateRefs: [{ kind: "Secret", name: tlsSecret }] };
    const listeners = [
      { name: "http", protocol: "HTTP", port: 80, hostname, allowedRoutes },
      ...(tlsSecret ? [{ name: "https", protocol: "HTTPS", port: 443, tls, hostname, allowedRoutes }] : []),
    ];
    // Only the labels under `infrastructure` reach the gateway's Service.
    const pinned = address && {
      addresses: [{ type: "IPAddress", value: address }],
      infrastructure: { labels: { [ADDRESS_POOL_LABEL]: poolHolding(settings, address) } },
    };
    return {
      apiVersion: "gateway.networking.k8s.io/v1",
      kind: "Gateway",
      metadata: { name, namespace: GATEWAY_NAMESPACE, annotations },
      spec: { gatewayClassName: "cilium", listeners, ...pinned },
    };
  });
}
