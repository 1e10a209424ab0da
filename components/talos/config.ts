import * as pulumi from "@pulumi/pulumi";
import { changedValues, CLUSTER_REMEDY, NODE_REMEDY, type ValidationIssue } from "../../src/model/issues.ts";
import type { Machine, NodeSpec, Role } from "../../src/model/machine.ts";
import { type NodeNetwork, planNodeNetwork } from "../../src/model/node-network.ts";
import { contractFor } from "../../src/model/versions.ts";
import { DEFAULTS, type Defaults, defaultsFrom } from "../../src/protocol/defaults.ts";
import { digest } from "../../src/protocol/digest.ts";
import { abortAtExit, abortDeployment } from "../../src/pulumi/abort.ts";
import { knownOr, orMock } from "../../src/pulumi/engine.ts";
import { throwIfAny, warnOnce } from "../../src/pulumi/errors.ts";
import { checkUnchanged, dependsOnChecks } from "../../src/pulumi/outputs.ts";
import { markOfRun } from "../../src/pulumi/read-state.ts";
import { parseSettings } from "../../src/settings/check.ts";
import type { TalosSettings } from "../../src/settings/talos-settings.ts";
import { talosSchema } from "../../src/settings/talos.ts";
import type { TalosConfigArgs } from "../../src/settings/types.generated.ts";
import { readBundle } from "../../src/talos/bundle.ts";
import { planGrub } from "../../src/talos/grub.ts";
import { idOfSchematic, schematicOf } from "../../src/talos/image.ts";
import { assemblePatches, latePatches, userPatches } from "../../src/talos/patches/assemble.ts";
import {
  type ClusterFacts,
  clusterFactsOf,
  legacyEncryptionPatches,
  rolePatches,
} from "../../src/talos/patches/generated.ts";
import { validUnder } from "../../src/talos/patches/samples.ts";
import { planTalos, versionWarnings } from "../../src/talos/plan.ts";
import { encryptionSecretOf, type MachineSecrets, mockSecrets } from "../../src/talos/secrets.ts";
import type { Tunnel, TunnelPeer } from "../../src/talos/tunnel.ts";
import { cached, type Data } from "../../src/util/data.ts";
import { immutableValue } from "../internal/commands.ts";
import { requireTools } from "../internal/required-tools.ts";
import * as talos from "./binding.ts";
import type { Endpoint } from "./endpoint.ts";
import { needsTalosctl, renderWithTalosctl } from "./render.ts";
import { type TunnelMember, tunnelPatches } from "./tunnel.ts";

type Resolve<T> = (source: pulumi.Output<T>) => void;

const givenSecrets = (text: pulumi.Input<string>): pulumi.Output<MachineSecrets> =>
  pulumi.secret(text).apply(async (known) => {
    const { secrets, issues } = readBundle(known);
    await abortDeployment(issues);
    return secrets as MachineSecrets;
  });

/**
 * A cluster's secrets, versions and machine configs. Platforms take it for their images and user data, and exactly one
 * `TalosCluster` must take it too: the endpoint and some defaults follow from the machines.
 */
export class TalosConfig extends pulumi.ComponentResource {
  readonly settings: TalosSettings;
  readonly secrets: talos.Secrets;
  readonly machineSecrets: pulumi.Output<MachineSecrets>;
  /** The config format, pinned at the cluster's creation, such as `v1.12`. */
  readonly contract: pulumi.Output<string>;
  /** The defaults that the cluster was created with. */
  readonly defaults: pulumi.Output<Defaults>;
  /** The config that all nodes of a role start from. */
  readonly baseConfigs: Record<Role, pulumi.Output<string>>;
  /** Internal. A `dependsOn` that waits until the cluster's fixed settings are known to be unchanged. */
  readonly unchanged: pulumi.Output<pulumi.Resource[]>;
  /** Internal. A `dependsOn` for firewalls. It also waits for the endpoint's check and for every config to be valid. */
  readonly checked: pulumi.Output<pulumi.Resource[]>;
  /** A `dependsOn` for machines. It waits until the edit has been checked against the running cluster. */
  readonly checkPassed: pulumi.Output<pulumi.Resource[]>;
  /** Internal. False for a cluster that was created before the check existed. */
  readonly wasCreatedWithCheck: pulumi.Output<boolean>;
  /** Internal. Whether the engine has saved a state of this stack. */
  readonly hasCheckpoint: pulumi.Output<boolean>;
  /** Internal. What the check waits for. A platform adds its firewall, which may be what lets Pulumi reach the nodes. */
  readonly beforeCheck: pulumi.Input<unknown>[] = [];
  /** Internal. A `dependsOn` for machines that boot with their config, which must not be newer than the cluster's. */
  readonly rolledOut: pulumi.Output<pulumi.Resource[]>;
  /** Whether KubeSpan is on, and the MTU between nodes. */
  readonly nodeNetwork: pulumi.Output<NodeNetwork>;
  /** Internal. Undefined without the setting `tunnel`. */
  readonly tunnel?: pulumi.Output<Tunnel>;

  readonly #listeners: pulumi.Output<TunnelPeer[]>;
  readonly #resolveListeners: Resolve<TunnelPeer[]>;
  readonly #name: string;
  readonly #factory?: pulumi.ProviderResource;
  readonly #schematics = new Map<string, pulumi.Output<string>>();
  /** What follows from the machines. It is deferred until `attach`, because the machines need this component first. */
  readonly #topology: pulumi.Output<{ url: string; facts: ClusterFacts }>;
  readonly #resolveTopology: Resolve<{ url: string; facts: ClusterFacts }>;
  readonly #resolveNodeNetwork: Resolve<NodeNetwork>;
  readonly #checks: pulumi.Output<unknown>;
  readonly #resolveChecks: Resolve<unknown>;
  readonly #resolveCheckPassed: Resolve<pulumi.Resource[]>;
  readonly #resolveRolledOut: Resolve<pulumi.Resource[]>;
  readonly #cancelAbort: () => void;

  constructor(name: string, args: TalosConfigArgs, opts?: pulumi.ComponentResourceOptions) {
    const issues: ValidationIssue[] = [];
    const settings = planTalos(parseSettings(talosSchema, args), pulumi.getStack(), issues);
    throwIfAny(issues);
    requireTools();
    super("talos-anywhere:index:TalosConfig", name, {}, opts);
    for (const warning of versionWarnings(settings)) void pulumi.log.warn(warning);
    this.#name = name;
    this.settings = settings;
    const { imageFactory } = settings;
    if (imageFactory)
      this.#factory = new talos.Provider(
        `${name}-factory-${digest(imageFactory, 8)}`,
        { imageFactoryUrl: imageFactory },
        { parent: this },
      );

    [this.#topology, this.#resolveTopology] = pulumi.deferredOutput();
    [this.nodeNetwork, this.#resolveNodeNetwork] = pulumi.deferredOutput();
    [this.#checks, this.#resolveChecks] = pulumi.deferredOutput();
    [this.checkPassed, this.#resolveCheckPassed] = pulumi.deferredOutput();
    [this.rolledOut, this.#resolveRolledOut] = pulumi.deferredOutput();
    [this.#listeners, this.#resolveListeners] = pulumi.deferredOutput();
    // Without `attach` the machines are never registered, and the engine would delete them.
    this.#cancelAbort = abortAtExit(
      `The TalosConfig ${name} was given to no TalosCluster. Pass it to one, or remove it.`,
    );

    const { clusterName, podCidrs, serviceCidrs, dnsDomain, cni, talosVersion, configContract, talosSecrets } =
      settings;
    const fixed = { clusterName, podCidrs, serviceCidrs, dnsDomain, cni };
    const contract = configContract ?? contractFor(talosVersion);
    const atCreation = { ...fixed, contract, defaults: DEFAULTS, hasCheck: true };
    const run = markOfRun();
    const { resource, initial } = immutableValue(`${name}-fixed`, { ...atCreation, run }, { parent: this });
    this.hasCheckpoint = run ? initial.apply((old) => old.run !== run) : knownOr(resource.id, "").apply(Boolean);
    this.defaults = initial.apply(({ defaults }) => defaultsFrom(defaults));
    this.wasCreatedWithCheck = initial.apply(({ hasCheck }) => hasCheck === true);
    this.contract = initial.contract;
    const created = initial.apply((old) => ({ ...old, configContract: old.contract }));
    const asked = { ...fixed, ...(configContract && { configContract }) };
    const given = talosSecrets === undefined ? undefined : givenSecrets(talosSecrets);
    this.unchanged = dependsOnChecks(checkUnchanged(created, asked, "", CLUSTER_REMEDY), given);
    this.checked = dependsOnChecks(this.unchanged, this.#checks);

    // A lower version would replace the secrets, and lock everyone out of the cluster.
    const keep = { parent: this, dependsOn: this.unchanged, ignoreChanges: ["talosVersion"] };
    this.secrets = new talos.Secrets(`${name}-secrets`, { talosVersion: this.contract }, keep);
    // With `talosSecrets` the resource stays, because others name it as their `deletedWith`.
    this.machineSecrets = given ?? pulumi.secret(orMock(this.secrets.machineSecrets, mockSecrets));
    const { tunnel } = settings;
    this.tunnel =
      tunnel &&
      pulumi
        .all([this.machineSecrets, this.nodeNetwork])
        .apply(([secrets, { mtu }]) => ({ ...tunnel, mtu, secret: encryptionSecretOf(secrets) }));
    this.baseConfigs = { controlplane: this.#generate("controlplane", []), worker: this.#generate("worker", []) };
    this.registerOutputs();
  }

  /** @deprecated Use `nodeNetwork`. */
  get fabric(): pulumi.Output<NodeNetwork> {
    return this.nodeNetwork;
  }

  /** The id of a node's Image Factory schematic. Nodes with the same image share one. */
  schematicId(node: NodeSpec): pulumi.Output<string> {
    const schematic = schematicOf(this.settings, node);
    // Named by its content, because an update cannot change a resource's id.
    // Each factory must be sent it, too.
    const { imageFactory } = this.settings;
    const name = `${this.#name}-schematic-${this.imageKey(node)}${imageFactory ? `-${digest(imageFactory, 8)}` : ""}`;
    const opts = { parent: this, dependsOn: this.unchanged, provider: this.#factory };
    return cached(this.#schematics, schematic, () => {
      const { id } = new talos.Schematic(name, { schematic }, opts);
      // So that a preview knows the configs that name a new image.
      return pulumi.runtime.isDryRun() ? knownOr(id, idOfSchematic(schematic)) : id;
    });
  }

  /** A short digest of a node's schematic. It is for resource names, which cannot wait for the schematic's id. */
  imageKey(node: NodeSpec): string {
    return digest(schematicOf(this.settings, node), 8);
  }

  /** The patches that turn the base config of a node's role into the node's own config. */
  patchesFor(
    node: NodeSpec & Pick<Machine, "publicAddress" | "latePatches">,
    { withTunnel = true }: { withTunnel?: boolean } = {},
  ): pulumi.Output<string[]> {
    const late = pulumi.output<object[]>(latePatches(node));
    const tunnel = this.tunnel && withTunnel ? tunnelPatches(this.tunnel, this.#listeners, node) : [];
    const documents = userPatches(this.settings, node).map(({ documents }) => documents);
    // The warning does not wait for the patches that hold a new machine's addresses, which a preview does not know.
    const known = pulumi.all([this.contract, documents]).apply(([contract, documents]) => {
      const user = documents.flat();
      warnOnce(...planGrub(this.settings, node, contract, user).warnings);
      return { contract, user };
    });
    return pulumi
      .secret(pulumi.all([known, this.schematicId(node), late, tunnel]))
      .apply(([known, schematic, late, tunnel]) => [
        ...assemblePatches(this.settings, node, { ...known, schematic, late }),
        // It comes last, so that a patch which replaces the list of links does not take it away.
        ...tunnel.map((patch) => JSON.stringify(patch)),
      ]);
  }

  /** A node's whole config, for user data. */
  machineConfig(node: NodeSpec): pulumi.Output<string> {
    const patches = this.patchesFor(node);
    return needsTalosctl(this.settings, node)
      ? renderWithTalosctl(this.baseConfigs[node.role], patches)
      : this.#generate(node.role, patches);
  }

  /**
   * Internal. Records which node has a static address. The engine deletes a removed node last, so a new node that took
   * its address in the same `up` would run beside it. Whatever creates the machine must wait for `checked`.
   * `fixed` are further settings of the node that cannot change.
   */
  claimAddress(
    node: NodeSpec,
    address: string,
    fixed: Data = {},
  ): { id: pulumi.Output<string>; checked: pulumi.Output<void> } {
    const owner = { node: node.name, role: node.role, platform: node.platform, ...fixed };
    const opts = { parent: this, dependsOn: this.checked };
    const { resource, initial } = immutableValue(`${this.#name}-address-${address}`, owner, opts);
    const checked = initial.apply((created) => {
      if (created.node === node.name)
        return abortDeployment(changedValues(created, owner, (key) => `${node.path}.${key}`, NODE_REMEDY));
      const message = `is ${address}, which ${created.node} has already. Use a free address, or remove ${created.node} in one \`up\` and reuse its address in the next.`;
      return abortDeployment([{ path: `${node.path}.address`, message }]);
    });
    this.beforeCheck.push(checked);
    return { id: resource.id, checked };
  }

  /** Internal. `TalosCluster` calls this to supply what follows from the machines, and to start the checks on it. */
  attach(nodes: NodeSpec[], endpoint: Endpoint, listeners: TunnelMember[] = []): void {
    const { settings } = this;
    this.#resolveListeners(pulumi.output(listeners));
    this.#cancelAbort();
    this.#resolveNodeNetwork(pulumi.output(planNodeNetwork(settings, nodes)));
    this.#resolveTopology(
      pulumi
        .all([endpoint.url, endpoint.certSans, this.defaults])
        .apply(([url, certSans, defaults]) => ({ url, facts: clusterFactsOf(settings, nodes, certSans, defaults) })),
    );
    const valid = validUnder([this.contract], settings, nodes).apply((warnings) => warnOnce(...warnings));
    this.#resolveChecks(pulumi.all([this.#checkEndpoint(endpoint), valid]));
  }

  /** Internal. `TalosCluster` calls this to make `rolledOut` wait for its rollout, and `checkPassed` for its check. */
  follow(rollout: pulumi.Resource, check?: pulumi.Resource): void {
    this.#resolveCheckPassed(dependsOnChecks(this.checked, check?.urn));
    this.#resolveRolledOut(dependsOnChecks(rollout.urn));
  }

  /** Aborts the deployment if the endpoint has changed, or if the owner of its address has been removed. */
  #checkEndpoint({ url, owner = "" }: Endpoint): pulumi.Output<void> {
    const record = url.apply((endpoint) => ({ endpoint, holder: owner }));
    const { initial } = immutableValue(`${this.#name}-endpoint`, record, { parent: this, dependsOn: this.unchanged });
    return pulumi.all([initial, url]).apply(([created, endpoint]) => {
      const changed = changedValues(created, { endpoint }, String, CLUSTER_REMEDY);
      if (changed.length > 0 || !created.holder || created.holder === owner) return abortDeployment(changed);
      const message = `is ${endpoint}, the address of ${created.holder}, which this edit removes. ${CLUSTER_REMEDY}`;
      return abortDeployment([{ path: "endpoint", message }]);
    });
  }

  #generate(role: Role, patches: pulumi.Input<string[]>): pulumi.Output<string> {
    const args = {
      clusterName: this.settings.clusterName,
      kubernetesVersion: this.settings.kubernetesVersion,
      configPatches: pulumi
        .all([this.#topology, patches, this.contract, this.machineSecrets.secrets, this.checked])
        .apply(([{ facts }, patches, contract, { aescbcEncryptionSecret }]) => [
          ...rolePatches(this.settings, role, facts, contract),
          ...(role === "controlplane" ? legacyEncryptionPatches(aescbcEncryptionSecret) : []),
          ...patches,
        ]),
      docs: false,
      examples: false,
      clusterEndpoint: this.#topology.url,
      machineType: role,
      machineSecrets: this.machineSecrets,
      talosVersion: this.contract,
    };
    const { machineConfiguration } = talos.getConfigurationOutput(args, { parent: this });
    // The provider does not mark a function's result as secret.
    return pulumi.secret(orMock(machineConfiguration, () => ""));
  }
}
