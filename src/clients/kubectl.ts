/** The Kubernetes API, through kubectl. */
import type { Taint } from "../model/labels.ts";
import {
  CORDON_ANNOTATION,
  DEPARTING,
  LAST_APPLIED_ANNOTATION,
  readRecord,
  RECORD_ANNOTATION,
  RESET_ANNOTATION,
  RESTART_ANNOTATION,
  RESTORE_ANNOTATION,
  REVISION_ANNOTATION,
} from "../protocol/annotations.ts";
import type { KubeAccess } from "../protocol/payloads.ts";
import { kubeconfig, oneRun, serverOf } from "../talos/credentials.ts";
import { messageOf, ToolError } from "../util/errors.ts";
import { runTool } from "../util/exec.ts";
import { apiUrl } from "../util/network.ts";
import type { PrivateFolder } from "../util/private-folder.ts";
import type { KubeClient, KubeNode } from "./kube.ts";

interface NodeObject {
  metadata: { name: string; resourceVersion: string; labels?: StringMap; annotations?: StringMap };
  spec: { unschedulable?: boolean; taints?: Taint[] };
  status: {
    addresses?: { type: string; address: string }[];
    conditions?: { type: string; status: string }[];
    allocatable?: StringMap;
    nodeInfo: { kubeletVersion: string; osImage: string };
  };
}

type StringMap = Record<string, string>;
type ServiceObject = { metadata: { namespace: string; name: string; finalizers?: string[] } };

const UNREACHABLE =
  /unable to connect|connection (to the server|refused|reset)|no answer|timeout|deadline|unable to handle|etcdserver|EOF/i;

const READYZ = ["get", "--raw", "/readyz"];

/** An API server that is not ready lists some forty checks, and marks those that fail with `[-]`. */
function nameFailedChecks(error: unknown): never {
  const failed = error instanceof ToolError ? error.output.match(/(?<=\[-\])\S+/g) : null;
  throw failed ? new ToolError(`these checks of /readyz fail: ${failed.join(", ")}`) : error;
}

function toKubeNode({ metadata, spec, status }: NodeObject): KubeNode {
  const { labels = {}, annotations = {} } = metadata;
  const readiness = status.conditions?.find(({ type }) => type === "Ready")?.status ?? "Unknown";
  return {
    name: metadata.name,
    resourceVersion: metadata.resourceVersion,
    role: "node-role.kubernetes.io/control-plane" in labels ? "controlplane" : "worker",
    address: status.addresses?.find(({ type }) => type === "InternalIP")?.address ?? "",
    externalAddress: status.addresses?.find(({ type }) => type === "ExternalIP")?.address,
    isTalos: status.nodeInfo.osImage.startsWith("Talos"),
    ready: readiness === "True",
    alive: readiness !== "Unknown",
    kubelet: status.nodeInfo.kubeletVersion,
    gpus: Number(status.allocatable?.["nvidia.com/gpu"] ?? 0),
    cordoned: spec.unschedulable ?? false,
    cordonedByUs: CORDON_ANNOTATION in annotations,
    isDeparting: Boolean(spec.unschedulable) && annotations[CORDON_ANNOTATION] === DEPARTING,
    resetOnRemoval: RESET_ANNOTATION in annotations,
    labels,
    taints: spec.taints ?? [],
    record: readRecord(annotations[RECORD_ANNOTATION]),
    revision: annotations[REVISION_ANNOTATION],
    lastApplied: annotations[LAST_APPLIED_ANNOTATION],
    restartAsked: annotations[RESTART_ANNOTATION],
    restartedAfterRestore: annotations[RESTORE_ANNOTATION],
  };
}

/** A client with the given kubeconfig, or with credentials that are issued for this run. */
export function kubectl(access: KubeAccess, folder: PrivateFolder): KubeClient {
  const validity = oneRun(Date.now());
  const kubeconfigs =
    "kubeconfig" in access
      ? [access.kubeconfig]
      : access.apiUrls.map((url) => kubeconfig(access.cluster, access.authorities.k8s, validity, url));
  let servers = kubeconfigs.map((text) => ({ url: serverOf(text), file: folder.write(text) }));
  const cache = `${folder.write("")}.cache`;
  const runOnce = (args: string[], seconds: number, server = servers[0]) =>
    runTool("kubectl", args, { seconds, env: { KUBECONFIG: server?.file ?? "", KUBECACHEDIR: cache } });

  /** Tries each URL in turn, because the one in use may be a control plane that is rebooting or leaving. */
  async function run(...args: string[]): Promise<string> {
    let failure: unknown;
    for (const server of servers) {
      try {
        const output = await runOnce([...args, "--request-timeout=15s"], 30, server);
        servers = [server, ...servers.filter((other) => other !== server)];
        return output;
      } catch (error) {
        if (!(error instanceof ToolError && UNREACHABLE.test(error.output))) throw error;
        failure ??= error;
      }
    }
    throw failure;
  }

  const act = async (...args: string[]) => void (await run(...args));
  const list = async <T>(...args: string[]) =>
    (JSON.parse(await run("get", ...args, "--output", "json")) as { items: T[] }).items;
  const find = async <T>(...args: string[]) =>
    (JSON.parse((await run("get", ...args, "--output", "json", "--ignore-not-found")).trim() || "null") as T) ??
    undefined;
  const checkReady = () => act(...READYZ).catch(nameFailedChecks);

  return {
    get url() {
      return servers[0]?.url ?? "";
    },
    checkReady,
    async checkReadyAt(address) {
      // The limit is longer than kubectl's own for a connection, whose error says more.
      const flags = ["--server", apiUrl(address), "--tls-server-name", "kubernetes", "--request-timeout=35s"];
      await runOnce([...READYZ, ...flags], 45).catch(nameFailedChecks);
    },
    serverVersion: async () => (JSON.parse(await run("get", "--raw", "/version")) as { gitVersion: string }).gitVersion,
    get: (kind, namespace, name) => find(kind, name, "--namespace", namespace),
    // A client-side apply would copy the object into an annotation, which leaks a Secret and is too small for a CRD.
    apply: (object) => act("apply", "--server-side", "--filename", folder.write(JSON.stringify(object))),
    async applyUrl(url) {
      await checkReady();
      await runOnce(["apply", "--server-side", "--force-conflicts", "--filename", url], 300);
    },
    checkEstablished: (crds) =>
      act("wait", "--for=condition=Established", "--timeout=10s", ...crds.map((name) => `crd/${name}`)),
    delete: (kind, namespace, name) => act("delete", kind, name, "--namespace", namespace, "--ignore-not-found"),
    async deleteSecrets(namespace, selector) {
      const output = await run(
        "delete",
        "secret",
        "--namespace",
        namespace,
        "--selector",
        selector,
        "--output",
        "name",
      );
      return output.split("\n").filter((line) => line.startsWith("secret/"));
    },
    deletePods: (namespace, selector) =>
      act("delete", "pods", "--namespace", namespace, "--selector", selector, "--wait=false"),
    cloudServices: async () =>
      (await list<ServiceObject>("services", "--all-namespaces"))
        .filter(({ metadata }) => metadata.finalizers?.includes("service.kubernetes.io/load-balancer-cleanup"))
        .map(({ metadata }) => `${metadata.namespace}/${metadata.name}`),
    async values({ resource, namespace, selector, jsonPath }) {
      const template = `{range .items[*]}{.metadata.namespace}/{.metadata.name}{"\\t"}{${jsonPath}}{"\\x00"}{end}`;
      const scope = [
        namespace ? `--namespace=${namespace}` : "--all-namespaces",
        ...(selector ? [`--selector=${selector}`] : []),
      ];
      const output = await run("get", resource, ...scope, `--output=jsonpath=${template}`).catch((error: unknown) => {
        if (messageOf(error).includes("doesn't have a resource type")) return "";
        throw error;
      });
      return [...output.matchAll(/\/?([^\t]*)\t([^\0]*)\0/g)].map(([, name = "", value = ""]) => ({ name, value }));
    },
    nodes: async () => (await list<NodeObject>("nodes")).map(toKubeNode),
    node: (name) => find<NodeObject>("node", name).then((found) => found && toKubeNode(found)),
    heartbeat: async (name) =>
      (await find<{ spec: { renewTime?: string } }>("lease", name, "--namespace", "kube-node-lease"))?.spec.renewTime,
    patchNode: (name, patch) => act("patch", "node", name, "--type", "merge", "--patch", JSON.stringify(patch)),
    async drain(name, minutes, ignoresBudgets) {
      await checkReady();
      // Pods without a controller and emptyDir data would not survive the reboot anyway.
      const flags = ["--ignore-daemonsets", "--delete-emptydir-data", "--force", `--timeout=${minutes}m`];
      if (ignoresBudgets) flags.push("--disable-eviction");
      await runOnce(["drain", name, ...flags], minutes * 60 + 30);
    },
    deleteNode: (name) => act("delete", "node", name, "--ignore-not-found", "--wait=false"),
  };
}
