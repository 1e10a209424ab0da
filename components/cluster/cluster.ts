import type * as kubernetes from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { z } from "zod";
import { type BuildPlan, planCluster } from "../../src/cluster/plan.ts";
import type { clusterSchema, joinSchema } from "../../src/cluster/settings.ts";
import { clusterWarnings } from "../../src/cluster/warnings.ts";
import { abortDeployment } from "../../src/pulumi/abort.ts";
import { dependsOnChecks } from "../../src/pulumi/outputs.ts";
import { talosSettings } from "../../src/settings/talos.ts";
import { serverOf } from "../../src/talos/credentials.ts";
import { validUnderAnyContract } from "../../src/talos/patches/samples.ts";
import { ArgoCd } from "../addons/argocd.ts";
import { Cilium } from "../addons/cilium.ts";
import { NvidiaDevicePlugin } from "../addons/nvidia.ts";
import { actionCommand, immutableValue, stateValue } from "../internal/commands.ts";
import { requireTools } from "../internal/required-tools.ts";
import { sdk } from "../internal/sdks.ts";
import { createPlatforms, inUse, type Platforms } from "../platforms/index.ts";
import { type BootstrappedCluster, TalosCluster } from "../talos/cluster.ts";
import { TalosConfig, type TalosConfigArgs } from "../talos/config.ts";
import { hostsOf, joinAll } from "../ubuntu/fleet.ts";
import type { UbuntuNode } from "../ubuntu/node.ts";
import { type NodeRow, nodeTable } from "./node-table.ts";

export type BuildArgs = z.input<typeof clusterSchema>;

/** The same object as a stack file's config: a cluster to build, or just machines to join to `existingKubeconfig`. */
export type ClusterArgs = BuildArgs | z.input<typeof joinSchema>;

const SWITCHED = {
  path: "existingKubeconfig",
  message:
    "cannot be added to a stack or taken from it: that would delete the cluster, or strand its Ubuntu nodes. Use a new stack.",
};

/** A whole cluster: machines, Talos, the pod network, add-ons and Ubuntu nodes. */
export class Cluster extends pulumi.ComponentResource {
  /** Missing with `existingKubeconfig`, like `talos`. */
  config?: TalosConfig;
  talos?: TalosCluster;
  platforms: Platforms = {};
  cilium?: Cilium;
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
  /** Empty with `existingKubeconfig`, like `talosSecrets`. */
  readonly talosconfig: pulumi.Output<string>;
  /** The cluster's secrets, as `talosctl gen secrets` writes them. */
  readonly talosSecrets: pulumi.Output<string>;
  readonly nodes: pulumi.Output<NodeRow[]>;

  constructor(name: string, args: ClusterArgs, opts?: pulumi.ComponentResourceOptions) {
    const { settings, build } = planCluster(args, pulumi.getStack());
    const { existingKubeconfig = "", ubuntu, skipNodes, timeouts } = settings;
    const needsSsh = Object.keys(ubuntu.nodes).length + (build?.provisionedUbuntu.length ?? 0) > 0;
    requireTools([...(build ? ["talosctl"] : []), "kubectl", ...(needsSsh ? ["ssh"] : [])]);
    // Children wait for their parent, so nothing is created until talosctl has accepted the configs.
    // A preview creates nothing, and goes on meanwhile.
    const valid = dependsOnChecks(build && validUnderAnyContract(build.talos, build.nodes));
    super(
      "talos-anywhere:index:Cluster",
      name,
      {},
      pulumi.mergeOptions(opts, { dependsOn: pulumi.runtime.isDryRun() ? [] : valid }),
    );

    const origin = { built: build !== undefined, talosVersion: build?.talos.talosVersion };
    const { initial } = immutableValue(`${name}-origin`, origin, { parent: this });
    const fitsOrigin = dependsOnChecks(
      initial.apply(({ built, talosVersion }) =>
        abortDeployment([
          ...(built === origin.built ? [] : [SWITCHED]),
          ...(build && talosVersion === origin.talosVersion ? build.creationIssues : []),
        ]),
      ),
    );
    const talos = (this.talos = build && this.#build(name, build, fitsOrigin));
    this.kubeconfig = talos?.kubeconfig ?? pulumi.secret(existingKubeconfig);
    const existing = { kubeconfig: this.kubeconfig, clusterIdentifier: name, skipUpdateUnreachable: true };
    this.provider =
      talos?.provider ?? new sdk.kubernetes.Provider(name, existing, { parent: this, dependsOn: fitsOrigin });

    const platforms = inUse(this.platforms);
    const machines = platforms.flatMap(({ machines }) => machines);
    const hosts = [...hostsOf(ubuntu), ...platforms.flatMap(({ ubuntuHosts }) => ubuntuHosts ?? [])];
    const target = talos ? { cluster: talos } : { kubeconfig: existingKubeconfig };
    this.ubuntuNodes = joinAll(
      name,
      { ubuntu, hosts, target, skipNodes, timeouts },
      { parent: this, dependsOn: fitsOrigin },
    );
    if (settings.nvidia.enabled && [...machines, ...hosts].some(({ gpu }) => gpu)) {
      this.addOns.push(new NvidiaDevicePlugin(name, settings.nvidia, this.#through(this.provider)));
    }

    // A destroy deletes this first. Protecting the secrets instead would let `--skip-preview` delete the machines.
    const everything = [this.config ?? [], platforms, talos ?? [], this.addOns, Object.values(this.ubuntuNodes)].flat();
    stateValue(`${name}-protect`, "protect: true in the settings stops a destroy here", {
      parent: this,
      dependsOn: everything,
      protect: settings.protect || opts?.protect,
    });

    this.endpoint = talos?.endpoint ?? pulumi.unsecret(this.kubeconfig.apply(serverOf));
    this.dnsRecord = talos?.dnsRecord ?? pulumi.output("");
    this.talosconfig = talos?.talosconfig ?? pulumi.secret("");
    this.talosSecrets = talos?.talosSecrets ?? pulumi.secret("");
    this.nodes = nodeTable(machines, hosts);
    this.registerOutputs({ endpoint: this.endpoint });
  }

  /** Uninstalling is pointless when the whole cluster goes, and impossible when it is off. */
  #through(provider: kubernetes.Provider): pulumi.ComponentResourceOptions {
    return { parent: this, providers: [provider], deletedWith: this.config?.secrets };
  }

  #build(name: string, build: BuildPlan, dependsOn: pulumi.Output<pulumi.Resource[]>): TalosCluster {
    const { settings, defaultStorageClass } = build;
    const forTalos = Object.fromEntries(Object.entries(settings).filter(([key]) => key in talosSettings));
    const config = (this.config = new TalosConfig(name, forTalos as TalosConfigArgs, { parent: this, dependsOn }));
    config.defaults.apply((defaults) => {
      for (const warning of clusterWarnings(build, defaults)) void pulumi.log.warn(warning);
    });
    this.platforms = createPlatforms(name, settings, config, { parent: this });
    const platforms = inUse(this.platforms);
    const machines = platforms.flatMap(({ machines }) => machines);

    const { cilium, argocd, timeouts } = settings;
    // A cloud controller would put a public load balancer before every Service, the private gateways included.
    const loadBalancers = Object.keys(cilium?.addressPools ?? {}).length === 0;
    const networking = (cluster: BootstrappedCluster): pulumi.Resource[] => {
      const check = { create: "check-before-pools", input: cluster.access } as const;
      const dependsOn =
        !loadBalancers && machines.some(({ site }) => site?.cloud)
          ? [actionCommand(`${name}-before-pools`, check, { parent: this, ignoreChanges: ["stdin"] })]
          : [];
      if (settings.cni === "cilium")
        this.addOns.push((this.cilium = new Cilium(name, { ...cilium, cluster }, { parent: this, dependsOn })));
      const opts = { ...this.#through(cluster.provider), dependsOn };
      const initialized = platforms.flatMap((platform) => {
        const controller = platform.installCloudController?.(loadBalancers, opts);
        if (!controller) return [];
        this.addOns.push(controller);
        // It runs once, when the controller is turned on: later nodes register with the taint.
        const input = { access: cluster.access, platform: platform.machines[0]?.platform };
        const once = { parent: this, dependsOn: controller, ignoreChanges: ["stdin"] };
        return [actionCommand(`${name}-initialize-${input.platform}`, { create: "initialize-nodes", input }, once)];
      });
      return [...this.addOns, ...initialized];
    };
    const skipNodes = settings.skipNodes.filter((skipped) => machines.some(({ name }) => name === skipped));
    const addOns = [cilium, argocd, defaultStorageClass, settings.nvidia, platforms.map(({ addOns }) => addOns)];
    const talos = new TalosCluster(
      name,
      { config, machines, skipNodes, timeouts, networking, addOns },
      { parent: this },
    );
    this.addOns.push(
      ...platforms.flatMap(
        (platform) => platform.installStorage?.(defaultStorageClass, this.#through(talos.provider)) ?? [],
      ),
    );
    if (argocd)
      this.addOns.push(
        new ArgoCd(
          name,
          { ...argocd, cilium: this.cilium, wait: settings.cni !== "none" },
          this.#through(talos.provider),
        ),
      );
    return talos;
  }
}
