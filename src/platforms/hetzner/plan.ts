import type { Input } from "@pulumi/pulumi";
import semverSatisfies from "semver/functions/satisfies.js";
import { brokenRules, type ValidationIssue } from "../../model/issues.ts";
import type { NodeSpec } from "../../model/machine.ts";
import type { TalosSettings } from "../../settings/talos.ts";
import { capacity, networkAddress, nthAddress, within } from "../../util/network.ts";
import { adminIssues, withCountedNodes } from "../cloud.ts";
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

/** They take the metadata service's answer for a server without user data as an error (siderolabs/talos#11755). */
const TALOS_NEEDING_USER_DATA = "<1.10.8 || 1.11.0";

export interface PlannedServer {
  spec: NodeSpec;
  serverType: string;
  location: string;
  snapshotId?: Input<string>;
}

export const zoneOf = ({ networkZone }: HetznerSettings, location: string): string | undefined =>
  ZONES[location] ?? networkZone;

export const imageFile = ({ serverType }: PlannedServer): string =>
  `hcloud-${serverType.startsWith("cax") ? "arm64" : "amd64"}.raw.xz`;

function networkIssues({ networkCidr, subnetCidr }: HetznerSettings, servers: PlannedServer[]): ValidationIssue[] {
  const controlPlanes = servers.filter(({ spec }) => spec.role === "controlplane").length;
  return brokenRules("hetzner", [
    [
      PRIVATE_RANGES.some((range) => within(networkCidr, range)),
      "networkCidr",
      `is ${networkCidr}. Use a private range, such as 10.0.0.0/16.`,
    ],
    [
      within(subnetCidr, networkCidr),
      "subnetCidr",
      `is ${subnetCidr}, outside networkCidr, ${networkCidr}. Use a part of that range.`,
    ],
    // The network, the gateway, the broadcast address and the load balancer take four.
    [
      capacity(subnetCidr) - 4 >= servers.length,
      "subnetCidr",
      `is ${subnetCidr}, too small for ${servers.length} nodes. Use a larger range.`,
    ],
    [
      servers.length <= SERVERS_PER_NETWORK,
      "pools",
      `have ${servers.length} nodes, but Hetzner attaches at most ${SERVERS_PER_NETWORK} servers to a network. Use fewer, larger servers.`,
    ],
    [
      controlPlanes <= SPREAD_LIMIT,
      "pools",
      `have ${controlPlanes} control planes, but Hetzner spreads at most ${SPREAD_LIMIT}. Use fewer.`,
    ],
  ]);
}

function locationFault(hetzner: HetznerSettings, location: string, path: string): ValidationIssue[] {
  const [zone, home] = [zoneOf(hetzner, location), zoneOf(hetzner, hetzner.location)];
  if (!zone)
    return [
      {
        path,
        message: `is ${location}. Use one of ${Object.keys(ZONES).join(", ")}, or set hetzner.networkZone for a newer location.`,
      },
    ];
  return home && zone !== home
    ? [{ path, message: `is ${location}, in ${zone}, but the network is in ${home}. Use a location there.` }]
    : [];
}

/** A server with a snapshot first boots the snapshot's Talos, and one that has its config asks for none. */
function bootIssues({ talosVersion }: TalosSettings, servers: PlannedServer[]): ValidationIssue[] {
  if (
    !semverSatisfies(talosVersion, TALOS_NEEDING_USER_DATA) ||
    servers.every(({ snapshotId }) => snapshotId !== undefined)
  )
    return [];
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
  const nodes = resolveNodes("hetzner", pools, serverSettings, issues).map(({ spec, settings }): PlannedServer => {
    const { serverType = "", location = hetzner.location, snapshotId } = settings;
    const poolPath = `hetzner.pools.${spec.pool}`;
    if (!serverType)
      issues.push({ path: `${poolPath}.serverType`, message: "is missing. Set a type such as cx33.", missing: true });
    if (location !== hetzner.location) issues.push(...locationFault(hetzner, location, `${poolPath}.location`));
    // The private link is attached after the server has started, so the platform's metadata does not cover it.
    const interfaces = ["eth0", "eth1"].map((name) => ({ interface: name, dhcp: true }));
    const platformPatches = [
      { machine: { network: { interfaces } }, ...(enabled && { cluster: { externalCloudProvider: { enabled } } }) },
      subnetPatch(spec, hetzner.subnetCidr),
    ];
    return {
      spec: { ...spec, site, link: "eth1", imagePlatform: "hcloud", platformPatches },
      serverType,
      location,
      snapshotId,
    };
  });
  issues.push(
    ...adminIssues("hetzner", cluster),
    ...locationFault(hetzner, hetzner.location, "hetzner.location"),
    ...networkIssues(hetzner, nodes),
  );
  const creationIssues = bootIssues(cluster, nodes);
  return {
    nodes,
    site,
    storageClasses: hetzner.csi.enabled ? [STORAGE_CLASS] : [],
    frontsApi: hetzner.loadBalancer,
    creationIssues,
    warnings: creationIssues.map(({ path, message }) => `${path} ${message}`),
  };
};
