/** The simulated machines, what happens to them, and the rules that nothing may break. */
import { type Data, minorOf, refuse } from "../data.ts";
import { real } from "../real-tools.ts";
import { tickCloudController } from "./cloud-controller.ts";
import { Cluster } from "./cluster.ts";
import { Config } from "./config.ts";
import { waitingServices } from "./extension-services.ts";
import type { Breakage, Image, Machine } from "./machine.ts";
import { runBackupJobs, type StoredObject } from "./storage.ts";
import { tickUbuntu } from "./ubuntu.ts";
import { checkAgainstMachine, incompatibility } from "./validation.ts";

export type Action =
  | "create"
  | "configure"
  | "bootstrap"
  | "restore"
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

/** The world moves in steps of this many seconds. */
const STEP = 5;
/** Whatever was under way has ended after this many seconds. */
const SETTLED = 600;

export class World {
  readonly machines = new Set<Machine>();
  readonly clusters = new Map<string, Cluster>();
  /** The Image Factory serves only the schematics that it was sent. */
  readonly schematics = new Map<string, string>();
  /** Each is a factory's host, a space and a schematic's id. */
  readonly sentToFactories = new Set<string>();
  /** The VMs that Proxmox' own API knows, by id. `isPending` until one with new hardware is stopped and started. */
  readonly vms = new Map<string, { machine: Machine; host: string; isPending?: boolean }>();
  /** Addresses and names that lead to whichever of some machines is healthy. No other DNS name resolves. */
  readonly fronts = new Map<string, () => Machine[]>();
  /** The objects in S3-compatible storage, by bucket and key. */
  readonly storage = new Map<string, StoredObject>();
  lastScheduledBackup?: StoredObject;
  events: Event[] = [];
  /** Every call to a node or the Kubernetes API that talosctl, kubectl or the Talos provider has made. */
  calls: string[] = [];
  /** Broken invariants. Any of them fails the step. */
  violations: string[] = [];
  daysPassed = 0;
  /** The milliseconds that programs and providers have waited, which took no real time. */
  #skipped = 0;
  /** How far the machines have come, in seconds since 1970. */
  #reached = Date.now() / 1000;
  /** The address that Pulumi runs at, as a cloud's firewall sees it. */
  operator = "198.51.100.7";
  /** How the operator gets into a private network. */
  route: "direct" | "tunnel" | "none" = "direct";
  /** The stack file says that the user routes between the Ubuntu machines and the nodes. */
  ubuntuIsRouted = false;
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
  /** Called with a Command's inputs before it runs. */
  onCommand?: (inputs: Data) => void;
  /** The newest Talos that the stack has named. The operator has a talosctl of that minor, as the manual asks. */
  newestTalos = "v1.0.0";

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
    /** Nodes that drop their maintenance address before they have answered the call with their first config. */
    losesReply: Set<string>;
    /** How long a control plane takes to pull the images of its static pods. */
    pullSeconds: number;
    /** Without the discovery service, a worker knows only the cluster's endpoint. */
    discoveryIsDown?: boolean;
    /** Whether a VM that Proxmox has created fails to start, as it does on a host without the memory. */
    failsToStart?: (name: string) => boolean;
    proxmoxUnreachable?: boolean;
    storageDenies?: boolean;
    /** Somebody else's Proxmox. Every other endpoint leads to the simulated one. */
    otherProxmox?: { endpoint: string; vms: { vmId: number; name: string; nodeName: string; tags: string[] }[] };
    /** The volume ids of the disk images that the CSI driver has made. */
    proxmoxVolumes?: string[];
    /** Runs while Helm waits for a release's pods. */
    duringHelmWait?: (release: string) => Promise<void> | void;
    /** What `talosctl version` reports in place of the real one's. */
    talosctlVersion?: string;
  } = { undrainable: new Set(), rollsBack: new Set(), losesReply: new Set(), pullSeconds: 0 };

  /** The milliseconds by which the world's clock leads the real one. */
  get ahead(): number {
    return this.daysPassed * 86_400_000 + this.#skipped;
  }

  get now(): number {
    return Date.now() + this.ahead;
  }

  /** Follows a process that has waited. Processes wait side by side, so their waits do not add up. */
  keepUpWith(ahead: number): void {
    this.wait(Math.max(0, ahead - this.ahead) / 1000);
  }

  wait(seconds: number): void {
    this.#skipped += Math.round(seconds * 1000);
    this.tick();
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
    const problem = incompatibility(talosVersion, kubernetesVersion);
    if (problem) this.violate(problem);
  }

  serves(factory: string, schematic: string): boolean {
    return this.sentToFactories.has(`${factory} ${schematic}`);
  }

  imageOf(installer: string): Image {
    const [, factory = "", platform = "", schematic = "", version = ""] =
      /^([^/]+)\/([\w-]+?)-installer(?:-secureboot)?\/(\w{64}):(v.+)$/.exec(installer) ?? [];
    if (!this.serves(factory, schematic)) refuse(`failed to resolve reference "${installer}": not found`);
    return { platform, schematic, version };
  }

  async validate(machine: Machine, text: string, dryRun = false): Promise<Config> {
    const mode = machine.platform === "metal" ? "metal" : "cloud";
    await real("talosctl", "validate", "--strict", "--mode", mode, "--config", { file: text });
    const config = new Config(text);
    const problem = incompatibility(machine.version, config.versionOf("machine.kubelet"));
    if (problem && dryRun) refuse(problem);
    if (problem) this.violate(problem);
    checkAgainstMachine(machine, config);
    return config;
  }

  /** A machine in maintenance mode takes its first config. From a boot medium, it installs Talos first. */
  configure(machine: Machine, config: Config): void {
    if (!machine.image) this.install(machine, this.imageOf(config.get("machine.install.image") ?? ""), config);
    const id = config.get("cluster.id") ?? "";
    if (!this.clusters.has(id)) this.clusters.set(id, new Cluster(config));
    machine.cluster = this.clusters.get(id);
    machine.stored = config;
    this.record(config.hostname ?? machine.name, "configure");
    machine.reboot = { stage: "installing", seconds: 0, then: () => {} };
    this.activate(machine, config);
  }

  /** GRUB takes the image's kernel arguments only if the config that the installer sees says so. */
  install(machine: Machine, image: Image, config: Config | undefined): void {
    const takesThem = !machine.bootsWithGrub || config?.get("machine.install.grubUseUKICmdline");
    machine.image = image;
    machine.kernelArgsFrom = takesThem ? image.schematic : undefined;
  }

  activate(machine: Machine, config: Config): void {
    machine.config = config;
    if (config.addresses.length > 0) machine.addresses = config.addresses;
    const link = config.addressedLink;
    const lacksLink = machine.linkIsKnown && link !== undefined && ![machine.link, machine.mac].includes(link);
    machine.broken = lacksLink ? "network" : this.troubles.breaks?.(config, machine);
    for (const [id, isEncrypted] of config.volumes) if (!machine.volumes.has(id)) machine.volumes.set(id, isEncrypted);
    machine.waitingServices = waitingServices(this.schematics.get(machine.image?.schematic ?? "") ?? "", config);
  }

  /** Talos neither encrypts nor decrypts a formatted volume, and waits for it without end. */
  #boot(machine: Machine): void {
    machine.nextImage?.();
    machine.nextImage = undefined;
    if (!machine.stored) return;
    this.activate(machine, machine.stored);
    const [stuck] =
      [...machine.stored.volumes].find(([id, isEncrypted]) => machine.volumes.get(id) !== isEncrypted) ?? [];
    if (stuck) this.violations.push(`${machine.nodeName} cannot open its volume ${stuck}, and never finishes booting`);
  }

  startReboot(machine: Machine): void {
    this.record(machine.nodeName, machine.nextImage ? "upgrade" : "reboot");
    const then = (): void => {
      this.#boot(machine);
      if (!machine.broken) this.record(machine.nodeName, "ready");
    };
    this.takeDown(machine, () => (machine.reboot = { stage: "rebooting", seconds: 0, then }));
  }

  /** Talos answers at once, and wipes the disk after it has stopped its services. */
  startReset(machine: Machine, reboots: boolean): void {
    const then = (): void => {
      this.reset(machine);
      machine.powered = reboots;
      machine.reboot = { stage: "booting", seconds: 0, then: () => {} };
    };
    this.takeDown(machine, () => (machine.reboot = { stage: "resetting", seconds: 0, then }));
  }

  /** A reset of EPHEMERAL alone. It is how a restore begins, so it may cost etcd its quorum. */
  startWipe(machine: Machine): void {
    this.record(machine.nodeName, "reboot");
    const then = (): void => {
      this.#loseData(machine);
      machine.hasJoined = false;
      machine.reboot = { stage: "booting", seconds: 0, then: () => this.#boot(machine) };
    };
    machine.reboot = { stage: "resetting", seconds: 0, then };
  }

  reset(machine: Machine): void {
    this.record(machine.nodeName, "delete");
    this.takeDown(machine, () => this.#loseData(machine));
    Object.assign(machine, {
      addresses: [machine.maintenanceAddress],
      config: undefined,
      stored: undefined,
      cluster: undefined,
      broken: undefined,
      reboot: undefined,
      retired: false,
      hasJoined: false,
      volumes: new Map(),
    });
  }

  bootstrap(machine: Machine, cluster: Cluster): void {
    if (cluster.bootstrapped) this.violate(`a second bootstrap was sent, to ${machine.nodeName}`);
    cluster.bootstrapped = true;
    cluster.addMember(machine, false);
    this.record(machine.nodeName, "bootstrap");
  }

  setPower(machine: Machine, powered: boolean): void {
    const booting = powered && !machine.powered;
    machine.powered = powered;
    const then = (): void => this.#boot(machine);
    if (booting) machine.reboot = { stage: "booting", seconds: 0, then };
  }

  /** Brings the machines up to the present. */
  tick(): void {
    const now = this.now / 1000;
    this.#reached = Math.max(this.#reached, now - 2 * SETTLED);
    do {
      const seconds = Math.max(0, Math.min(STEP, now - this.#reached));
      this.#reached += seconds;
      for (const machine of this.machines) this.#pass(machine, seconds);
      for (const cluster of this.clusters.values()) cluster.pass(seconds);
    } while (now - this.#reached > 0.001);
  }

  /** Lets a machine take its next step by itself: boot, join etcd, start its static pods, register its Node. */
  #pass(machine: Machine, seconds: number): void {
    machine.pass(seconds);
    tickUbuntu(this, machine);
    const { cluster, config } = machine;
    if (cluster && !this.troubles.cloudUnreachable) tickCloudController(cluster, machine);
    if (!cluster || !config || !machine.running) return;
    machine.hasCertificate ||= config.isControlPlane || this.#reachesControlPlane(config, cluster);
    if (machine.retired) return;
    if (config.isControlPlane) cluster.admit(machine, seconds);
    if (cluster.hasWorkingEtcd(machine))
      machine.staticPods.follow(
        config.staticPods,
        machine.broken === "apiserver",
        this.#reached,
        this.troubles.pullSeconds,
      );
    if (cluster.apiServers.length === 0 || machine.broken === "kubelet") return;
    machine.hasJoined = true;
    if (cluster.register(machine, config)) this.record(machine.nodeName, "join");
    this.checkSkew(machine.nodeName, config.versionOf("machine.kubelet"), cluster);
  }

  #reachesControlPlane(worker: Config, cluster: Cluster): boolean {
    const { hostname } = new URL(worker.get("cluster.controlPlane.endpoint") ?? "https://none");
    const isKnown = (other: Machine): boolean =>
      !this.troubles.discoveryIsDown || other.hasAddress(hostname) || cluster.vips.holderOf(hostname) === other;
    return [...this.machines].some(
      (other) => other.cluster === cluster && other.config?.isControlPlane && other.running && isKnown(other),
    );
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
    this.wait(SETTLED);
    runBackupJobs(this);
  }
}
