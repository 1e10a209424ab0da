/** Where the Kubernetes API is, for the nodes and for Pulumi. */
import * as pulumi from "@pulumi/pulumi";
import { endpointNode } from "../../src/cluster/topology.ts";
import { isSingle, type Machine, type MachineGroup, type PlannedNode } from "../../src/model/machine.ts";
import type { TalosSettings } from "../../src/settings/talos.ts";
import { unique } from "../../src/util/data.ts";
import { apiUrl, hostOf, isAddress } from "../../src/util/network.ts";

export interface Endpoint {
  /** The cluster's endpoint, as configs and the exported kubeconfig have it. */
  url: pulumi.Output<string>;
  /** The URL that Pulumi dials: never the user's DNS name, which may not resolve yet. */
  dialUrl: pulumi.Output<string>;
  /** Every URL worth trying, since `dialUrl` may be a control plane that is rebooting or has yet to join. */
  allUrls: pulumi.Output<string[]>;
  certSans: pulumi.Output<string[]>;
  dnsRecord: pulumi.Output<string>;
  /** What in the settings keeps the endpoint alive, and so can never be taken out of them. */
  holder?: string;
}

export const dialAddress = (machine: Machine): pulumi.Input<string> => machine.publicAddress ?? machine.address;

export const placed = (machine: Machine | MachineGroup): PlannedNode => ({
  spec: machine,
  address: isSingle(machine) && typeof machine.address === "string" ? machine.address : undefined,
  behindLoadBalancer: machine.apiAddress !== undefined,
});

function dnsRecord(name: string, targets: string[]): string {
  if (isAddress(name) || targets.includes(name)) return "";
  return targets.map((target) => `${name} ${isAddress(target) ? "A" : "CNAME"} ${target}`).join("\n");
}

export function planEndpoint(settings: TalosSettings, controlPlanes: (Machine | MachineGroup)[]): Endpoint {
  const { endpoint, vip } = settings;
  const direct = controlPlanes.filter(isSingle).map(dialAddress);
  const shared = vip ?? controlPlanes.find(({ apiAddress }) => apiAddress !== undefined)?.apiAddress;
  // A group always has a load balancer before it, so one of the two is there.
  const behind = shared ? [shared] : direct;
  const own = pulumi.output(behind[0] ?? "").apply(apiUrl);
  const url = endpoint ? pulumi.output(endpoint).apply(apiUrl) : own;
  const dialUrl = shared ? own : pulumi.all([url, own]).apply(([url, own]) => (isAddress(hostOf(url)) ? url : own));
  const isVip = vip && (!endpoint || (typeof endpoint === "string" && hostOf(apiUrl(endpoint)) === vip));
  const node = endpointNode(settings, controlPlanes.map(placed));
  return {
    url,
    dialUrl,
    allUrls: pulumi
      .all([dialUrl, direct, url])
      .apply(([dialUrl, direct, url]) => unique([dialUrl, ...direct.map(apiUrl), url])),
    dnsRecord: pulumi.all([url, behind]).apply(([url, targets]) => dnsRecord(hostOf(url), targets)),
    certSans: pulumi.all([url.apply(hostOf), ...(shared ? [shared] : []), ...settings.certSans]).apply(unique),
    holder: isVip ? "the vip" : node && `the node ${node.spec.name}`,
  };
}
