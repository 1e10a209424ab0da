import { type local, remote } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import type { ValidationIssue } from "../../src/model/issues.ts";
import {
  foreignProviderId,
  gpuLabels,
  parseTaints,
  PLATFORM_LABEL,
  POOL_LABEL,
  workerLabelIssues,
} from "../../src/model/labels.ts";
import type { JoinFacts, Login } from "../../src/protocol/ubuntu.ts";
import { orMock } from "../../src/pulumi/engine.ts";
import { throwIfAny } from "../../src/pulumi/errors.ts";
import { handOver, isRunByPlan } from "../internal/hand-over.ts";
import { dependsOnChecks } from "../../src/pulumi/outputs.ts";
import { holdsSecret } from "../../src/pulumi/secrets.ts";
import { parseSettings } from "../../src/settings/check.ts";
import type { HostSettings, SshOptions, UbuntuNodeOptions } from "../../src/settings/types.generated.ts";
import { loginOf } from "../../src/ubuntu/login.ts";
import { scriptCommand, scriptInput, type ScriptName } from "../../src/ubuntu/scripts.ts";
import { ubuntuNodeSchema } from "../../src/ubuntu/settings.ts";
import { actionCommand } from "../internal/commands.ts";
import { requireTools } from "../internal/required-tools.ts";
import type { TalosCluster } from "../talos/cluster.ts";

export interface UbuntuNodeArgs extends UbuntuNodeOptions {
  /** A cluster of this program. The node follows its version and its control planes, with no credential that expires. */
  cluster?: TalosCluster;
  /** Another node to wait for. This one is drained and upgraded only after that one is ready again. */
  follows?: UbuntuNode;
  /** The machine's own resource, if the program has one: a machine that is being deleted needs no wipe. */
  machine?: pulumi.Resource;
}

/** An Ubuntu machine that the settings name, or that a platform has created. */
export interface UbuntuHost extends HostSettings, Pick<UbuntuNodeArgs, "pool" | "machineId" | "machine"> {
  name: string;
  ssh: SshOptions;
}

const NO_ACCESS = { path: "kubeconfig", message: "is missing. Give either kubeconfig or cluster." };

/** Joins an Ubuntu machine to a Talos cluster over SSH, with HAProxy in place of KubePrism. */
export class UbuntuNode extends pulumi.ComponentResource {
  /** Prepares the operating system, containerd and the GPU. */
  readonly setup: remote.Command;
  /** Installs the kubelet and HAProxy. */
  readonly join: remote.Command;
  /** Waits until the Node has registered. Deleting it drains the node, wipes it and deletes the Node. */
  readonly admission: local.Command;

  constructor(
    name: string,
    { cluster, follows, machine, ...args }: UbuntuNodeArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    const settings = parseSettings(ubuntuNodeSchema, { nodeName: name, ...args });
    const { nodeName = name, kubeconfig, gpu, timeouts } = settings;
    const issues: ValidationIssue[] = (kubeconfig === undefined) === (cluster === undefined) ? [NO_ACCESS] : [];
    const login = loginOf(settings.address, settings.ssh, "ssh", issues);
    throwIfAny([...issues, ...workerLabelIssues("labels", settings.labels)]);
    requireTools(["kubectl", "ssh"]);
    super("talos-anywhere:index:UbuntuNode", name, {}, opts);

    // The old machine leaves before the new one joins, because both have the node's name.
    // The address is not a trigger, because DHCP or a cloud restart can change it for the same machine.
    const triggers = [nodeName, settings.machineId ?? ""];
    const shared = {
      parent: this,
      deleteBeforeReplace: true,
      ignoreChanges: settings.skip ? ["stdin", "connection"] : [],
    };
    // A script's output may name the repositories that it uses.
    const repositories = [settings.ubuntuMirror, settings.kubernetesRepository, settings.nvidiaRepository];
    const additionalSecretOutputs = holdsSecret(repositories) ? ["stdin", "stdout", "stderr"] : ["stdin"];
    const onMachine = (
      script: ScriptName,
      values: pulumi.Input<Record<string, string | boolean | undefined>>,
      dependsOn: pulumi.Output<pulumi.Resource[]>,
    ): remote.Command => {
      const stdin = pulumi
        .secret(values)
        .apply((known) => scriptInput(script, { NODE_NAME: nodeName, GPU: gpu, ...known }));
      const connection = login.apply(({ proxy, ...hop }: Login) => ({ ...hop, dialErrorLimit: 20, proxy }));
      const create = scriptCommand(script, settings.ssh.user ?? "ubuntu");
      const command = { connection, create, stdin, triggers, addPreviousOutputInEnv: false };
      const options = { ...shared, dependsOn, additionalSecretOutputs };
      return new remote.Command(`${name}-${script}`, command, options);
    };

    const system = {
      NVIDIA_DRIVER: settings.nvidiaDriver,
      NVIDIA_REPOSITORY: settings.nvidiaRepository,
      UBUNTU_MIRROR: settings.ubuntuMirror,
      PAUSE_IMAGE: settings.pauseImage,
      CONTAINERD_SETTINGS: settings.containerdSettings,
      ALLOW_UNSUPPORTED: settings.allowUnsupported,
    };
    this.setup = onMachine("setup", system, dependsOnChecks(cluster?.settle.urn));

    const common = {
      name: nodeName,
      access: cluster?.access ?? { kubeconfig },
      timeouts,
      login,
      healthChecks: settings.healthChecks,
    };
    const { kubernetesVersion = cluster?.kubernetesVersion, apiServers = cluster?.apiServers } = settings;
    const mayNeedReboot = orMock(this.setup.stdout, () => "").apply((output) =>
      output.trimEnd().endsWith("reboot-needed"),
    );
    const taints = parseTaints(settings.taints);
    // The settings are part of the input so that a failed join, once corrected, starts from fresh facts.
    const preparation = {
      ...common,
      kubernetesVersion,
      apiServers,
      mayNeedReboot,
      settings: [system, gpu, settings.kubernetesRepository, settings.nodeIp],
    };
    const prepare = actionCommand(
      `${name}-prepare`,
      { create: "ubuntu-prepare", delete: "ubuntu-wipe", input: preparation, triggers, answers: true },
      { ...shared, dependsOn: dependsOnChecks(follows?.admission.urn), deletedWith: machine },
    );
    const facts = orMock(prepare.stdout, () => '{"apiServers":[]}').apply((output) => JSON.parse(output) as JoinFacts);

    const joining = pulumi.all([facts, settings.nodeIp]).apply(([facts, nodeIp]) => ({
      KUBERNETES_VERSION: facts.kubernetesVersion,
      KUBERNETES_REPOSITORY: settings.kubernetesRepository,
      TOKEN: facts.token,
      CA_CERTIFICATE: facts.caCertificate,
      API_SERVERS: facts.apiServers.join(" "),
      CLUSTER_DNS: facts.clusterDns,
      CLUSTER_DOMAIN: facts.clusterDomain,
      NODE_IP: nodeIp,
      PROVIDER_ID: foreignProviderId("ubuntu", nodeName),
      TAINTS: JSON.stringify(taints),
      RUN: facts.run,
      ...(facts.newestKey && { NEWEST_KEY: true }),
    }));
    this.join = onMachine("join", joining, dependsOnChecks());

    const labels = { [PLATFORM_LABEL]: "ubuntu", [POOL_LABEL]: settings.pool, ...gpuLabels(gpu), ...settings.labels };
    const declared = { urn: this.urn, name: nodeName, kubernetesVersion, labels, taints, skip: settings.skip };
    if (isRunByPlan()) pulumi.output(declared).apply((known) => handOver("ubuntu", known));
    this.admission = actionCommand(
      `${name}-admit`,
      {
        create: "ubuntu-admit",
        delete: "ubuntu-leave",
        input: { ...common, facts, labels, taints, restore: cluster?.restoreId },
        triggers: [prepare.id],
      },
      // A destroy of the whole cluster skips the drain. Deleting `prepare` still wipes the machine.
      { ...shared, dependsOn: this.join, deletedWith: cluster?.secrets },
    );
    this.registerOutputs();
  }
}
