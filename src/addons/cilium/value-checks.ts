/** Checks on how the user's Helm values fit Talos and the rest of the stack. */
import type { ValidationIssue } from "../../model/issues.ts";
import type { NodeSpec } from "../../model/machine.ts";
import { planNodeNetwork } from "../../model/node-network.ts";
import type { TalosSettings } from "../../settings/talos-settings.ts";
import type { CiliumSettings } from "../../settings/types.generated.ts";
import { userPatches } from "../../talos/patches/assemble.ts";
import { contentOf, documentsOf, valuesIn } from "../../talos/patches/content.ts";
import { controlPlanePatches, mentions } from "../../talos/patches/mentions.ts";
import { type Data, mergeDeep, valueAt } from "../../util/data.ts";
import { isCidr, KUBE_PRISM_PORT, within } from "../../util/network.ts";
import { announces, usesGatewayApi } from "./settings.ts";
import { ciliumConflicts, ciliumValues, needsBpfHostRouting } from "./values.ts";

const HOST_DNS = ["machine.features.hostDNS", "ResolverConfig.hostDNS"];

/** Talos' default. A patch that is still an Output is assumed to turn it off. */
function forwardsDnsToHost(talos: TalosSettings, node: NodeSpec): boolean {
  const patches = userPatches(talos, node);
  const documents = patches.flatMap((patch) => documentsOf(patch)).map((text) => contentOf(text));
  const last = (key: string): unknown =>
    documents.flatMap((document) => HOST_DNS.flatMap((field) => valuesIn(document, `${field}.${key}`))).at(-1);
  const isOn = [last("enabled"), last("forwardKubeDNSToHost")].every((value) => (value ?? true) === true);
  return isOn && last("$patch") === undefined && patches.every(({ documents }) => Array.isArray(documents));
}

type Rule = [applies: unknown, key: string, message: string];

const issuesOf = (rules: Rule[]): ValidationIssue[] =>
  rules.filter(([applies]) => applies).map(([, key, message]) => ({ path: `cilium.values.${key}`, message }));

/** `overrides` are the user's values, without Outputs. The issues are those with which pods or the agent cannot work. */
export function checkValues(
  cilium: CiliumSettings,
  overrides: Data,
  talos: TalosSettings,
  nodes: NodeSpec[],
): { issues: ValidationIssue[]; warnings: string[] } {
  const nodeNetwork = planNodeNetwork(talos, nodes);
  const values = mergeDeep(ciliumValues(cilium, { nodeNetwork, singleNode: false }, overrides), overrides);
  const at = (key: string): unknown => valueAt(values, key.split("."));
  const list = (key: string): string[] => [at(key) ?? []].flat().map(String);
  const isOff = (key: string): boolean => String(at(key)) === "false";
  const coversPods = (ranges: string[]): boolean =>
    talos.podCidrs.every((pods) => ranges.some((range) => isCidr(range) && within(pods, range)));

  const feature = needsBpfHostRouting(overrides);
  const isLegacy = at("bpf.hostLegacyRouting") === true;
  const breaksDns = at("bpf.masquerade") === true && !isLegacy && nodes.some((node) => forwardsDnsToHost(talos, node));
  const dnsRemedy =
    "cuts CoreDNS off from Talos' host DNS. Set machine.features.hostDNS.forwardKubeDNSToHost to false in patches.";
  const isChosen = valueAt(overrides, ["bpf", "hostLegacyRouting"]) !== undefined;
  const isNative = at("routingMode") === "native";
  const masquerades = !isOff("enableIPv4Masquerade");
  const fromNodes = at("ipam.mode") === "kubernetes";
  // These reach the agent unseen, and may make up for what the values lack.
  const isPlain = ["extraConfig", "extraArgs", "extraEnv", "tunnel", "cni.chainingMode", "eni"].every(
    (key) => at(key) === undefined,
  );
  // A CoreDNS of the user's own may not forward to the host.
  const hasOwnDns = mentions(controlPlanePatches(talos, nodes), "coreDNS");
  const nativeRange = list("ipv4NativeRoutingCIDR").filter(Boolean);
  const pods = talos.podCidrs.join();

  const fatal: Rule[] = [
    [
      feature && isLegacy,
      `${feature}`,
      `is true, but the agent does not start when this is combined with legacy host routing, which ${nodeNetwork.kubeSpan ? "KubeSpan needs. Remove it" : "bpf.hostLegacyRouting turns on. Remove one of the two"}.`,
    ],
    [
      feature && breaksDns && !isChosen && !hasOwnDns,
      `${feature}`,
      `is true and needs BPF host routing, which ${dnsRemedy}`,
    ],
    [
      isPlain && fromNodes && isNative && masquerades && nativeRange.length === 0 && at("ipMasqAgent.enabled") !== true,
      "ipv4NativeRoutingCIDR",
      `is missing, and the agent does not start without it in native routing mode. Set it to ${pods}, as in podCidrs.`,
    ],
    [
      isPlain && !isNative && at("autoDirectNodeRoutes") === true,
      "autoDirectNodeRoutes",
      "is true, but the agent does not start with this value in tunnel mode. Remove it, or set routingMode to native.",
    ],
    ...["ciliumAgent", "cleanCiliumState"].map((container): Rule => {
      const key = `securityContext.capabilities.${container}`;
      return [
        at("securityContext.privileged") !== true && list(key).includes("SYS_MODULE"),
        key,
        "has SYS_MODULE, which Talos grants to no container. Remove it.",
      ];
    }),
  ];
  const needed = (key: string, isNeeded: unknown, setting: string): Rule => [
    isNeeded && isOff(key),
    key,
    `is false, so cilium.${setting} has no effect. Remove one of the two.`,
  ];
  const doubtful: Rule[] = [
    [
      feature && breaksDns && !isChosen && hasOwnDns,
      `${feature}`,
      `is true and needs BPF host routing, which ${dnsRemedy}`,
    ],
    [
      breaksDns && isChosen,
      "bpf.hostLegacyRouting",
      `is off while bpf.masquerade is on. That combination ${dnsRemedy}`,
    ],
    [
      feature && !isLegacy && masquerades && at("bpf.masquerade") !== true,
      `${feature}`,
      "is true and needs BPF host routing, which Cilium does not use with iptables masquerading. Set bpf.masquerade to true.",
    ],
    [
      isOff("kubeProxyReplacement") && !mentions(controlPlanePatches(talos, nodes), "proxy"),
      "kubeProxyReplacement",
      "is false, but with cni: cilium there is no kube-proxy, so no Service would work. Remove it.",
    ],
    [
      /^(localhost|127\.0\.0\.1)$/.test(String(at("k8sServiceHost"))) &&
        Number(at("k8sServicePort")) !== KUBE_PRISM_PORT,
      "k8sServicePort",
      `is not ${KUBE_PRISM_PORT}, the only local port on which every node reaches the Kubernetes API. Remove it.`,
    ],
    [
      at("ipam.mode") === "cluster-pool" && !coversPods(list("ipam.operator.clusterPoolIPv4PodCIDRList")),
      "ipam.mode",
      `is cluster-pool with a range other than podCidrs, but Talos and the stack's checks use podCidrs. Set ipam.operator.clusterPoolIPv4PodCIDRList to [${pods}].`,
    ],
    [
      fromNodes && isNative && nativeRange.length > 0 && !coversPods(nativeRange),
      "ipv4NativeRoutingCIDR",
      `does not cover podCidrs, so traffic between pods is masqueraded. Set it to ${pods}.`,
    ],
    [
      fromNodes && at("ipv6.enabled") === true,
      "ipv6.enabled",
      "is true, but podCidrs has no IPv6 range for the agent to use. Remove it.",
    ],
    needed("l2announcements.enabled", announces(cilium, "l2"), "addressPools"),
    needed("bgpControlPlane.enabled", cilium.bgp, "bgp"),
    needed("gatewayAPI.enabled", usesGatewayApi(cilium), "gateways"),
  ];
  const conflicts = ciliumConflicts(nodeNetwork, overrides);
  return {
    issues: conflicts.length > 0 ? conflicts : issuesOf(fatal),
    warnings: issuesOf(doubtful).map(({ path, message }) => `${path} ${message}`),
  };
}

/** The values that make the chart render objects whose CRDs only something that runs on the pod network installs. */
export function valuesNeedingCrds(overrides: unknown, talos: TalosSettings, nodes: NodeSpec[]): ValidationIssue[] {
  // Talos itself may install the CRDs.
  const patches = controlPlanePatches(talos, nodes);
  if (["extraManifests", "ExternalManifest", "CustomResourceDefinition"].some((text) => mentions(patches, text)))
    return [];
  const at = (key: string): unknown => valueAt(overrides, key.split("."));
  const hasHubble = at("hubble.enabled") !== false;
  const hasMetrics = {
    prometheus: at("prometheus.enabled") === true,
    "operator.prometheus": at("operator.prometheus.enabled") !== false,
    "envoy.prometheus": at("envoy.enabled") !== false && at("envoy.prometheus.enabled") !== false,
    "hubble.metrics": hasHubble && (at("hubble.metrics.enabled.0") ?? at("hubble.metrics.dynamic.enabled")),
    "hubble.relay.prometheus": hasHubble && at("hubble.relay.enabled") && at("hubble.relay.prometheus.enabled"),
  };
  const later = (kind: string, owner: string): string =>
    `but a new cluster has no ${kind} CRD, so Cilium could not be installed. Leave it out of the first \`up\`, and add it once ${owner} is installed.`;
  return issuesOf([
    ...Object.entries(hasMetrics).map(([part, isOn]): Rule => {
      const key = `${part}.serviceMonitor.enabled`;
      return [isOn && at(key) === true, key, `is true, ${later("ServiceMonitor", "the Prometheus operator")}`];
    }),
    [
      hasHubble &&
        at("hubble.tls.enabled") !== false &&
        at("hubble.tls.auto.enabled") !== false &&
        at("hubble.tls.auto.method") === "certmanager",
      "hubble.tls.auto.method",
      `is certmanager, ${later("Certificate", "cert-manager")}`,
    ],
  ]);
}
