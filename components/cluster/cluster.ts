import type * as kubernetes from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { pick, pickBy } from "es-toolkit/object";
import { checkValues, valuesNeedingCrds } from "../../src/addons/cilium/value-checks.ts";
import { addOnRevision, hasBurstGpuPool } from "../../src/cluster/addons.ts";
import { poolSizes } from "../../src/cluster/lost-nodes.ts";
import { type BuildPlan, planCluster } from "../../src/cluster/plan.ts";
import { clusterWarnings } from "../../src/cluster/warnings.ts";
import type { PlatformName } from "../../src/platforms/index.ts";
import { abortDeployment } from "../../src/pulumi/abort.ts";
import { dependsOnChecks } from "../../src/pulumi/outputs.ts";
import { talosSettings } from "../../src/settings/talos.ts";
import type { BuildClusterArgs, JoinClusterArgs, TalosConfigArgs } from "../../src/settings/types.generated.ts";
import { serverOf } from "../../src/talos/credentials.ts";
import { validUnderAnyContract } from "../../src/talos/patches/samples.ts";
import type { Data } from "../../src/util/data.ts";
import type { ArgoCd } from "../addons/argocd.ts";
import { Cilium } from "../addons/cilium.ts";
import type { HelmChart } from "../addons/helm-chart.ts";
import type { HelmRelease } from "../addons/helm-release.ts";
import { installAddOns } from "../addons/index.ts";
import type { NvidiaDevicePlugin } from "../addons/nvidia.ts";
import { installWorkloads, workloadRevision } from "../addons/workloads.ts";
import { actionCommand, immutableValue, stateValue } from "../internal/commands.ts";
import { requireTools } from "../internal/required-tools.ts";
import { sdk } from "../internal/sdks.ts";
import type { Platforms } from "../platforms/by-name.ts";
import { createPlatforms } from "../platforms/index.ts";
import type { Platform } from "../platforms/platform.ts";
import { type BootstrappedCluster, TalosCluster } from "../talos/cluster.ts";
import { TalosConfig } from "../talos/config.ts";
import { withTunnelAddresses } from "../ubuntu/addresses.ts";
import { hostsOf, joinAll, tunnelMembersOf } from "../ubuntu/fleet.ts";
import type { UbuntuHost, UbuntuNode } from "../ubuntu/node.ts";
import { refuseInFirstUp, THIS_RUN } from "./first-up.ts";
import { type NodeRow, nodeTable } from "./node-table.ts";
import { lostSizeIssues, recordSizes } from "./pool-sizes.ts";

/** The same object as a stack file's config: a cluster to build, or just machines to join to `existingKubeconfig`. */
export type ClusterArgs = BuildClusterArgs | JoinClusterArgs;

const MODE_CHANGED = {
  path: "existingKubeconfig",
  message:
    "cannot be added to a stack or taken from it: that would delete the cluster, or leave its Ubuntu nodes without one. Use a new stack.",
};

/** Values that hold an Output, such as a secret, cannot be checked with the other settings. */
const validValues = ({ settings: { cilium }, talos, nodes }: BuildPlan): pulumi.Output<void> | undefined =>
  cilium &&
  pulumi
    .output(cilium.values)
    .apply((values: Data) => abortDeployment(checkValues(cilium, values, talos, nodes).issues));

/** What `Cluster` creates when it builds the cluster itself. */
interface Built {
  config: TalosConfig;
  talos: TalosCluster;
  platforms: Map<PlatformName, Platform>;
  cilium?: Cilium;
  hosts: UbuntuHost[];
}

/** A whole cluster: machines, Talos, the pod network, add-ons and Ubuntu nodes. */
export class Cluster extends pulumi.ComponentResource {
  /** Undefined with `existingKubeconfig`, like `talos`. */
  readonly config?: TalosConfig;
  readonly talos?: TalosCluster;
  readonly platforms: Platforms;
  readonly cilium?: Cilium;
  readonly argocd?: ArgoCd;
  readonly nvidia?: NvidiaDevicePlugin;
  /** The cloud controllers that are installed, by platform. */
  readonly cloudControllers: Partial<Record<keyof Platforms, HelmChart>> = {};
  /** The CSI drivers that are installed, by platform. */
  readonly csiDrivers: Partial<Record<keyof Platforms, HelmChart>> = {};
  /** The releases of the setting `charts`, by name. */
  readonly charts: Record<string, HelmRelease> = {};
  /** The objects of the setting `manifests`, by name, without their namespaces. */
  readonly manifests: Record<string, pulumi.Resource[]> = {};
  /** Everything that is installed in the cluster, Cilium included. */
  readonly addOns: pulumi.Resource[] = [];
  readonly ubuntuNodes: Record<string, UbuntuNode>;

  /** For your own Kubernetes resources. It is ready once the Talos nodes and their CNI are. */
  readonly provider: kubernetes.Provider;
  /** The Kubernetes API's URL. */
  readonly endpoint: pulumi.Output<string>;
  /** Where the endpoint is a DNS name of your own: the record to create for it. */
  readonly dnsRecord: pulumi.Output<string>;
  readonly kubeconfig: pulumi.Output<string>;
  /** A kubeconfig that holds no secret. Empty without the setting `oidc`. */
  readonly oidcKubeconfig: pulumi.Output<string>;
  /** Empty with `existingKubeconfig`, like `talosSecrets`. */
  readonly talosconfig: pulumi.Output<string>;
  /** The cluster's secrets, as `talosctl gen secrets` writes them. */
  readonly talosSecrets: pulumi.Output<string>;
  readonly nodes: pulumi.Output<NodeRow[]>;

  constructor(name: string, args: ClusterArgs, opts?: pulumi.ComponentResourceOptions) {
    const { settings, build } = planCluster(args, pulumi.getStack());
    const { existingKubeconfig = "", ubuntu, skipNodes, timeouts, healthChecks } = settings;
    const needsSsh = Object.keys(ubuntu.nodes).length + (build?.provisionedUbuntu.length ?? 0) > 0;
    requireTools([...(build ? ["talosctl"] : []), "kubectl", ...(needsSsh ? ["ssh"] : [])]);
    // Children wait for their parent, so nothing is created until talosctl has accepted the configs.
    // A preview creates nothing, so it does not wait.
    const valid = dependsOnChecks(
      build && validUnderAnyContract(build.talos, build.nodes),
      build && validValues(build),
    );
    super(
      "talos-anywhere:index:Cluster",
      name,
      {},
      pulumi.mergeOptions(opts, { dependsOn: pulumi.runtime.isDryRun() ? [] : valid }),
    );

    const tooEarly = build ? valuesNeedingCrds(build.settings.cilium?.values, build.talos, build.nodes) : [];
    const run = tooEarly.length > 0 ? THIS_RUN : undefined;
    const origin = { built: build !== undefined, talosVersion: build?.talos.talosVersion, run };
    const { initial } = immutableValue(`${name}-origin`, origin, { parent: this });
    const sizes = poolSizes({ ...args });
    const fitsOrigin = dependsOnChecks(
      lostSizeIssues(name, sizes, { parent: this }).apply(abortDeployment),
      refuseInFirstUp(
        `${name}-first-up`,
        tooEarly,
        initial.apply((created) => created.run),
        { parent: this },
      ),
      initial.apply(({ built, talosVersion }) =>
        abortDeployment([
          ...(built === origin.built ? [] : [MODE_CHANGED]),
          ...(build && talosVersion === origin.talosVersion ? build.creationIssues : []),
        ]),
      ),
    );
    const built = build && this.#build(name, build, fitsOrigin);
    const allNodes = build ? [...build.nodes, ...build.provisionedUbuntu.map(({ spec }) => spec)] : [];
    const records = recordSizes(name, sizes, allNodes, { parent: this, dependsOn: built?.config.checkPassed });
    const talos = (this.talos = built?.talos);
    this.config = built?.config;
    this.cilium = built?.cilium;
    this.platforms = Object.fromEntries(built?.platforms ?? []);
    this.kubeconfig = talos?.kubeconfig ?? pulumi.secret(existingKubeconfig);
    const existing = { kubeconfig: this.kubeconfig, clusterIdentifier: name, skipUpdateUnreachable: true };
    this.provider =
      talos?.provider ?? new sdk.kubernetes.Provider(name, existing, { parent: this, dependsOn: fitsOrigin });

    const platforms = [...(built?.platforms.values() ?? [])];
    const machines = platforms.flatMap(({ machines }) => machines);
    const hosts = built?.hosts ?? hostsOf(ubuntu);
    const target = talos ? { cluster: talos } : { kubeconfig: existingKubeconfig };
    this.ubuntuNodes = joinAll(
      name,
      { ubuntu, hosts, target, skipNodes, timeouts, healthChecks, registryMirrors: build?.settings.registryMirrors },
      { parent: this, dependsOn: fitsOrigin },
    );
    const installed = installAddOns({
      name,
      settings: build?.settings ?? settings,
      cilium: this.cilium,
      hasGpuNodes:
        [...machines, ...hosts].some(({ gpu }) => gpu) || (build !== undefined && hasBurstGpuPool(build.settings)),
      opts: this.#addOnOptions(this.provider, this.config),
    });
    // Does not compile unless each add-on has a field.
    Object.assign(this, installed satisfies Pick<Cluster, keyof typeof installed>);
    this.addOns.push(...Object.values(installed).filter((addOn) => addOn !== undefined));
    if (build && talos) {
      const around = { cluster: talos, first: [...this.addOns], parent: this };
      const { charts, manifests, namespaces } = installWorkloads(name, build.settings, build.workloads, around);
      Object.assign(this, { charts, manifests });
      this.addOns.push(...namespaces, ...Object.values(charts), ...Object.values(manifests).flat());
    }

    // A destroy deletes this first. Protecting the secrets instead would let `--skip-preview` delete the machines.
    const everything = [this.config ?? [], platforms, talos ?? [], this.addOns, Object.values(this.ubuntuNodes)].flat();
    stateValue(`${name}-protect`, "protect: true in the settings stops a destroy here", {
      parent: this,
      dependsOn: [...everything, ...records],
      protect: settings.protect || opts?.protect,
    });

    this.endpoint = talos?.endpoint ?? pulumi.unsecret(this.kubeconfig.apply(serverOf));
    this.oidcKubeconfig = talos?.oidcKubeconfig ?? pulumi.output("");
    this.dnsRecord = talos?.dnsRecord ?? pulumi.output("");
    this.talosconfig = talos?.talosconfig ?? pulumi.secret("");
    this.talosSecrets = talos?.talosSecrets ?? pulumi.secret("");
    this.nodes = nodeTable(machines, hosts);
    this.registerOutputs({ endpoint: this.endpoint });
  }

  /** Add-ons are not uninstalled on a destroy: that is pointless, and impossible if the machines are off. */
  #addOnOptions(provider: kubernetes.Provider, config?: TalosConfig): pulumi.ComponentResourceOptions {
    return { parent: this, providers: [provider], deletedWith: config?.secrets };
  }

  #build(name: string, build: BuildPlan, dependsOn: pulumi.Output<pulumi.Resource[]>): Built {
    const { settings, defaultStorageClass } = build;
    const forTalos = pickBy(settings, (_, key) => key in talosSettings) as TalosConfigArgs;
    const config = new TalosConfig(
      name,
      { ...forTalos, ...pick(build.talos, ["tunnel", "nodeFirewall"]) },
      { parent: this, dependsOn },
    );
    config.defaults.apply((defaults) => {
      for (const warning of clusterWarnings(build, defaults)) void pulumi.log.warn(warning);
    });
    const platforms = createPlatforms(settings, { name, config, ubuntu: settings.ubuntu, opts: { parent: this } });
    const machines = [...platforms.values()].flatMap(({ machines }) => machines);
    const all = [
      ...hostsOf(settings.ubuntu),
      ...[...platforms.values()].flatMap(({ ubuntuHosts }) => ubuntuHosts ?? []),
    ];
    const hosts = withTunnelAddresses(name, { config, hosts: all, needing: build.tunnelled }, this);

    // With address pools, a cloud controller must not give every Service a public load balancer too.
    const loadBalancers = Object.keys(settings.cilium?.addressPools ?? {}).length === 0;
    let cilium: Cilium | undefined;
    const networking = (cluster: BootstrappedCluster): pulumi.Resource[] => {
      const once = { parent: this, ignoreChanges: ["stdin"] };
      const check = { create: "check-before-pools", input: cluster.access } as const;
      const needsCheck = !loadBalancers && machines.some(({ site }) => site?.cloud);
      const dependsOn = needsCheck ? [actionCommand(`${name}-before-pools`, check, once)] : [];
      if (settings.cni === "cilium") {
        cilium = new Cilium(name, { ...settings.cilium, cluster }, { parent: this, dependsOn });
        this.addOns.push(cilium);
      }
      const opts = { ...this.#addOnOptions(cluster.provider, config), dependsOn };
      const initialized = [...platforms].flatMap(([platform, component]) => {
        const controller = component.installCloudController?.(loadBalancers, opts);
        if (!controller) return [];
        this.addOns.push((this.cloudControllers[platform] = controller));
        // Has the controller initialize the nodes that exist when it is turned on. Later nodes ask for that themselves.
        const action = { create: "initialize-nodes", input: { access: cluster.access, platform } } as const;
        return [actionCommand(`${name}-initialize-${platform}`, action, { ...once, dependsOn: controller })];
      });
      return [...this.addOns, ...initialized];
    };
    const skipNodes = settings.skipNodes.filter((skipped) => machines.some(({ name }) => name === skipped));
    const ofPlatforms = [...platforms.values()].map(({ addOns }) => addOns);
    const addOns = [
      ...addOnRevision(settings, defaultStorageClass, ofPlatforms),
      ...workloadRevision(settings, build.workloads),
    ];
    const { timeouts, healthChecks } = settings;
    const args = {
      config,
      machines,
      skipNodes,
      timeouts,
      healthChecks,
      networking,
      addOns,
      tunnelMembers: tunnelMembersOf(hosts),
    };
    const talos = new TalosCluster(name, args, { parent: this });
    for (const [platform, component] of platforms) {
      const driver = component.installStorage?.(defaultStorageClass, this.#addOnOptions(talos.provider, config));
      if (driver) this.addOns.push((this.csiDrivers[platform] = driver));
    }
    return { config, talos, platforms, cilium, hosts };
  }
}
