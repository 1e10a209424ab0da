import type { local } from "@pulumi/command";
import type * as kubernetes from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { z } from "zod";
import { topologyIssues, topologyWarnings } from "../../src/cluster/topology.ts";
import type { ClusterAccess } from "../../src/model/access.ts";
import {
  isGroup,
  isSingle,
  type Machine,
  type MachineGroup,
  type NodeSpec,
  type Role,
} from "../../src/model/machine.ts";
import { planNodeNetwork } from "../../src/model/node-network.ts";
import { packInput } from "../../src/protocol/packing.ts";
import { throwIfAny } from "../../src/pulumi/errors.ts";
import { dependsOnChecks, valueAfter } from "../../src/pulumi/outputs.ts";
import { parseSettings, strictObject } from "../../src/settings/check.ts";
import { rolloutSettings } from "../../src/settings/talos.ts";
import { currentTerm, kubeconfig, talosClient, talosconfig } from "../../src/talos/credentials.ts";
import { secretsFile } from "../../src/talos/secrets.ts";
import { byName, cached } from "../../src/util/data.ts";
import { apiUrl, hostAndPort } from "../../src/util/network.ts";
import { actionCommand, stateValue } from "../internal/commands.ts";
import { sdk } from "../internal/sdks.ts";
import type { TalosConfig } from "./config.ts";
import { type ConfigInputs, desiredStateOfGroup, desiredStateOfMachine, targetsOf } from "./desired-state.ts";
import { placed, planEndpoint } from "./endpoint.ts";
import { firstConfig, moveToOwnAddress } from "./first-config.ts";

const rolloutSchema = strictObject(rolloutSettings);

const NO_NETWORKING = {
  path: "networking",
  message: "is missing, but cni is cilium, so no node would become Ready. Create Cilium in it, or choose another cni.",
};

/** A cluster whose API answers, and whose nodes are not Ready yet. */
export interface BootstrappedCluster {
  config: TalosConfig;
  machines: (Machine | MachineGroup)[];
  provider: kubernetes.Provider;
  access: pulumi.Output<ClusterAccess>;
}

/** @deprecated Use `BootstrappedCluster`. */
export type YoungCluster = BootstrappedCluster;

export interface TalosClusterArgs extends z.input<typeof rolloutSchema> {
  /** The one that the machines were made with. */
  config: TalosConfig;
  /** Every Talos machine of the cluster, from the platforms' components or from `ownMachine`. */
  machines: (Machine | MachineGroup)[];
  /** Installs what nodes need to become Ready, such as `Cilium`. It is called at once, and only once. */
  networking?: (cluster: BootstrappedCluster) => pulumi.Resource[];
  /** The add-ons' settings. When they change, the `up` waits for the API, so that no change is skipped unnoticed. */
  addOns?: pulumi.Input<unknown>;
}

/** Makes a cluster of machines: first configs, one bootstrap, and every later change, node by node. */
export class TalosCluster extends pulumi.ComponentResource {
  /** The Kubernetes API's URL. */
  readonly endpoint: pulumi.Output<string>;
  /** Where the endpoint is a DNS name of your own: the record to create for it. */
  readonly dnsRecord: pulumi.Output<string>;
  /** An administrator's kubeconfig. An `up` renews it every 180 days, and it is good for at least as long again. */
  readonly kubeconfig: pulumi.Output<string>;
  /** An administrator's talosconfig, renewed like `kubeconfig`. */
  readonly talosconfig: pulumi.Output<string>;
  /** The cluster's secrets, as `talosctl gen secrets` writes them. */
  readonly talosSecrets: pulumi.Output<string>;
  /** For your own Kubernetes resources. It is ready once the nodes are. */
  readonly provider: kubernetes.Provider;
  readonly kubernetesVersion: string;
  /** The control planes' own addresses and the endpoint, each as `host:port`. */
  readonly apiServers: pulumi.Output<string[]>;
  /** What this project's commands make their credentials from. */
  readonly access: pulumi.Output<ClusterAccess>;
  /** The cluster's secrets. Give it as `deletedWith` to what need not be uninstalled when the whole cluster goes. */
  readonly secrets: pulumi.Resource;
  readonly rollout: local.Command;
  readonly firstConfigs: Record<string, pulumi.CustomResource> = {};
  readonly bootstrap: local.Command;
  readonly settle: local.Command;

  constructor(name: string, args: TalosClusterArgs, opts?: pulumi.ComponentResourceOptions) {
    const { config, machines: unordered, networking, addOns, ...rest } = args;
    const { skipNodes, timeouts } = parseSettings(rolloutSchema, rest);
    const { settings, machineSecrets, baseConfigs } = config;
    const { clusterName, talosVersion, kubernetesVersion } = settings;
    const machines = unordered.toSorted(byName);
    throwIfAny([
      ...topologyIssues(settings, machines.map(placed), skipNodes),
      ...(settings.cni === "cilium" && !networking ? [NO_NETWORKING] : []),
    ]);
    super("talos-anywhere:index:TalosCluster", name, {}, opts);
    for (const warning of topologyWarnings(settings, machines.map(placed))) void pulumi.log.warn(warning);

    const [singles, groups] = [machines.filter(isSingle), machines.filter(isGroup)];
    const controlPlanes = machines.filter(({ role }) => role === "controlplane");
    const endpoint = planEndpoint(settings, controlPlanes);
    config.attach(machines, endpoint);

    const recipes = new Map<NodeSpec, ConfigInputs>();
    const configInputsOf = (spec: NodeSpec): ConfigInputs =>
      cached(recipes, spec, () => ({
        baseConfig: baseConfigs[spec.role],
        patches: config.patchesFor(spec),
        schematic: config.schematicId(spec),
      }));
    const forSingles = singles.map((machine) => desiredStateOfMachine(settings, machine, configInputsOf(machine)));
    const forGroups = groups.map((group) => desiredStateOfGroup(settings, group, configInputsOf(group)));

    // A failed update keeps its old inputs, so without this id a revert would look like no change.
    const summary = {
      talosVersion,
      kubernetesVersion,
      skipNodes,
      nodes: Object.fromEntries([...forSingles, ...forGroups].map(({ summary }) => summary)),
    };
    const revision = stateValue(`${name}-wanted`, summary, { parent: this, dependsOn: config.checked }).id;

    const authorities = machineSecrets.apply(({ certs }) => ({ os: certs.os, k8s: certs.k8s }));
    const access = { cluster: clusterName, authorities, timeouts, apiUrls: [endpoint.dialUrl] };
    const wanted = (when: "early" | "late"): pulumi.Output<object> =>
      pulumi
        .output({
          ...{ ...access, apiUrls: endpoint.allUrls, revision, talosVersion, kubernetesVersion, baseConfigs },
          hasCni: settings.cni !== "none",
          kubeSpan: planNodeNetwork(settings, machines).kubeSpan,
          skipNodes: singles
            .filter(({ name }) => skipNodes.includes(name))
            .map(({ name, nodeName }) => nodeName ?? name),
          nodes: forSingles.map((wishes) => wishes[when]),
          groups: forGroups.map((wishes) => wishes[when]),
        })
        .apply(packInput);

    const checked = dependsOnChecks(config.checked, ...groups.map(({ checked }) => checked));
    this.rollout = actionCommand(
      `${name}-rollout`,
      { create: "preflight", update: "rollout", input: wanted("early") },
      { parent: this, dependsOn: checked },
    );
    config.follow(this.rollout);

    // Declared with no such machine too: deleting it is what resets them, and only a destroy may do that.
    const lasting = { ...access, targets: targetsOf(singles.filter(({ resetOnRemoval }) => resetOnRemoval)) };
    const reset = actionCommand(
      `${name}-reset-on-destroy`,
      { delete: "reset", input: lasting },
      { parent: this, dependsOn: this.rollout },
    );

    const now = Date.now();
    const client = authorities.apply(({ os }) => talosClient(os, currentTerm(os, now)));
    const configure = (role: Role, ...afterMoving: pulumi.Resource[]): void => {
      for (const machine of singles.filter((one) => one.role === role && one.arrival !== "user-data")) {
        const [prefix, configInputs, first] = [
          `${name}-${machine.name}`,
          configInputsOf(machine),
          { parent: this, dependsOn: reset },
        ];
        const moved = machine.maintenanceAddress && [
          moveToOwnAddress(`${prefix}-move`, machine, configInputs, { ...access, apiUrls: endpoint.allUrls }, first),
          ...afterMoving,
        ];
        const opts = { ...first, ...(moved && { dependsOn: moved }) };
        this.firstConfigs[machine.name] = firstConfig(
          `${prefix}-config`,
          machine,
          configInputs,
          { client, timeouts },
          opts,
        );
      }
    };
    configure("controlplane");

    const identityOf = (machine: Machine | MachineGroup): pulumi.Input<unknown> =>
      isGroup(machine) ? machine.members : machine.id;
    const configured = (some: (Machine | MachineGroup)[]): pulumi.Output<pulumi.Resource[]> =>
      dependsOnChecks(reset.urn, ...some.map((machine) => this.firstConfigs[machine.name]?.urn ?? identityOf(machine)));
    const targets = targetsOf(controlPlanes);
    this.bootstrap = actionCommand(
      `${name}-bootstrap`,
      { create: "bootstrap", input: { ...access, targets } },
      { parent: this, dependsOn: configured(controlPlanes), ignoreChanges: ["stdin"] },
    );
    // A worker that has its config has no Talos API until it reaches a control plane, which may take the bootstrap.
    configure("worker", this.bootstrap);

    const awaited = { ...access, revision, addOns, machines: controlPlanes.map(identityOf) };
    const api = actionCommand(
      `${name}-api`,
      { create: "await-api", input: awaited },
      { parent: this, dependsOn: dependsOnChecks(this.bootstrap.urn, configured(machines)) },
    );

    const kubeconfigFor = (url: pulumi.Output<string>): pulumi.Output<string> =>
      pulumi
        .all([authorities, url])
        .apply(([{ k8s }, url]) => kubeconfig(clusterName, k8s, currentTerm(k8s, now), url));
    // With an identifier, a renewed kubeconfig replaces no release. A preview must also work with the cluster off.
    const connection = {
      kubeconfig: kubeconfigFor(endpoint.dialUrl),
      clusterIdentifier: clusterName,
      skipUpdateUnreachable: true,
      deleteUnreachable: false,
    };
    this.access = pulumi
      .all([authorities, endpoint.allUrls])
      .apply(([{ k8s }, apiUrls]): ClusterAccess => ({ cluster: clusterName, authorities: { k8s }, apiUrls }));
    const provider = new sdk.kubernetes.Provider(`${name}-networking`, connection, { parent: this, dependsOn: api });
    const network = networking?.({ config, machines, provider, access: valueAfter(this.access, api.urn) }) ?? [];

    // A destroy comes here after the user's own resources, and before any machine.
    const onDestroy = machines.some(({ site }) => site?.cloud) ? "check-services" : undefined;
    this.settle = actionCommand(
      `${name}-settle`,
      { create: "settle", delete: onDestroy, input: wanted("late") },
      { parent: this, dependsOn: [api, ...network] },
    );
    this.provider = new sdk.kubernetes.Provider(name, connection, { parent: this, dependsOn: this.settle });

    this.kubernetesVersion = kubernetesVersion;
    this.secrets = config.secrets;
    this.apiServers = pulumi
      .all([targets, endpoint.url])
      .apply(([targets, url]) => [...targets.map(({ address }) => apiUrl(address)), url].map(hostAndPort));
    this.endpoint = endpoint.url;
    this.dnsRecord = endpoint.dnsRecord;
    this.kubeconfig = kubeconfigFor(endpoint.url);
    this.talosconfig = pulumi.all([client, targets]).apply(([client, targets]) =>
      talosconfig(
        clusterName,
        client,
        targets.map(({ dial }) => dial),
        targets.slice(0, 1).map(({ address }) => address),
      ),
    );
    this.talosSecrets = machineSecrets.apply(secretsFile);
    this.registerOutputs({ endpoint: this.endpoint });
  }
}
