/** What the machines of one cluster share: etcd, and the Kubernetes objects in it. */
import { randomBytes } from "node:crypto";
import { at, type Data, listAt } from "../data.ts";
import { UNINITIALIZED } from "./cloud-controller.ts";
import type { Config } from "./config.ts";
import type { Machine } from "./machine.ts";
import { Vips } from "./vips.ts";

export interface Member {
  id: string;
  name: string;
  address: string;
  learner: boolean;
  /** For how many seconds it has been catching up. */
  learned: number;
  /** Missing once the machine has lost its data. */
  machine?: Machine;
}

export interface Taint {
  key: string;
  value?: string;
  effect: string;
}

export interface NodeObject {
  metadata: {
    name: string;
    resourceVersion: string;
    labels: Record<string, string>;
    annotations: Record<string, string>;
  };
  spec: { unschedulable?: boolean; taints?: Taint[]; providerID?: string };
}

export interface KubeNode {
  object: NodeObject;
  address: string;
  osImage: string;
  gpus?: number;
  kubelet: string;
  /** Whether a kubelet keeps it up to date. */
  alive: () => boolean;
  /** The labels that Talos has set from the config. */
  ownedLabels: string[];
}

const LEARNER_SECONDS = 15;

export const GATEWAY_CRDS = "CustomResourceDefinition//gateways.gateway.networking.k8s.io";
export const CONTROL_PLANE = "node-role.kubernetes.io/control-plane";

/** What NodeRestriction lets a kubelet set in Kubernetes' own domains. */
const isRestricted = (key: string): boolean =>
  /^([^/]*\.)?(kubernetes|k8s)\.io\//.test(key) &&
  !/^(([^/]*\.)?(node|kubelet)\.kubernetes\.io\/|topology\.kubernetes\.io\/(zone|region)$)/.test(key);

const BUILT_IN_RELEASES =
  /^Release\/(argocd\/argo-cd|kube-system\/(cilium|nvidia-.*|.*-csi.*|.*-cloud-controller-manager))$/;

export const objectKey = (object: Data): string =>
  `${at(object, "kind")}/${at(object, "metadata.namespace") ?? ""}/${at(object, "metadata.name")}`;

export class Cluster {
  readonly ca: string;
  readonly members: Member[] = [];
  readonly nodes = new Map<string, KubeNode>();
  /** Helm releases and other objects, by kind, namespace and name. */
  readonly objects = new Map<string, Data>();
  bootstrapped = false;
  /** Whoever built it has installed a CNI. */
  hasOwnCni = false;
  secondsWithoutQuorum = 0;
  readonly vips = new Vips();
  readonly #bringsCni: boolean;

  constructor(config: Config) {
    this.ca = config.get("cluster.ca.crt") ?? "";
    // Where no other CNI comes, the user's manifests are taken for one.
    const hasManifests = ["extraManifests", "inlineManifests"].some(
      (key) => config.get<unknown[]>(`cluster.${key}`)?.length,
    );
    this.#bringsCni =
      config.get("cluster.network.cni.name") !== "none" || (hasManifests && !config.get("cluster.proxy.disabled"));
  }

  get hasCni(): boolean {
    return this.#bringsCni || this.hasOwnCni || this.objects.has("Release/kube-system/cilium");
  }

  get talosApiAccess(): Data | undefined {
    return this.apiServers[0]?.config?.get<Data>("machine.features.kubernetesTalosAPIAccess");
  }

  /** Whether the API serves a kind or a CRD of that group. Cilium's operator registers some only with their feature. */
  hasCrd(name: string): boolean {
    const cilium = this.objects.get("Release/kube-system/cilium");
    if (/^ciliumbgp/i.test(name)) return at<boolean>(cilium, "values.bgpControlPlane.enabled") === true;
    if (name.endsWith("talos.dev")) return at<boolean>(this.talosApiAccess, "enabled") === true;
    if (name.endsWith("cilium.io")) return cilium !== undefined;
    if (name.endsWith("argoproj.io")) return this.objects.has("Release/argocd/argo-cd");
    return name.endsWith("gateway.networking.k8s.io") && this.objects.has(GATEWAY_CRDS);
  }

  /** The rehearsal reads no chart and no URL, so any of the user's may have brought a CRD that it does not know. */
  serves(group: string, kind: string): boolean {
    if (this.hasCrd(`${kind}.${group}`)) return true;
    if (!group.includes(".") || /(?<!gateway\.networking)\.k8s\.io$/.test(group)) return true;
    return [...this.objects].some(
      ([key, object]) =>
        at(object, "spec.group") === group ||
        key.startsWith("Url/") ||
        (key.startsWith("Release/") && !BUILT_IN_RELEASES.test(key)),
    );
  }

  isUp({ machine }: Member): boolean {
    return machine !== undefined && machine.running && machine.broken !== "etcd";
  }

  get voters(): Member[] {
    return this.members.filter(({ learner }) => !learner);
  }

  get hasQuorum(): boolean {
    return this.voters.filter((member) => this.isUp(member)).length * 2 > this.voters.length;
  }

  memberOf(machine: Machine): Member | undefined {
    return this.members.find((member) => member.machine === machine);
  }

  hasWorkingEtcd(machine: Machine): boolean {
    const member = this.memberOf(machine);
    return member?.learner === false && this.isUp(member) && this.hasQuorum;
  }

  servesApi(machine: Machine): boolean {
    return this.hasWorkingEtcd(machine) && machine.staticPods.apiServer === "ready";
  }

  pass(seconds: number): void {
    this.secondsWithoutQuorum = this.hasQuorum ? 0 : this.secondsWithoutQuorum + seconds;
    const machines = this.members.flatMap(({ machine }) => (machine && this.hasWorkingEtcd(machine) ? [machine] : []));
    this.vips.elect(machines, seconds);
  }

  get apiServers(): Machine[] {
    return this.members.flatMap(({ machine }) => (machine && this.servesApi(machine) ? [machine] : []));
  }

  isReady(node: KubeNode): boolean {
    return node.alive() && this.hasCni;
  }

  addMember(machine: Machine, learner: boolean): void {
    this.members.push({
      id: randomBytes(8).toString("hex"),
      name: machine.nodeName.split(".")[0] ?? "",
      address: machine.addresses[0] ?? "",
      learner,
      learned: 0,
      machine,
    });
    machine.hasEtcdData = true;
  }

  dropMember(member: Member): void {
    this.members.splice(this.members.indexOf(member), 1);
  }

  /** One step of a control plane's way into etcd. etcd takes one learner at a time, and none while a member is down. */
  admit(machine: Machine, seconds: number): void {
    if (!this.hasQuorum || machine.broken === "etcd") return;
    const member = this.memberOf(machine);
    if (member) return void (member.learner &&= (member.learned += seconds) < LEARNER_SECONDS);
    if (machine.hasEtcdData) return;
    const namesake = this.members.find(({ name }) => name === machine.nodeName);
    if (namesake) this.dropMember(namesake);
    if (this.members.every((other) => !other.learner && this.isUp(other))) this.addMember(machine, true);
  }

  /** The kubelet registers its Node, and Talos keeps the Node's labels as the config has them. True if it is new. */
  register(machine: Machine, config: Config): boolean {
    const known = this.nodes.get(machine.nodeName);
    const node = known ?? this.#newNode(machine, config);
    this.nodes.set(machine.nodeName, node);
    node.kubelet = config.versionOf("machine.kubelet");
    node.osImage = `Talos (${machine.version})`;
    node.alive = () => machine.running && machine.cluster === this && machine.broken !== "kubelet";

    const labels = {
      ...config.get<Record<string, string>>("machine.nodeLabels"),
      ...(config.isControlPlane && { [CONTROL_PLANE]: "" }),
    };
    // A worker sends all of it in one update, which one forbidden item makes fail.
    if (!config.isControlPlane && (Object.keys(labels).some(isRestricted) || config.get("machine.nodeTaints")))
      return !known;
    const { metadata } = node.object;
    for (const key of node.ownedLabels) delete metadata.labels[key];
    node.ownedLabels = Object.keys(labels);
    Object.assign(metadata.labels, labels);
    Object.assign(metadata.annotations, config.get<Data>("machine.nodeAnnotations"));
    return !known;
  }

  #newNode(machine: Machine, config: Config): KubeNode {
    const name = machine.nodeName;
    const taints = listAt<Taint>(config.main, "machine.kubelet.extraConfig.registerWithTaints").slice();
    if (config.isControlPlane && !config.get("cluster.allowSchedulingOnControlPlanes"))
      taints.push({ key: CONTROL_PLANE, effect: "NoSchedule" });
    if (config.get("cluster.externalCloudProvider.enabled"))
      taints.push({ key: UNINITIALIZED, value: "true", effect: "NoSchedule" });
    const metadata = { name, resourceVersion: "1", labels: { "kubernetes.io/hostname": name }, annotations: {} };
    const spec = { taints, providerID: config.get("machine.kubelet.extraConfig.providerID") };
    return {
      object: { metadata, spec },
      address: machine.addresses[0] ?? "",
      osImage: "",
      kubelet: "",
      alive: () => false,
      ownedLabels: [],
    };
  }
}
