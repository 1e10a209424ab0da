/** Where the Kubernetes API is, for the nodes and for Pulumi. */
import * as pulumi from "@pulumi/pulumi";
import { uniq } from "es-toolkit/array";
import { endpointNode } from "../../src/cluster/topology.ts";
import { isSingle, type Machine, type MachineGroup, type PlannedNode } from "../../src/model/machine.ts";
import { orMock } from "../../src/pulumi/engine.ts";
import type { TalosSettings } from "../../src/settings/talos-settings.ts";
import { apiUrl, hostOf, isAddress } from "../../src/util/network.ts";

export interface Endpoint {
  /** The cluster's endpoint, as it appears in the machine configs and the exported kubeconfig. */
  url: pulumi.Output<string>;
  /** The URL that Pulumi dials: never the user's DNS name, which may not resolve yet. */
  dialUrl: pulumi.Output<string>;
  /** Every URL worth trying, since `dialUrl` may be a control plane that is rebooting or has yet to join. */
  allUrls: pulumi.Output<string[]>;
  /** The URLs that are known before any machine exists. */
  earlyUrls: pulumi.Output<string[]>;
  certSans: pulumi.Output<string[]>;
  dnsRecord: pulumi.Output<string>;
  /** The VIP or node that owns the endpoint's address. It cannot be removed. */
  owner?: string;
}

export const mockAddress = (): string => "192.0.2.1";

export const dialAddress = (machine: Machine): pulumi.Input<string> =>
  orMock(machine.publicAddress ?? machine.address, mockAddress);

export const toPlannedNode = (machine: Machine | MachineGroup): PlannedNode => ({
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
  const loadBalancer = controlPlanes.find(({ apiAddress }) => apiAddress !== undefined)?.apiAddress;
  const shared = vip ?? orMock(loadBalancer, mockAddress);
  // A group of control planes always has a load balancer, so this list is never empty.
  const behind = shared ? [shared] : direct;
  const own = pulumi.output(behind[0] ?? "").apply(apiUrl);
  const url = endpoint ? pulumi.output(orMock(endpoint, mockAddress)).apply(apiUrl) : own;
  const dialUrl = shared ? own : pulumi.all([url, own]).apply(([url, own]) => (isAddress(hostOf(url)) ? url : own));
  const isVip = vip && (!endpoint || (typeof endpoint === "string" && hostOf(apiUrl(endpoint)) === vip));
  const node = endpointNode(settings, controlPlanes.map(toPlannedNode));
  return {
    url,
    dialUrl,
    allUrls: pulumi
      .all([dialUrl, direct, url])
      .apply(([dialUrl, direct, url]) => uniq([dialUrl, ...direct.map(apiUrl), url])),
    earlyUrls: pulumi
      .all([shared ?? [], direct.filter((address) => typeof address === "string"), url])
      .apply((all) => uniq(all.flat().map(apiUrl))),
    dnsRecord: pulumi.all([url, behind]).apply(([url, targets]) => dnsRecord(hostOf(url), targets)),
    certSans: pulumi.all([url.apply(hostOf), ...(shared ? [shared] : []), ...settings.certSans]).apply(uniq),
    owner: isVip ? "the vip" : node && `the node ${node.spec.name}`,
  };
}
