import { stringify } from "yaml";
import type { Data } from "../../util/data.ts";
import { confinedTo } from "../scheduling.ts";

export const CONFIG_SECRET = "proxmox-csi";

/** The driver finds a VM's host by these. */
export const topologyLabels = (region: string, host: string): Record<string, string> => ({
  "topology.kubernetes.io/region": region,
  "topology.kubernetes.io/zone": host,
});

export const storageClassOf = (datastore: string): string =>
  `proxmox-${datastore
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .replace(/-$/, "")}`;

export function driverConfig(endpoint: string, apiToken: string, insecure: boolean, region: string): string {
  const [id, secret = ""] = apiToken.trim().split(/=(.*)/);
  return stringify(
    { clusters: [{ url: new URL("/api2/json", endpoint).href, insecure, token_id: id, token_secret: secret, region }] },
    { version: "1.1" },
  );
}

export function driverValues(
  datastores: string[],
  defaultClass: string | undefined,
  podAnnotations: Data,
  tolerated?: object[],
): Data {
  const [controller, node] = [confinedTo("proxmox", tolerated), confinedTo("proxmox")];
  const storageClass = datastores.map((storage) => ({
    name: storageClassOf(storage),
    storage,
    fstype: "ext4",
    annotations: { "storageclass.kubernetes.io/is-default-class": String(storageClassOf(storage) === defaultClass) },
  }));
  return { existingConfigSecret: CONFIG_SECRET, storageClass, ...controller, node, podAnnotations };
}
