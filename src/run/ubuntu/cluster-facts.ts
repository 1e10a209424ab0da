/** Reads from the cluster what a joining machine needs to know. None of it is secret. */
import type { KubeClient } from "../../clients/kube.ts";
import { minor } from "../../model/versions.ts";
import type { Payload } from "../../protocol/actions.ts";
import type { JoinFacts } from "../../protocol/ubuntu.ts";
import { imageVersion } from "../../talos/config-change.ts";
import { valueAt } from "../../util/data.ts";
import { UserError } from "../../util/errors.ts";
import { API_PORT, hostAndPort, nthAddress } from "../../util/network.ts";

interface EndpointSlice {
  endpoints?: { addresses: string[] }[];
  ports?: { port: number }[];
}

async function textOf(
  kube: KubeClient,
  [kind, namespace, name]: [string, string, string],
  ...path: string[]
): Promise<string | undefined> {
  return valueAt(await kube.get(kind, namespace, name), path) as string | undefined;
}

async function readApiServers(kube: KubeClient): Promise<string[]> {
  const { endpoints = [], ports = [] } = ((await kube.get("endpointslice", "default", "kubernetes")) ??
    {}) as EndpointSlice;
  const servers = endpoints
    .flatMap(({ addresses }) => addresses)
    .map((address) => `${address}:${ports[0]?.port ?? API_PORT}`);
  return [...servers.sort(), ...(kube.url ? [hostAndPort(kube.url)] : [])];
}

/** If CoreDNS has no Service, Talos' default applies: the tenth address of the Service range. */
async function readDns(kube: KubeClient): Promise<Pick<JoinFacts, "clusterDns" | "clusterDomain">> {
  const clusterDns =
    (await textOf(kube, ["service", "kube-system", "kube-dns"], "spec", "clusterIP")) ??
    nthAddress((await textOf(kube, ["service", "default", "kubernetes"], "spec", "clusterIP")) ?? "10.96.0.1", 9);
  const corefile = await textOf(kube, ["configmap", "kube-system", "coredns"], "data", "Corefile");
  return {
    clusterDns,
    clusterDomain: /^\s*kubernetes\s+([a-z0-9.-]*[a-z0-9])/m.exec(corefile ?? "")?.[1] ?? "cluster.local",
  };
}

export async function readClusterFacts(
  kube: KubeClient,
  input: Payload<"ubuntu-prepare">,
): Promise<Omit<JoinFacts, "token" | "run">> {
  const apiVersion = imageVersion(`:${await kube.serverVersion()}`);
  const { kubernetesVersion = apiVersion } = input;
  if (minor(kubernetesVersion) > minor(apiVersion)) {
    throw new UserError(
      `kubernetesVersion is ${kubernetesVersion}, ahead of the cluster's ${apiVersion}. Upgrade the control plane first.`,
    );
  }
  const caCertificate = await textOf(kube, ["configmap", "kube-system", "kube-root-ca.crt"], "data", "ca.crt");
  if (!caCertificate)
    throw new UserError("The cluster has no ConfigMap kube-system/kube-root-ca.crt. Check its controller manager.");
  const given = input.apiServers?.map((server) => (server.includes(":") ? server : `${server}:${API_PORT}`));
  // A loopback address in a kubeconfig is a tunnel of the operator's, and would lead HAProxy to itself.
  const apiServers = [...new Set(given ?? (await readApiServers(kube)))].filter(
    (server) => !/^(127\.|localhost:|\[)/.test(server),
  );
  return { kubernetesVersion, apiServers, caCertificate, ...(await readDns(kube)) };
}
