/** The simulated machines, what happens to them, and the rules that nothing may break. */
import { minorOf, refuse } from "../data.ts";
import { real } from "../real-tools.ts";
import { tickCloudController } from "./cloud-controller.ts";
import { Cluster } from "./cluster.ts";
import { Config } from "./config.ts";
import type { Breakage, Image, Machine } from "./machine.ts";
import { tickUbuntu } from "./ubuntu.ts";

export type Action =
  | "create"
  | "configure"
  | "bootstrap"
  | "drain"
  | "upgrade"
  | "reboot"
  | "ready"
  | "leave-etcd"
  | "delete"
  | "upgrade-k8s"
  | "join"
  | "leave";

export interface Event {
  node: string;
  action: Action;
}

// From pkg/machinery/compatibility in Talos: the oldest and the newest Kubernetes minor of each release.
const KUBERNETES: Record<number, [number, number]> = {
  10: [28, 33],
  11: [29, 34],
  12: [30, 35],
  13: [31, 36],
  14: [32, 37],
};

export class World {
  readonly machines = new Set<Machine>();
  readonly clusters = new Map<string, Cluster>();
  /** The Image Factory serves only the schematics that it was sent. */
  readonly schematics = new Map<string, string>();
  /** Addresses and names that lead to whichever of some machines is healthy. No other DNS name resolves. */
  readonly fronts = new Map<string, () => Machine[]>();
  events: Event[] = [];
  /** Every call to a node or the Kubernetes API that talosctl, kubectl or the Talos provider has made. */
  calls: string[] = [];
  /** Broken invariants. Any of them fails the step. */
  violations: string[] = [];
  daysPassed = 0;
  /** The address that Pulumi runs at, as a cloud's firewall sees it. */
  operator = "198.51.100.7";
  /** How the operator gets into a private network. */
  route: "direct" | "tunnel" | "none" = "direct";
  /** The user's own subnets, by id. */
  readonly ownSubnets = new Map<string, { cidrBlock: string; availabilityZone: string }>();
  /** What an autoscaler or the cloud itself may do to an autoscaling group between runs. */
  readonly groups = new Map<
    string,
    { scaleTo: (size: number) => Promise<void>; replace: (machine: Machine) => Promise<void> }
  >();
  /** The stack's names for the nodes that a cloud has named. */
  readonly #names = new Map<string, string>();
  /** What any snapshot or AMI of the user's own holds: Talos without extensions. */
  readonly snapshot = {
    version: "v1.12.6",
    schematic: "376567988ad370138ad8b2698212367b8edcb69b5fd68c80be1f2ec7d603b4ba",
  };
  /** A destroy may take everything down. */
  destroying = false;
  onEvent?: (event: Event) => void;

  /** For tests: the troubles that the world can be made to have. */
  readonly troubles: {
    /** A Talos version whose AMIs were not published. */
    withoutAmi?: string;
    /** The cloud controller runs, but cannot reach its cloud. */
    cloudUnreachable?: boolean;
    breaks?: (config: Config, machine: Machine) => Breakage | undefined;
    /** Nodes whose pods a disruption budget holds. */
    undrainable: Set<string>;
    /** Nodes that boot their old image after an upgrade. */
    rollsBack: Set<string>;
    apiRefusals: number;
    /** What `talosctl version` reports in place of the real one's. */
    talosctlVersion?: string;
  } = { undrainable: new Set(), rollsBack: new Set(), apiRefusals: 2 };

  get now(): number {
    return Date.now() + this.daysPassed * 86_400_000;
  }

  record(name: string, action: Action): void {
    const node = this.#names.get(name.split(".")[0] ?? "") ?? name;
    this.events.push({ node, action });
    this.onEvent?.({ node, action });
  }

  violate(message: string): never {
    this.violations.push(message);
    return refuse(message);
  }

  named(name: string): Machine | undefined {
    return [...this.machines].find((machine) => machine.nodeName === name || machine.name === name);
  }

  machineAt(address: string): Machine | undefined {
    const holders = [...this.machines].filter((machine) => machine.hasAddress(address));
    return holders.find(({ powered }) => powered) ?? holders[0];
  }

  add(machine: Machine): void {
    const holder = machine.addresses.map((address) => this.machineAt(address)).find((other) => other?.powered);
    if (holder) this.violate(`${machine.name} came up at the address of ${holder.name}`);
    if (machine.platformHostname) this.#names.set(machine.platformHostname.split(".")[0] ?? "", machine.name);
    this.machines.add(machine);
  }

  remove(machine: Machine): void {
    this.takeDown(machine, () => {
      machine.powered = false;
      this.#loseData(machine);
    });
    this.machines.delete(machine);
    this.record(machine.nodeName, "delete");
  }

  #loseData(machine: Machine): void {
    const member = machine.cluster?.memberOf(machine);
    if (member) member.machine = undefined;
    machine.hasEtcdData = false;
  }

  /** Runs something that may stop a control plane, and holds it to the invariants. */
  takeDown(machine: Machine, stop: () => void): void {
    const { cluster } = machine;
    const member = cluster?.memberOf(machine);
    const counts = cluster && member && !member.learner && cluster.isUp(member) && !this.destroying;
    const others = cluster?.voters.filter((other) => other !== member) ?? [];
    stop();
    if (!counts || others.length === 0 || (cluster.members.includes(member) && cluster.isUp(member))) return;
    if (!cluster.hasQuorum) this.violations.push(`etcd lost its quorum when ${machine.nodeName} went down`);
    const alsoDown = others.find((other) => !cluster.isUp(other));
    if (alsoDown)
      this.violations.push(`two control planes were down at once: ${alsoDown.name} and ${machine.nodeName}`);
  }

  checkPair(talosVersion: string, kubernetesVersion: string): void {
    const [oldest, newest] = KUBERNETES[minorOf(talosVersion)] ?? [0, Infinity];
    if (minorOf(kubernetesVersion) >= oldest && minorOf(kubernetesVersion) <= newest) return;
    this.violate(`version of Kubernetes ${kubernetesVersion} is not compatible with Talos ${talosVersion}`);
  }

  imageOf(installer: string): Image {
    const [, platform = "", schematic = "", version = ""] =
      /^factory\.talos\.dev\/([\w-]+?)-installer(?:-secureboot)?\/(\w{64}):(v.+)$/.exec(installer) ?? [];
    if (!this.schematics.has(schematic)) refuse(`failed to resolve reference "${installer}": not found`);
    return { platform, schematic, version };
  }

  async validate(machine: Machine, text: string): Promise<Config> {
    const mode = machine.platform === "metal" ? "metal" : "cloud";
    await real("talosctl", "validate", "--strict", "--mode", mode, "--config", { file: text });
    const config = new Config(text);
    const version = machine.image?.version ?? this.imageOf(config.get("machine.install.image") ?? "").version;
    this.checkPair(version, config.versionOf("machine.kubelet"));
    return config;
  }

  /** A machine in maintenance mode takes its first config. From a boot medium, it installs Talos first. */
  configure(machine: Machine, config: Config): void {
    machine.image ??= this.imageOf(config.get("machine.install.image") ?? "");
    const id = config.get("cluster.id") ?? "";
    if (!this.clusters.has(id)) this.clusters.set(id, new Cluster(config));
    machine.cluster = this.clusters.get(id);
    machine.stored = config;
    this.record(config.hostname ?? machine.name, "configure");
    this.activate(machine, config);
  }

  activate(machine: Machine, config: Config): void {
    machine.config = config;
    if (config.addresses.length > 0) machine.addresses = config.addresses;
    machine.broken = this.troubles.breaks?.(config, machine);
    this.tick();
  }

  startReboot(machine: Machine, action: "reboot" | "upgrade", install?: () => void): void {
    this.record(machine.nodeName, action);
    const then = (): void => {
      install?.();
      if (machine.stored) this.activate(machine, machine.stored);
      if (!machine.broken) this.record(machine.nodeName, "ready");
    };
    this.takeDown(machine, () => (machine.reboot = { asked: 0, then }));
  }

  reset(machine: Machine): void {
    this.record(machine.nodeName, "delete");
    this.takeDown(machine, () => this.#loseData(machine));
    Object.assign(machine, {
      config: undefined,
      stored: undefined,
      cluster: undefined,
      broken: undefined,
      retired: false,
    });
  }

  bootstrap(machine: Machine, cluster: Cluster): void {
    if (cluster.bootstrapped) this.violate(`a second bootstrap was sent, to ${machine.nodeName}`);
    cluster.bootstrapped = true;
    cluster.refusals = this.troubles.apiRefusals;
    cluster.addMember(machine, false);
    this.record(machine.nodeName, "bootstrap");
  }

  setPower(machine: Machine, powered: boolean): void {
    const booting = powered && !machine.powered;
    machine.powered = powered;
    if (booting) machine.reboot = { asked: 0, then: () => machine.stored && this.activate(machine, machine.stored) };
    if (booting) machine.finishReboot();
  }

  /** Lets every machine take its next step by itself: join etcd, register its Node. */
  tick(): void {
    for (const machine of this.machines) {
      tickUbuntu(this, machine);
      const { cluster, config } = machine;
      if (cluster && !this.troubles.cloudUnreachable) tickCloudController(cluster, machine);
      if (!cluster || !config || !machine.running || machine.retired) continue;
      if (config.isControlPlane) cluster.admit(machine);
      const { apiServers } = cluster;
      if (apiServers.length === 0 || cluster.refusals > 0 || machine.broken === "kubelet") continue;
      if (cluster.register(machine, config)) this.record(machine.nodeName, "join");
      this.checkSkew(machine.nodeName, config.versionOf("machine.kubelet"), cluster);
    }
  }

  checkSkew(node: string, kubelet: string, cluster: Cluster): void {
    const behind = cluster.apiServers.find(
      ({ config }) => minorOf(config?.versionOf("cluster.apiServer") ?? "") < minorOf(kubelet),
    );
    const message = `the kubelet of ${node} (${kubelet}) is ahead of the API server on ${behind?.nodeName}`;
    if (behind && !this.violations.includes(message)) this.violations.push(message);
  }

  /** Time passes between two runs. */
  rest(): void {
    for (const machine of this.machines) machine.finishReboot();
    for (let round = 0; round < 12; round++) this.tick();
  }
}
