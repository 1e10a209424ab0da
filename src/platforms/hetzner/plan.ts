import type { Input } from "@pulumi/pulumi";
import semverSatisfies from "semver/functions/satisfies.js";
import { reporter, type ValidationIssue } from "../../model/issues.ts";
import type { NodeSpec } from "../../model/machine.ts";
import type { TalosSettings } from "../../settings/talos-settings.ts";
import { capacity, networkAddress, nthAddress, within } from "../../util/network.ts";
import { withCountedNodes } from "../counted-pools.ts";
import { adminIssues } from "../firewall.ts";
import { byOs, checkUbuntuPool, type Os } from "../os.ts";
import { type Planner, subnetPatch } from "../plan.ts";
import { resolveNodes } from "../pools.ts";
import { STORAGE_CLASS } from "./charts.ts";
import { type HetznerSettings, serverSettings } from "./settings.ts";

const ZONES: Record<string, string> = {
  fsn1: "eu-central",
  nbg1: "eu-central",
  hel1: "eu-central",
  ash: "us-east",
  hil: "us-west",
  sin: "ap-southeast",
};
const PRIVATE_RANGES = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"];
const PRIVATE_MTU = 1450;
const SPREAD_LIMIT = 10;
const SERVERS_PER_NETWORK = 100;

/** These versions fail on the metadata service's answer for a server without user data (siderolabs/talos#11755). */
const TALOS_NEEDING_USER_DATA = "<1.10.8 || 1.11.0";

export interface PlannedServer {
  spec: NodeSpec;
  os: Os;
  serverType: string;
  location: string;
  snapshotId?: Input<string>;
}

export const zoneOf = ({ networkZone }: HetznerSettings, location: string): string | undefined =>
  ZONES[location] ?? networkZone;

export const imageFile = ({ serverType }: PlannedServer): string =>
  `hcloud-${serverType.startsWith("cax") ? "arm64" : "amd64"}.raw.xz`;

function checkNetwork(
  { networkCidr, subnetCidr }: HetznerSettings,
  servers: PlannedServer[],
  issues: ValidationIssue[],
): void {
  const report = reporter(issues, "hetzner");
  if (!PRIVATE_RANGES.some((range) => within(networkCidr, range)))
    report("networkCidr", `is ${networkCidr}. Use a private range, such as 10.0.0.0/16.`);
  if (!within(subnetCidr, networkCidr))
    report("subnetCidr", `is ${subnetCidr}, outside networkCidr, ${networkCidr}. Use a part of that range.`);
  // The network, the gateway, the broadcast address and the load balancer take four addresses.
  if (capacity(subnetCidr) - 4 < servers.length)
    report("subnetCidr", `is ${subnetCidr}, too small for ${servers.length} nodes. Use a larger range.`);
  if (servers.length > SERVERS_PER_NETWORK)
    report(
      "pools",
      `have ${servers.length} nodes, but Hetzner attaches at most ${SERVERS_PER_NETWORK} servers to a network. Use fewer, larger servers.`,
    );
  const controlPlanes = servers.filter(({ spec }) => spec.role === "controlplane").length;
  if (controlPlanes > SPREAD_LIMIT)
    report(
      "pools",
      `have ${controlPlanes} control planes, but a Hetzner placement group spreads at most ${SPREAD_LIMIT} servers. Use fewer control planes.`,
    );
}

function locationIssues(hetzner: HetznerSettings, location: string, path: string): ValidationIssue[] {
  const [zone, home] = [zoneOf(hetzner, location), zoneOf(hetzner, hetzner.location)];
  const known = Object.keys(ZONES).join(", ");
  if (!zone)
    return [{ path, message: `is ${location}. Use one of ${known}, or set hetzner.networkZone for a newer location.` }];
  return home && zone !== home
    ? [{ path, message: `is ${location}, in ${zone}, but the network is in ${home}. Use a location in ${home}.` }]
    : [];
}

/** Only new servers are affected, and not those with a snapshot, which first boot the snapshot's Talos version. */
function bootIssues({ talosVersion }: TalosSettings, servers: PlannedServer[]): ValidationIssue[] {
  const bootsNewImage = servers.some(({ snapshotId }) => snapshotId === undefined);
  if (!bootsNewImage || !semverSatisfies(talosVersion, TALOS_NEEDING_USER_DATA)) return [];
  const message = `is ${talosVersion}, with which a new Hetzner server never reaches maintenance mode. Use a later patch release: at least v1.10.8 or v1.11.1.`;
  return [{ path: "talosVersion", message }];
}

export const planHetzner: Planner<HetznerSettings, PlannedServer> = (hetzner, cluster, issues) => {
  const privateGateway = nthAddress(networkAddress(hetzner.networkCidr), 1);
  const site = {
    path: "hetzner.networkCidr",
    cidr: hetzner.networkCidr,
    privateGateway,
    mtu: PRIVATE_MTU,
    cloud: true,
  };
  const { enabled } = hetzner.cloudController;
  const pools = withCountedNodes("hetzner", hetzner.pools, cluster, issues);
  const all = resolveNodes("hetzner", pools, serverSettings, issues).map(({ spec, settings }): PlannedServer => {
    const { serverType = "", location = hetzner.location, snapshotId } = settings;
    const poolPath = `hetzner.pools.${spec.pool}`;
    if (!serverType)
      issues.push({ path: `${poolPath}.serverType`, message: "is missing. Set a type such as cx33.", missing: true });
    if (location !== hetzner.location) issues.push(...locationIssues(hetzner, location, `${poolPath}.location`));
    const os = pools[spec.pool]?.os ?? "talos";
    if (os === "ubuntu") checkUbuntuPool(spec, issues);
    if (os === "ubuntu" && snapshotId)
      issues.push({
        path: `${poolPath}.snapshotId`,
        message: "is set, but the pool runs Hetzner's Ubuntu image. Remove it.",
      });
    // The private link is attached after the server has started, so the platform's metadata does not cover it.
    const interfaces = ["eth0", "eth1"].map((name) => ({ interface: name, dhcp: true }));
    const platformPatches = [
      { machine: { network: { interfaces } }, ...(enabled && { cluster: { externalCloudProvider: { enabled } } }) },
      subnetPatch(spec, hetzner.subnetCidr),
    ];
    return {
      spec: { ...spec, site, link: "eth1", imagePlatform: "hcloud", platformPatches },
      os,
      serverType,
      location,
      snapshotId,
    };
  });
  issues.push(...adminIssues("hetzner", cluster), ...locationIssues(hetzner, hetzner.location, "hetzner.location"));
  checkNetwork(hetzner, all, issues);
  const { nodes, ubuntu } = byOs(all);
  const creationIssues = bootIssues(cluster, nodes);
  return {
    nodes,
    ubuntu,
    site,
    storageClasses: hetzner.csi.enabled ? [STORAGE_CLASS] : [],
    behindLoadBalancer: hetzner.loadBalancer,
    cloudController: enabled ? { deletesForeignGroupNodes: true } : undefined,
    creationIssues,
    warnings: creationIssues.map(({ path, message }) => `${path} ${message}`),
  };
};
