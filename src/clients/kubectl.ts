/** The Kubernetes API, through kubectl. */
import type { Taint } from "../model/labels.ts";
import { CORDON_ANNOTATION, type NodeRecord, RECORD_ANNOTATION, RESET_ANNOTATION, RESTART_ANNOTATION, REVISION_ANNOTATION } from "../protocol/annotations.ts";
import type { KubeAccess } from "../protocol/payloads.ts";
import type { KubeNode } from "../reconcile/state.ts";
import { kubeconfig, oneRun, serverOf } from "../talos/credentials.ts";
import type { Data } from "../util/data.ts";
import { type PrivateFolder, runTool, ToolError } from "../util/exec.ts";
import { apiUrl } from "../util/network.ts";

interface NodeObject {
  metadata: {
    name: string;
    resourceVersion: string;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
  };
  spec: { unschedulable?: boolean; taints?: Taint[] };
  status: {
    addresses?: { type: string; address: string }[];
    conditions?: { type: string; status: string }[];
    nodeInfo: { kubeletVersion: string; osImage: string };
  };
}

const UNREACHABLE =
  /unable to connect|connection (to the server|refused|reset)|no answer|timeout|deadline|unable to handle|etcdserver|EOF/i;

const READYZ = ["get", "--raw", "/readyz"];

/** An API server that is not ready lists some forty checks, and marks those that fail with `[-]`. */
function nameFailedChecks(error: unknown): never {
  const failed = error instanceof ToolError ? error.output.match(/(?<=\[-\])\S+/g) : null;
  throw failed ? new ToolError(`these checks of /readyz fail: ${failed.join(", ")}`) : error;
}

function parseRecord(text: string | undefined): NodeRecord | undefined {
  try {
    return text ? (JSON.parse(text) as NodeRecord) : undefined;
  } catch {
    // Settle writes it anew.
    return undefined;
  }
}

function toKubeNode({ metadata, spec, status }: NodeObject): KubeNode {
  const { labels = {}, annotations = {} } = metadata;
  return {
    name: metadata.name,
    resourceVersion: metadata.resourceVersion,
    role: "node-role.kubernetes.io/control-plane" in labels ? "controlplane" : "worker",
    address: status.addresses?.find(({ type }) => type === "InternalIP")?.address ?? "",
    externalAddress: status.addresses?.find(({ type }) => type === "ExternalIP")?.address,
    isTalos: status.nodeInfo.osImage.startsWith("Talos"),
    ready: status.conditions?.some(({ type, status }) => type === "Ready" && status === "True") ?? false,
    alive: status.conditions?.some(({ type, status }) => type === "Ready" && status !== "Unknown") ?? false,
    kubelet: status.nodeInfo.kubeletVersion,
    cordoned: spec.unschedulable ?? false,
    cordonedByUs: CORDON_ANNOTATION in annotations,
    resetOnRemoval: RESET_ANNOTATION in annotations,
    labels,
    taints: spec.taints ?? [],
    record: parseRecord(annotations[RECORD_ANNOTATION]),
    revision: annotations[REVISION_ANNOTATION],
    restartAsked: annotations[RESTART_ANNOTATION],
  };
}

export class Kubectl {
  #servers: { url: string; file: string }[];
  readonly #cache: string;

  readonly #folder: PrivateFolder;

  constructor(access: KubeAccess, folder: PrivateFolder) {
    const validity = oneRun(Date.now());
    const texts =
      "kubeconfig" in access
        ? [access.kubeconfig]
        : access.apiUrls.map((url) => kubeconfig(access.cluster, access.authorities.k8s, validity, url));
    this.#servers = texts.map((text) => ({ url: serverOf(text), file: folder.write(text) }));
    this.#cache = `${folder.write("")}.cache`;
    this.#folder = folder;
  }

  /** The URL that answered last. */
  get url(): string {
    return this.#servers[0]?.url ?? "";
  }

  #runOn(file: string, args: string[], seconds: number): Promise<string> {
    return runTool("kubectl", args, seconds, { KUBECONFIG: file, KUBECACHEDIR: this.#cache });
  }

  /** Tries each URL in turn, because the one in use may be a control plane that is rebooting or leaving. */
  async #run(args: string[]): Promise<string> {
    let failure: unknown;
    for (const server of this.#servers) {
      try {
        const output = await this.#runOn(server.file, [...args, "--request-timeout=15s"], 30);
        this.#servers = [server, ...this.#servers.filter((other) => other !== server)];
        return output;
      } catch (error) {
        if (!(error instanceof ToolError && UNREACHABLE.test(error.output))) throw error;
        failure ??= error;
      }
    }
    throw failure;
  }

  async checkReady(): Promise<void> {
    await this.#run(READYZ).catch(nameFailedChecks);
  }

  /** Asks the API server on one control plane. The limit outlasts kubectl's for a connection, which says more. */
  async checkReadyAt(address: string): Promise<void> {
    const flags = ["--server", apiUrl(address), "--tls-server-name", "kubernetes", "--request-timeout=35s"];
    await this.#runOn(this.#servers[0]?.file ?? "", [...READYZ, ...flags], 45).catch(nameFailedChecks);
  }

  async serverVersion(): Promise<string> {
    return (JSON.parse(await this.#run(["get", "--raw", "/version"])) as { gitVersion: string }).gitVersion;
  }

  async get(kind: string, namespace: string, name: string): Promise<unknown> {
    const output = await this.#run([
      "get",
      kind,
      name,
      "--namespace",
      namespace,
      "--output",
      "json",
      "--ignore-not-found",
    ]);
    return output.trim() ? JSON.parse(output) : undefined;
  }

  /** On the server's side, which keeps no copy of a Secret in an annotation. */
  async apply(object: object): Promise<void> {
    await this.#run(["apply", "--server-side", "--filename", this.#folder.write(JSON.stringify(object))]);
  }

  /** It takes over what another tool has applied. A CRD is too large to be applied on the client's side. */
  async applyUrl(url: string): Promise<void> {
    await this.checkReady();
    await this.#runOn(
      this.#servers[0]?.file ?? "",
      ["apply", "--server-side", "--force-conflicts", "--filename", url],
      300,
    );
  }

  async checkEstablished(crds: string[]): Promise<void> {
    await this.#run(["wait", "--for=condition=Established", "--timeout=10s", ...crds.map((name) => `crd/${name}`)]);
  }

  async delete(kind: string, namespace: string, name: string): Promise<void> {
    await this.#run(["delete", kind, name, "--namespace", namespace, "--ignore-not-found"]);
  }

  /** Gives the names of those that were there. */
  async deleteSecrets(namespace: string, selector: string): Promise<string[]> {
    const output = await this.#run([
      "delete",
      "secret",
      "--namespace",
      namespace,
      "--selector",
      selector,
      "--output",
      "name",
    ]);
    return output.split("\n").filter((line) => line.startsWith("secret/"));
  }

  async nodes(): Promise<KubeNode[]> {
    return (JSON.parse(await this.#run(["get", "nodes", "--output", "json"])) as { items: NodeObject[] }).items.map(
      toKubeNode,
    );
  }

  async node(name: string): Promise<KubeNode | undefined> {
    const output = await this.#run(["get", "node", name, "--output", "json", "--ignore-not-found"]);
    return output.trim() ? toKubeNode(JSON.parse(output) as NodeObject) : undefined;
  }

  /** The Services that a cloud controller has made a load balancer for, as `namespace/name`. */
  async cloudServices(): Promise<string[]> {
    const output = await this.#run(["get", "services", "--all-namespaces", "--output", "json"]);
    const { items } = JSON.parse(output) as {
      items: { metadata: { namespace: string; name: string; finalizers?: string[] } }[];
    };
    return items
      .filter(({ metadata }) => metadata.finalizers?.includes("service.kubernetes.io/load-balancer-cleanup"))
      .map(({ metadata }) => `${metadata.namespace}/${metadata.name}`);
  }

  async patchNode(name: string, patch: Data): Promise<void> {
    await this.#run(["patch", "node", name, "--type", "merge", "--patch", JSON.stringify(patch)]);
  }

  /** Respects disruption budgets. Pods without a controller and emptyDir data would not outlive the reboot anyway. */
  async drain(name: string, minutes: number): Promise<void> {
    await this.checkReady();
    const flags = ["--ignore-daemonsets", "--delete-emptydir-data", "--force", `--timeout=${minutes}m`];
    await this.#runOn(this.#servers[0]?.file ?? "", ["drain", name, ...flags], minutes * 60 + 30);
  }

  async deleteNode(name: string): Promise<void> {
    await this.#run(["delete", "node", name, "--ignore-not-found", "--wait=false"]);
  }
}
