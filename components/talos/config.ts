import * as pulumi from "@pulumi/pulumi";
import type { z } from "zod";
import { changedValues, CLUSTER_REMEDY, NODE_REMEDY, type ValidationIssue } from "../../src/model/issues.ts";
import type { Machine, NodeSpec, Role } from "../../src/model/machine.ts";
import { type NodeNetwork, planNodeNetwork } from "../../src/model/node-network.ts";
import { contractFor } from "../../src/model/versions.ts";
import { DEFAULTS, type Defaults, defaultsFrom } from "../../src/protocol/defaults.ts";
import { digest } from "../../src/protocol/digest.ts";
import { abortDeployment } from "../../src/pulumi/abort.ts";
import { throwIfAny } from "../../src/pulumi/errors.ts";
import { dependsOnChecks, unchanged } from "../../src/pulumi/outputs.ts";
import { parseSettings } from "../../src/settings/check.ts";
import { talosSchema, type TalosSettings } from "../../src/settings/talos.ts";
import { planGrub } from "../../src/talos/grub.ts";
import { installerImage, schematicOf } from "../../src/talos/image.ts";
import { type ClusterFacts, clusterFactsOf, nodePatches, rolePatches } from "../../src/talos/patches/generated.ts";
import { userPatches, validUnder } from "../../src/talos/patches/samples.ts";
import { planTalos, versionWarnings } from "../../src/talos/plan.ts";
import type { MachineSecrets } from "../../src/talos/secrets.ts";
import { cached } from "../../src/util/data.ts";
import { immutableValue } from "../internal/commands.ts";
import { requireTools } from "../internal/required-tools.ts";
import * as talos from "./binding.ts";
import type { Endpoint } from "./endpoint.ts";

export type TalosConfigArgs = z.input<typeof talosSchema>;

/** An Output that is handed out before its source exists. */
function promised<T>(): { output: pulumi.Output<T>; resolve: (source: pulumi.Output<T>) => void } {
  const [output, resolve] = pulumi.deferredOutput<T>();
  return { output, resolve };
}

/**
 * A cluster's secrets, versions and machine configs. Platforms take it for their images and user data, and exactly one
 * `TalosCluster` must take it too: the endpoint and some defaults follow from the machines.
 */
export class TalosConfig extends pulumi.ComponentResource {
  readonly settings: TalosSettings;
  readonly secrets: InstanceType<typeof talos.machine.Secrets>;
  readonly machineSecrets: pulumi.Output<MachineSecrets>;
  /** The config format, pinned at the cluster's creation, such as `v1.12`. */
  readonly contract: pulumi.Output<string>;
  /** The defaults that the cluster was created with. */
  readonly defaults: pulumi.Output<Defaults>;
  /** The config that all nodes of a role start from. */
  readonly baseConfigs: Record<Role, pulumi.Output<string>>;
  /** A `dependsOn` that waits until no fixed setting is known to have changed. For what the endpoint comes from. */
  readonly unchanged: pulumi.Output<pulumi.Resource[]>;
  /** A `dependsOn` for machines: it also waits for the endpoint's check and for every config to be valid. */
  readonly checked: pulumi.Output<pulumi.Resource[]>;
  /** A `dependsOn` for machines that boot with their config, which must not be newer than the running cluster. */
  readonly rolledOut: pulumi.Output<pulumi.Resource[]>;

  readonly #name: string;
  readonly #schematics = new Map<string, pulumi.Output<string>>();
  /** Many nodes may give cause for one warning. */
  readonly #warnings = new Map<string, Promise<void>>();
  readonly #endpoint = promised<string>();
  readonly #clusterFacts = promised<ClusterFacts>();
  readonly #fabric = promised<NodeNetwork>();
  readonly #checks = promised<unknown>();
  readonly #rollout = promised<unknown>();

  /** The machines would never register, and a current engine takes such a program's end for leave to delete them. */
  readonly #failUnattached = (): void => {
    if (process.exitCode) return;
    process.exitCode = 32;
    console.error(`The TalosConfig ${this.#name} was given to no TalosCluster. Give it to one, or remove it too.`);
  };

  constructor(name: string, args: TalosConfigArgs, opts?: pulumi.ComponentResourceOptions) {
    const issues: ValidationIssue[] = [];
    const settings = planTalos(parseSettings(talosSchema, args), pulumi.getStack(), issues);
    throwIfAny(issues);
    requireTools();
    super("talos-anywhere:index:TalosConfig", name, {}, opts);
    for (const warning of versionWarnings(settings)) void pulumi.log.warn(warning);
    this.#name = name;
    this.settings = settings;
    process.once("beforeExit", this.#failUnattached);

    const { clusterName, podCidrs, serviceCidrs, dnsDomain, cni, talosVersion } = settings;
    const fixed = { clusterName, podCidrs, serviceCidrs, dnsDomain, cni };
    const atCreation = { ...fixed, contract: contractFor(talosVersion), defaults: DEFAULTS };
    const { initial } = immutableValue(`${name}-fixed`, atCreation, { parent: this });
    this.defaults = initial.apply(({ defaults }) => defaultsFrom(defaults));
    this.contract = initial.contract;
    this.unchanged = dependsOnChecks(unchanged(initial, fixed, "", CLUSTER_REMEDY));
    this.checked = dependsOnChecks(this.unchanged, this.#checks.output);
    this.rolledOut = dependsOnChecks(this.#rollout.output);

    // A lower version would replace the secrets, and lock everyone out of the cluster.
    const keep = { parent: this, dependsOn: this.unchanged, ignoreChanges: ["talosVersion"] };
    this.secrets = new talos.machine.Secrets(`${name}-secrets`, { talosVersion: this.contract }, keep);
    this.machineSecrets = pulumi.secret(this.secrets.machineSecrets);
    this.baseConfigs = { controlplane: this.#generate("controlplane", []), worker: this.#generate("worker", []) };
    this.registerOutputs();
  }

  /** Whether KubeSpan is on, and the MTU between nodes. */
  get fabric(): pulumi.Output<NodeNetwork> {
    return this.#fabric.output;
  }

  /** The id of a node's Image Factory schematic. Nodes with the same image share one. */
  schematicId(node: NodeSpec): pulumi.Output<string> {
    const schematic = schematicOf(this.settings, node);
    // Named by its content, because an update cannot change a resource's id.
    const name = `${this.#name}-schematic-${this.imageKey(node)}`;
    return cached(
      this.#schematics,
      schematic,
      () => new talos.imagefactory.Schematic(name, { schematic }, { parent: this, dependsOn: this.unchanged }).id,
    );
  }

  /** Tells a node's schematic from others in names, where its id is not known yet. */
  imageKey(node: NodeSpec): string {
    return digest(schematicOf(this.settings, node), 8);
  }

  /** What turns the base config of a node's role into the node's own. */
  patchesFor(node: NodeSpec & Pick<Machine, "publicAddress" | "latePatches">): pulumi.Output<string[]> {
    const { clusterName, talosVersion } = this.settings;
    // Talos may not see an address that is translated, or that is attached after it has booted.
    const certSANs = [node.publicAddress];
    const publicNames = {
      machine: { certSANs },
      ...(node.role === "controlplane" && { cluster: { apiServer: { certSANs } } }),
    };
    const late = pulumi.output<object[]>([...(node.publicAddress ? [publicNames] : []), ...(node.latePatches ?? [])]);
    const own = userPatches(this.settings, node).map(({ documents }) => documents);
    return pulumi
      .secret(pulumi.all([this.contract, this.schematicId(node), late, own]))
      .apply(([contract, schematic, late, own]) => {
        const grub = planGrub(this.settings, node, contract, own.flat());
        if (grub.warning) void cached(this.#warnings, grub.warning, () => pulumi.log.warn(String(grub.warning)));
        return [
          ...nodePatches(node, clusterName, contract, installerImage(node, schematic, talosVersion)),
          ...grub.patches,
          ...late.map((patch) => JSON.stringify(patch)),
          ...own.flat(),
        ];
      });
  }

  /** A node's whole config, for user data. */
  machineConfig(node: NodeSpec): pulumi.Output<string> {
    return this.#generate(node.role, this.patchesFor(node));
  }

  /**
   * Notes which node has a static address. The engine deletes a removed node last, so a new one that took its address
   * in the same `up` would come up beside it. Whatever creates the machine waits for `checked`.
   */
  claimAddress(node: NodeSpec, address: string): { id: pulumi.Output<string>; checked: pulumi.Output<void> } {
    const holder = { node: node.name, role: node.role, platform: node.platform };
    const { resource, initial } = immutableValue(`${this.#name}-address-${address}`, holder, {
      parent: this,
      dependsOn: this.checked,
    });
    const checked = initial.apply((created) => {
      if (created.node === node.name)
        return abortDeployment(changedValues(created, holder, (key) => `${node.path}.${key}`, NODE_REMEDY));
      const message = `is ${address}, which ${created.node} has. Use a free address, or remove ${created.node} in one \`up\` and reuse its address in the next.`;
      return abortDeployment([{ path: `${node.path}.address`, message }]);
    });
    return { id: resource.id, checked };
  }

  /** For `TalosCluster`: supplies what follows from the machines. */
  attach(nodes: NodeSpec[], { url, certSans, holder }: Endpoint): void {
    process.off("beforeExit", this.#failUnattached);
    const endpoint = url.apply((endpoint) => ({ endpoint, holder: holder ?? "" }));
    const { initial } = immutableValue(`${this.#name}-endpoint`, endpoint, { parent: this, dependsOn: this.unchanged });
    const compared = pulumi.all([initial, endpoint]).apply(([created, wanted]) => {
      const changed = changedValues(created, { endpoint: wanted.endpoint }, String, CLUSTER_REMEDY);
      const orphaned = {
        path: "endpoint",
        message: `is ${wanted.endpoint}, the address of ${created.holder}, which this edit takes away. ${CLUSTER_REMEDY}`,
      };
      return abortDeployment(
        changed.length === 0 && created.holder && created.holder !== wanted.holder ? [orphaned] : changed,
      );
    });
    this.#endpoint.resolve(url);
    this.#fabric.resolve(pulumi.output(planNodeNetwork(this.settings, nodes)));
    this.#clusterFacts.resolve(
      pulumi
        .all([certSans, this.defaults])
        .apply(([certSans, defaults]) => clusterFactsOf(this.settings, nodes, certSans, defaults)),
    );
    this.#checks.resolve(pulumi.all([compared, validUnder(this.contract, this.settings, nodes)]));
  }

  /** For `TalosCluster`: opens `rolledOut`. */
  follow(rollout: pulumi.Resource): void {
    this.#rollout.resolve(rollout.urn);
  }

  #generate(role: Role, patches: pulumi.Input<string[]>): pulumi.Output<string> {
    const { clusterName, kubernetesVersion } = this.settings;
    const configPatches = pulumi
      .all([this.#clusterFacts.output, patches, this.checked])
      .apply(([clusterFacts, patches]) => [...rolePatches(this.settings, role, clusterFacts), ...patches]);
    const args = {
      ...{ clusterName, kubernetesVersion, configPatches, docs: false, examples: false },
      clusterEndpoint: this.#endpoint.output,
      machineType: role,
      machineSecrets: this.machineSecrets,
      talosVersion: this.contract,
    };
    // The provider returns a function's result without secret marks.
    return pulumi.secret(talos.machine.getConfigurationOutput(args, { parent: this }).machineConfiguration);
  }
}
