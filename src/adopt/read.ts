/** Reads a running cluster. No call here changes anything. */
import { uniq } from "es-toolkit/array";
import type { KubeNode } from "../clients/kube.ts";
import { kubectl } from "../clients/kubectl.ts";
import type { TalosClient } from "../clients/talos.ts";
import { configWithTalosconfig, talosctl } from "../clients/talosctl.ts";
import { inParallel } from "../reconcile/observe/identify.ts";
import { readBundle } from "../talos/bundle.ts";
import { textAt } from "../talos/config-change.ts";
import { generateSecrets } from "../talos/secrets.ts";
import { byName } from "../util/data.ts";
import { messageOf, UserError, withHint } from "../util/errors.ts";
import { apiUrl } from "../util/network.ts";
import type { PrivateFolder } from "../util/private-folder.ts";
import type { RunningCluster } from "./plan.ts";
import type { RunningNode } from "./settings.ts";

async function readNode(
  talos: TalosClient,
  { name, role, address, externalAddress, record }: KubeNode,
): Promise<RunningNode | string> {
  const addresses = uniq([address, externalAddress, record?.dial].filter((known) => known !== undefined));
  for (const dial of addresses) {
    const node = { name, address: dial, dial };
    if ((await talos.nodeName(node).catch(messageOf)) !== name) continue;
    const [{ active }, version, image, boot] = await Promise.all([
      talos.configs(node),
      talos.version(node),
      talos.image(node),
      talos.bootFacts(node),
    ]);
    return { nodeName: name, role, address: dial, version, image, config: active, ...boot };
  }
  return `${name} (${addresses.join(", ")})`;
}

/** `others` are the Nodes that do not run Talos. */
export async function readCluster(
  talosconfig: string,
  address: string,
  folder: PrivateFolder,
): Promise<RunningCluster & { others: string[] }> {
  const config = await withHint(
    (reason) =>
      `The config of ${address} cannot be read: ${reason}. Check --nodes, and that the talosconfig has the role os:admin in this cluster.`,
    () => configWithTalosconfig(talosconfig, address),
  );
  if (textAt(config, "machine.type") === "worker")
    throw new UserError(
      `--nodes is ${address}, which is a worker. Give a control plane: only control planes hold the cluster's keys.`,
    );
  if (Object.values(config.documents).some(({ kind }) => kind === "KubeAPIServerConfig"))
    throw new UserError(
      "This cluster's configs are in the format of Talos 1.14, which the Talos provider cannot generate yet.",
    );
  const secrets = await generateSecrets("--from-controlplane-config", folder.write(config.text));
  const bundle = readBundle(secrets);
  if (!bundle.secrets) throw new UserError(`The bundle of secrets from ${address} ${bundle.issues[0]?.message}`);

  // The stack will use credentials that it issues itself, so they are tried here.
  const apiUrls = [apiUrl(address), textAt(config, "cluster.controlPlane.endpoint")];
  const access = {
    cluster: "adopted",
    authorities: bundle.secrets.certs,
    apiUrls,
    timeouts: { drainMinutes: 1, nodeMinutes: 1 },
  };
  const kubeNodes = await withHint(
    (reason) => `The Kubernetes API does not list the nodes: ${reason}. Only a working cluster can be adopted.`,
    () => kubectl(access, folder).nodes(),
  );
  const talos = talosctl(access, folder);
  const found = await inParallel.map(kubeNodes.filter(({ isTalos }) => isTalos).sort(byName), (node) =>
    readNode(talos, node),
  );
  const silent = found.filter((node) => typeof node === "string");
  if (silent.length > 0)
    throw new UserError(
      `This computer must reach port 50000 of every node, and gets no answer from ${silent.join(", ")}. Bring the node back, open the port, or delete its Node.`,
    );
  const [first, ...rest] = (found as RunningNode[]).sort((a, b) => a.role.localeCompare(b.role));
  if (first?.role !== "controlplane")
    throw new UserError("No control plane has a Node. Only a working cluster can be adopted.");
  return {
    secrets,
    nodes: [first, ...rest],
    others: kubeNodes.filter(({ isTalos }) => !isTalos).map(({ name }) => name),
  };
}
