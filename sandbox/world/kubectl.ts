/** Answers kubectl. */
import { readFileSync } from "node:fs";
import { at, type Data, isData, refuse } from "../data.ts";
import { checkFlags, real } from "../real-tools.ts";
import { reachKubernetes } from "./access.ts";
import { builtInObjects } from "./built-in-objects.ts";
import { type Cluster, GATEWAY_CRDS, type KubeNode, type NodeObject, objectKey } from "./cluster.ts";
import { CommandLine } from "./command-line.ts";
import type { World } from "./world.ts";

const SWITCHES = [
  "ignore-not-found",
  "ignore-daemonsets",
  "delete-emptydir-data",
  "force",
  "disable-eviction",
  "wait",
  "all-namespaces",
  "server-side",
  "force-conflicts",
];

const DEVICE_PLUGIN = "Release/kube-system/nvidia-device-plugin";

function render(cluster: Cluster, node: KubeNode): Data {
  const ready = cluster.isReady(node) ? "True" : node.alive() ? "False" : "Unknown";
  const status = {
    addresses: [
      { type: "InternalIP", address: node.address },
      { type: "Hostname", address: node.object.metadata.name },
    ],
    conditions: [
      { type: "MemoryPressure", status: "False" },
      { type: "Ready", status: ready },
    ],
    // The device plugin announces them.
    allocatable: node.gpus && cluster.objects.has(DEVICE_PLUGIN) ? { "nvidia.com/gpu": String(node.gpus) } : {},
    nodeInfo: { kubeletVersion: node.kubelet, osImage: node.osImage },
  };
  return { apiVersion: "v1", kind: "Node", ...node.object, status };
}

const LEASE_RENEWAL_MS = 10_000;

function leaseOf({ now }: World, node?: KubeNode): string {
  const renewTime = new Date(node?.alive() ? now - (now % LEASE_RENEWAL_MS) : 0).toISOString();
  return node ? JSON.stringify({ kind: "Lease", spec: { renewTime } }) : "";
}

/** RFC 7386. */
function mergePatch(target: unknown, patch: unknown): unknown {
  if (!isData(patch)) return patch;
  const merged: Data = isData(target) ? { ...target } : {};
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete merged[key];
    else merged[key] = mergePatch(merged[key], value);
  }
  return merged;
}

function patchNode(node: KubeNode, patch: unknown): void {
  const { name, resourceVersion } = node.object.metadata;
  if ((at(patch, "metadata.resourceVersion") ?? resourceVersion) !== resourceVersion) {
    refuse(
      `Error from server (Conflict): Operation cannot be fulfilled on nodes "${name}": the object has been modified`,
    );
  }
  node.object = mergePatch(node.object, patch) as NodeObject;
  node.object.metadata.resourceVersion = String(Number(resourceVersion) + 1);
}

function drain(world: World, node: KubeNode, line: CommandLine): void {
  const { name } = node.object.metadata;
  patchNode(node, { spec: { unschedulable: true } });
  if (!line.isOn("ignore-daemonsets"))
    refuse(`error: unable to drain node "${name}": cannot delete DaemonSet-managed Pods`);
  world.record(name, "drain");
  if (!node.alive() || (world.troubles.undrainable.has(name) && !line.isOn("disable-eviction"))) {
    refuse(
      `error: unable to drain node "${name}" due to error: error when evicting pods/"app-0" -n "default": global timeout reached: ${line.flag("timeout")}`,
    );
  }
}

/** The selector's terms are `key=value` and `key in (a,b)`. */
const selects = (selector: string, object: Data): boolean =>
  [...selector.matchAll(/([\w./-]+)(?:=([\w.-]+)| in \((.*?)\))/g)].every(([, key = "", value, values]) =>
    (value ?? values ?? "").split(",").includes(String(at<Data>(object, "metadata.labels")?.[key])),
  );

function deleteSecrets(cluster: Cluster, namespace: string, selector: string): string {
  const selected = [...cluster.objects].filter(
    ([key, object]) => key.startsWith(`Secret/${namespace}/`) && selects(selector, object),
  );
  for (const [key] of selected) cluster.objects.delete(key);
  return selected.map(([, object]) => `secret/${at(object, "metadata.name")}\n`).join("");
}

/** A type exists if it has an object. The real kubectl evaluates the template, on an object that holds the list. */
function printObjects(cluster: Cluster, line: CommandLine): Promise<string> {
  const [plural = ""] = (line.words[1] ?? "").toLowerCase().split(".");
  const nodes = [...cluster.nodes.values()].map((node) => render(cluster, node));
  const ofType = [...cluster.objects.values(), ...nodes].filter(({ kind }) =>
    plural.startsWith(String(kind).toLowerCase()),
  );
  if (ofType.length === 0) refuse(`error: the server doesn't have a resource type "${plural}"`);
  const objects = ofType
    .filter((object) => [at(object, "metadata.namespace"), ""].includes(line.flag("namespace")))
    .filter((object) => selects(line.flag("selector"), object));
  const file = JSON.stringify({ apiVersion: "example.com/v1", kind: "Holder", metadata: { name: "list" }, objects });
  const output = `--output=${line.flag("output").replace(".items[*]", ".objects[*]")}`;
  return real("kubectl", "patch", "--local", "--type=merge", "--patch={}", output, "--filename", { file });
}

export async function kubectl(world: World, args: string[], kubeconfig: string): Promise<string> {
  await checkFlags("kubectl", args);
  const line = new CommandLine(args, SWITCHES);
  world.calls.push(`kubectl ${line.words.join(" ")}`);
  world.tick();
  const [server, serverName] = ["server", "tls-server-name"].map((flag) => line.flag(flag) || undefined);
  const cluster = reachKubernetes(world, readFileSync(kubeconfig, "utf8"), server, serverName);
  const [verb, kind] = line.words;
  if (verb === "get" && line.flag("raw") === "/readyz") return "ok";
  if (verb === "get" && line.flag("output").startsWith("jsonpath=")) return printObjects(cluster, line);
  if (verb === "get" && kind === "nodes") {
    return JSON.stringify({
      apiVersion: "v1",
      kind: "List",
      items: [...cluster.nodes.values()].map((node) => render(cluster, node)),
    });
  }
  if (verb === "get" && kind === "services") {
    return JSON.stringify({
      items: [...cluster.objects].filter(([key]) => key.startsWith("Service/")).map(([, service]) => service),
    });
  }
  if (verb === "get" && line.flag("raw") === "/version") {
    return JSON.stringify({ gitVersion: cluster.apiServers[0]?.config?.versionOf("cluster.apiServer") });
  }
  if (verb === "wait") {
    const missing = line.words.slice(1).find((word) => !cluster.hasCrd(word.replace("crd/", "")));
    return missing ? refuse(`Error from server (NotFound): ${missing} not found`) : "";
  }
  // Whatever a URL serves is taken for the Gateway API's CRDs, and any but their own release for other CRDs too.
  if (verb === "apply" && URL.canParse(line.flag("filename"))) {
    cluster.objects.set(GATEWAY_CRDS, { url: line.flag("filename") });
    if (!/gateway-api|crds\.yaml$/.test(line.flag("filename")))
      cluster.objects.set(`Url//${line.flag("filename")}`, {});
    return "";
  }
  if (verb === "apply") {
    const object = JSON.parse(readFileSync(line.flag("filename"), "utf8")) as Data;
    cluster.objects.set(objectKey(object), object);
    return "";
  }
  if (verb === "delete" && kind === "secret" && line.flag("selector"))
    return deleteSecrets(cluster, line.flag("namespace"), line.flag("selector"));
  if (verb === "get" && kind === "lease") return leaseOf(world, cluster.nodes.get(line.words[2] ?? ""));
  const namespaced = `${line.flag("namespace")}/${line.words[2]}`;
  if (verb === "get" && line.flag("namespace"))
    return (
      JSON.stringify(
        builtInObjects(cluster)[`${kind}/${namespaced}`] ??
          (kind === "configmap" ? cluster.objects.get(`ConfigMap/${namespaced}`) : undefined),
      ) ?? ""
    );
  // No pod is simulated.
  if (verb === "delete" && kind === "pods") return "";
  if (verb === "delete" && kind === "secret")
    return cluster.objects.delete(`Secret/${namespaced}`) ? `secret "${line.words[2]}" deleted` : "";
  if (verb !== "drain" && kind !== "node") refuse(`the rehearsal does not simulate "kubectl ${line.words.join(" ")}"`);

  const name = line.words.at(-1) ?? "";
  const node = cluster.nodes.get(name);
  if (!node)
    return line.isOn("ignore-not-found") ? "" : refuse(`Error from server (NotFound): nodes "${name}" not found`);
  if (verb === "get") return JSON.stringify(render(cluster, node));
  if (verb === "drain") drain(world, node, line);
  else if (verb === "patch" && line.flag("type") === "merge") patchNode(node, JSON.parse(line.flag("patch")));
  else if (verb === "delete") {
    cluster.nodes.delete(name);
    // A live kubelet does not register again until it restarts.
    const machine = world.named(name);
    if (machine?.cluster === cluster) machine.retired = true;
    world.record(name, "leave");
  } else refuse(`the rehearsal does not simulate "kubectl ${line.words.join(" ")}"`);
  return "";
}
