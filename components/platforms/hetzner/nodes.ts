import { remote } from "@pulumi/command";
import type * as hcloud from "@pulumi/hcloud";
import * as pulumi from "@pulumi/pulumi";
import type * as tls from "@pulumi/tls";
import { changedValues, NODE_REMEDY } from "../../../src/model/issues.ts";
import type { Machine } from "../../../src/model/machine.ts";
import { STORAGE_CLASS } from "../../../src/platforms/hetzner/charts.ts";
import { imageFile, planHetzner, type PlannedServer } from "../../../src/platforms/hetzner/plan.ts";
import { hetznerSchema } from "../../../src/platforms/hetzner/settings.ts";
import { throwIfAny } from "../../../src/pulumi/errors.ts";
import { checkUnchanged, valueAfter } from "../../../src/pulumi/outputs.ts";
import type { HetznerOptions } from "../../../src/settings/types.generated.ts";
import { diskImageUrl } from "../../../src/talos/image.ts";
import { asset } from "../../../src/util/assets.ts";
import { commandLine } from "../../../src/util/shell.ts";
import type { UbuntuHost } from "../../ubuntu/node.ts";
import { checkFixedSettings, deployedUnder } from "../deployed.ts";
import { planPlatform } from "../plan.ts";
import { type Platform, type PlatformArgs, tolerationsFor } from "../platform.ts";
import { cloudConfig, loginKey, publicKeyOf, ubuntuHost, type UbuntuLoginArgs } from "../ubuntu.ts";
import { HetznerCloudController, HetznerCsi } from "./addons.ts";
import { checkEdit } from "./edits.ts";
import {
  clusterLabels,
  createFirewall,
  createLoadBalancer,
  createNetwork,
  createServersFirewall,
  type HetznerContext,
  ROLE_LABEL,
} from "./network.ts";
import { sdk } from "./sdk.ts";

export interface HetznerNodesArgs extends PlatformArgs, HetznerOptions, UbuntuLoginArgs {}

type CreatedServer = { serverType: string; location: string; image?: string; labels?: Record<string, string> };

/** Each of these would replace a server, reset it or cut its power. */
const IGNORED_SERVER_INPUTS = [
  "serverType",
  "location",
  "image",
  "rescue",
  "sshKeys",
  "userData",
  "publicNets",
  "networks",
  "placementGroupId",
];

const UBUNTU_IMAGE = "ubuntu-24.04";

const NO_TOKEN = {
  path: "hetzner.clusterToken",
  message:
    "is missing, and the cloud controller and the CSI driver need a token. Set it or HCLOUD_TOKEN. `hcloud:token` in the stack file also works, unless you use the components in your own program.",
};

/** Talos servers on Hetzner Cloud, with their network, firewall and endpoint. */
export class HetznerNodes extends pulumi.ComponentResource implements Platform {
  readonly machines: Machine[];
  readonly ubuntuHosts: UbuntuHost[];
  /** Internal: pass it on to `TalosCluster`'s `addOns`, and do not read it. */
  readonly addOns: unknown;
  readonly network?: hcloud.Network;
  readonly networkId: pulumi.Output<string>;
  readonly subnet: hcloud.NetworkSubnet;
  readonly firewall: hcloud.Firewall;
  readonly loadBalancer?: hcloud.LoadBalancer;
  /** The servers, by node name. */
  readonly servers: Record<string, hcloud.Server> = {};

  readonly #context: HetznerContext;
  readonly #token: pulumi.Output<string>;
  readonly #key: tls.PrivateKey;
  readonly #shared: Pick<hcloud.ServerArgs, "sshKeys" | "firewallIds" | "networks">;
  readonly #recorded: pulumi.Output<Map<string, CreatedServer>>;
  readonly #networkKept: pulumi.Output<pulumi.Resource[]>;
  #spread?: hcloud.PlacementGroup;

  constructor(name: string, { ubuntuLoginKey, ...args }: HetznerNodesArgs, opts?: pulumi.ComponentResourceOptions) {
    const { settings, plan } = planPlatform("hetzner", hetznerSchema, planHetzner, args);
    const { config } = args;
    super("talos-anywhere:index:HetznerNodes", name, {}, opts);
    const provider = this.getProvider("hcloud:index:Provider") as hcloud.Provider | undefined;
    const token = settings.clusterToken ?? provider?.token ?? process.env.HCLOUD_TOKEN;
    throwIfAny(!token && (settings.cloudController.enabled || settings.csi.enabled) ? [NO_TOKEN] : []);
    this.#token = pulumi.secret(token).apply((given) => given ?? process.env.HCLOUD_TOKEN ?? "");
    this.addOns = [settings.cloudController, settings.csi, this.#token];
    const context = (this.#context = { name, config, settings, parent: this });

    const { ubuntu = [] } = plan;
    this.#recorded = deployedUnder(config, this).apply((known) => known.all<CreatedServer>("hcloud:Server"));
    const { networkKept, allKept } = checkEdit(context, [...plan.nodes, ...ubuntu]);
    this.#networkKept = networkKept;
    const { network, networkId, subnet, subnetId } = createNetwork(context, networkKept);
    this.network = network;
    this.networkId = networkId;
    this.subnet = subnet;
    const needsRescue = plan.nodes.some(({ snapshotId }) => !snapshotId);
    this.firewall = createFirewall(context, { needsRescue, hasUbuntu: ubuntu.length > 0 }, allKept);
    config.beforeCheck.push(this.firewall.urn, subnetId);
    const hasControlPlanes = plan.nodes.some(({ spec }) => spec.role === "controlplane");
    const api =
      settings.loadBalancer && hasControlPlanes ? createLoadBalancer(context, subnetId, networkKept) : undefined;
    this.loadBalancer = api?.loadBalancer;

    // Talos never sees this key, but without one Hetzner mails a root password for every server.
    this.#key = loginKey(`${name}-rescue`, config, this);
    const publicKey = publicKeyOf(this.#key);
    const keyArgs = { name: `${config.settings.clusterName}-rescue`, publicKey, labels: clusterLabels(context) };
    const sshKey = new sdk.hcloud.SshKey(`${name}-rescue`, keyArgs, { parent: this });
    this.#shared = {
      sshKeys: [sshKey.id],
      firewallIds: [this.firewall.id.apply(Number)],
      networks: [{ subnetId, aliasIps: [] }],
    };

    const machines = plan.nodes.map((server) => this.#createServer(server));
    const userData = ubuntu.length > 0 ? cloudConfig(ubuntuLoginKey, this) : undefined;
    this.ubuntuHosts = ubuntu.map((planned) => {
      const { server, id, address } = this.#launch(planned, { image: UBUNTU_IMAGE, userData });
      const machine = { machine: server, machineId: id, address: server.ipv4Address, nodeIp: address };
      return ubuntuHost(planned.spec, { key: this.#key, user: "root" }, machine);
    });
    const addresses = machines.map(({ publicAddress }) => publicAddress);
    const access =
      api?.ready ?? (hasControlPlanes && machines.length > 1 ? [createServersFirewall(context, addresses)] : []);
    this.machines = machines.map((machine) => {
      if (machine.role === "worker") return machine;
      const id = valueAfter(machine.id, ...access.map(({ urn }) => urn));
      return { ...machine, apiAddress: api?.loadBalancer.ipv4, id };
    });
    this.registerOutputs();
  }

  installCloudController(
    loadBalancers: boolean,
    opts: pulumi.ComponentResourceOptions,
  ): HetznerCloudController | undefined {
    const { name, config, settings } = this.#context;
    if (!settings.cloudController.enabled || this.machines.length === 0) return undefined;
    const [podCidr = ""] = config.settings.podCidrs;
    const args = {
      ...settings.cloudController,
      token: this.#token,
      networkId: this.networkId,
      location: settings.location,
      podCidr,
      loadBalancers,
      tolerations: tolerationsFor(config, this.machines),
    };
    return new HetznerCloudController(name, args, opts);
  }

  installStorage(defaultClass: string | undefined, opts: pulumi.ComponentResourceOptions): HetznerCsi | undefined {
    const { name, config, settings } = this.#context;
    if (!settings.csi.enabled || this.machines.length === 0) return undefined;
    const args = {
      ...settings.csi,
      token: this.#token,
      isDefault: defaultClass === STORAGE_CLASS,
      hasController: settings.cloudController.enabled,
      tolerations: tolerationsFor(config, this.machines),
      wait: config.settings.cni !== "none",
    };
    return new HetznerCsi(name, args, opts);
  }

  /** A control plane keeps its public address when it is rebuilt, and shares no host with another. */
  #forControlPlane({ spec, location }: PlannedServer): {
    primaryIp: hcloud.PrimaryIp;
    args: Partial<hcloud.ServerArgs>;
  } {
    const { name, config, settings } = this.#context;
    const { deleteProtection } = settings;
    const labels = clusterLabels(this.#context);
    const group = { name: `${config.settings.clusterName}-control`, type: "spread", labels };
    this.#spread ??= new sdk.hcloud.PlacementGroup(`${name}-control`, group, {
      parent: this,
      dependsOn: config.checkPassed,
    });
    const address = { name: spec.name, type: "ipv4", location, autoDelete: false, labels, deleteProtection };
    const primaryIp = new sdk.hcloud.PrimaryIp(`${name}-${spec.name}`, address, {
      parent: this,
      dependsOn: this.#networkKept,
      ignoreChanges: ["location"],
    });
    const ipv4 = valueAfter(
      primaryIp.id.apply(Number),
      checkUnchanged({ location: primaryIp.location }, { location }, spec.path, NODE_REMEDY),
    );
    const placementGroupId = this.#spread.id.apply(Number);
    return {
      primaryIp,
      args: {
        placementGroupId,
        publicNets: [{ ipv4Enabled: true, ipv4, ipv6Enabled: false }],
        deleteProtection,
        rebuildProtection: deleteProtection,
      },
    };
  }

  #launch({ spec, os, serverType, location }: PlannedServer, own: Partial<hcloud.ServerArgs>) {
    const { name, config } = this.#context;
    const args: hcloud.ServerArgs = {
      name: spec.name,
      serverType,
      location,
      ...this.#shared,
      labels: { ...clusterLabels(this.#context), [ROLE_LABEL]: spec.role },
      // The firewall from createServersFirewall attaches itself by label.
      ignoreRemoteFirewallIds: true,
      keepDisk: true,
      publicNets: [{ ipv4Enabled: true, ipv6Enabled: false }],
      ...own,
    };
    const ignoreChanges = [...IGNORED_SERVER_INPUTS, `labels["${ROLE_LABEL}"]`];
    const server = new sdk.hcloud.Server(`${name}-${spec.name}`, args, {
      parent: this,
      dependsOn: config.checkPassed,
      ignoreChanges,
      deleteBeforeReplace: true,
    });
    this.servers[spec.name] = server;

    const checked = checkFixedSettings(
      config,
      this.#recorded.apply((servers) => servers.get(spec.name)),
      { serverType: server.serverType, location: server.location, labels: server.labels, image: server.image },
      (created) =>
        changedValues(
          { ...created, role: created.labels?.[ROLE_LABEL], os: created.image === UBUNTU_IMAGE ? "ubuntu" : "talos" },
          { serverType, location, role: spec.role, os },
          (key) => `${spec.path}.${key}`,
          NODE_REMEDY,
        ),
    );
    return {
      server,
      id: valueAfter(server.id, checked),
      address: server.networks.apply((networks) => networks?.[0]?.ip ?? ""),
    };
  }

  #createServer(planned: PlannedServer): Machine & { publicAddress: pulumi.Output<string> } {
    const { spec, snapshotId } = planned;
    const controlPlane = spec.role === "controlplane" ? this.#forControlPlane(planned) : undefined;
    const image = snapshotId ? { image: snapshotId } : { image: "debian-13", rescue: "linux64" };
    const { server, id, address } = this.#launch(planned, { ...image, ...controlPlane?.args });
    return {
      ...spec,
      id: valueAfter(id, this.#writeImage(planned, server).urn),
      resourceId: server.id,
      address,
      publicAddress: controlPlane?.primaryIp.ipAddress ?? server.ipv4Address,
      arrival: "created",
    };
  }

  /** Runs once in a server's life, and only if the server was created in rescue mode. */
  #writeImage(planned: PlannedServer, server: hcloud.Server): remote.Command {
    const { name, config } = this.#context;
    const url = config.schematicId(planned.spec).apply((id) => diskImageUrl(config.settings, id, imageFile(planned)));
    const args = {
      // The server is still booting into the rescue system when the provider returns.
      connection: {
        host: server.ipv4Address,
        user: "root",
        privateKey: this.#key.privateKeyOpenssh,
        dialErrorLimit: 60,
      },
      create: pulumi
        .all([server.rescue, url])
        .apply(([rescue, url]) =>
          rescue ? commandLine("bash", "-s", "--", url, "/dev/sda") : undefined,
        ) as pulumi.Output<string>,
      stdin: asset("machine-scripts/hetzner-write-image.sh"),
      triggers: [server.id],
      addPreviousOutputInEnv: false,
    };
    return new remote.Command(`${name}-${planned.spec.name}-image`, args, {
      parent: this,
      ignoreChanges: ["connection", "create", "stdin"],
    });
  }
}
