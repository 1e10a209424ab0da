/** The objects that Kubernetes and Talos make by themselves, and that a joining node learns from. */
import { type Data, listAt } from "../data.ts";
import { nthAddress } from "./addresses.ts";
import type { Cluster } from "./cluster.ts";

export function builtInObjects(cluster: Cluster): Record<string, Data> {
  const config = cluster.apiServers[0]?.config;
  const [services = "10.96.0.0/12"] = listAt<string>(config?.main, "cluster.network.serviceSubnets");
  const domain = config?.get("cluster.network.dnsDomain") ?? "cluster.local";
  const flannel = { spec: { template: { spec: { initContainers: [{ name: "install-config" }] } } } };
  return {
    ...((config?.get("cluster.network.cni.name") ?? "flannel") === "flannel" && {
      "daemonset/kube-system/kube-flannel": flannel,
    }),
    "configmap/kube-system/kube-root-ca.crt": { data: { "ca.crt": Buffer.from(cluster.ca, "base64").toString() } },
    "configmap/kube-system/coredns": {
      data: { Corefile: `.:53 {\n    errors\n    kubernetes ${domain} in-addr.arpa ip6.arpa {\n    }\n}\n` },
    },
    "service/kube-system/kube-dns": { spec: { clusterIP: nthAddress(services, 10) } },
    "service/default/kubernetes": { spec: { clusterIP: nthAddress(services, 1) } },
    "endpointslice/default/kubernetes": {
      endpoints: cluster.apiServers.map(({ addresses }) => ({ addresses: addresses.slice(0, 1) })),
      ports: [{ port: 6443 }],
    },
  };
}
