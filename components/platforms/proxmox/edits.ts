/** Asks Proxmox whether an edit would reach VMs or volumes that are not the stack's. */
import * as pulumi from "@pulumi/pulumi";
import { uniq } from "es-toolkit/array";
import type { Deployed } from "../../../src/model/deployed.ts";
import {
  ALLOW_VARIABLE,
  attachedDiskIssues,
  deployedVms,
  diskSwapIssues,
  driverDatastores,
  endpointIssues,
  type ListedVm,
  proxmoxWarnings,
  volumeIssues,
} from "../../../src/platforms/proxmox/edits.ts";
import type { PlannedVm } from "../../../src/platforms/proxmox/plan.ts";
import type { ProxmoxSettings } from "../../../src/platforms/proxmox/settings.ts";
import { abortDeployment } from "../../../src/pulumi/abort.ts";
import { warnOnce } from "../../../src/pulumi/errors.ts";
import { sdk } from "./sdk.ts";

const isAllowed = (path: string): boolean => process.env[ALLOW_VARIABLE]?.split(/[ ,]+/).includes(path) ?? false;

const hostsOf = (deployed: Deployed): string[] => uniq(deployedVms(deployed).map(({ nodeName }) => nodeName));

/** What the hosts that are up answer, or undefined if none does. */
async function fromAny<T>(requests: Promise<T[]>[]): Promise<T[] | undefined> {
  const answers = (await Promise.allSettled(requests)).filter((answer) => answer.status === "fulfilled");
  return answers.length > 0 ? answers.flatMap(({ value }) => value) : undefined;
}

/** One host that is down may fail the whole list. Then each of these hosts is asked for its own. */
function listVms(provider: pulumi.ProviderResource, hosts: string[]): Promise<ListedVm[] | undefined> {
  const list = async (nodeName?: string): Promise<ListedVm[]> =>
    (await sdk.proxmox.getVmsLegacy({ nodeName }, { provider })).vms;
  return list().catch(() => fromAny(hosts.map(list)));
}

/** The names of the VMs that have the cluster's tag. A Proxmox that does not answer creates no VM either. */
export async function vmNames(
  provider: pulumi.ProviderResource,
  vms: PlannedVm[],
  clusterName: string,
): Promise<string[]> {
  const listed = await listVms(provider, uniq(vms.map(({ host }) => host)));
  return (listed ?? []).filter(({ tags }) => tags?.includes(clusterName)).map(({ name }) => name);
}

/** Aborts the deployment if the provider leads to a Proxmox that does not have the stack's VMs. */
export async function checkSameProxmox(
  deployed: Deployed,
  clusterName: string,
  hasChanged: boolean,
  connect: () => pulumi.ProviderResource,
): Promise<void> {
  const ours = deployedVms(deployed);
  if (ours.length === 0 || isAllowed("proxmox.endpoint")) return;
  const listed = await listVms(connect(), hostsOf(deployed));
  await abortDeployment(endpointIssues(ours, listed, clusterName, hasChanged));
}

/** Aborts the deployment if the edit would detach or swap a volume. */
export async function checkDisks(
  deployed: Deployed,
  settings: ProxmoxSettings,
  vms: PlannedVm[],
  provider: pulumi.ProviderResource,
): Promise<void> {
  warnOnce(...proxmoxWarnings(deployed, settings, vms));
  // With the driver, no disk is ever added or removed.
  if (settings.csi) return;
  await abortDeployment(diskSwapIssues(deployed, vms));
  if (vms.length === 0 || isAllowed("proxmox.csi")) return;
  await abortDeployment(attachedDiskIssues(deployed, vms));

  // The state has the driver's disks only if it was refreshed after they were attached.
  const requests = driverDatastores(deployed).flatMap((datastoreId) =>
    hostsOf(deployed).map(async (nodeName) => {
      const { files } = await sdk.proxmox.getFiles({ nodeName, datastoreId, contentType: "images" }, { provider });
      return files.map(({ id }) => id);
    }),
  );
  if (requests.length > 0) await abortDeployment(volumeIssues(await fromAny(requests)));
}
