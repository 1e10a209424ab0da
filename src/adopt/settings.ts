/** The settings that describe a running cluster, as far as there is a setting for what its configs say. */
import { isDeepStrictEqual } from "node:util";
import { intersection, uniqWith } from "es-toolkit/array";
import { omit, omitBy, pickBy } from "es-toolkit/object";
import { kubeletMaySet, type Taint } from "../model/labels.ts";
import type { Role } from "../model/machine.ts";
import { diskSettings } from "../settings/install-disk.ts";
import { hostName } from "../settings/values.ts";
import { explicitSans, imageSettingsOf, type RunningImage, SAN_FIELDS } from "../talos/adopted.ts";
import { imageVersion, type MachineConfig, textAt } from "../talos/config-change.ts";
import { listAt } from "../talos/network.ts";
import { type Data, isData, valueAt } from "../util/data.ts";
import { contains, isAddress, isCidr, networkAddress, prefixLength } from "../util/network.ts";

export interface RunningNode {
  /** The Node's name. */
  nodeName: string;
  role: Role;
  address: string;
  version: string;
  platform: string;
  secureBoot: boolean;
  image: RunningImage;
  config: MachineConfig;
}

export const POOL_NAMES = { controlplane: "control", worker: "workers" };

export const nameOf = ({ nodeName }: RunningNode): string => nodeName.split(".")[0] ?? "";

const at = ({ config }: RunningNode, field: string): unknown => valueAt(config.main, field.split("."));

const unless = <T>(value: T, usual: T): T | undefined => (isDeepStrictEqual(value, usual) ? undefined : value);

const isBlank = (value: unknown): boolean =>
  value === undefined || ((isData(value) || Array.isArray(value)) && Object.keys(value).length === 0);

/** The node's first link, if it has a static address and a default route as the settings would write them. */
function staticLinkOf(node: RunningNode) {
  const [link] = listAt(node.config.main, "machine", "network", "interfaces");
  const [prefixed = ""] = (link?.addresses ?? []) as string[];
  const [route] = listAt(link, "routes");
  const mac = valueAt(link, ["deviceSelector", "hardwareAddr"]);
  const isByMac =
    isDeepStrictEqual(link?.deviceSelector, { hardwareAddr: mac }) && /^([0-9a-f]{2}:?){6}$/.test(String(mac));
  const gateway = String(route?.gateway);
  const isPlain = isCidr(prefixed) && prefixed.startsWith(`${node.address}/`) && (isByMac || link?.interface);
  if (
    !isPlain ||
    !isAddress(gateway) ||
    !contains(prefixed, gateway) ||
    !isDeepStrictEqual(route, { network: "0.0.0.0/0", gateway })
  )
    return undefined;
  return {
    network: { cidr: `${networkAddress(prefixed)}/${prefixLength(prefixed)}`, gateway },
    choice: isByMac ? { mac } : { interface: link?.interface },
    vip: valueAt(link, ["vip", "ip"]),
  };
}

const theOnly = <T>(values: T[]): T | undefined =>
  uniqWith(values, isDeepStrictEqual).length === 1 ? values[0] : undefined;

/** The settings have one network. If the nodes do not share one, all of their links stay in patches. */
function networkOf(nodes: RunningNode[]): { network?: Data; vip?: unknown } {
  const network = theOnly(nodes.map((node) => staticLinkOf(node)?.network));
  const nameservers = theOnly(nodes.map((node) => at(node, "machine.network.nameservers") as string[] | undefined));
  const vip = theOnly(nodes.filter(({ role }) => role === "controlplane").map((node) => staticLinkOf(node)?.vip));
  return network ? { network: { ...network, ...(nameservers?.every(isAddress) && { nameservers }) }, vip } : {};
}

function diskOf(node: RunningNode): Data {
  const { data: installDiskSelector } = diskSettings.installDiskSelector.safeParse(
    at(node, "machine.install.diskSelector"),
  );
  return installDiskSelector
    ? { installDiskSelector }
    : { installDisk: at(node, "machine.install.disk") ?? "/dev/sda" };
}

/** The generated config has the first of these, and the stack sets the others. */
const NOT_A_SETTING = /^(node\.kubernetes\.io\/exclude-from-external-load-balancers|talos-anywhere\/)/;

function settingsOfNode(node: RunningNode, hasNetwork: boolean): Data {
  const labels = pickBy(
    (at(node, "machine.nodeLabels") ?? {}) as Data,
    (_, key) => kubeletMaySet(key) && !NOT_A_SETTING.test(key),
  );
  const taints = (at(node, "machine.kubelet.extraConfig.registerWithTaints") ?? []) as Taint[];
  return omitBy(
    {
      address: node.address,
      nodeName: unless(node.nodeName, nameOf(node)),
      ...(hasNetwork && staticLinkOf(node)?.choice),
      ...diskOf(node),
      imagePlatform: unless(node.platform, "metal"),
      secureBoot: unless(node.secureBoot, false),
      ...imageSettingsOf(node.image),
      labels,
      taints: taints.map(({ key, value, effect }) => `${key}${value ? `=${value}` : ""}:${effect}`),
    },
    isBlank,
  );
}

const ONLY_ON_NODES = ["address", "nodeName", "mac"];

/** `adopted` stays on each node, so that a node that is added to the pool later is a new one. */
function poolOf(role: Role, nodes: RunningNode[], hasNetwork: boolean): Data {
  const all = nodes.map((node) => settingsOfNode(node, hasNetwork));
  const shared = pickBy(omit(all[0] ?? {}, ONLY_ON_NODES), (value, key) =>
    all.every((own) => isDeepStrictEqual(own[key], value)),
  );
  const entries = nodes.map((node, index) => [
    nameOf(node),
    { ...omit(all[index] ?? {}, Object.keys(shared)), adopted: true },
  ]);
  return { role: unless(role, "worker"), ...shared, nodes: Object.fromEntries(entries) as Data };
}

/** `first` is a control plane. */
export function settingsOf(first: RunningNode, nodes: RunningNode[]): Data {
  const text = (field: string): string => textAt(first.config, field);
  const roles = Map.groupBy(nodes, ({ role }) => role);
  const { network, vip } = networkOf(nodes);
  const lists = (roles.get("controlplane") ?? []).flatMap(({ config }) =>
    SAN_FIELDS.map((field) => explicitSans(config, field)),
  );
  const kubeSpan =
    Object.values(first.config.documents).find(({ kind }) => kind === "KubeSpanConfig") ??
    at(first, "machine.network.kubespan");
  const pools = [...roles].map(([role, members]) => [POOL_NAMES[role], poolOf(role, members, network !== undefined)]);
  return omitBy(
    {
      clusterName: text("cluster.clusterName"),
      talosVersion: first.version,
      kubernetesVersion: imageVersion(text("cluster.apiServer.image")),
      endpoint: text("cluster.controlPlane.endpoint"),
      vip,
      certSans: lists
        .reduce((common, list) => intersection(common, list))
        .filter((name) => hostName.safeParse(name).success),
      cni: ["", "flannel"].includes(text("cluster.network.cni.name")) ? "flannel" : "none",
      podCidrs: unless(at(first, "cluster.network.podSubnets"), ["10.244.0.0/16"]),
      serviceCidrs: unless(at(first, "cluster.network.serviceSubnets"), ["10.96.0.0/12"]),
      dnsDomain: unless(at(first, "cluster.network.dnsDomain"), "cluster.local"),
      // The default would change when the first worker is added, or the last is removed.
      scheduleOnControlPlanes: at(first, "cluster.allowSchedulingOnControlPlanes") === true,
      kubeSpan: unless(valueAt(kubeSpan, ["enabled"]) === true, false),
      metal: { network, pools: Object.fromEntries(pools) as Data },
    },
    isBlank,
  );
}
