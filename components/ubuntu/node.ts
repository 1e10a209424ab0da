import { type local, remote } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import { omit } from "es-toolkit/object";
import type { ValidationIssue } from "../../src/model/issues.ts";
import {
  foreignProviderId,
  gpuLabels,
  parseTaints,
  PLATFORM_LABEL,
  POOL_LABEL,
  TUNNEL_LABEL,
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
import { mirrorValues } from "../../src/ubuntu/mirrors.ts";
import { ubuntuNodeSchema } from "../../src/ubuntu/settings.ts";
import { actionCommand } from "../internal/commands.ts";
import { requireTools } from "../internal/required-tools.ts";
import type { TalosCluster } from "../talos/cluster.ts";
import { declareTunnel, firstContact } from "./connect.ts";

export interface UbuntuNodeArgs extends UbuntuNodeOptions {
  /** A cluster of this program. The node follows its version and its control planes, with no credential that expires. */
  cluster?: TalosCluster;
  /** Other nodes to wait for. This one is upgraded only after they are ready again, and drained before them. It joins at once. */
  follows?: UbuntuNode | UbuntuNode[];
  /** The machine's own resource, if the program creates it. Its host key is then recorded, and a deleted machine is not wiped. */
  machine?: pulumi.Resource;
  /** Internal. It lets a platform's `ubuntuHosts` be spread into these arguments. */
  hasPublicLink?: boolean;
}

/** An Ubuntu machine that the settings name, or that a platform has created. */
export interface UbuntuHost
  extends HostSettings, Pick<UbuntuNodeArgs, "pool" | "machineId" | "machine" | "maxUnavailable"> {
  name: string;
  ssh: SshOptions;
  /** Its first link is public, and its node address is on another. */
  hasPublicLink?: boolean;
}

const NO_ACCESS = { path: "kubeconfig", message: "is missing. Give either kubeconfig or cluster." };

const NO_TUNNEL = {
  path: "tunnelAddress",
  message:
    "is set, but the cluster has no tunnel to this node. Give its TalosConfig a tunnel, and list the node in its tunnelMembers.",
};

/** Joins an Ubuntu machine to a Talos cluster over SSH, with HAProxy in place of KubePrism. */
export class UbuntuNode extends pulumi.ComponentResource {
  /** Prepares the operating system, containerd and the GPU. */
  readonly setup: remote.Command;
  /** Installs the kubelet and HAProxy. */
  readonly join: remote.Command;
  /** Waits until the Node has registered. Deleting it drains the node, wipes it and deletes the Node. */
  readonly admission: local.Command;
  /** Internal. Deleting it drains the node. It orders the removals, since the joins have no order. */
  readonly drain: local.Command;

  constructor(
    name: string,
    { cluster, follows, machine, ...args }: UbuntuNodeArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    const settings = parseSettings(ubuntuNodeSchema, { nodeName: name, ...omit(args, ["hasPublicLink"]) });
    const { nodeName = name, kubeconfig, gpu, timeouts } = settings;
    const issues: ValidationIssue[] = (kubeconfig === undefined) === (cluster === undefined) ? [NO_ACCESS] : [];
    const givenLogin = loginOf(settings.address, settings.ssh, "ssh", issues);
    const { tunnelAddress } = settings;
    const tunnel = cluster?.tunnel?.names.includes(nodeName) ? cluster.tunnel : undefined;
    if (tunnelAddress && !tunnel) issues.push(NO_TUNNEL);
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
    const before = [follows ?? []].flat();
    const access = { name: nodeName, access: cluster?.access ?? { kubeconfig }, timeouts };
    const { kubernetesVersion = cluster?.kubernetesVersion } = settings;
    const { apiServers = tunnel && tunnelAddress ? tunnel.apiServers : cluster?.apiServers } = settings;
    const first = {
      ...access,
      login: givenLogin,
      apiServers,
      isCreated: machine !== undefined,
      usesTunnel: tunnelAddress !== undefined,
    };
    const { login, isNew, contacted } = firstContact(`${name}-contact`, first, triggers, {
      ...shared,
      dependsOn: dependsOnChecks(cluster?.settle.urn),
    });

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
      ...mirrorValues(settings.registryMirrors, settings.containerdSettings),
    };
    this.setup = onMachine("setup", system, dependsOnChecks(cluster?.settle.urn, contacted));

    const common = { ...access, login, healthChecks: settings.healthChecks };
    const link =
      tunnel &&
      declareTunnel(`${name}-tunnel`, tunnel, common, triggers, {
        ...shared,
        dependsOn: this.setup,
        deletedWith: machine,
      });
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
      settings: [system, gpu, settings.kubernetesRepository, tunnelAddress ?? settings.nodeIp],
    };
    const prepare = actionCommand(
      `${name}-prepare`,
      { create: "ubuntu-prepare", delete: "ubuntu-wipe", input: preparation, triggers, answers: true },
      {
        ...shared,
        dependsOn: dependsOnChecks(
          link?.urn,
          isNew.apply((joins) => (joins ? [] : pulumi.all(before.map(({ admission }) => admission.urn)))),
        ),
        deletedWith: machine,
      },
    );
    const facts = orMock(prepare.stdout, () => '{"apiServers":[]}').apply((output) => JSON.parse(output) as JoinFacts);

    const joining = pulumi.all([facts, tunnelAddress ?? settings.nodeIp]).apply(([facts, nodeIp]) => ({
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

    const labels = {
      [PLATFORM_LABEL]: "ubuntu",
      [POOL_LABEL]: settings.pool,
      ...(tunnelAddress && { [TUNNEL_LABEL]: "true" }),
      ...gpuLabels(gpu),
      ...settings.labels,
    };
    const declared = { urn: this.urn, name: nodeName, kubernetesVersion, labels, taints, skip: settings.skip };
    if (isRunByPlan()) pulumi.output(declared).apply((known) => handOver("ubuntu", known));
    this.admission = actionCommand(
      `${name}-admit`,
      {
        create: "ubuntu-admit",
        delete: "ubuntu-leave",
        input: {
          ...common,
          facts,
          labels,
          taints,
          restore: cluster?.restoreId,
          maxUnavailable: tunnelAddress && settings.maxUnavailable,
        },
        triggers: [prepare.id],
      },
      // A destroy of the whole cluster skips the drain. Deleting `prepare` still wipes the machine.
      { ...shared, dependsOn: this.join, deletedWith: cluster?.secrets },
    );
    const afterOthers = {
      parent: this,
      dependsOn: [this.admission, ...before.map(({ drain }) => drain)],
      deletedWith: cluster?.secrets,
    };
    this.drain = actionCommand(
      `${name}-drain`,
      { create: "ubuntu-stay", delete: "ubuntu-drain", input: common },
      afterOthers,
    );
    this.registerOutputs();
  }
}
