import type { Target } from "../protocol/payloads.ts";
import type { RunningImage } from "../talos/adopted.ts";
import type { MachineConfig } from "../talos/config-change.ts";

export interface MachineStatus {
  stage: string;
  /** Everything that is wrong, except the Node's readiness, which depends on the CNI. */
  problems: string[];
}

export interface StaticPod {
  name: string;
  /** When Talos last changed the pod's spec. Like `startedAt`, it is by the node's clock. */
  definedAt: number;
  /** Missing for 30 s or more after a boot, while Talos reports no problem. A stopped container has no `startedAt`. */
  status?: { ready: boolean; startedAt?: number; restarts: number };
}

export interface Member {
  id: string;
  /** Empty until the member has started. */
  name: string;
  address: string;
  learner: boolean;
}

/** A network link, with every name and MAC address that a config may pick it by. */
export type Link = { name: string; isPhysical: boolean; aliases: string[] };

/** The Talos API. A call that fails throws a `ToolError`. */
export interface TalosClient {
  clientVersion(): Promise<string>;
  /** Applies patches to a machine config with Talos' own code. It calls no node. */
  patchConfig(base: string, patches: string[]): Promise<MachineConfig>;
  /** Whether talosctl's own rules accept a config. It calls no node. */
  isValid(config: string): Promise<boolean>;
  /** These four succeed only in maintenance mode, because a configured node demands a client certificate. */
  versionInMaintenance(address: string): Promise<string>;
  linksInMaintenance(address: string): Promise<Link[]>;
  disksInMaintenance(address: string): Promise<string[]>;
  applyFirstConfig(address: string, config: string, how: "apply" | "dry-run"): Promise<void>;
  nodeName(node: Target): Promise<string>;
  version(node: Target): Promise<string>;
  schematic(node: Target): Promise<string | undefined>;
  image(node: Target): Promise<RunningImage>;
  /** The platform that Talos runs on, such as `metal`, and whether it has booted with Secure Boot. */
  bootFacts(node: Target): Promise<{ platform: string; secureBoot: boolean }>;
  machineStatus(node: Target): Promise<MachineStatus>;
  /** Describes the services that hold the boot, such as an extension's. The machine's status does not list them. */
  waitingServices(node: Target): Promise<string[]>;
  staticPods(node: Target): Promise<StaticPod[]>;
  addresses(node: Target): Promise<string[]>;
  links(node: Target): Promise<Link[]>;
  /** Whether each volume that exists is encrypted, by its id. */
  volumes(node: Target): Promise<Map<string, boolean>>;
  bootsWithGrub(node: Target): Promise<boolean>;
  /** `stored` is the config of the next boot. */
  configs(node: Target): Promise<{ active: MachineConfig; stored: MachineConfig }>;
  bootId(node: Target): Promise<string>;
  hasEtcdData(node: Target): Promise<boolean>;
  /** True once its kubelet has had a certificate from the cluster. */
  hasJoined(node: Target): Promise<boolean>;
  members(node: Target): Promise<Member[]>;
  /** True if the node's etcd member answers, votes, follows a leader and has no alarm. It never throws. */
  memberIsHealthy(node: Target): Promise<boolean>;
  bootstrap(node: Target): Promise<void>;
  /** Writes a snapshot of etcd to a local file. */
  snapshot(node: Target, file: string): Promise<void>;
  /** Copies etcd's database file into a local folder, and returns its path. It needs no running etcd. */
  copyDatabase(node: Target, folder: string): Promise<string>;
  /** Wipes the volume that holds etcd's data and reboots. The node keeps its config. */
  wipeEtcd(node: Target): Promise<void>;
  /** Bootstraps etcd from a snapshot. It returns before the node has read the snapshot. */
  recover(node: Target, snapshot: string): Promise<void>;
  restartKubelet(node: Target): Promise<void>;
  applyConfig(node: Target, config: string, mode: "no-reboot" | "staged"): Promise<void>;
  /** Talos puts the old config back after `seconds`, unless it is sent another. */
  tryConfig(node: Target, config: string, seconds: number): Promise<void>;
  reboot(node: Target): Promise<void>;
  /** `force` skips the etcd check of Talos before 1.13, which would refuse to upgrade a member that is down. */
  upgrade(node: Target, installer: string, force: boolean): Promise<void>;
  /** An upgrade without its reboot. It needs Talos 1.13 on the node, and talosctl 1.13.7. */
  install(node: Target, installer: string): Promise<void>;
  /** Upgrades the control plane, but no kubelet. */
  upgradeKubernetes(node: Target, upgrade: KubernetesUpgrade, onProgress: (line: string) => void): Promise<void>;
  leaveEtcd(node: Target): Promise<void>;
  removeMember(through: Target, id: string): Promise<void>;
  /** Wipes the node's config and data, and no other disk or partition. The node returns in maintenance mode. */
  reset(node: Target): Promise<void>;
}

type KubernetesUpgrade = { version: string; apiUrl: string; minutes: number };
