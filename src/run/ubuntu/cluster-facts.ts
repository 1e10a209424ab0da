/** Reads from the cluster what a joining machine needs to know. None of it is secret. */
import type { KubeClient } from "../../clients/kube.ts";
import { minor } from "../../model/versions.ts";
import type { Payload } from "../../protocol/actions.ts";
import type { JoinFacts } from "../../protocol/ubuntu.ts";
import { imageVersion } from "../../talos/config-change.ts";
import { valueAt } from "../../util/data.ts";
import { UserError } from "../../util/errors.ts";
import { API_PORT, hostAndPort, nthAddress } from "../../util/network.ts";

type EndpointSlice = { endpoints?: { addresses: string[] }[]; ports?: { port: number }[] };
type ClusterFacts = Omit<JoinFacts, "token" | "run">;

const clusterIpOf = async (kube: KubeClient, namespace: string, service: string) =>
  valueAt(await kube.get("service", namespace, service), ["spec", "clusterIP"]) as string | undefined;

const systemFile = async (kube: KubeClient, configMap: string, key: string) =>
  valueAt(await kube.get("configmap", "kube-system", configMap), ["data", key]) as string | undefined;

async function readApiServers(kube: KubeClient): Promise<string[]> {
  const slice = (await kube.get("endpointslice", "default", "kubernetes")) as EndpointSlice | undefined;
  const port = slice?.ports?.[0]?.port ?? API_PORT;
  const servers = (slice?.endpoints ?? []).flatMap(({ addresses }) => addresses.map((one) => `${one}:${port}`));
  return [...servers.sort(), ...(kube.url ? [hostAndPort(kube.url)] : [])];
}

/** If CoreDNS has no Service, Talos' default applies: the tenth address of the Service range. */
async function readDns(kube: KubeClient): Promise<Pick<JoinFacts, "clusterDns" | "clusterDomain">> {
  const clusterDns =
    (await clusterIpOf(kube, "kube-system", "kube-dns")) ??
    nthAddress((await clusterIpOf(kube, "default", "kubernetes")) ?? "10.96.0.1", 9);
  const domain = /^\s*kubernetes\s+([a-z0-9.-]*[a-z0-9])/m.exec((await systemFile(kube, "coredns", "Corefile")) ?? "");
  return { clusterDns, clusterDomain: domain?.[1] ?? "cluster.local" };
}

export async function readClusterFacts(
  kube: KubeClient,
  input: Pick<Payload<"ubuntu-prepare">, "kubernetesVersion" | "apiServers">,
): Promise<ClusterFacts> {
  const apiVersion = imageVersion(`:${await kube.serverVersion()}`);
  const { kubernetesVersion = apiVersion } = input;
  const ahead = `kubernetesVersion is ${kubernetesVersion}, ahead of the cluster's ${apiVersion}.`;
  if (minor(kubernetesVersion) > minor(apiVersion)) throw new UserError(`${ahead} Upgrade the control plane first.`);
  const caCertificate = await systemFile(kube, "kube-root-ca.crt", "ca.crt");
  if (!caCertificate)
    throw new UserError("The cluster has no ConfigMap kube-system/kube-root-ca.crt. Check its controller manager.");
  const given = input.apiServers?.map((server) => (server.includes(":") ? server : `${server}:${API_PORT}`));
  const servers = [...new Set(given ?? (await readApiServers(kube)))];
  // A loopback address in a kubeconfig is a tunnel of the operator's, and would lead HAProxy to itself.
  const apiServers = servers.filter((server) => !/^(127\.|localhost:|\[)/.test(server));
  return { kubernetesVersion, apiServers, caCertificate, ...(await readDns(kube)) };
}
