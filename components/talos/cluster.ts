import type { local } from "@pulumi/command";
import type * as kubernetes from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { topologyIssues, topologyWarnings } from "../../src/cluster/topology.ts";
import type { ClusterAccess, KeyPair } from "../../src/model/access.ts";
import { isGroup, isSingle, type Machine, type MachineGroup, type Role } from "../../src/model/machine.ts";
import { planNodeNetwork } from "../../src/model/node-network.ts";
import { digest, restoreId } from "../../src/protocol/digest.ts";
import { packInput } from "../../src/protocol/packing.ts";
import type { Timeouts } from "../../src/protocol/payloads.ts";
import { abortUnlessDone } from "../../src/pulumi/abort.ts";
import { throwIfAny } from "../../src/pulumi/errors.ts";
import { dependsOnChecks, valueAfter } from "../../src/pulumi/outputs.ts";
import { parseSettings, strictObject } from "../../src/settings/check.ts";
import { rolloutSettings } from "../../src/settings/talos.ts";
import type { RolloutOptions } from "../../src/settings/types.generated.ts";
import { isLazy } from "../../src/settings/values.ts";
import {
  type ClientConfiguration,
  currentTerm,
  kubeconfig,
  talosClient,
  talosconfig,
} from "../../src/talos/credentials.ts";
import { nodeRanges } from "../../src/talos/firewall.ts";
import { secretsFile } from "../../src/talos/secrets.ts";
import type { Tunnel, TunnelPeer } from "../../src/talos/tunnel.ts";
import { byName } from "../../src/util/data.ts";
import { apiUrl, hostAndPort } from "../../src/util/network.ts";
import { actionCommand, countOfChanges, loggingWarnings } from "../internal/commands.ts";
import { sdk } from "../internal/sdks.ts";
import { backupTarget, scheduleBackups } from "./backup.ts";
import { declareCheck, type Findings } from "./check.ts";
import type { TalosConfig } from "./config.ts";
import { describeGroup, describeMachine, type Desired, secretValuesOf, targetsOf } from "./desired-state.ts";
import { type Endpoint, planEndpoint, toPlannedNode } from "./endpoint.ts";
import { firstConfig, moveToOwnAddress } from "./first-config.ts";
import { guardMachine } from "./guards.ts";
import { setUpOidc } from "./oidc.ts";
import { previewChange } from "./preview.ts";
import { checkInput, declareRestore } from "./restore.ts";
import { peerOf, tunnelAddressesOf, type TunnelMember } from "./tunnel.ts";

const rolloutSchema = strictObject(rolloutSettings);

const NO_NETWORKING = {
  path: "networking",
  message:
    "is missing, but cni is cilium, so no node would become Ready. Create the Cilium component in the networking function, or choose another cni.",
};

const TUNNEL_WITH_GROUP = {
  path: "tunnel",
  message:
    "is set, but an autoscaling group's members share one config, and each needs a tunnel key of its own. Give the pool a count in place of autoScaling.",
};

/** A cluster whose API is reachable, but whose nodes are not Ready yet. */
export interface BootstrappedCluster {
  config: TalosConfig;
  machines: (Machine | MachineGroup)[];
  provider: kubernetes.Provider;
  access: pulumi.Output<ClusterAccess>;
}

/** @deprecated Use `BootstrappedCluster`. */
export type YoungCluster = BootstrappedCluster;

export interface TalosClusterArgs extends RolloutOptions {
  /** The `TalosConfig` that the machines were created with. */
  config: TalosConfig;
  /** Every Talos machine of the cluster, from the platforms' components or from `ownMachine`. */
  machines: (Machine | MachineGroup)[];
  /** Installs what nodes need to become Ready, such as `Cilium`. It is called at once, and only once. */
  networking?: (cluster: BootstrappedCluster) => pulumi.Resource[];
  /** The add-ons' settings. When they change, the `up` waits for the API, so that no change is skipped unnoticed. */
  addOns?: pulumi.Input<unknown>;
  /** With the setting `tunnel`: every Ubuntu node of the cluster, also those at home. */
  tunnelMembers?: TunnelMember[];
}

/** What an action needs to reach the cluster. */
interface ActionAccess {
  cluster: string;
  authorities: pulumi.Output<{ os: KeyPair; k8s: KeyPair }>;
  timeouts: Timeouts;
  apiUrls: pulumi.Input<string>[];
}

/** Turns machines into a cluster: it sends their first configs, bootstraps etcd, and rolls out every later change. */
export class TalosCluster extends pulumi.ComponentResource {
  /** The Kubernetes API's URL. */
  readonly endpoint: pulumi.Output<string>;
  /** Where the endpoint is a DNS name of your own: the record to create for it. */
  readonly dnsRecord: pulumi.Output<string>;
  /** An administrator's kubeconfig. An `up` renews it every 180 days, and it stays valid for at least another 180. */
  readonly kubeconfig: pulumi.Output<string>;
  /** With the setting `oidc`: a kubeconfig that holds no secret, with which people log in at the issuer. */
  readonly oidcKubeconfig?: pulumi.Output<string>;
  /** An administrator's talosconfig, renewed like `kubeconfig`. */
  readonly talosconfig: pulumi.Output<string>;
  /** The cluster's secrets, as `talosctl gen secrets` writes them. */
  readonly talosSecrets: pulumi.Output<string>;
  /** For your own Kubernetes resources. It is ready once the nodes are. */
  readonly provider: kubernetes.Provider;
  readonly kubernetesVersion: string;
  /** The control planes' own addresses and the endpoint, each as `host:port`. */
  readonly apiServers: pulumi.Output<string[]>;
  /** Internal. What the actions issue their credentials from. It holds the Kubernetes CA's key. */
  readonly access: pulumi.Output<ClusterAccess>;
  /** The cluster's secrets. Pass it as `deletedWith` to skip a resource's deletion when the cluster is destroyed. */
  readonly secrets: pulumi.Resource;
  /** Internal. It identifies the snapshot of the setting `restore`. */
  readonly restoreId?: string;
  /** Internal. What an `UbuntuNode` needs for its end of the tunnel. The VIP moves, so no peer can stand for it. */
  readonly tunnel?: {
    settings: pulumi.Output<Tunnel>;
    names: string[];
    members: pulumi.Output<TunnelPeer[]>;
    apiServers: pulumi.Output<string[]>;
  };
  readonly rollout: local.Command;
  readonly firstConfigs: Record<string, pulumi.CustomResource> = {};
  readonly bootstrap: local.Command;
  readonly settle: local.Command;

  readonly #name: string;
  readonly #config: TalosConfig;
  readonly #machines: (Machine | MachineGroup)[];
  readonly #controlPlanes: (Machine | MachineGroup)[];
  readonly #listeners: TunnelMember[];
  readonly #endpoint: Endpoint;
  readonly #access: ActionAccess;
  readonly #talosClient: pulumi.Output<ClientConfiguration>;

  constructor(name: string, args: TalosClusterArgs, opts?: pulumi.ComponentResourceOptions) {
    const { config, machines: unordered, networking, addOns, tunnelMembers = [], ...rest } = args;
    const { skipNodes, timeouts, healthChecks } = parseSettings(rolloutSchema, rest);
    const { settings } = config;
    const machines = unordered.toSorted(byName);
    throwIfAny([
      ...topologyIssues(settings, machines.map(toPlannedNode), skipNodes),
      ...(settings.cni === "cilium" && !networking ? [NO_NETWORKING] : []),
      ...(settings.tunnel && machines.some(isGroup) ? [TUNNEL_WITH_GROUP] : []),
    ]);
    super("talos-anywhere:index:TalosCluster", name, {}, opts);
    for (const warning of topologyWarnings(settings, machines.map(toPlannedNode))) void pulumi.log.warn(warning);

    const cluster = settings.clusterName;
    const authorities = config.machineSecrets.apply(({ certs }) => ({ os: certs.os, k8s: certs.k8s }));
    this.#name = name;
    this.#config = config;
    this.#machines = machines;
    this.#controlPlanes = machines.filter(({ role }) => role === "controlplane");
    this.#endpoint = planEndpoint(settings, this.#controlPlanes);
    this.#access = { cluster, authorities, timeouts, apiUrls: [this.#endpoint.dialUrl] };
    this.#talosClient = authorities.apply(({ os }) => talosClient(os, currentTerm(os, Date.now())));
    this.access = pulumi.output({ cluster, authorities: { k8s: authorities.k8s }, apiUrls: this.#endpoint.allUrls });
    this.#listeners = settings.tunnel ? tunnelMembers.filter(({ endpoint }) => endpoint !== undefined) : [];
    this.tunnel = config.tunnel && {
      settings: config.tunnel,
      names: tunnelMembers.map(({ name }) => name),
      members: pulumi.output([...machines.filter(isSingle).map(peerOf), ...tunnelMembers]),
      apiServers: targetsOf(this.#controlPlanes).apply((all) => all.map(({ address }) => hostAndPort(apiUrl(address)))),
    };
    config.attach(machines, this.#endpoint, this.#listeners);

    // The stages of an `up`, in order.
    const desired = this.#describeDesiredState(skipNodes, healthChecks);
    const check = this.#check({
      ...desired.forCheck,
      tunnelAddresses: tunnelAddressesOf(tunnelMembers),
      nodeRanges: nodeRanges(settings, machines),
    });
    this.#guardMachines();
    this.rollout = this.#rollOut(desired.forRollout(check.findings), check.resource);
    const reset = this.#resetOnDestroy();
    this.#sendFirstConfigs("controlplane", desired.nodes, reset);
    const configured = { parent: this, dependsOn: this.#configured(this.#controlPlanes, reset) };
    const restore = declareRestore(name, { config, state: desired.forRestore }, configured);
    this.restoreId = settings.restore && restoreId(settings.restore);
    this.bootstrap = this.#bootstrapEtcd(dependsOnChecks(configured.dependsOn, restore?.urn));
    this.#sendFirstConfigs("worker", desired.nodes, reset);
    const api = this.#awaitApi(reset, { revision: desired.revision, addOns, oidc: settings.oidc });
    const provider = this.#kubernetesProvider(`${name}-networking`, api);
    const network = networking?.({ config, machines, provider, access: valueAfter(this.access, api.urn) }) ?? [];
    const previewed = previewChange(this, { ...desired.forPreview, name, config, rollout: this.rollout });
    this.settle = this.#settle(desired.forSettle, valueAfter([api, ...network], previewed));
    abortUnlessDone(this.settle);
    this.provider = this.#kubernetesProvider(name, this.settle);
    scheduleBackups(
      `${name}-backup`,
      { config, access: this.access, provider: this.provider, settle: this.settle },
      this,
    );

    this.oidcKubeconfig = setUpOidc(name, { config, provider: this.provider, endpoint: this.#endpoint.url }, this);

    const targets = targetsOf(this.#controlPlanes);
    this.kubernetesVersion = settings.kubernetesVersion;
    this.secrets = config.secrets;
    this.endpoint = this.#endpoint.url;
    this.dnsRecord = this.#endpoint.dnsRecord;
    this.apiServers = pulumi
      .all([targets, this.endpoint])
      .apply(([targets, url]) => [...targets.map(({ address }) => apiUrl(address)), url].map(hostAndPort));
    this.kubeconfig = this.#kubeconfigFor(this.endpoint);
    this.talosconfig = pulumi.all([this.#talosClient, targets]).apply(([client, targets]) => {
      const [endpoints, addresses] = [targets.map(({ dial }) => dial), targets.map(({ address }) => address)];
      return talosconfig(cluster, client, endpoints, addresses.slice(0, 1));
    });
    // Secrets that the check refuses must not take the place of the right ones in the outputs.
    this.talosSecrets = valueAfter(config.machineSecrets.apply(secretsFile), config.checkPassed);
    this.registerOutputs({ endpoint: this.endpoint });
  }

  /** The inputs of the check, the rollout and settle. */
  #describeDesiredState(skipNodes: string[], healthChecks?: object) {
    const { settings, baseConfigs } = this.#config;
    const { talosVersion, kubernetesVersion } = settings;
    const singles = this.#machines.filter(isSingle);
    const peersAreOutputs = this.#listeners.some(({ address, endpoint }) => isLazy(address) || isLazy(endpoint));
    const nodes = singles.map((machine) => describeMachine(this.#config, machine, peersAreOutputs));
    const groups = this.#machines.filter(isGroup).map((group) => describeGroup(this.#config, group));

    const all = [...nodes, ...groups];
    const revision = this.#countEdits(all, skipNodes);
    const { cluster, timeouts } = this.#access;
    const [hasCni, { kubeSpan }] = [settings.cni !== "none", planNodeNetwork(settings, this.#machines)];
    const shared = { cluster, timeouts, talosVersion, kubernetesVersion, hasCni, kubeSpan };
    const secretValues = secretValuesOf(this.#config, this.#machines);

    const stateFor = (stage: "forCheck" | "forRollout" | "forSettle") => ({
      ...this.#access,
      apiUrls: this.#endpoint.allUrls,
      ...shared,
      revision,
      baseConfigs,
      skipNodes: singles.filter(({ name }) => skipNodes.includes(name)).map((one) => one.nodeName ?? one.name),
      nodes: nodes.map((node) => node[stage]),
      groups: groups.map((group) => group[stage]),
      healthChecks,
      backup: backupTarget(this.#config),
      tunnelPeers: settings.tunnel && this.#listeners.map(({ name }) => name),
    });
    const packed = (state: object): pulumi.Output<object> => pulumi.output(state).apply(packInput);
    return {
      nodes,
      revision,
      forCheck: { ...stateFor("forCheck"), apiUrls: this.#endpoint.earlyUrls, revision: undefined, skipNodes },
      forRollout: ({ drains, restoring }: pulumi.Output<Findings>) =>
        packed({ ...stateFor("forRollout"), drains, restoring }),
      forRestore: stateFor("forSettle"),
      forSettle: packed({ ...stateFor("forSettle"), secretValues }),
      forPreview: { settings: { ...shared, skipNodes, secretValues }, machines: all },
    };
  }

  /**
   * Gives a value that differs from one edit to the next. A failed update keeps its old inputs, so without it a revert
   * would look like no change. `sync` replaces this Command to run the rollout without an edit.
   */
  #countEdits(machines: Desired<Machine | MachineGroup, unknown>[], skipNodes: string[]): pulumi.Output<string> {
    const { settings, checkPassed } = this.#config;
    const { talosVersion, kubernetesVersion } = settings;
    const nodes = Object.fromEntries(machines.map(({ machine, summary }) => [machine.name, summary]));
    const configs = pulumi.all(machines.map(({ revision }) => revision)).apply((revisions) => digest(revisions));
    // An older state has the summary in `triggers`.
    const opts = { parent: this, dependsOn: checkPassed, ignoreChanges: ["triggers"] };
    const summary = { talosVersion, kubernetesVersion, skipNodes, nodes, restore: settings.restore?.from };
    const { resource, count } = countOfChanges(`${this.#name}-wanted`, summary, opts, configs);
    return pulumi.interpolate`${resource.id}-${count}`;
  }

  /** Refuses what can be refused before any machine is created or changed. */
  #check(state: object): ReturnType<typeof declareCheck> {
    const { settings, machineSecrets, checked, beforeCheck, wasCreatedWithCheck } = this.#config;
    const ofGroups = this.#machines.filter(isGroup).map(({ checked }) => checked);
    const opts = { parent: this, dependsOn: dependsOnChecks(checked, ...beforeCheck, ...ofGroups) };
    const givenSecrets = settings.talosSecrets && machineSecrets.apply((secrets) => digest(secrets));
    const input = checkInput(this, this.#config, { ...state, isNewCluster: wasCreatedWithCheck, givenSecrets });
    return declareCheck(`${this.#name}-check`, input, opts);
  }

  #guardMachines(): void {
    const [targets, backup] = [targetsOf(this.#controlPlanes), backupTarget(this.#config)];
    const talos = { ...this.#access, apiUrls: this.#endpoint.allUrls, targets, backup };
    const opts = { parent: this, deletedWith: this.#config.secrets };
    for (const machine of this.#machines) guardMachine(this.#name, machine, { kube: this.access, talos }, opts);
  }

  /** Checks the machines of a new cluster, or applies a change to the running nodes. */
  #rollOut(input: pulumi.Output<object>, check: pulumi.Resource): local.Command {
    const opts = { parent: this, dependsOn: check };
    const args = { create: "preflight", update: "rollout", input, answers: true } as const;
    const rollout = loggingWarnings(actionCommand(`${this.#name}-rollout`, args, opts));
    this.#config.follow(rollout, check);
    return rollout;
  }

  /** Deleting this Command resets the machines, which only a destroy may do. So it exists even if it has no targets. */
  #resetOnDestroy(): local.Command {
    const targets = targetsOf(
      this.#machines.filter(isSingle).filter(({ resetOnRemoval, adopted }) => resetOnRemoval && !adopted),
    );
    const args = { delete: "reset", input: { ...this.#access, targets } } as const;
    return actionCommand(`${this.#name}-reset-on-destroy`, args, { parent: this, dependsOn: this.rollout });
  }

  #sendFirstConfigs(role: Role, nodes: Desired<Machine, unknown>[], reset: pulumi.Resource): void {
    const access = { ...this.#access, apiUrls: this.#endpoint.allUrls };
    const connection = { client: this.#talosClient, timeouts: access.timeouts, settings: this.#config.settings };
    const waiting = nodes.filter(({ machine }) => machine.arrival !== "user-data" && !machine.adopted);
    for (const node of waiting.filter(({ machine }) => machine.role === role)) {
      const { name, maintenanceAddress } = node.machine;
      let dependsOn = [reset];
      if (maintenanceAddress) {
        const move = moveToOwnAddress(`${this.#name}-${name}-move`, node, access, { parent: this, dependsOn });
        // A configured worker has no Talos API until it reaches a control plane, which may need the bootstrap.
        dependsOn = role === "worker" ? [move, this.bootstrap] : [move];
      }
      const opts = { parent: this, dependsOn };
      this.firstConfigs[name] = firstConfig(`${this.#name}-${name}-config`, node, connection, opts);
    }
  }

  /** A `dependsOn` that waits until these machines have a config. */
  #configured(machines: (Machine | MachineGroup)[], reset: pulumi.Resource): pulumi.Output<pulumi.Resource[]> {
    return dependsOnChecks(reset.urn, ...machines.map((one) => this.firstConfigs[one.name]?.urn ?? identityOf(one)));
  }

  #bootstrapEtcd(dependsOn: pulumi.Output<pulumi.Resource[]>): local.Command {
    const input = { ...this.#access, targets: targetsOf(this.#controlPlanes) };
    const opts = { parent: this, dependsOn, ignoreChanges: ["stdin"] };
    return actionCommand(`${this.#name}-bootstrap`, { create: "bootstrap", input }, opts);
  }

  /** Waits for the Kubernetes API. It does so again whenever `triggers` or a control plane's machine changes. */
  #awaitApi(reset: pulumi.Resource, triggers: object): local.Command {
    const input = { ...this.#access, ...triggers, machines: this.#controlPlanes.map(identityOf) };
    const dependsOn = dependsOnChecks(this.bootstrap.urn, this.#configured(this.#machines, reset));
    return actionCommand(`${this.#name}-api`, { create: "await-api", input }, { parent: this, dependsOn });
  }

  /** Finishes joins, then removals. A destroy deletes it after the user's own resources, and before any machine. */
  #settle(input: pulumi.Output<object>, dependsOn: pulumi.Output<pulumi.Resource[]>): local.Command {
    const onDestroy = this.#machines.some(({ site }) => site?.cloud) ? "check-services" : undefined;
    const opts = { parent: this, dependsOn };
    const args = { create: "settle", delete: onDestroy, input, answers: true } as const;
    return loggingWarnings(actionCommand(`${this.#name}-settle`, args, opts));
  }

  #kubernetesProvider(name: string, dependsOn: pulumi.Resource): kubernetes.Provider {
    // With an identifier, a renewed kubeconfig replaces no release. A preview must also work with the cluster off.
    const args = {
      kubeconfig: this.#kubeconfigFor(this.#endpoint.dialUrl),
      clusterIdentifier: this.#access.cluster,
      skipUpdateUnreachable: true,
      deleteUnreachable: false,
    };
    return new sdk.kubernetes.Provider(name, args, { parent: this, dependsOn });
  }

  #kubeconfigFor(url: pulumi.Output<string>): pulumi.Output<string> {
    return pulumi
      .all([this.#access.authorities, url])
      .apply(([{ k8s }, url]) => kubeconfig(this.#access.cluster, k8s, currentTerm(k8s, Date.now()), url));
  }
}

const identityOf = (machine: Machine | MachineGroup): unknown => (isGroup(machine) ? machine.members : machine.id);
