// Less obvious uses of the types that compiled against commit 82713c2, and so must go on compiling. It is never run.
import * as pulumi from "@pulumi/pulumi";
import * as talos from "talos-anywhere";

type BuildArgs = Extract<talos.ClusterArgs, { talosVersion: string }>;
type HetznerPool = talos.HetznerNodesArgs["pools"][string];

interface MyConfigArgs extends talos.TalosConfigArgs {
  owner: string;
}

const versions = { talosVersion: "v1.12.6", kubernetesVersion: "v1.34.3" };
const emptyEntries: HetznerPool = { nodes: { "worker-1": {} }, labels: {}, role: undefined };
const patches: talos.Patch[] = ["patch.yaml", { machine: {} }, pulumi.output("a: b\n"), Promise.resolve({})];

export const args: BuildArgs = {
  ...versions,
  patches,
  adminCidrs: ["198.51.100.7/32"],
  timeouts: {},
  nvidia: {},
  cilium: { gateways: { web: {} }, values: pulumi.output({ debug: { enabled: true } }) },
  hetzner: { location: "fsn1", pools: { emptyEntries, empty: {} }, csi: { enabled: false } },
  ubuntu: { apiServers: pulumi.output(["192.168.10.11"]), ssh: { bastion: { host: pulumi.output("jump") } } },
};

// These two fail with an interface, which has no implicit index signature.
export const asMaps: (Record<string, unknown> | undefined)[] = [args, args.hetzner, emptyEntries];
export const fromMap = (config: Record<string, unknown>): talos.ClusterArgs => config as talos.ClusterArgs;

export class Wrapper extends pulumi.ComponentResource {
  constructor(name: string, args: MyConfigArgs) {
    super("example:index:Wrapper", name, args);
  }
}

export function readFields(cluster: talos.Cluster, config: talos.TalosConfig, cilium: talos.Cilium): string[] {
  const { clusterName, podCidrs, adminCidrs, cni } = config.settings;
  const pools = Object.values(cilium.settings.addressPools).map(({ range, announce }) => range + announce);
  const zones = Object.keys(cluster.platforms.aws?.network.subnetIds ?? {});
  return [clusterName, cni, ...podCidrs, ...adminCidrs, ...pools, ...zones];
}

export function compose(config: talos.TalosConfig, aws: talos.AwsNodes, error: talos.SettingsError): unknown[] {
  const networking = (cluster: talos.YoungCluster): talos.Cilium[] => [new talos.Cilium("a", { cluster })];
  const cluster = new talos.TalosCluster("a", { config, machines: aws.machines, networking, timeouts: {} });
  return [
    aws.ubuntuHosts.map(({ name, ...host }) => new talos.UbuntuNode(name, { ...host, cluster })),
    new talos.NvidiaDevicePlugin("a"),
    new talos.TalosConfig("b", config.settings),
    error.faults.map(({ path, message }) => path + message),
  ];
}
