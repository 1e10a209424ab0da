/** Compares the Hetzner settings with what is deployed. */
import type { Deployed } from "../../model/deployed.ts";
import { CLUSTER_REMEDY, type ValidationIssue } from "../../model/issues.ts";
import { addOnWarnings, addressesOf, type ReleasedAddress } from "../edits.ts";
import type { PlannedServer } from "./plan.ts";
import type { HetznerSettings } from "./settings.ts";

/** `networkId` decides whether the stack has a network of its own, so setting or removing it deletes or creates one. */
export function networkIssues(deployed: Deployed, networkId: string | undefined): ValidationIssue[] {
  const path = "hetzner.networkId";
  const own = deployed.get<{ id?: string }>("hcloud:Network");
  const inUse = deployed.get<{ networkId: number }>("hcloud:NetworkSubnet")?.networkId;
  if (own && networkId && String(networkId) === (own.id ?? String(inUse))) {
    const message = `is ${networkId}, the network that this stack has created. If this setting names it, the stack would delete it. Remove the setting.`;
    return [{ path, message }];
  }
  const message = `is not set, but was "${inUse}" at creation and cannot change. ${CLUSTER_REMEDY}`;
  return !own && !networkId && inUse ? [{ path, message }] : [];
}

/** Without settings, the whole platform is being removed. */
export function releasedAtHetzner(
  deployed: Deployed,
  settings?: Pick<HetznerSettings, "loadBalancer">,
  servers: PlannedServer[] = [],
): ReleasedAddress[] {
  const names = servers.map(({ spec }) => spec.name);
  const keepsBalancer = settings?.loadBalancer && servers.some(({ spec }) => spec.role === "controlplane");
  const cause =
    settings?.loadBalancer === false
      ? { path: "hetzner.loadBalancer", change: "is false, which deletes the load balancer" }
      : { path: "hetzner.pools", change: "have no control plane left, which deletes the load balancer" };
  const balancers = addressesOf(deployed, "hcloud:LoadBalancer", "ipv4", keepsBalancer ? ["api"] : []);
  const ofServers = new Map([
    ...addressesOf(deployed, "hcloud:Server", "ipv4Address", names),
    ...addressesOf(deployed, "hcloud:PrimaryIp", "ipAddress", names),
  ]);
  return [
    ...balancers.filter(([name]) => name === "api").map(([, address]) => ({ ...cause, address, isLoadBalancer: true })),
    ...[...ofServers].map(([name, address]) => ({ address, path: "hetzner.pools", change: `no longer have ${name}` })),
  ];
}

/** The settings that do not reach what exists. */
export function hetznerWarnings(
  deployed: Deployed,
  settings: Pick<HetznerSettings, "location" | "loadBalancer"> & Parameters<typeof addOnWarnings>[3],
  snapshots: { name: string; pool: string; snapshotId?: string }[],
): string[] {
  const location = deployed.get<{ location?: string }>("hcloud:LoadBalancer", "api")?.location ?? settings.location;
  const moved =
    settings.loadBalancer && location !== settings.location
      ? `hetzner.location is ${settings.location}, but the API's load balancer stays in ${location}, because a new one would have another address. To end this warning, restore the value and set location on the pools.`
      : [];
  const servers = deployed.all<{ image?: string }>("hcloud:Server");
  const reimaged = snapshots
    .filter(
      ({ name, snapshotId }) => snapshotId && servers.has(name) && servers.get(name)?.image !== String(snapshotId),
    )
    .map(
      ({ pool, snapshotId }) =>
        `hetzner.pools.${pool}.snapshotId is ${snapshotId}, which only new servers boot from. To change running servers, use talosVersion and extensions.`,
    );
  const releases = { cloudController: "hcloud-controller", csi: "hcloud-csi" };
  return [moved, reimaged, addOnWarnings("hetzner", deployed, releases, settings)].flat();
}
