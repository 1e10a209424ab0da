import { randomUUID } from "node:crypto";
import type { Cluster } from "./cluster.ts";
import type { Config } from "./config.ts";
import { StaticPods } from "./static-pods.ts";
import type { Ubuntu } from "./ubuntu.ts";

export interface Image {
  platform: string;
  version: string;
  schematic: string;
}

/** The part of a node that a config has broken. */
export type Breakage = "kubelet" | "etcd" | "apiserver" | "network";

/** A disk's name under /dev, and the properties that an install disk selector can ask for. */
export type Disk = { name: string } & Record<string, unknown>;

/** What a client meets: a service, a machine without that service, or no machine. */
export type Port = "open" | "refused" | "unreachable";

/** How a machine answers in each of Talos' stages that end in a boot, and for how many seconds, as on real nodes. */
const STAGES = {
  rebooting: [
    ["open", 10],
    ["unreachable", 30],
    ["refused", 20],
  ],
  booting: [
    ["unreachable", 20],
    ["refused", 20],
  ],
  installing: [["refused", 120]],
  resetting: [
    ["open", 5],
    ["refused", 45],
  ],
} satisfies Record<string, [Port, number][]>;

/** A machine that is a node, or is meant to become one. */
export class Machine {
  /** The name that its platform gives it. */
  readonly name: string;
  readonly platform: string;
  /** Its own addresses; the first is its InternalIP. */
  addresses: string[];
  /** The address that it has without a config. */
  maintenanceAddress: string;
  link = "eth0";
  mac?: string;
  /** False where nothing says what its link is called. It then has whichever link its config names. */
  linkIsKnown = false;
  /** The volumes that it has formatted, and whether each is encrypted. */
  volumes = new Map<string, boolean>();
  /** Its kubelet has a client certificate. */
  hasJoined = false;
  /** After a config in try mode: the seconds that are left, and what puts the old config back. */
  rollback?: { seconds: number; then: () => void };
  disks: Disk[] = [{ name: "sda" }];
  /** An address that leads to it, and that may not be one of its own. */
  publicAddress?: string;
  /** Talos puts the public address that it finds at boot into its certificate. */
  publicAddressAtBoot?: string;
  /** The fully qualified name from a cloud's metadata. */
  platformHostname?: string;
  /** Missing while it runs from a boot medium. */
  image?: Image;
  /** Switches to the image that an upgrade has written, at the next boot. */
  nextImage?: () => void;
  /** The Talos on that medium. */
  isoVersion = "v1.12.6";
  architecture = "amd64";
  /** What it has booted. */
  system: "talos" | "rescue" | "linux" = "talos";
  /** Whether the operator's machine has a route to this address, and the firewall lets it reach the port. */
  admits: (address: string, port: number) => boolean = () => true;
  /** Whether its firewall lets in UDP from anywhere. */
  admitsUdp: (port: number) => boolean = () => true;
  /** An address that the stack file says it has besides the one for SSH. */
  secondAddress?: string;
  readonly hostKey = `ssh-ed25519 ${btoa(randomUUID())}`;
  powered = true;
  bootId = randomUUID();
  /** Missing in maintenance mode. */
  config?: Config;
  /** What it will boot with. */
  stored?: Config;
  cluster?: Cluster;
  ubuntu?: Ubuntu;
  hasEtcdData = false;
  /** It has left etcd or its Node was deleted, and it joins again only at its next boot. */
  retired = false;
  broken?: Breakage;
  /** A worker serves the Talos API only once a control plane has signed its certificate, after each boot. */
  hasCertificate = false;
  staticPods = new StaticPods();
  waitingServices: { service: string; event: string }[] = [];
  /** The schematic whose kernel arguments it has booted with. */
  kernelArgsFrom?: string;
  /** A stage under way, the seconds that it has lasted, and what happens at its end. */
  reboot?: { stage: keyof typeof STAGES; seconds: number; then: () => void };

  constructor(name: string, platform: string, address: string, image?: Image) {
    this.name = name;
    this.platform = platform;
    this.addresses = [address];
    this.maintenanceAddress = address;
    this.image = image;
    this.kernelArgsFrom = image?.schematic;
  }

  get nodeName(): string {
    if (this.system === "linux") return this.name;
    const qualified = this.config?.get("machine.kubelet.registerWithFQDN");
    return (
      this.config?.hostname ?? (qualified ? this.platformHostname : this.platformHostname?.split(".")[0]) ?? this.name
    );
  }

  get running(): boolean {
    return this.powered && !this.reboot && this.broken !== "network";
  }

  get version(): string {
    return this.image?.version ?? this.isoVersion;
  }

  /** Proxmox VMs are created with UEFI. Any other machine may have a BIOS, and is taken to. */
  get bootsWithGrub(): boolean {
    return this.platform !== "proxmox";
  }

  hasAddress(address: string): boolean {
    return this.addresses.includes(address) || this.publicAddress === address;
  }

  /** Nothing once the stage is over. */
  get #portInStage(): Port | undefined {
    if (!this.reboot) return undefined;
    let left = this.reboot.seconds;
    return STAGES[this.reboot.stage].find(([, seconds]) => (left -= seconds) < 0)?.[0];
  }

  port(service: "talos" | "ssh" = "talos"): Port {
    if (!this.powered || this.broken === "network") return "unreachable";
    const port = this.#portInStage ?? "open";
    const listens =
      service === "ssh" ? this.system !== "talos" : this.system === "talos" && (!this.config || this.hasCertificate);
    return port === "open" && !listens ? "refused" : port;
  }

  /** Moves a stage on, and ends it when its time has come. */
  pass(seconds: number): void {
    const { reboot, rollback } = this;
    if (rollback && (rollback.seconds -= seconds) <= 0) {
      this.rollback = undefined;
      rollback.then();
    }
    if (!reboot || !this.powered) return;
    reboot.seconds += seconds;
    if (this.#portInStage) return;
    Object.assign(this, {
      reboot: undefined,
      bootId: randomUUID(),
      retired: false,
      hasCertificate: false,
      rollback: undefined,
    });
    this.staticPods = new StaticPods();
    reboot.then();
  }
}
